//! What differs from one round of a task to the next.

use convene_flow::{Input, Setup};
use convene_protocol::{TaskState, TeamSettings, Verdict};
use serde_json::{Value, json};

use crate::bench::*;

const UNSURE: &str = r#"REPORT: {"status": "done", "unsure": true, "result": ["Is it per user?"]}"#;

fn executing(edit: impl Fn(&mut convene_flow::Member), task: Value) -> Bench {
    let mut setup: Setup = setup(&REVIEWED, TeamSettings::default());
    setup.members.iter_mut().for_each(edit);
    let mut bench = Bench::start(setup, Default::default(), GOAL);
    bench.all_reply("Fine");
    bench.reply("lead", &tasks(&[task]));
    bench.give(Input::Approve { revision: 1 });
    bench
}

/// For each round: whether its model is the stronger, its effort is higher, and its session is new.
fn rounds(mut bench: Bench) -> Vec<[bool; 3]> {
    let mut session = bench.order("A").session;
    let mut round = |number| {
        let order = bench.order("A");
        let is_fresh = std::mem::replace(&mut session, order.session.clone()) != order.session;
        assert_eq!(order.turn.brief.contains("You take over"), is_fresh);
        assert_eq!(
            order.turn.brief.contains("Do the task in your own copy"),
            is_fresh || number == 1
        );
        assert_eq!(order.turn.brief.contains("Expected 429"), number > 1);
        bench.work("A", DONE, &["A/file"]);
        bench.check(1, "Expected 429");
        [
            order.escalation.stronger_model,
            order.escalation.more_effort,
            is_fresh,
        ]
    };
    (1..=3).map(&mut round).collect()
}

#[test]
fn no_two_rounds_are_the_same_and_a_stronger_model_starts_afresh() {
    let (t, f, plain) = (true, false, task("A", &[]));
    assert_eq!(
        rounds(executing(|it| it.has_stronger = true, plain.clone())),
        [[f, f, f], [t, f, t], [t, t, f]]
    );
    assert_eq!(
        rounds(executing(|_| (), plain.clone())),
        [[f, f, f], [f, t, f], [f, t, t]]
    );
    assert_eq!(
        rounds(executing(|it| it.outside = true, plain.clone())),
        [[f, f, f], [f, f, f], [f, f, t]]
    );
    let risky = with(plain, "boost", json!("model"));
    assert_eq!(
        rounds(executing(|it| it.has_stronger = true, risky)),
        [[t, f, f], [t, t, f], [t, t, t]]
    );
}

#[test]
fn a_fresh_session_is_told_what_the_user_has_answered() {
    let mut bench = executing(|it| it.has_stronger = true, task("A", &[]));
    bench.give(Input::AskUser {
        turn: bench.order("A").turn.id,
        inquiry: "q".into(),
        questions: vec![question()],
    });
    bench.give(Input::AnswerQuestions {
        inquiry: "q".into(),
        answers: vec!["8080".into()],
    });
    bench.work("A", UNSURE, &[]);
    assert!(bench.brief("A").contains("Answer: 8080"));
}

#[test]
fn being_unsure_moves_the_task_up_at_once_and_once_and_costs_no_round() {
    let mut bench = executing(|it| it.has_stronger = true, task("A", &[]));
    bench.work("A", UNSURE, &["A/file"]);
    assert_eq!(
        (&bench.last_report().verdict, bench.checks_due()),
        (&Verdict::MovedUp, vec![])
    );
    let order = bench.order("A");
    assert!(
        order.escalation.stronger_model
            && order.turn.brief.contains("Is it per user?")
            && order.turn.brief.contains("round 1 of 3")
    );

    bench.work("A", UNSURE, &["A/file"]);
    bench.check(0, "");
    bench.reply("A", r#"REVIEW: {"findings": []}"#);
    bench.merge(&[]);
    assert_eq!(bench.states(), [TaskState::Verified]);
}

#[test]
fn only_a_risky_task_is_reviewed_by_the_stronger_model() {
    for is_risky in [true, false] {
        let mut bench = executing(
            |it| it.has_stronger = true,
            with(task("A", &[]), "risky", json!(is_risky)),
        );
        bench.work("A", DONE, &["A/file"]);
        bench.check(0, "");
        assert_eq!(bench.turns(), ["critic review A"]);
        assert_eq!(bench.order("A").escalation.stronger_model, is_risky);
    }
}
