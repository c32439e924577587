//! What waits for the user, drafts, and putting teams away.

use std::fs;

use crate::desk::*;

async fn needs(desk: &Desk) -> Vec<NeedCard> {
    desk.needs(GetNeeds {}).await.expect("a list")
}

async fn dismiss(desk: &Desk, card: &NeedCard) -> Result<()> {
    let (run, key) = (card.run.clone(), card.key.clone());
    desk.need_dismiss(NeedDismiss { run, key }).await
}

async fn archive(desk: &Desk, archived: bool) {
    let request = TeamArchive {
        id: desk.id(),
        archived,
    };
    desk.team_archive(request).await.expect("the team is there");
}

async fn is_archived(desk: &Desk) -> bool {
    let all = desk.workspace(GetWorkspace {}).await.expect("the teams");
    all.teams[0].archived
}

async fn duplicate(desk: &Desk) -> Team {
    let request = TeamDuplicate {
        id: desk.id(),
        language: Language::En,
    };
    desk.team_duplicate(request).await.expect("a copy")
}

#[tokio::test]
async fn needs_span_teams_and_personal_chats_and_a_dismissal_lasts() {
    let mut desk = Desk::new(|call| (call.kind == "chat").then(|| Answer::status(401, "no"))).await;
    desk.plan(GOAL).await;
    let agent = desk.member("coder").await.id;
    let run = desk.agent_run(AgentRun {
        agent: agent.clone(),
        message: "Hello".into(),
        key: "k".into(),
    });
    desk.wait(&run.await.unwrap()).await;

    let [failure, approval] = &needs(&desk).await[..] else {
        panic!("two things wait");
    };
    assert_eq!(
        (&failure.place, failure.name.as_str()),
        (&ChatOwner::Agent { id: agent }, "Coder")
    );
    assert!(matches!(failure.what, Attention::Failure { .. }));
    assert_eq!(
        (approval.name.as_str(), approval.title.as_str()),
        ("API team", GOAL)
    );
    dismiss(&desk, failure).await.unwrap();
    desk.reopen().await;
    assert_eq!(needs(&desk).await, std::slice::from_ref(approval));
}

#[tokio::test]
async fn an_agents_question_cannot_be_put_aside() {
    let desk = Desk::new(|call| works_on(call, "A").then(|| ask(call))).await;
    desk.work().await;
    let card = needs(&desk).await.remove(0);
    assert!(matches!(&card.what, Attention::Question { agent, .. } if agent == "Coder"));
    refused(dismiss(&desk, &card).await, AppError::NotNow);
    assert!(desk.is_at_work());
}

#[tokio::test]
async fn archiving_stops_the_work_and_a_message_brings_the_team_back() {
    let gate = Gate::default();
    let held = gate.clone();
    let desk =
        Desk::new(move |call| (call.kind == "discuss").then(|| usual(call).after(&held))).await;
    let run = desk.send(GOAL).await.unwrap();
    assert!(desk.is_at_work());
    archive(&desk, true).await;
    assert_eq!(desk.view(&run).await.status.need, Some(Need::Resume));
    assert!(is_archived(&desk).await && !desk.is_at_work());

    gate.open();
    desk.ask(GOAL).await;
    assert!(!is_archived(&desk).await);
    assert_eq!(needs(&desk).await.len(), 1);
    archive(&desk, true).await;
    assert_eq!(needs(&desk).await, []);
    archive(&desk, false).await;
    let run = needs(&desk).await.remove(0).run;

    archive(&desk, true).await;
    desk.converge(&run).await;
    assert!(!is_archived(&desk).await);
}

#[tokio::test]
async fn a_copy_has_the_members_and_settings_but_no_chat_and_no_grants() {
    let mut desk = Desk::new(|_| None).await;
    let grant = Grant {
        agent: desk.team.controller_id.clone(),
        action: Action::Read { path: "a".into() },
    };
    desk.set(|team| team.grants.push(grant)).await;
    desk.ask(GOAL).await;
    let (first, second) = (duplicate(&desk).await, duplicate(&desk).await);
    assert_eq!(
        [&first.name, &second.name],
        ["API team (copy)", "API team (copy) 2"]
    );
    assert_eq!(first.member_ids, desk.team.member_ids);
    assert_eq!(
        first.settings,
        TeamSettings {
            grants: Vec::new(),
            ..desk.team.settings.clone()
        }
    );
    let bound = desk.team_bind(TeamBind { id: first.id }).await.unwrap();
    assert_eq!(desk.history(&bound.chat).await, []);
}

