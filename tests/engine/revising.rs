//! Reading a result, changing it by hand, and running it.

use std::fs;

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use crate::desk::*;

const BEFORE: &str = r"seq 40 | sed 's/$/ plain words\r/' > list.txt; printf last >> list.txt; seq 100 130 > old.txt";
const WORK: &str = r"sed -i 's/^5 plain/5 right/; s/^30 plain/30 \xc4\xe3/; s/^last/end/' list.txt; mv old.txt new.txt; echo more >> new.txt; echo extra > extra.txt";

/// A follow-up adds a line to `extra.txt`.
async fn finished() -> (Desk, RunId) {
    let desk = Desk::planning(
        &[scoped("A", &["**"], &["grep -q right list.txt"])],
        |call| {
            works_on(call, "A").then(|| {
                run_command(
                    call,
                    &format!("if [ -f old.txt ]; then {WORK}; else echo again >> extra.txt; fi"),
                )
            })
        },
    )
    .await;
    desk.sh(BEFORE);
    let run = desk.work().await.id;
    (desk, run)
}

async fn files(desk: &Desk, run: &RunId, scope: DiffScope) -> DiffFiles {
    desk.run_files(RunFiles {
        run: run.clone(),
        scope,
    })
    .await
    .expect("its files")
}

async fn leave_out(desk: &Desk, run: &RunId, files: Vec<LeftOut>) -> RunView {
    let head = self::files(desk, run, DiffScope::Run).await.head;
    let next = desk.run_leave_out(RunLeaveOut {
        run: run.clone(),
        head,
        files,
        language: Language::En,
    });
    desk.wait(&next.await.expect("a next run")).await
}

async fn take_edits(desk: &Desk, run: &RunId) -> Option<RunView> {
    let next = desk.run_take_edits(RunTakeEdits {
        run: run.clone(),
        language: Language::En,
    });
    Some(desk.wait(&next.await.expect("they are read")?).await)
}

fn left(path: &str, from: Option<&str>, hunks: Option<&[u32]>) -> LeftOut {
    LeftOut {
        path: path.into(),
        from: from.map(Into::into),
        hunks: hunks.map(Into::into),
    }
}

#[tokio::test]
async fn a_diff_has_renames_words_and_context_and_remembers_what_was_seen() {
    let (desk, run) = finished().await;
    let listed = files(&desk, &run, DiffScope::Run).await;
    let names = Vec::from_iter(
        listed
            .files
            .iter()
            .map(|it| (it.from.as_deref(), it.change.path.as_str(), it.change.added)),
    );
    assert_eq!(
        names,
        [
            (None, "extra.txt", 1),
            (None, "list.txt", 3),
            (Some("old.txt"), "new.txt", 1)
        ]
    );
    assert!(!listed.has_earlier_look);

    let (scope, path) = (DiffScope::Run, "list.txt".to_owned());
    let diff = desk
        .run_diff(RunDiff {
            run: run.clone(),
            scope: scope.clone(),
            path: path.clone(),
            from: None,
        })
        .await
        .unwrap();
    assert_eq!(diff.hunks[0].words[3..5], [[(2, 7)], [(2, 7)]]);
    assert_eq!(
        (diff.hunks[1].before, diff.after.count),
        (
            Gap {
                old: 9,
                new: 9,
                count: 18
            },
            0
        )
    );
    let lines = desk.run_lines(RunLines {
        run: run.clone(),
        scope: scope.clone(),
        path,
        first: 9,
        count: 2,
    });
    assert_eq!(lines.await.unwrap(), ["9 plain words", "10 plain words"]);
    let hits = desk
        .run_find(RunFind {
            run: run.clone(),
            scope,
            query: "MORE".into(),
        })
        .await
        .unwrap();
    assert_eq!(
        hits,
        [DiffHit {
            path: "new.txt".into(),
            old: None,
            new: Some(32)
        }]
    );

    for file in &listed.files[..2] {
        let mark = ChatMarkViewed {
            chat: desk.chat().await,
            path: file.change.path.clone(),
            version: Some(file.version.clone()),
        };
        desk.chat_mark_viewed(mark).await.unwrap();
    }
    desk.sh("echo mine > notes.txt");
    let next = desk.work().await.id;
    let listed = files(&desk, &next, DiffScope::Run).await;
    assert_eq!(
        Vec::from_iter(listed.files.iter().map(|it| it.viewed)),
        [Viewed::Outdated, Viewed::Yes, Viewed::No]
    );
    assert!(listed.has_earlier_look);
    let since = files(&desk, &next, DiffScope::SinceLastLook).await.files;
    assert_eq!(
        Vec::from_iter(
            since
                .iter()
                .map(|it| (it.change.path.as_str(), it.change.added))
        ),
        [("extra.txt", 1)]
    );
}

