//! What follows from a proof, and what is known of the project before any work.

use convene_flow::{Candidate, Checked, Driver, Input, Job, Output};
use convene_protocol::{
    Action, AppError, Attention, ChangedTest, Conclusion, Decision, Doubt, Fault, HunkProof,
    HunkState, KnownFailure, Need, Notice, Outcome, Proof, ProofVerdict, ResultState, Role,
    RoundOutcome, TaskState, TeamSettings, TestChange, TestSummary, Verdict,
};
use serde_json::{Value, json};

use crate::bench::*;

pub fn unproven() -> Proof {
    Proof {
        is_testable: true,
        ..proof(Conclusion::Unproven {
            doubt: Doubt::PassesWithout,
        })
    }
}

/// Proven, with one existing test edited to this text.
pub fn changing(new: &str) -> Proof {
    Proof {
        changed_tests: vec![ChangedTest {
            path: "A/test_calc.py".into(),
            tests: vec!["test_add".into()],
            how: TestChange::Edited,
            old: "== 5".into(),
            new: new.into(),
            allowed: false,
        }],
        ..proof(Conclusion::Proven)
    }
}

fn with_known_failure() -> Proof {
    Proof {
        known_failures: vec![KnownFailure {
            test: "test_old".into(),
            excused: false,
        }],
        ..proof(Conclusion::Proven)
    }
}

fn checked_by_team() -> TeamSettings {
    TeamSettings {
        checks: vec!["all".into()],
        ..Default::default()
    }
}

/// With the first task's work waiting for its proof.
pub fn reported(members: &[(&str, Role)], list: &[Value]) -> Bench {
    let mut bench = Bench::executing(members, TeamSettings::default(), list);
    bench.by_hand = true;
    bench.work("A", DONE, &["A/file"]);
    bench
}

/// With the combined result of A and B waiting for its proof.
fn combined() -> Bench {
    let mut bench = reported(&TEAM, &[task("A", &[]), task("B", &["A"])]);
    bench.check(0, "");
    bench.merge(&[]);
    bench.complete("B");
    bench
}

/// With the team's checks due on the start, and the controller about to write the task list.
fn planning() -> Bench {
    let mut bench = Bench::new(&TEAM, checked_by_team());
    bench.by_hand = true;
    bench.all_reply("An opinion");
    bench.reply("lead", &next("direct"));
    bench
}

fn ring(bench: &mut Bench) {
    let mut jobs = bench.run.jobs().into_iter();
    let alarm = jobs.find(|job| matches!(job, Job::Alarm { .. }));
    bench.finish(alarm.expect("an alarm"), Output::TimerFired);
}

#[test]
fn an_unproven_change_to_code_is_asked_once_for_a_test_and_spends_no_round() {
    let mut bench = reported(&TEAM, &[task("A", &[])]);
    bench.prove(unproven());
    assert_eq!(bench.last_report().verdict, Verdict::TestWanted);
    let brief = bench.brief("A");
    assert!(brief.contains("round 1 of 3") && brief.contains("passes without it too"));
    assert!(!bench.order("A").escalation.more_effort);

    bench.work("A", DONE, &["A/file"]);
    bench.prove(unproven());
    bench.merge(&[]);
    bench.prove(unproven());
    bench.reply("lead", "Summed up");
    assert_eq!(bench.states(), [TaskState::Unproven]);
    let status = bench.view().status;
    assert_eq!(status.outcome, Some(Outcome::Done));
    assert_eq!(status.verdict, Some(ProofVerdict::Unproven));
    let rounds = bench.run.timeline(Driver::Here).rounds;
    let ends = rounds
        .iter()
        .filter_map(|round| round.end.map(|end| (end.how, end.verified)));
    assert_eq!(Vec::from_iter(ends), [(RoundOutcome::Succeeded, false); 2]);
}

#[test]
fn a_document_is_unproven_at_once_and_a_reading_task_is_verified_by_passing() {
    let reading = with(task("B", &["A"]), "writes", json!([]));
    let mut bench = reported(&TEAM, &[task("A", &[]), reading]);
    bench.prove(Proof {
        is_testable: false,
        ..unproven()
    });
    bench.merge(&[]);
    bench.reply("B", DONE);
    let doubt = Doubt::NothingChanged;
    bench.prove(proof(Conclusion::Unproven { doubt }));
    assert_eq!(bench.states(), [TaskState::Unproven, TaskState::Verified]);
}

