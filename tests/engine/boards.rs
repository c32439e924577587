//! The board on disk, and what becomes of it.

use std::{
    fs::File,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use convene_builtin::BuiltIn;
use convene_engine::{Engine, Options};
use convene_translations::words;

use crate::desk::*;

const NOTES: &str = "01-implementer-notes.md";
const TEXT: &str = "# Notes\nSee https://example.com/limits";

/// Its coder writes to the board in task A, which only reads, and task B reads that.
async fn desk() -> Desk {
    let write = ("board_write", json!({"topic": "Notes", "content": TEXT}));
    let read = |name| ("board_read", json!({ "name": name }));
    let mut second = scoped("B", &[], &[]);
    second["after"] = json!(["A"]);
    Desk::planning(&[scoped("A", &[], &[]), second], move |call| {
        match call.task.as_deref()? {
            "A" => Some(using(call, std::slice::from_ref(&write))),
            _ => Some(using(
                call,
                &[read(NOTES), read("INDEX.md"), read("../../convene.db")],
            )),
        }
    })
    .await
}

/// Its board holds only a copy of what the user attached.
async fn with_attachment() -> (Desk, RunView) {
    let desk = Desk::new(|_| None).await;
    let sent = desk.chat_send(ChatSend {
        chat: desk.chat().await,
        message: GOAL.into(),
        thread: None,
        files: vec![Upload {
            name: "log.txt".into(),
            base64: "VG9vIG1hbnk=".into(),
        }],
        roundtable: None,
    });
    let view = desk.wait(&sent.await.expect("it is sent")).await;
    (desk, view)
}

async fn finish(desk: &Desk, view: RunView) -> RunView {
    let run = desk.approve(desk.converge(&view.id).await).await;
    desk.wait(&run).await
}

fn folder(desk: &Desk, run: &RunId) -> PathBuf {
    desk.stage.path("data").join("boards").join(run.as_str())
}

fn leave_idle(desk: &Desk, run: &RunId, days: u64) {
    let then = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60 + 60);
    let board = File::open(folder(desk, run)).expect("a board");
    board.set_modified(then).expect("it is ours");
}

async fn outlasts(desk: &mut Desk, run: &RunId, days: u64) -> bool {
    desk.shutdown().await;
    leave_idle(desk, run, days);
    desk.reopen().await;
    folder(desk, run).exists()
}

#[tokio::test]
async fn a_read_only_task_hands_on_a_file_outside_the_project() {
    let desk = desk().await;
    let view = desk.work().await;
    ends(&view, Outcome::Done);
    assert_eq!(paths(&view.changes), [""; 0]);

    let results = desk.tool_results("execute");
    assert_eq!(results[0], TEXT);
    has(&results[1], "A Write file A (@coder): unchecked");
    has(&results[2], "no such file");

    let read = |name: &str| {
        desk.board_file(GetBoardFile {
            run: view.id.clone(),
            name: name.into(),
        })
    };
    let document = read(NOTES).await.unwrap();
    assert_eq!(
        (document.text.as_str(), document.unopened_links),
        (TEXT, strings(&["https://example.com/limits"]))
    );
    has(
        &read("INDEX.md").await.unwrap().text,
        "B Write file B (@coder): unchecked",
    );
    let name = "../../convene.db";
    refused(
        read(name).await,
        AppError::BoardFileGone { name: name.into() },
    );
}

#[tokio::test]
async fn a_board_is_swept_at_start_once_its_days_are_up_unless_it_is_pinned_and_the_chat_stays() {
    let (mut desk, view) = with_attachment().await;
    let RunView { id: run, chat, .. } = finish(&desk, view).await;
    assert!(outlasts(&mut desk, &run, 4).await);
    desk.set(|team| team.board_days = 30).await;
    assert!(outlasts(&mut desk, &run, 29).await);

    for pinned in [true, false] {
        desk.board_pin(BoardPin {
            run: run.clone(),
            pinned,
        })
        .await
        .unwrap();
        assert_eq!(outlasts(&mut desk, &run, 30).await, pinned);
    }
    assert_eq!(
        desk.chat_board(ChatBoard { chat }).await,
        Ok(Board::default())
    );
    assert_eq!(
        desk.team_reports(TeamReports { id: desk.id() })
            .await
            .unwrap()
            .len(),
        1
    );
    for board_days in [0, 366] {
        refused(
            desk.edit_team(|draft| draft.settings.board_days = board_days)
                .await,
            AppError::BadBoardDays { limit: 365 },
        );
    }
}

#[tokio::test]
async fn the_board_of_a_run_that_waits_for_the_user_is_never_swept() {
    let (mut desk, view) = with_attachment().await;
    assert!(outlasts(&mut desk, &view.id, 400).await);
}

#[tokio::test]
async fn what_an_agent_wrote_on_a_board_is_never_swept() {
    let mut desk = desk().await;
    let run = desk.work().await.id;
    for days in [6, 400] {
        assert!(outlasts(&mut desk, &run, days).await);
    }
    let name = NOTES.into();
    let kept = desk.board_file(GetBoardFile { run, name }).await;
    assert_eq!(kept.unwrap().text, TEXT);
}

#[tokio::test]
async fn boards_are_swept_while_the_app_stays_open() {
    let (mut desk, view) = with_attachment().await;
    let run = finish(&desk, view).await.id;
    desk.shutdown().await;
    let options = Options {
        sweep_every: Duration::from_millis(20),
        ..BuiltIn::new(words).into()
    };
    desk.engine = Engine::open_with(&desk.stage.path("data"), options)
        .await
        .unwrap();
    let mut updates = desk.updates(None);
    leave_idle(&desk, &run, 5);
    while folder(&desk, &run).exists() {
        soon("the sweep", updates.next()).await;
    }
}
