//! One cause is one error, which goes when it is mended.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use crate::desk::*;

async fn statuses(desk: &Desk) -> Vec<AgentStatus> {
    let agents = desk
        .workspace(GetWorkspace {})
        .await
        .expect("the cards")
        .agents;
    Vec::from_iter(agents.into_iter().map(|card| card.status))
}

#[tokio::test]
async fn planning_that_failed_for_all_asks_all_again_and_leaves_nobody_red() {
    let is_down = Arc::new(AtomicBool::new(true));
    let seen = is_down.clone();
    let mut desk = Desk::new(move |call| {
        let fails = matches!(call.kind.as_str(), "plan" | "merge") && seen.load(Ordering::SeqCst);
        fails.then(|| Answer::status(503, "down"))
    })
    .await;
    desk.hire("Architect", Role::Architect).await;
    desk.hire("Researcher", Role::Researcher).await;
    let stuck = desk.plan(GOAL).await;
    assert!(matches!(stuck.status.need, Some(Need::Retry { .. })));

    is_down.store(false, Ordering::SeqCst);
    let planned = desk.resume(&stuck.id).await;
    assert_eq!(
        desk.briefs("merge")
            .pop()
            .unwrap()
            .matches("Write the file first")
            .count(),
        3
    );
    ends(
        &desk.wait(&desk.approve(planned).await).await,
        Outcome::Done,
    );
    desk.reopen().await;
    assert_eq!(statuses(&desk).await, [const { AgentStatus::Idle }; 4]);
}

#[tokio::test]
async fn a_failure_is_forgotten_once_its_provider_is_edited() {
    let desk = Desk::new(|_| Some(Answer::status(401, "bad key"))).await;
    desk.ask(GOAL).await;
    assert!(
        statuses(&desk)
            .await
            .iter()
            .all(|it| matches!(it, AgentStatus::Failed { .. }))
    );
    let needs = desk.needs(GetNeeds {}).await.unwrap();
    assert_eq!(needs.len(), 1);

    desk.edit_provider(Some("sk-another-key-0123"), |it| {
        it.key = KeySource::UntilQuit
    })
    .await
    .unwrap();
    assert_eq!(statuses(&desk).await, [const { AgentStatus::Idle }; 2]);
}

#[tokio::test]
async fn a_key_that_is_lost_holds_the_work_up_and_fails_no_task() {
    let gate = Gate::default();
    let held = gate.clone();
    let mut desk =
        Desk::new(move |call| works_on(call, "A").then(|| usual(call).after(&held))).await;
    let enter_key = async |desk: &Desk| {
        let saved = desk.edit_provider(Some("sk-0123456789abcdef"), |it| {
            it.key = KeySource::UntilQuit
        });
        saved.await.unwrap();
    };
    enter_key(&desk).await;
    let run = desk.start().await;
    soon("the task", gate.reached()).await;
    desk.reopen().await;
    gate.open();

    assert_eq!(
        desk.providers_without_key(ProvidersWithoutKey {})
            .await
            .unwrap(),
        std::slice::from_ref(&desk.provider.id)
    );
    let error = AppError::KeyMissing {
        provider: "Local".into(),
    }
    .into();
    assert_eq!(
        desk.resume(&run).await.status.need,
        Some(Need::Retry { error })
    );
    enter_key(&desk).await;
    ends(&desk.resume(&run).await, Outcome::Done);
}

#[tokio::test]
async fn those_who_would_not_see_an_image_are_known_before_it_is_sent() {
    let mut desk = Desk::new(|_| None).await;
    let blind = async |desk: &Desk| {
        let chat = desk.chat().await;
        desk.chat_blind_agents(ChatBlindAgents { chat })
            .await
            .unwrap()
    };
    assert_eq!(blind(&desk).await, desk.team.member_ids);
    let (ids, changes) = (
        vec![desk.member("lead").await.id],
        vec![ModelChange::SeesImages],
    );
    desk.agents_tune(AgentsTune { ids, changes }).await.unwrap();
    assert_eq!(blind(&desk).await, [desk.member("coder").await.id]);
    desk.hire("Eyes", Role::Interpreter).await;
    assert_eq!(blind(&desk).await, []);
}