#[test]
fn a_changed_test_waits_for_the_user_who_is_asked_once_for_each_text() {
    let mut bench = Bench::executing(&TEAM, TeamSettings::default(), &[task("A", &[])]);
    bench.by_hand = true;
    let said = r#"REPORT: {"status": "done", "test_notes": "The spec has changed"}"#;
    bench.work("A", said, &["A/file"]);
    bench.prove(changing("== -1"));
    assert_eq!(
        bench.standing(),
        (Some(Outcome::Waiting), Some(Need::Permission))
    );
    let asked = Action::ChangeTests {
        tests: changing("== -1").changed_tests,
        reason: "The spec has changed".into(),
    };
    assert_eq!(bench.decide(Decision::Deny), asked);
    let fault = Fault::ChangedTests;
    assert_eq!(bench.last_report().verdict, Verdict::SentBack { fault });
    assert!(
        bench
            .brief("A")
            .contains("A/test_calc.py: test_add (edited)")
    );

    bench.work("A", DONE, &["A/file"]);
    bench.prove(changing("== 6"));
    bench.decide(Decision::Once);
    bench.merge(&[]);
    assert_eq!(bench.states(), [TaskState::Verified]);
    bench.prove(changing("== 6"));
    assert_eq!(bench.standing(), (Some(Outcome::Done), None));

    let mut next_run = bench.follow_up("/implement more");
    next_run.give(Input::Approve { revision: 1 });
    next_run.by_hand = true;
    next_run.work("T-1", DONE, &["A/other"]);
    next_run.check(0, "");
    next_run.merge(&[]);
    next_run.prove(changing("== 6"));
    assert_eq!(next_run.standing(), (Some(Outcome::Done), None));
}

#[test]
fn only_the_tests_that_the_plan_names_need_no_leave() {
    for (glob, asks) in [("A/test_*.py", false), ("A/other.py", true)] {
        let planned = with(task("A", &[]), "changes_tests", json!([glob]));
        let mut bench = reported(&TEAM, &[planned]);
        bench.prove(changing("== 6"));
        assert_eq!(!bench.view().requests.is_empty(), asks);
    }
}

#[test]
fn an_edit_by_a_task_without_checks_is_left_to_the_teams() {
    for (settings, asks) in [(checked_by_team(), false), (TeamSettings::default(), true)] {
        let unchecked = with(task("A", &[]), "checks", json!([]));
        let mut bench = Bench::executing(&TEAM, settings, &[unchecked]);
        bench.by_hand = true;
        bench.work("A", DONE, &["A/file"]);
        bench.prove(Proof {
            conclusion: Conclusion::Unchecked,
            ..changing("== 6")
        });
        assert_eq!(!bench.view().requests.is_empty(), asks);
    }
}

#[test]
fn a_test_that_only_the_combined_result_shows_changed_keeps_the_run_from_being_done() {
    for (decision, outcome, verdict) in [
        (Decision::Once, Outcome::Done, ProofVerdict::Verified),
        (Decision::Deny, Outcome::Incomplete, ProofVerdict::Failed),
    ] {
        let mut bench = combined();
        bench.prove(changing("== 6"));
        bench.reply("lead", "Summed up");
        assert_eq!(
            bench.standing(),
            (Some(Outcome::Incomplete), Some(Need::Permission))
        );
        bench.decide(decision);
        let status = bench.view().status;
        assert_eq!(
            (status.outcome, status.verdict),
            (Some(outcome), Some(verdict))
        );
    }
}

