//! Budgets, and going on after whatever has cut an evaluation short.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use convene_tests::{Answer, Gate};
use serde_json::json;

use super::{model, only_attempt, solo, work};
use crate::fixture::has;

const ONE: [&str; 4] = ["--cases", "1", "--yes", "--json"];

#[tokio::test]
async fn it_pauses_at_its_budget_and_goes_on_only_with_a_higher_one_repeating_no_call() {
    let model = model(|_| None).await;
    let stage = solo(&model.url(), "right", "").await;

    let paused = stage.eval(&["--yes", "--json", "--budget", "4000"]).await;
    let paused = paused.exits(3).tells("The budget is spent").json();
    assert_eq!(
        (&paused["state"], &paused["attempts_left"]),
        (&json!("out_of_budget"), &json!(1))
    );
    assert_eq!(
        (&paused["usage"]["counted"], model.calls().len()),
        (&json!(4000), 4)
    );

    stage
        .eval(&["--yes"])
        .await
        .exits(3)
        .prints("Solved: 1 of 1");
    let too_low = stage.eval(&["--yes", "--budget", "4000"]).await;
    too_low.exits(2).tells("more than the 4000 tokens");
    assert_eq!(model.calls().len(), 4);

    let ended = stage.eval(&["--yes", "--json", "--budget", "9000"]).await;
    let ended = ended.exits(0).tells("about 3000 tokens").json();
    assert_eq!(ended["entrants"][0]["solved"]["count"], 2);
    assert_eq!(
        (&ended["usage"]["counted"], model.calls().len()),
        (&json!(6000), 6)
    );
}

#[tokio::test]
async fn a_team_that_spends_its_own_budget_has_failed_the_case() {
    let model = model(|_| None).await;
    let stage = solo(&model.url(), "right", "budget_tokens = 1000").await;

    let eval = stage
        .eval(&[&ONE[..], &["--budget", "9000"]].concat())
        .await
        .exits(0)
        .json();

    let attempt = only_attempt(&eval);
    assert_eq!(
        (&attempt["solved"], &attempt["falsely_verified"]),
        (&json!(false), &json!(false))
    );
    has(&attempt["error"], "1000");
}

#[tokio::test]
async fn a_providers_failure_is_not_held_against_the_team() {
    let is_down = Arc::new(AtomicBool::new(true));
    let down = is_down.clone();
    let model = model(move |call| {
        (call.step == 1 && down.load(Ordering::SeqCst)).then(|| Answer::status(401, "Wrong key"))
    })
    .await;
    let stage = solo(&model.url(), "right", "").await;

    let halted = stage
        .eval(&ONE)
        .await
        .exits(1)
        .tells("run the same command again")
        .json();
    assert_eq!(
        (&halted["state"], &halted["attempts_left"]),
        (&json!("halted"), &json!(1))
    );

    is_down.store(false, Ordering::SeqCst);
    assert_eq!(
        only_attempt(&stage.eval(&ONE).await.exits(0).json())["solved"],
        true
    );
}

#[tokio::test]
async fn a_members_missing_key_halts_it_before_anything_is_spent() {
    let model = model(|_| None).await;
    let stage = solo(&model.url(), "right", "").await;
    let keyed = format!(
        "[[agents]]\nid = \"reviewer\"\nmodels = [\"keyed/any\"]\n\
         [providers.keyed]\nkind = \"openai\"\nbase_url = \"{}\"\napi_key_env = \"EVAL_TEST_KEY\"",
        model.url()
    );
    stage.extend_team("team", &keyed);

    stage.eval(&ONE).await.exits(1).tells("EVAL_TEST_KEY");

    assert!(model.calls().is_empty());
}

#[tokio::test]
async fn stopped_or_killed_it_goes_on_inside_the_same_attempt() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = model(move |call| (call.step == 1).then(|| work(call).after(&held))).await;
    let stage = solo(&model.url(), "right", "").await;

    let stopped = stage.start_eval(&ONE);
    gate.reached().await;
    stopped.signal("INT");
    let stopped = stopped.end().await.exits(3).json();
    assert_eq!(stopped["state"], "stopped");
    assert!(
        stopped["usage"]["counted"].as_u64().unwrap() > 1000,
        "the call that was cut off counts"
    );

    let killed = stage.start_eval(&ONE);
    gate.reached_by(2).await;
    let mut watcher = stage.start_eval(&["--cases", "1", "--json"]);
    watcher.stderr.until("Case 1 of 1").await;
    killed.signal("KILL");
    assert_eq!(killed.end().await.code, None);
    assert_eq!(watcher.end().await.exits(3).json()["state"], "stopped");

    gate.open();
    let ended = stage.eval(&ONE).await.exits(0).json();
    assert_eq!(
        (&ended["eval"], &only_attempt(&ended)["solved"]),
        (&stopped["eval"], &json!(true))
    );
    assert_eq!(
        Vec::from_iter(model.calls().iter().map(|it| it.step)),
        [0, 1, 1, 1, 2]
    );
}

#[tokio::test]
async fn a_team_is_not_scored_without_a_member_whose_provider_has_failed() {
    let is_down = Arc::new(AtomicBool::new(true));
    let down = is_down.clone();
    let model = model(move |call| {
        (call.model == "adviser" && down.load(Ordering::SeqCst))
            .then(|| Answer::status(401, "Wrong key"))
    })
    .await;
    let stage = super::history().await;
    let members = [
        ("lead", "lead", "right"),
        ("coder", "implementer", "right"),
        ("adviser", "architect", "adviser"),
    ];
    stage.team("team", &model.url(), "", &members);

    let halted = stage.eval(&ONE).await.exits(1).json();
    assert_eq!(halted["cases"][0]["attempts"], json!([]));

    is_down.store(false, Ordering::SeqCst);
    let ended = stage.eval(&ONE).await.exits(0).json();
    let counted = |it: &serde_json::Value| it["usage"]["counted"].as_u64().unwrap();
    let scored = counted(&ended["entrants"][0]) + counted(&ended["entrants"][1]);
    assert_eq!(counted(&ended), counted(&halted) + scored);
}

#[tokio::test]
async fn a_refusal_halts_it_once_and_then_counts_against_the_entrant() {
    let model = model(|_| Some(Answer::status(400, "No such request"))).await;
    let stage = solo(&model.url(), "right", "").await;

    stage.eval(&ONE).await.exits(1).tells("No such request");

    let ended = stage.eval(&ONE).await.exits(0).json();
    has(&only_attempt(&ended)["error"], "No such request");
}

#[tokio::test]
async fn other_terms_do_not_begin_a_paused_evaluation_again_unasked() {
    let model = model(|_| None).await;
    let stage = solo(&model.url(), "right", "").await;
    stage.eval(&["--yes", "--budget", "1000"]).await.exits(3);

    stage.eval(&ONE).await.exits(2).tells("--fresh");

    assert_eq!(model.calls().len(), 1);
}
