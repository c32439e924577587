//! The ways in which good work gets past wrong terms.

use convene_flow::{Candidate, Input, Job};
use convene_protocol::{
    Action, AppError, Decision, Outcome, PlanError, ProofVerdict, Remedy, TaskState, TeamSettings,
    Terms,
};
use serde_json::json;

use crate::{bench::*, proof::reported};

fn terms(writes: &[&str], check: &str) -> Terms {
    Terms {
        writes: writes.iter().map(|it| it.to_string()).collect(),
        checks: vec![check.into()],
        changes_tests: Vec::new(),
    }
}

fn asking(status: &str, path: &str) -> String {
    let report = json!({"status": status, "result": ["It is set there"], "needs_files": [path]});
    format!("REPORT: {report}")
}

fn started() -> Bench {
    let settings = TeamSettings {
        off_limits: vec!["secret".into()],
        ..Default::default()
    };
    Bench::executing(&TEAM, settings, &[task("A", &[])])
}

/// A has failed its checks three times, and B has been skipped for it.
fn failed() -> Bench {
    let mut bench = reported(&TEAM, &[task("A", &[]), task("B", &["A"])]);
    for _ in 0..2 {
        bench.check(1, "");
        bench.work("A", DONE, &["A/file"]);
    }
    bench.check(1, "");
    bench.reply("lead", "Summed up");
    assert_eq!(bench.states(), [TaskState::Failed, TaskState::Skipped]);
    bench
}

#[test]
fn an_agent_gets_the_file_that_it_asks_for_from_the_user_in_the_same_round() {
    let mut bench = started();
    bench.work("A", &asking("blocked", "./config.py"), &[]);
    let asked = Action::Amend {
        from: terms(&["A/**"], "check A"),
        to: terms(&["A/**", "config.py"], "check A"),
        reason: "It is set there".into(),
    };
    assert_eq!(bench.decide(Decision::Once), asked);
    assert!(bench.brief("A").contains("round 1 of 3"));
    assert_eq!(bench.order("A").guard.check("config.py"), Ok(()));
}

#[test]
fn work_that_has_the_file_already_is_checked_with_no_new_turn() {
    let mut bench = started();
    bench.work("A", &asking("done", "config.py"), &["A/file", "config.py"]);
    bench.decide(Decision::Once);
    bench.check(0, "");
    bench.merge(&[]);
    assert_eq!(
        (bench.states(), bench.last_report().round),
        (vec![TaskState::Verified], 1)
    );
}

#[test]
fn a_file_that_was_refused_or_is_off_limits_is_not_asked_for() {
    let mut bench = started();
    bench.work("A", &asking("blocked", "config.py"), &[]);
    bench.decide(Decision::Deny);
    for path in ["config.py", "secret"] {
        bench.reply(
            "A",
            r#"RECOVER: {"action": "retry", "brief": "Do without"}"#,
        );
        bench.work("A", &asking("blocked", path), &[]);
        assert_eq!(bench.view().requests, []);
    }
    assert_eq!(bench.states(), [TaskState::Blocked]);
}

#[test]
fn a_check_that_cannot_run_goes_to_the_controller_whose_amendment_keeps_the_work() {
    let amend = r#"RECOVER: {"action": "amend", "checks": ["right"], "brief": "A typo"}"#;
    let mut bench = reported(&TEAM, &[task("A", &[])]);
    bench.check(127, "pytst: not found");
    assert_eq!(bench.turns(), ["lead recover A"]);
    assert!(bench.brief("A").contains("pytst: not found"));
    bench.reply("A", amend);
    bench.decide(Decision::Once);
    assert!(matches!(bench.checks_job(), Job::Prove { commands, .. } if commands == ["right"]));
    bench.check(0, "");
    bench.merge(&[]);
    assert_eq!(
        (bench.states(), bench.last_report().round),
        (vec![TaskState::Verified], 1)
    );

    let mut bench = reported(&TEAM, &[task("A", &[])]);
    bench.check(127, "");
    bench.reply("A", amend);
    bench.decide(Decision::Deny);
    assert_eq!(bench.turns(), ["coder fix A"]);
    assert_eq!(bench.view().tasks[0].task.checks, ["check A"]);
}

#[test]
fn an_amendment_adds_to_the_scope_and_must_change_something() {
    let mut bench = started();
    bench.work("A", r#"REPORT: {"status": "blocked"}"#, &[]);
    bench.reply("A", r#"RECOVER: {"action": "amend", "writes": ["A/**"]}"#);
    assert!(bench.brief("A").contains("amend needs new"));
    bench.reply("A", r#"{"action": "amend", "writes": ["docs"]}"#);
    assert!(bench.turns().is_empty());
    bench.decide(Decision::Once);
    assert_eq!(bench.view().tasks[0].task.writes, ["A/**", "docs"]);
    assert_eq!(bench.turns(), ["coder fix A"]);
}

#[test]
fn the_user_mends_a_failed_tasks_check_and_its_work_is_judged_again() {
    let mut bench = failed();
    let edit = |check| Remedy::Amend {
        terms: terms(&["A/**"], check),
    };
    let (task, remedy) = ("A".into(), edit("# nothing"));
    let refusal = PlanError::EmptyCheck { task: "A".into() };
    assert_eq!(
        bench.try_give(Input::Remedy { task, remedy }),
        Err(refusal.into())
    );
    bench.remedy("A", edit("right"));
    assert!(bench.turns().is_empty());
    bench.check(0, "");
    bench.merge(&[]);
    assert_eq!(bench.states(), [TaskState::Verified, TaskState::Running]);
}

#[test]
fn work_taken_as_it_is_joins_the_result_and_keeps_it_from_being_verified() {
    let mut bench = failed();
    let can_be_taken: Vec<_> = bench
        .view()
        .tasks
        .iter()
        .map(|it| it.can_be_taken)
        .collect();
    assert_eq!(can_be_taken, [true, false]);
    bench.remedy("A", Remedy::Take);
    bench.merge(&[]);
    bench.complete("B");
    assert!(matches!(bench.checks_job(), Job::Prove { commands, .. } if commands == ["check B"]));
    bench.check(0, "");
    bench.reply("lead", "Summed up");
    assert_eq!(bench.states(), [TaskState::Taken, TaskState::Verified]);
    let status = bench.view().status;
    assert_eq!(status.outcome, Some(Outcome::Done));
    assert_eq!(status.verdict, Some(ProofVerdict::Unproven));
}

#[test]
fn work_that_is_off_limits_cannot_be_taken() {
    let mut bench = started();
    for _ in 0..3 {
        bench.work("A", DONE, &["A/file", "secret"]);
    }
    let (task, remedy) = ("A".into(), Remedy::Take);
    bench.refuses(Input::Remedy { task, remedy }, AppError::NotNow);
}

#[test]
fn a_lock_file_that_the_set_up_rewrote_needs_no_scope() {
    let mut bench = started();
    let candidate = Candidate {
        commit: "work".into(),
        files: files(&["A/package.json", "package-lock.json"]),
        lock_files: vec!["package-lock.json".into()],
        ..Default::default()
    };
    let turn = Job::Turn(bench.order("A").turn.id);
    bench.finish(turn, output(Ok(DONE.into()), Some(candidate)));
    bench.check(0, "");
    bench.merge(&[]);
    assert_eq!(bench.states(), [TaskState::Verified]);
}