#[tokio::test]
async fn the_copies_of_a_project_go_with_the_last_team_that_worked_on_it() {
    let mut desk = Desk::new(|_| None).await;
    desk.work().await;
    let first = desk.id();
    desk.team = duplicate(&desk).await;
    let run = desk.work().await.id;
    let project = fs::read_dir(desk.stage.path("data/projects"))
        .unwrap()
        .next();
    let project = project.unwrap().unwrap().path();

    desk.team_delete(TeamDelete { id: first }).await.unwrap();
    desk.apply(&run).await.unwrap();
    let next = duplicate(&desk).await;
    desk.team_delete(TeamDelete { id: desk.id() })
        .await
        .unwrap();
    for entry in fs::read_dir(&project).unwrap() {
        let path = entry.unwrap().path();
        let is_empty = fs::read_dir(&path).is_ok_and(|mut inside| inside.next().is_none());
        assert!(
            is_empty || path.extension().is_some_and(|it| it == "lock"),
            "{path:?}"
        );
    }
    assert_eq!(desk.read("A.txt").unwrap(), "right\n");

    desk.sh("rm A.txt");
    desk.team = next;
    ends(&desk.work().await, Outcome::Done);
    fs::remove_dir_all(&desk.stage.project).unwrap();
    desk.team_delete(TeamDelete { id: desk.id() })
        .await
        .unwrap();
    assert!(!project.join("repo").exists());
}

#[tokio::test]
async fn drafts_outlast_a_restart_without_their_keys() {
    const KEY: &str = "sk-0123456789abcdefghijklmnop";
    let mut desk = Desk::new(|_| None).await;
    let keyed = desk.edit_provider(Some(KEY), |it| it.key = KeySource::UntilQuit);
    keyed.await.unwrap();
    let files = vec![Upload {
        name: "a.txt".into(),
        base64: "VGFicw==".into(),
    }];
    let writing = |message: &str| Writing {
        message: message.into(),
        thread: Some(3),
        ..Writing::default()
    };
    let id = desk.team.controller_id.clone();
    let personal = desk.agent_chat(AgentChat { id }).await.unwrap();
    let chats = [desk.bound().await.chat, personal];
    for chat in chats.iter().chain([&"gone".into()]) {
        for (message, files) in [
            ("下".to_owned(), Some(files.clone())),
            (format!("下書き {KEY}"), None),
        ] {
            let request = ChatDraftSave {
                chat: chat.clone(),
                writing: writing(&message),
                files,
            };
            desk.chat_draft_save(request).await.unwrap();
        }
    }
    desk.reopen().await;
    let read = async |chat: &ChatId| {
        desk.chat_draft(GetChatDraft { chat: chat.clone() })
            .await
            .unwrap()
    };
    for chat in &chats {
        assert_eq!(
            read(chat).await,
            ChatDraft {
                writing: writing("下書き [key]"),
                files: files.clone()
            }
        );
    }
    desk.team_delete(TeamDelete { id: desk.id() })
        .await
        .unwrap();
    assert_eq!(read(&chats[0]).await, ChatDraft::default());
}

#[tokio::test]
async fn a_deleted_teams_words_are_gone_from_the_database_files() {
    let mut desk = Desk::new(|_| None).await;
    desk.ask(&"ZEBRA ".repeat(2000)).await;
    // The day's backup is then over, and reads no more.
    desk.reopen().await;
    let count = || desk.sh("cat ../data/convene.db* | grep -ac ZEBRA || true");
    assert_ne!(count().trim(), "0");
    desk.team_delete(TeamDelete { id: desk.id() })
        .await
        .unwrap();
    assert_eq!(count().trim(), "0");
}