#[tokio::test]
async fn what_is_left_after_leaving_hunks_out_is_proven_again_with_no_model() {
    let (desk, run) = finished().await;
    let (calls, head) = (
        desk.model.calls().len(),
        files(&desk, &run, DiffScope::Run).await.head,
    );
    let view = leave_out(
        &desk,
        &run,
        vec![
            left("list.txt", None, Some(&[2])),
            left("new.txt", Some("old.txt"), None),
            left("extra.txt", None, Some(&[0])),
        ],
    )
    .await;
    ends(&view, Outcome::Done);
    assert_eq!(
        (paths(&view.changes), view.status.verdict),
        (vec!["list.txt"], Some(ProofVerdict::Verified))
    );
    refused(desk.apply(&run).await, AppError::Superseded);
    let stale = RunLeaveOut {
        run: view.id.clone(),
        head,
        files: Vec::new(),
        language: Language::En,
    };
    refused(desk.run_leave_out(stale).await, AppError::ResultChanged);

    let view = leave_out(&desk, &view.id, vec![left("list.txt", None, Some(&[0]))]).await;
    ends(&view, Outcome::Incomplete);
    assert_eq!(
        (view.status.verdict, desk.model.calls().len()),
        (Some(ProofVerdict::Failed), calls)
    );
    let view = desk.ask("@lead Why?").await;
    assert!(view.earlier_incomplete);
    desk.apply(&view.id).await.unwrap();
    let expected = desk.sh(&format!(r"mkdir ../expected; cd ../expected; {BEFORE}; sed 's/^30 plain/30 \xc4\xe3/' list.txt | cksum"));
    assert_eq!(desk.sh("cksum < list.txt"), expected);
}

#[tokio::test]
async fn edits_in_the_opened_result_become_part_of_it_and_are_never_dropped() {
    let (desk, run) = finished().await;
    let opened = desk
        .run_checkout(RunCheckout { run: run.clone() })
        .await
        .unwrap();
    let edit = |script: &str| desk.sh(&format!("cd '{opened}'; {script}"));
    edit("touch .list.txt.swp");
    assert_eq!(take_edits(&desk, &run).await, None);

    edit("echo mine > mine.txt");
    refused(
        desk.apply(&run).await,
        AppError::EditsWaiting {
            paths: strings(&["mine.txt"]),
        },
    );
    let view = take_edits(&desk, &run).await.unwrap();
    assert_eq!(
        (view.status.outcome, view.status.verdict),
        (Some(Outcome::Done), Some(ProofVerdict::Verified))
    );

    // The editor stays open while the team goes on.
    let run = desk.work().await.id;
    edit("echo too >> mine.txt");
    let run = take_edits(&desk, &run).await.unwrap().id;
    assert_eq!(take_edits(&desk, &run).await, None);
    assert_eq!(edit("cat extra.txt mine.txt"), "extra\nagain\nmine\ntoo\n");
    desk.apply(&run).await.unwrap();
    assert_eq!(
        desk.sh("cat extra.txt mine.txt; ls -A"),
        "extra\nagain\nmine\ntoo\nREADME.md\nextra.txt\nlist.txt\nmine.txt\nnew.txt\n"
    );

    edit("rm extra.txt");
    assert_eq!(
        paths(&take_edits(&desk, &run).await.unwrap().changes),
        ["extra.txt"]
    );
}

#[tokio::test]
async fn deleting_the_opened_folder_deletes_nothing_from_the_result() {
    let (desk, run) = finished().await;
    fs::remove_dir_all(
        desk.run_checkout(RunCheckout { run: run.clone() })
            .await
            .unwrap(),
    )
    .unwrap();
    assert_eq!(take_edits(&desk, &run).await, None);
    desk.apply(&run).await.unwrap();
    assert_eq!(desk.read("extra.txt").unwrap(), "extra\n");
}

