//! What an agent's card says of it, and why.

use std::time::Duration;

use convene_builtin::{BuiltIn, Timing};
use convene_engine::{Engine, Options};
use convene_translations::words;

use crate::desk::*;

async fn reopen_with(desk: &mut Desk, timing: Timing, quiet: Duration) {
    desk.shutdown().await;
    let options = Options {
        quiet,
        user_home: Some(desk.stage.home()),
        ..BuiltIn::new(words).with_timing(timing).into()
    };
    desk.engine = Engine::open_with(&desk.stage.path("data"), options)
        .await
        .expect("it opens");
}

/// Waits, by the workspace's updates alone, until some agent's status is as wanted.
async fn card(desk: &Desk, wanted: impl Fn(&AgentStatus) -> bool) -> AgentCard {
    let mut updates = desk.updates(None);
    loop {
        let agents = desk
            .workspace(GetWorkspace {})
            .await
            .expect("the cards")
            .agents;
        if let Some(card) = agents.iter().find(|card| wanted(&card.status)) {
            return card.clone();
        }
        while !soon("a change", updates.next())
            .await
            .iter()
            .any(|update| update.change == Change::Workspace)
        {}
    }
}

#[tokio::test]
async fn a_silent_model_turns_its_agent_red_until_it_speaks() {
    let (first, second) = (Gate::default(), Gate::default());
    let gates = (first.clone(), second.clone());
    let mut desk = Desk::new(move |call| {
        (call.kind == "discuss").then(|| usual(call).after(&gates.0).pausing(&gates.1))
    })
    .await;
    reopen_with(&mut desk, Timing::default(), Duration::from_millis(50)).await;
    let run = desk.send(GOAL).await.unwrap();
    soon("the call", first.reached()).await;

    let silent = card(&desk, |status| matches!(status, AgentStatus::Silent { .. })).await;
    assert_eq!(
        (
            silent.agent.handle.as_str(),
            silent.status.health(),
            silent.run
        ),
        ("coder", Health::Red, Some(run.clone()))
    );
    let mut updates = desk.updates(None);
    first.open();
    let revived = |update: &Update| matches!(&update.change, Change::Turn { turn } if turn.state == LiveState::Working);
    while !soon("a sign of life", updates.next())
        .await
        .iter()
        .any(revived)
    {}

    second.open();
    desk.wait(&run).await;
    let agents = desk.workspace(GetWorkspace {}).await.unwrap().agents;
    assert!(
        agents
            .iter()
            .all(|card| card.status.health() == Health::Green)
    );
}

#[tokio::test]
async fn a_turn_that_waits_for_a_slot_is_queued() {
    let gate = Gate::default();
    let held = gate.clone();
    let mut desk =
        Desk::new(move |call| (call.kind == "discuss").then(|| usual(call).after(&held))).await;
    desk.hire("Tester", Role::Tester).await;
    desk.edit_provider(None, |provider| provider.max_parallel = Some(1))
        .await
        .unwrap();
    let run = desk.send(GOAL).await.unwrap();
    soon("the first call", gate.reached()).await;

    assert_eq!(
        card(&desk, |status| *status == AgentStatus::Queued)
            .await
            .status
            .health(),
        Health::Yellow
    );
    assert_eq!(desk.calls("discuss").len(), 1);
    gate.open();
    assert_eq!(desk.wait(&run).await.status.need, Some(Need::Converge));
}

#[tokio::test]
async fn a_wait_for_a_retry_says_why_and_can_be_stopped() {
    let mut desk = Desk::new(|_| Some(Answer::status(500, "busy"))).await;
    let timing = Timing {
        backoff: Duration::from_secs(90),
        ..Timing::default()
    };
    reopen_with(&mut desk, timing, Duration::from_secs(120)).await;
    desk.send(GOAL).await.unwrap();

    let waiting = card(&desk, |status| {
        matches!(status, AgentStatus::Retrying { .. })
    })
    .await;
    has(&format!("{:?}", waiting.status), "busy");
    let run = waiting.run.unwrap();
    desk.stop(&run).await;
    assert_eq!(desk.view(&run).await.status.need, Some(Need::Resume));
}

#[tokio::test]
async fn a_failed_turn_names_the_run_to_try_again() {
    let desk = Desk::new(|call| (call.kind == "steer").then(|| Answer::status(401, "no"))).await;
    let run = desk.ask(GOAL).await.id;
    let failed = card(&desk, |status| status.health() == Health::Red).await;
    assert_eq!(
        (failed.agent.handle.as_str(), failed.run),
        ("lead", Some(run))
    );
}

#[tokio::test]
async fn a_usage_limit_shows_at_once_while_other_work_is_in_flight() {
    let (first, second) = (Gate::default(), Gate::default());
    let gates = (first.clone(), second.clone());
    let plan = [task("A", &[]), {
        let mut other = task("B", &[]);
        other["agent"] = json!("lead");
        other
    }];
    let mut desk = Desk::planning(&plan, move |call| match call.task.as_deref()? {
        "A" => Some(Answer::status(402, "Insufficient credits").after(&gates.0)),
        _ => Some(usual(call).after(&gates.1)),
    })
    .await;
    desk.set(|team| team.controller_works = true).await;
    let run = desk.start().await;
    soon("the other call", second.reached()).await;
    first.open();

    let failed = card(&desk, |status| status.health() == Health::Red).await;
    assert_eq!(
        (
            failed.agent.handle.as_str(),
            desk.view(&run).await.status.outcome
        ),
        ("coder", None)
    );
    assert!(desk.has_noticed(Notice::Pausing).await);
    second.open();
    ends(&desk.wait(&run).await, Outcome::Incomplete);
    assert_eq!(desk.calls("execute").len(), 2);
}