#[test]
fn a_known_failure_costs_no_round_and_leaves_the_run_incomplete_until_it_is_excused() {
    let mut bench = reported(&TEAM, &[task("A", &[])]);
    bench.prove(with_known_failure());
    bench.merge(&[]);
    bench.prove(with_known_failure());
    assert!(
        bench
            .brief("lead")
            .contains("Failed before the run too: test_old")
    );
    bench.reply("lead", "Summed up");
    assert_eq!(bench.states(), [TaskState::Verified]);
    assert_eq!(bench.standing().0, Some(Outcome::Incomplete));
    assert_eq!(bench.view().result, ResultState::Ready);
    let waiting = bench.run.attention(&bench.view().status);
    assert_eq!(waiting[0].1, Attention::KnownFailures { tests: 1 });

    let excuse = |test: &str, excused| Input::Excuse {
        tests: vec![test.into()],
        excused,
    };
    bench.refuses(excuse("test_other", true), AppError::NotNow);
    bench.give(excuse("test_old", true));
    assert_eq!(bench.standing().0, Some(Outcome::Done));
    assert!(bench.view().known_failures[0].excused);
    bench.give(excuse("test_old", false));
    assert_eq!(bench.standing().0, Some(Outcome::Incomplete));
}

#[test]
fn files_moved_to_an_ignored_path_are_sent_back_by_name() {
    let unchecked = with(task("A", &[]), "checks", json!([]));
    let mut bench = Bench::executing(&TEAM, TeamSettings::default(), &[unchecked]);
    let candidate = Candidate {
        commit: "work".into(),
        files: files(&["A/helpers.py"]),
        moved_to_ignored: vec!["A/lib".into()],
        ..Default::default()
    };
    let turn = Job::Turn(bench.order("A").turn.id);
    bench.finish(turn, output(Ok(DONE.into()), Some(candidate)));
    assert!(bench.brief("A").contains("- A/lib"));
    assert_eq!(bench.view().changes, []);
}

#[test]
fn a_placeholder_in_the_place_of_a_secret_is_sent_back_by_name() {
    let mut bench = Bench::executing(&TEAM, TeamSettings::default(), &[task("A", &[])]);
    let candidate = Candidate {
        commit: "work".into(),
        files: files(&["A/compose.yml"]),
        placeholders: vec!["A/compose.yml".into()],
        ..Default::default()
    };
    let turn = Job::Turn(bench.order("A").turn.id);
    bench.finish(turn, output(Ok(DONE.into()), Some(candidate)));
    assert!(bench.brief("A").contains("where it is:\n- A/compose.yml"));
    assert_eq!(bench.view().changes, []);
}

#[test]
fn a_combined_result_that_fails_is_repaired_once_within_the_approved_scopes() {
    let mut bench = combined();
    let commands = ["check A", "check B"].map(String::from);
    assert!(
        matches!(bench.checks_job(), Job::Prove { of: Checked::Result, commands: due, .. } if due == commands)
    );
    bench.check(1, "no such function");
    assert_eq!(bench.turns(), ["lead merge"]);
    assert!(bench.brief("lead").contains("no such function"));

    for beyond in ["**", "C/file", "*/file", "A*"] {
        let mut bench = combined();
        bench.check(1, "");
        bench.reply(
            "lead",
            &tasks(&[with(task("R", &[]), "writes", json!([beyond]))]),
        );
        assert!(
            bench
                .brief("lead")
                .contains("not within the approved scopes")
        );
    }
    let repair = with(task("B", &["A"]), "writes", json!(["B/*.py", "A/**"]));
    bench.reply(
        "lead",
        &tasks(&[with(repair, "checks", json!(["curl it"]))]),
    );
    let tasks = vec!["B-repair".into()];
    assert!(bench.noticed(Notice::RepairPlanned { tasks }));
    assert_eq!(bench.view().tasks[2].task.checks, commands);

    bench.work("B-repair", DONE, &["B/a.py"]);
    bench.check(0, "");
    bench.merge(&[]);
    bench.check(1, "still");
    assert_eq!(bench.turns(), ["lead summary"]);
    bench.reply("lead", "Summed up");
    let view = bench.view();
    assert_eq!(view.status.outcome, Some(Outcome::Incomplete));
    assert_eq!(view.status.verdict, Some(ProofVerdict::Failed));
    assert!(view.can_plan_repair);
}