#[tokio::test]
async fn the_projects_command_serves_the_result_from_the_sandbox_until_it_is_stopped() {
    let desk = Desk::new(|_| None).await;
    // The user has the same port in use.
    let taken = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = taken.local_addr().unwrap().port();
    desk.sh(r#"echo '{"scripts": {"dev": "node serve.js"}}' > package.json"#);
    let server = format!(
        "const fs = require('fs'); try {{ fs.writeFileSync({:?}, '') }} catch {{}}
         require('http').createServer((_, answer) => answer.end(fs.readFileSync('A.txt')))
           .listen({port}, '127.0.0.1', () => console.log('Ready at http://localhost:{port}/shop'))",
        desk.stage.path("escaped")
    );
    fs::write(desk.stage.project.join("serve.js"), server).unwrap();
    let (run, chat) = (desk.work().await.id, desk.chat().await);
    let commands = async || {
        desk.run_trial_commands(RunTrialCommands { run: run.clone() })
            .await
            .unwrap()
    };
    let until = async |holds: fn(&Trial) -> bool| loop {
        match desk
            .chat_trial(ChatTrial { chat: chat.clone() })
            .await
            .unwrap()
            .filter(holds)
        {
            Some(trial) => break trial,
            None => tokio::time::sleep(std::time::Duration::from_millis(50)).await,
        }
    };
    assert_eq!(commands().await, ["npm run dev"]);

    desk.run_try(RunTry {
        run: run.clone(),
        command: "node serve.js".into(),
    })
    .await
    .unwrap();
    let trial = soon(
        "its page",
        until(|it| it.pages.iter().any(|it| it.ends_with("/shop"))),
    )
    .await;
    has(&trial.output, "Ready at");
    let address = trial.pages[0]
        .trim_start_matches("http://")
        .trim_end_matches("/shop")
        .to_owned();
    let (mut page, mut served) = (TcpStream::connect(&address).await.unwrap(), String::new());
    page.write_all(b"GET /shop HTTP/1.0\r\n\r\n").await.unwrap();
    page.read_to_string(&mut served).await.unwrap();
    assert!(served.ends_with("\r\n\r\nright\n"), "{served}");
    assert!(!desk.stage.path("escaped").exists());
    assert_eq!(commands().await, ["node serve.js", "npm run dev"]);

    desk.run_try(RunTry {
        run: run.clone(),
        command: "echo Gone; exit 3".into(),
    })
    .await
    .unwrap();
    let ended = soon("its end", until(|it| it.state != TrialState::Running)).await;
    assert_eq!(
        (ended.output.as_str(), ended.state),
        (
            "Gone\n",
            TrialState::Ended {
                exit: Exit::Code { code: 3 },
                unreached: Vec::new()
            }
        )
    );
    assert!(TcpStream::connect(&address).await.is_err());
}

#[tokio::test]
async fn the_users_version_of_a_binary_file_is_kept_when_the_team_has_changed_it_too() {
    let desk = Desk::planning(&[scoped("A", &["**"], &[])], |call| {
        works_on(call, "A").then(|| run_command(call, r"printf '\0team' >> logo.bin"))
    })
    .await;
    let opened = desk
        .run_checkout(RunCheckout {
            run: desk.work().await.id,
        })
        .await
        .unwrap();
    desk.sh(&format!(r"printf '\0mine' > '{opened}/logo.bin'"));
    let run = desk.work().await.id;
    desk.apply(&take_edits(&desk, &run).await.unwrap().id)
        .await
        .unwrap();
    assert_eq!(desk.read("logo.bin").unwrap(), "\0mine");
}

#[tokio::test]
async fn a_branch_follows_a_rewind_and_tells_of_applied_work_that_it_would_lack() {
    let desk = Desk::new(plans_its_goal).await;
    desk.sh("git init -qb main; git add -A; git commit -qm First");
    let ship = async |run: RunId| {
        let order = ShipOrder {
            branch: "work".into(),
            message: "More".into(),
            push: None,
        };
        desk.run_ship(RunShip { run, order }).await.unwrap();
        desk.sh("git diff --name-only main work")
    };
    let chat = desk.chat().await;
    desk.work_in(&chat, "Please write A").await;
    assert_eq!(
        ship(desk.work_in(&chat, "Please write B").await.id).await,
        "A.txt\nB.txt\n"
    );
    let messages = desk
        .chat_history(ChatHistory {
            chat: chat.clone(),
            after: None,
            before: None,
            limit: 999,
        })
        .await
        .unwrap();
    let seq = messages
        .iter()
        .rfind(|it| matches!(it.body, MessageBody::User { .. }))
        .unwrap()
        .seq;
    let chat = desk
        .chat_go_back(ChatGoBack {
            chat,
            seq,
            how: GoingBack::Rewind,
        })
        .await
        .unwrap();
    assert_eq!(
        ship(desk.work_in(&chat, "Please write C").await.id).await,
        "A.txt\nC.txt\n"
    );

    let chat = desk.new_chat(None).await.chat;
    desk.apply(&desk.work_in(&chat, "Please write A").await.id)
        .await
        .unwrap();
    let run = desk.work_in(&chat, "Please write B").await.id;
    assert_eq!(
        desk.run_ship_draft(RunShipDraft {
            run,
            language: Language::En
        })
        .await
        .unwrap()
        .left_behind,
        ["A.txt"]
    );
}
