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
