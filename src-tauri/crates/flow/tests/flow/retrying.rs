//! Taking a failed turn again.

use convene_flow::Input;
use convene_protocol::{AppError, MessageBody, Need, Outcome, TaskState, TeamSettings, TurnId};

use crate::bench::*;

fn team() -> Bench {
    Bench::new(&TEAM, TeamSettings::default())
}

/// Fails the turn, and returns the id that its message names.
fn fail(bench: &mut Bench, who: &str) -> TurnId {
    let id = bench.order(who).turn.id;
    bench.fail(who);
    let names_it = |it: &MessageBody| matches!(it, MessageBody::Failure { turn: Some(turn), .. } if *turn == id);
    assert!(bench.messages.iter().any(names_it));
    id
}

fn retry(bench: &mut Bench, turn: TurnId) {
    assert_eq!(bench.view().retriable, std::slice::from_ref(&turn));
    bench.give(Input::Retry { turn: turn.clone() });
    assert_eq!(bench.view().retriable, []);
    bench.refuses(Input::Retry { turn }, AppError::NotNow);
}

#[test]
fn a_missed_opinion_is_asked_for_alone_and_reaches_the_controller() {
    let mut bench = team();
    let turn = fail(&mut bench, "coder");
    bench.reply("tester", "Fine");
    bench.refuses(Input::Retry { turn: turn.clone() }, AppError::NotNow);
    bench.reply("lead", &next("wait"));
    retry(&mut bench, turn);
    assert_eq!(bench.turns(), ["coder discuss"]);
    assert!(bench.brief("coder").contains(GOAL));
    bench.reply("coder", "Use a bucket");
    assert!(bench.brief("lead").contains("Use a bucket"));
}

#[test]
fn a_missed_proposal_leads_to_a_new_plan_that_needs_approval() {
    let mut bench = team();
    bench.give(Input::Converge);
    let turn = fail(&mut bench, "coder");
    bench.reply("tester", r#"PLAN: {"steps": ["Test it"]}"#);
    bench.reply("lead", &tasks(&[task("A", &[])]));
    retry(&mut bench, turn);
    bench.refuses(Input::Approve { revision: 1 }, AppError::NotNow);
    bench.reply("coder", r#"PLAN: {"steps": ["Fill the bucket"]}"#);
    assert!(bench.brief("lead").contains("Fill the bucket"));
    bench.reply("lead", &tasks(&[task("B", &[])]));
    assert_eq!(bench.standing().1, Some(Need::Approval));
    assert_eq!(bench.view().draft.unwrap().revision, 2);
}

#[test]
fn the_controllers_turn_goes_on_as_the_same_turn() {
    let mut bench = team();
    bench.all_reply("Fine");
    let turn = fail(&mut bench, "lead");
    retry(&mut bench, turn.clone());
    assert_eq!(bench.order("lead").turn.id, turn);
}

#[test]
fn a_reply_is_owed_again() {
    let mut bench = Bench::told("@coder What is this?");
    let turn = fail(&mut bench, "coder");
    retry(&mut bench, turn);
    bench.reply("coder", "An API");
    assert_eq!(bench.standing(), (Some(Outcome::Answered), None));
}

#[test]
fn a_task_that_broke_is_reopened_and_a_summary_is_asked_for_again() {
    let plan = [task("A", &[]), task("B", &["A"])];
    let mut bench = Bench::executing(&TEAM, TeamSettings::default(), &plan);
    let turn = fail(&mut bench, "A");
    retry(&mut bench, turn);
    assert_eq!(bench.states(), [TaskState::Running, TaskState::Pending]);
    bench.complete("A");
    bench.complete("B");
    let turn = fail(&mut bench, "lead");
    retry(&mut bench, turn);
    assert_eq!(bench.turns(), ["lead summary"]);
}