#[test]
fn the_team_can_be_asked_to_cover_what_no_test_notices() {
    let mut bench = combined();
    assert_eq!(bench.run.cover_request("Cover"), None);
    let hunk = |path: &str, state| HunkProof {
        path: path.into(),
        first_line: 3,
        last_line: 4,
        state,
    };
    let state = HunkState::Unnoticed {
        line: 4,
        original: "a + b".into(),
        mutated: "a - b".into(),
    };
    bench.prove(Proof {
        hunks: vec![hunk("A/a.py", HunkState::Noticed), hunk("B/b.py", state)],
        ..proof(Conclusion::Proven)
    });
    assert_eq!(
        bench.run.cover_request("Cover").unwrap(),
        "Cover\n\n```\nB/b.py:4: `a + b` → `a - b`\n```"
    );
}

#[test]
fn the_reviewer_has_the_proof_and_later_what_the_fix_changed() {
    let mut bench = reported(&REVIEWED, &[task("A", &[])]);
    let first = bench.run.work_of(&"A".into()).unwrap().head.clone();
    bench.prove(Proof {
        proving_tests: vec!["test_add".into()],
        ..proof(Conclusion::Proven)
    });
    assert!(bench.brief("A").contains("pass with it: test_add"));
    let major = r#"REVIEW: {"findings": [{"severity": "major", "text": "Off by one"}]}"#;
    bench.reply("A", major);
    let order = bench.order("A");
    assert_eq!(order.reviewed, Some(first));
    let candidate = Candidate {
        commit: "mended".into(),
        files: files(&["A/file"]),
        patch_since_review: "+a new bug".into(),
        ..Default::default()
    };
    let turn = Job::Turn(order.turn.id);
    bench.finish(turn, output(Ok(DONE.into()), Some(candidate)));
    bench.check(0, "");
    assert!(
        bench
            .brief("A")
            .contains("since your review\n```\n+a new bug")
    );
}

#[test]
fn the_first_briefs_have_the_counts_and_the_known_failures() {
    let mut bench = planning();
    assert_eq!((bench.turns().len(), bench.standing().0), (0, None));
    let mut results = results(&["all".into()], 1, "");
    results[0].tests = TestSummary::Counted {
        passed: 212,
        failed: vec!["test_old".into()],
        skipped: 0,
        load_failed: false,
    };
    let known_failures = vec!["test_old".into()];
    let found = Output::Baseline {
        results,
        known_failures,
    };
    bench.finish(bench.checks_job(), found);
    let has_facts =
        |brief: String| brief.contains("212 pass, 1 fail") && brief.contains(": test_old");
    assert!(has_facts(bench.brief("lead")));

    bench.reply(
        "lead",
        &tasks(&[with(task("A", &[]), "checks", json!(["all"]))]),
    );
    assert!(!bench.view().baseline_pending);
    bench.give(Input::Approve { revision: 1 });
    assert!(has_facts(bench.brief("A")));
    assert!(bench.brief("A").contains("The task is verified if"));

    assert_eq!(bench.view().known_failures.len(), 1);
    bench.complete("A");
    bench.check(0, "");
    assert_eq!(bench.view().known_failures, []);
}

#[test]
fn a_plans_own_checks_are_tried_as_unapproved_while_it_waits() {
    let mut bench = planning();
    bench.check(0, "");
    bench.reply("lead", &tasks(&[task("A", &[])]));
    assert!(matches!(
        bench.checks_job(),
        Job::Baseline {
            approved: false,
            ..
        }
    ));
    assert_eq!(
        bench.standing(),
        (Some(Outcome::Waiting), Some(Need::Approval))
    );
    bench.check(1, "no such file");
    let view = bench.view();
    let passed: Vec<_> = view.baseline.iter().map(|it| it.passed()).collect();
    assert_eq!((passed, view.baseline_pending), (vec![true, false], false));
}

#[test]
fn slow_or_broken_checks_on_the_start_hold_nothing_up_for_long() {
    let mut bench = planning();
    ring(&mut bench);
    bench.reply("lead", &tasks(&[task("A", &[])]));
    bench.give(Input::Approve { revision: 1 });
    assert_eq!(bench.turns().len(), 0);
    ring(&mut bench);
    bench.work("A", DONE, &["A/file"]);
    assert!(matches!(&bench.run.jobs()[..], [Job::Prove { .. }]));

    let mut bench = planning();
    bench.finish(bench.checks_job(), Output::Failed(down()));
    assert_eq!((bench.view().baseline, bench.turns().len()), (vec![], 1));
}
