//! Forking and rewinding, and what they leave as it was.

use crate::desk::*;

async fn seq_of(desk: &Desk, chat: &ChatId, said: &str) -> u64 {
    let page = ChatHistory {
        chat: chat.clone(),
        after: None,
        before: None,
        limit: 1000,
    };
    let mut messages = desk
        .chat_history(page)
        .await
        .expect("a history")
        .into_iter();
    let found =
        messages.find(|it| matches!(&it.body, MessageBody::User { text, .. } if text == said));
    found.expect("it was said").seq
}

async fn go_back(desk: &Desk, chat: &ChatId, said: &str, how: GoingBack) -> Result<RunView> {
    let (chat, seq) = (chat.clone(), seq_of(desk, chat, said).await);
    let chat = desk.chat_go_back(ChatGoBack { chat, seq, how }).await?;
    let card = desk.chat_card(ChatCard { chat }).await?;
    Ok(desk.wait(&card.run.expect("a run")).await)
}

fn resend(message: &str) -> GoingBack {
    GoingBack::Resend {
        message: message.into(),
    }
}

/// A conversation whose result has A, and then B too.
async fn two_results() -> (Desk, RunView) {
    let desk = Desk::new(plans_its_goal).await;
    let chat = desk.chat().await;
    desk.work_in(&chat, "Please write A").await;
    let both = desk.work_in(&chat, "Please write B").await;
    assert_eq!(paths(&both.changes), ["A.txt", "B.txt"]);
    (desk, both)
}

#[tokio::test]
async fn a_fork_has_the_result_and_the_memory_as_they_were_and_the_original_stays_whole() {
    let (desk, both) = two_results().await;
    let before = desk.history(&both.chat).await;
    let fork = go_back(&desk, &both.chat, "Please write B", GoingBack::Fork)
        .await
        .unwrap();
    assert_eq!(
        (paths(&fork.changes), fork.result),
        (vec!["A.txt"], ResultState::Ready)
    );
    let draft = desk
        .chat_draft(GetChatDraft {
            chat: fork.chat.clone(),
        })
        .await
        .unwrap();
    assert_eq!(draft.writing.message, "Please write B");

    let earlier = desk.model.calls().len();
    let third = desk.work_in(&fork.chat, "Please write C").await;
    assert_eq!(paths(&third.changes), ["A.txt", "C.txt"]);
    let heard = Vec::from_iter(
        desk.model.calls()[earlier..]
            .iter()
            .map(|it| it.body.to_string()),
    );
    has(&heard[0], "Please write A");
    assert!(
        heard
            .iter()
            .all(|it| !it.contains("Please write B") && !it.contains("B.txt"))
    );

    assert_eq!(desk.history(&both.chat).await, before);
    let titles = Vec::from_iter(desk.listed(false).await.into_iter().map(|it| it.title));
    assert_eq!(titles, ["Please write B", "Please write A"]);
    desk.apply(&both.id).await.unwrap();
    assert_eq!(desk.sh("ls *.txt"), "A.txt\nB.txt\n");
}

#[tokio::test]
async fn a_fork_outlives_its_original() {
    let (mut desk, both) = two_results().await;
    let fork = go_back(&desk, &both.chat, "Please write B", GoingBack::Fork)
        .await
        .unwrap();
    let history = desk.history(&fork.chat).await;
    desk.chat_delete(ChatDelete { chat: both.chat })
        .await
        .unwrap();
    desk.data_prune(DataPrune {}).await.unwrap();
    desk.reopen().await;
    assert_eq!(desk.history(&fork.chat).await, history);
    desk.apply(&fork.id).await.unwrap();
    assert_eq!(desk.sh("ls *.txt"), "A.txt\n");
}

