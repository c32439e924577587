//! Projects, and several conversations at work on them at once.

use std::{
    fs,
    path::{Path, PathBuf},
};

use convene_engine::WhichConversation;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::desk::*;

fn other_project(desk: &Desk) -> PathBuf {
    let other = desk.stage.project.with_file_name("other");
    fs::create_dir(&other).expect("a folder");
    other
}

async fn set_project(desk: &Desk, folder: &Path, settings: ProjectSettings) -> Result<ProjectCard> {
    let folder = folder.display().to_string();
    desk.project_save(ProjectSave {
        folder,
        name: None,
        settings,
    })
    .await
}

fn checking(command: &str) -> ProjectSettings {
    ProjectSettings {
        checks: strings(&[command]),
        ..ProjectSettings::default()
    }
}

async fn overlaps(desk: &Desk, chat: &ChatId) -> Vec<(String, Vec<String>)> {
    let found = desk
        .chat_overlaps(ChatOverlaps { chat: chat.clone() })
        .await;
    Vec::from_iter(
        found
            .expect("its overlaps")
            .into_iter()
            .map(|it| (it.title, it.paths)),
    )
}

async fn update(desk: &Desk, run: &RunId) -> RunView {
    let chat = desk.view(run).await.chat;
    let updated = desk.run_update(RunUpdate {
        run: run.clone(),
        language: Language::En,
    });
    updated.await.expect("it can be brought up to date");
    let card = desk.chat_card(ChatCard { chat }).await.expect("its card");
    desk.wait(&card.run.expect("a run")).await
}

