//! The stream of updates, and paging through a chat.

use crate::desk::*;

#[tokio::test]
async fn a_reply_streams_and_then_gives_way_to_the_stored_message() {
    let gate = Gate::default();
    let answer = Answer::text("你好，世界！").pausing(&gate);
    let desk = Desk::new(move |call| (call.kind == "discuss").then(|| answer.clone())).await;
    let (mut updates, chat) = (desk.updates(None), desk.bound().await.chat);
    let run = desk.send(GOAL).await.unwrap();
    let is_first_half = |update: &Update| matches!(&update.change, Change::Text { offset: 0, text, .. } if text == "你好，");
    while !soon("text", updates.next()).await.iter().any(is_first_half) {}
    let live = async || {
        desk.chat_view(GetChatView { chat: chat.clone() })
            .await
            .unwrap()
            .live
    };
    assert_eq!(live().await[0].text, "你好，");
    assert_eq!(
        desk.workspace(GetWorkspace {}).await.unwrap().agents[1].status,
        AgentStatus::Working
    );
    let early = desk
        .agent_wait(AgentWait {
            run: run.clone(),
            timeout_ms: Some(0),
        })
        .await
        .unwrap();
    assert_eq!(early.status.outcome, None);

    gate.open();
    desk.wait(&run).await;
    assert_eq!(live().await, []);
    assert!(
        matches!(&desk.history(&chat).await[1], MessageBody::Reply { text, .. } if text == "你好，世界！")
    );
}

#[tokio::test]
async fn a_page_catches_up_from_its_cursor_or_is_told_to_read_everything() {
    let mut desk = Desk::new(|_| None).await;
    let chat = desk.ask(GOAL).await.chat;
    let all = desk.updates(Some(0)).next().await;
    assert!(all.iter().zip(1..).all(|(update, seq)| update.seq == seq));
    assert!(
        all.iter()
            .any(|update| update.change == Change::Chat { chat: chat.clone() })
    );
    assert_eq!(desk.updates(Some(5)).next().await, all[5..]);

    for _ in 0..1100 {
        desk.set(|_| {}).await;
    }
    for cursor in [5, u64::MAX] {
        let updates = desk.updates(Some(cursor)).next().await;
        assert!(matches!(
            updates[..],
            [Update {
                change: Change::Everything,
                ..
            }]
        ));
    }
}

#[tokio::test]
async fn a_chat_is_read_in_pages_from_either_end() {
    let desk = Desk::new(|_| None).await;
    let chat = desk.plan(GOAL).await.chat;
    let page = async |after, before, limit| {
        desk.chat_history(ChatHistory {
            chat: chat.clone(),
            after,
            before,
            limit,
        })
        .await
        .unwrap()
    };
    let all = page(None, None, 100).await;
    assert_eq!(page(None, None, 2).await, all[all.len() - 2..]);
    assert_eq!(page(None, Some(all[3].seq), 2).await, all[1..3]);
    assert_eq!(page(Some(all[0].seq), None, 2).await, all[1..3]);
}