#[tokio::test]
async fn an_edited_message_takes_the_conversations_place_and_the_old_one_is_in_the_archive() {
    let (desk, both) = two_results().await;
    let chat = both.chat.clone();
    desk.chat_rename(ChatRename {
        chat,
        title: "Files".into(),
    })
    .await
    .unwrap();
    refused(
        go_back(&desk, &both.chat, "Please write B", resend(" ")).await,
        AppError::MessageEmpty,
    );
    assert_eq!(
        (
            desk.listed(false).await.len(),
            desk.listed(true).await.len()
        ),
        (1, 0)
    );

    let again = go_back(
        &desk,
        &both.chat,
        "Please write B",
        resend("Please write C"),
    )
    .await
    .unwrap();
    let done = desk
        .wait(&desk.approve(desk.converge(&again.id).await).await)
        .await;
    assert_eq!(paths(&done.changes), ["A.txt", "C.txt"]);
    for (archived, chat) in [(false, &done.chat), (true, &both.chat)] {
        let cards = desk.listed(archived).await;
        assert_eq!(
            Vec::from_iter(cards.iter().map(|it| (&it.chat, it.title.as_str()))),
            [(chat, "Files")]
        );
    }
    desk.apply(&both.id).await.unwrap();
    assert_eq!(desk.sh("ls *.txt"), "A.txt\nB.txt\n");
}

#[tokio::test]
async fn a_rewind_to_the_first_message_has_no_result_and_changes_no_file() {
    let (desk, both) = two_results().await;
    desk.apply(&both.id).await.unwrap();
    let start = go_back(&desk, &both.chat, "Please write A", GoingBack::Rewind)
        .await
        .unwrap();
    assert_eq!((paths(&start.changes), start.can_undo), (vec![], false));
    assert_eq!(
        desk.history(&start.chat).await,
        [MessageBody::Notice {
            notice: Notice::Rewound
        }]
    );
    assert_eq!(desk.sh("ls *.txt"), "A.txt\nB.txt\n");
}

#[tokio::test]
async fn a_personal_chat_is_regenerated_with_its_files_and_can_start_anew() {
    let desk = Desk::new(|_| None).await;
    let id = desk.member("coder").await.id;
    let chat = desk.agent_chat(AgentChat { id: id.clone() }).await.unwrap();
    desk.wait(&desk.send_in(&chat, "First").await).await;
    let files = vec![Upload {
        name: "a.txt".into(),
        base64: "VGFicyBvbmx5".into(),
    }];
    let sent = desk.chat_send(ChatSend {
        chat: chat.clone(),
        message: "Second".into(),
        thread: None,
        files,
        roundtable: None,
    });
    desk.wait(&sent.await.unwrap()).await;
    let last_heard = |text| {
        desk.calls("chat").pop().unwrap().body["messages"]
            .to_string()
            .matches(text)
            .count()
    };

    let again = go_back(&desk, &chat, "Second", resend("Second"))
        .await
        .unwrap();
    assert_eq!(
        ["Hello from an agent.", "Tabs only"].map(last_heard),
        [1, 1]
    );
    assert_eq!(
        desk.agent_chat(AgentChat { id: id.clone() }).await.unwrap(),
        again.chat
    );

    let fresh = desk.agent_new_chat(AgentNewChat { id }).await.unwrap();
    desk.wait(&desk.send_in(&fresh, "Third").await).await;
    assert_eq!(["First", "Hello from an agent."].map(last_heard), [0, 0]);
}

#[tokio::test]
async fn work_that_was_incomplete_is_so_in_a_fork_too() {
    let fails = |call: &Call| works_on(call, "C").then(|| write(call, "wrong"));
    let desk = Desk::planning(&[task("A", &[]), task("C", &[])], fails).await;
    let chat = desk.work().await.chat;
    desk.ask("@coder Why?").await;
    let fork = go_back(&desk, &chat, "@coder Why?", GoingBack::Fork)
        .await
        .unwrap();
    assert_eq!(
        (paths(&fork.changes), fork.earlier_incomplete),
        (vec!["A.txt"], true)
    );
}

#[tokio::test]
async fn a_fork_is_brought_up_to_date_by_the_checks_of_all_its_work() {
    let (desk, both) = two_results().await;
    desk.ask("@coder Why?").await;
    let fork = go_back(&desk, &both.chat, "@coder Why?", GoingBack::Fork)
        .await
        .unwrap();
    assert!(!fork.earlier_incomplete);
    desk.run_update(RunUpdate {
        run: fork.id,
        language: Language::En,
    })
    .await
    .unwrap();
    let update = desk.view(&desk.latest().await.unwrap()).await;
    let update = desk.until(&update.id, |view| !view.tasks.is_empty()).await;
    assert_eq!(
        update.tasks[0].task.checks,
        ["grep -q right A.txt", "grep -q right B.txt"]
    );
}