#[tokio::test]
async fn a_new_conversation_leaves_the_others_at_work_and_each_waits_in_needs() {
    let gate = Gate::default();
    let held = gate.clone();
    let desk = Desk::new(move |call| {
        let waits = call.kind == "execute" && call.step == 0;
        waits
            .then(|| usual(call).after(&held))
            .or(plans_its_goal(call))
    })
    .await;
    let other = other_project(&desk);
    let mut runs = Vec::new();
    for (goal, folder) in [
        ("Please write A", None),
        ("Please write B", None),
        ("Please write C", Some(&*other)),
    ] {
        let run = desk.send_in(&desk.new_chat(folder).await.chat, goal).await;
        desk.wait(&run).await;
        runs.push(desk.approve(desk.converge(&run).await).await);
    }
    soon("all three to be at work", gate.reached_by(3)).await;
    gate.open();
    for run in &runs {
        ends(&desk.wait(run).await, Outcome::Done);
    }

    let needs = desk.needs(GetNeeds {}).await.unwrap();
    let mut waiting = Vec::from_iter(
        needs
            .iter()
            .map(|it| (it.title.as_str(), it.project.as_deref())),
    );
    waiting.sort();
    assert_eq!(
        waiting,
        [
            ("Please write A", Some("my 项目")),
            ("Please write B", Some("my 项目")),
            ("Please write C", Some("other"))
        ]
    );
    for run in &runs {
        desk.apply(run).await.unwrap();
    }
    assert_eq!(
        desk.sh("ls *.txt ../other"),
        "A.txt\nB.txt\n\n../other:\nC.txt\n"
    );
    assert_eq!(desk.needs(GetNeeds {}).await.unwrap(), []);

    // Undoing one takes nothing of the other's.
    desk.undo(&runs[0]).await.unwrap();
    assert_eq!(desk.sh("ls *.txt"), "B.txt\n");
    assert_eq!(desk.needs(GetNeeds {}).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_conversation_keeps_its_project_when_the_team_gets_another() {
    let mut desk = Desk::new(plans_its_goal).await;
    let first = desk.work().await;
    let other = other_project(&desk);
    desk.set(|team| team.folder = Some(other.display().to_string()))
        .await;

    let elsewhere = desk
        .wait(&desk.send_in(&desk.new_chat(None).await.chat, GOAL).await)
        .await;
    assert_eq!(elsewhere.folder.as_deref(), other.to_str());

    desk.apply(&first.id).await.unwrap();
    let second = desk.work_in(&first.chat, "Please write B").await;
    assert_eq!(second.folder, first.folder);
    desk.apply(&second.id).await.unwrap();
    assert_eq!(desk.sh("ls *.txt ../other"), "A.txt\nB.txt\n\n../other:\n");
}

#[tokio::test]
async fn continuing_on_a_project_goes_to_the_conversation_that_is_there() {
    let desk = Desk::new(|_| None).await;
    let (first, other) = (desk.work().await, other_project(&desk));
    let go_on = async |folder| {
        let id = desk.id();
        let run = desk.team_start(
            &id,
            "More".into(),
            WhichConversation::Continue,
            Some(folder),
        );
        desk.wait(&run.await.unwrap()).await
    };
    let elsewhere = go_on(&other).await;
    assert!(elsewhere.chat != first.chat && elsewhere.folder.as_deref() == other.to_str());
    desk.new_chat(Some(&other)).await;
    assert_eq!(go_on(&desk.stage.project).await.chat, first.chat);
}

#[tokio::test]
async fn a_team_works_by_the_checks_and_limits_of_whichever_project_it_is_on() {
    let desk = Desk::new(|_| None).await;
    let other = other_project(&desk);
    let guarded = ProjectSettings {
        off_limits: strings(&["secret/**"]),
        ..checking("echo here")
    };
    set_project(&desk, &desk.stage.project, guarded)
        .await
        .unwrap();
    set_project(&desk, &other, checking("echo there"))
        .await
        .unwrap();
    for (folder, check, off_limits) in [
        (None, "echo here", &["secret/**"][..]),
        (Some(&*other), "echo there", &[]),
    ] {
        let view = desk.work_in(&desk.new_chat(folder).await.chat, GOAL).await;
        let ran = view
            .final_checks
            .iter()
            .flatten()
            .map(|it| it.command.as_str());
        assert_eq!(
            Vec::from_iter(ran.filter(|it| it.starts_with("echo"))),
            [check]
        );
        assert_eq!(view.off_limits, off_limits);
    }

    let folder = other.display().to_string();
    refused(
        desk.project_delete(ProjectDelete { folder }).await,
        AppError::ProjectInUse,
    );
    let nowhere = other.join("nowhere");
    refused(
        set_project(&desk, &nowhere, checking("true")).await,
        FolderError::Missing {
            path: nowhere.display().to_string(),
        },
    );
}

#[tokio::test]
async fn checks_on_one_project_take_turns_and_those_on_another_do_not_wait() {
    let (line, mut desk) = (Line::open().await, Desk::new(plans_its_goal).await);
    let other = other_project(&desk);
    desk.set(|team| team.checks_network = Network::Open).await;
    for (folder, name) in [(&desk.stage.project, "1"), (&other, "2")] {
        let check = line.dial(&format!("printf {name} >&3 && read -r _ <&3"));
        set_project(&desk, folder, checking(&check)).await.unwrap();
    }
    let plan = async |folder| {
        let run = desk.send_in(&desk.new_chat(folder).await.chat, GOAL).await;
        let run = desk.wait(&run).await.id;
        let converged = desk.run_converge(RunConverge { run: run.clone() });
        converged.await.unwrap();
        run
    };
    let answer = async || {
        let mut check = line.pick_up().await;
        (check.read_u8().await.unwrap(), check)
    };

    // A plan's checks are run on the project as it is, while the plan is read.
    plan(None).await;
    let (_, mut first) = answer().await;
    // This plan comes only when the lead has given up waiting for its check.
    desk.wait(&plan(None).await).await;
    plan(Some(&*other)).await;
    let (project, _elsewhere) = answer().await;
    assert_eq!(project, b'2');
    first.write_all(b"\n").await.unwrap();
    assert_eq!(answer().await.0, b'1');
}

#[tokio::test]
async fn work_on_the_same_file_is_pointed_out_from_the_plan_on() {
    let desk = Desk::new(plans_its_goal).await;
    let first = desk.work_in(&desk.chat().await, "Please write A").await;
    let apart = desk
        .work_in(&desk.new_chat(None).await.chat, "Please write B")
        .await;
    desk.work_in(
        &desk.new_chat(Some(&other_project(&desk))).await.chat,
        "Please write A there",
    )
    .await;
    assert_eq!(overlaps(&desk, &first.chat).await, []);

    desk.new_chat(None).await;
    let planned = desk.plan("Please write A again").await;
    assert_eq!(
        overlaps(&desk, &planned.chat).await,
        [("Please write A".to_owned(), strings(&["A.txt"]))]
    );
    assert_eq!(overlaps(&desk, &first.chat).await.len(), 1);
    assert_eq!(overlaps(&desk, &apart.chat).await, []);

    desk.run_discard(RunDiscard { run: first.id })
        .await
        .unwrap();
    assert_eq!(overlaps(&desk, &planned.chat).await, []);
}

#[tokio::test]
async fn a_result_that_conflicts_is_brought_up_to_date_and_proven_again() {
    let desk = Desk::new(|call| {
        works_on(call, "T-1").then(|| using(call, &[running("printf 'mine\\nright\\n' > A.txt")]))
    })
    .await;
    let first = desk.work().await;
    desk.sh("echo mine > A.txt");
    assert!(desk.apply(&first.id).await.is_err());

    let view = update(&desk, &first.id).await;
    ends(&view, Outcome::Done);
    has(&desk.briefs("execute")[1], "In conflict: A.txt");
    let evidence = &view.tasks[0].reports[0].evidence;
    assert_eq!(
        Vec::from_iter(evidence.checks.iter().map(|it| it.command.as_str())),
        ["grep -q right A.txt"]
    );
    // A conflict marker is no doctest.
    assert_eq!(evidence.changed_tests, [""; 0]);
    assert_eq!(desk.read("A.txt").unwrap(), "mine\n");
    desk.apply(&view.id).await.unwrap();
    assert_eq!(desk.read("A.txt").unwrap(), "mine\nright\n");
}

#[tokio::test]
async fn an_update_that_drops_the_work_is_not_done() {
    let desk = Desk::new(|call| {
        works_on(call, "T-1").then(|| using(call, &[running("echo mine > A.txt")]))
    })
    .await;
    let first = desk.work().await;
    desk.sh("echo mine > A.txt");
    ends(&update(&desk, &first.id).await, Outcome::Incomplete);
}

#[tokio::test]
async fn conversations_are_renamed_pinned_archived_and_deleted() {
    let mut desk = Desk::new(plans_its_goal).await;
    let first = desk.work().await;
    let second = desk
        .wait(
            &desk
                .send_in(&desk.new_chat(None).await.chat, "Please write B\nnow")
                .await,
        )
        .await;
    let chat = || first.chat.clone();
    desk.chat_rename(ChatRename {
        chat: chat(),
        title: " 请求书\n".into(),
    })
    .await
    .unwrap();
    desk.chat_pin(ChatPin {
        chat: chat(),
        pinned: true,
    })
    .await
    .unwrap();
    desk.reopen().await;
    let cards = desk.listed(false).await;
    assert_eq!(
        Vec::from_iter(cards.iter().map(|it| (it.title.as_str(), it.pinned))),
        [("Please write B now", false), ("请求书", true)]
    );
    assert_eq!(cards[1].usage, Some(first.usage));

    desk.chat_archive(ChatArchive {
        chat: chat(),
        archived: true,
    })
    .await
    .unwrap();
    assert_eq!(
        (
            desk.listed(false).await.len(),
            desk.listed(true).await.len()
        ),
        (1, 1)
    );
    assert_eq!(desk.needs(GetNeeds {}).await.unwrap().len(), 1);
    desk.chat_archive(ChatArchive {
        chat: chat(),
        archived: false,
    })
    .await
    .unwrap();
    assert_eq!(desk.needs(GetNeeds {}).await.unwrap().len(), 2);
    desk.apply(&first.id).await.unwrap();

    desk.chat_delete(ChatDelete { chat: chat() }).await.unwrap();
    refused(
        desk.chat_card(ChatCard { chat: chat() }).await,
        AppError::ConversationNotFound,
    );
    assert_eq!(desk.read("A.txt").unwrap(), "right\n");
    ends(
        &desk
            .wait(&desk.approve(desk.converge(&second.id).await).await)
            .await,
        Outcome::Done,
    );
    // A deleted conversation's sessions are nobody else's.
    has(
        desk.new_chat(None).await.members[0].session.as_str(),
        ":conversation:3",
    );
}

#[tokio::test]
async fn a_conversations_spend_is_that_of_all_its_runs() {
    let desk = Desk::new(plans_its_goal).await;
    let first = desk.work().await;
    let second = desk.work_in(&first.chat, "Please write B").await;
    assert_eq!(
        desk.listed(false).await[0].usage.expect("a sum").total(),
        first.usage.total() + second.usage.total()
    );
}

#[tokio::test]
async fn a_path_that_is_put_off_limits_holds_for_a_plan_that_waits() {
    let desk = Desk::new(|_| None).await;
    let plan = desk.plan(GOAL).await;
    let settings = ProjectSettings {
        off_limits: strings(&["A.txt"]),
        ..ProjectSettings::default()
    };
    set_project(&desk, &desk.stage.project, settings)
        .await
        .unwrap();
    let view = desk.wait(&desk.approve(plan).await).await;
    assert_eq!(
        (view.off_limits, view.changes),
        (strings(&["A.txt"]), vec![])
    );
}