#[tokio::test]
async fn an_edited_answer_stays_in_its_thread_and_the_notes_outlive_the_original() {
    let desk = Desk::new(|_| None).await;
    let chat = desk.chat().await;
    let files = vec![Upload {
        name: "a.txt".into(),
        base64: "VGFicyBvbmx5".into(),
    }];
    let sending = |message: &str, thread, files| ChatSend {
        chat: chat.clone(),
        message: message.into(),
        thread,
        files,
        roundtable: None,
    };
    desk.wait(
        &desk
            .chat_send(sending("@coder Look", None, files))
            .await
            .unwrap(),
    )
    .await;
    let reply = seq_of(&desk, &chat, "@coder Look").await + 1;
    desk.wait(
        &desk
            .chat_send(sending("Why?", Some(reply), Vec::new()))
            .await
            .unwrap(),
    )
    .await;

    let again = go_back(&desk, &chat, "Why?", resend("How?")).await.unwrap();
    assert_eq!(
        (desk.calls("chat").len(), desk.calls("discuss").len()),
        (3, 0)
    );
    desk.chat_delete(ChatDelete { chat: chat.clone() })
        .await
        .unwrap();
    let BoardFile { run, name, .. } = desk
        .chat_board(ChatBoard { chat: again.chat })
        .await
        .unwrap()
        .files
        .remove(0);
    has(
        &desk
            .board_file(GetBoardFile { run, name })
            .await
            .unwrap()
            .text,
        "Tabs only",
    );
}

#[tokio::test]
async fn going_back_to_a_message_sent_during_the_work_offers_the_rest_of_the_plan() {
    let gate = Gate::default();
    let held = gate.clone();
    let waits = move |call: &Call| works_on(call, "B").then(|| usual(call).after(&held));
    let desk = Desk::planning(&[task("A", &[]), task("B", &["A"])], waits).await;
    let chat = desk.view(&desk.start().await).await.chat;
    soon("task B", gate.reached()).await;
    desk.send_in(&chat, "@coder Use tabs").await;
    let back = go_back(&desk, &chat, "@coder Use tabs", GoingBack::Rewind)
        .await
        .unwrap();
    assert_eq!(
        (&back.status.need, back.context.goal.as_str()),
        (&Some(Need::Approval), GOAL)
    );
    gate.open();
    let done = desk.wait(&desk.approve(back).await).await;
    assert_eq!(
        (states(&done), paths(&done.changes)),
        (vec![TaskState::Verified], vec!["A.txt", "B.txt"])
    );
}

#[tokio::test]
async fn regenerating_keeps_the_documents_the_spend_and_the_draft_and_says_so_once() {
    let writes =
        |call: &Call| works_on(call, "A").then(|| using(call, &[writing("a.md", "Tides")]));
    let desk = Desk::planning(&[scoped("A", &["a.md"], &[])], writes).await;
    desk.apply(&desk.work().await.id).await.unwrap();
    let mut view = desk.ask("@coder Why?").await;
    let writing = Writing {
        message: "Half a thought".into(),
        ..Writing::default()
    };
    desk.chat_draft_save(ChatDraftSave {
        chat: view.chat.clone(),
        writing: writing.clone(),
        files: None,
    })
    .await
    .unwrap();
    let spent = desk.listed(false).await[0].usage.expect("a sum").total();
    for _ in 0..2 {
        view = go_back(&desk, &view.chat, "@coder Why?", resend("@coder Why?"))
            .await
            .unwrap();
    }
    assert_eq!(
        desk.listed(false).await[0].usage.expect("a sum").total(),
        spent + 2 * 110
    );
    assert_eq!(
        desk.chat_draft(GetChatDraft {
            chat: view.chat.clone()
        })
        .await
        .unwrap()
        .writing,
        writing
    );
    let said = MessageBody::Notice {
        notice: Notice::Rewound,
    };
    assert_eq!(
        desk.history(&view.chat)
            .await
            .iter()
            .filter(|it| **it == said)
            .count(),
        1
    );
    assert_eq!(view.documents, ["a.md"]);
    let document = desk.run_document(RunDocument {
        run: view.id,
        path: "a.md".into(),
    });
    assert_eq!(document.await.unwrap().text, "Tides");
}
