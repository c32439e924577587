use convene_flow::{Checked, Input, Job, Output, TurnOutput};
use convene_protocol::{
    Access, Action, AppError, ContextEdit, Decision, Fault, Need, Notice, Outcome, Remedy, Review,
    TaskState::*, TeamSettings, Verdict,
};
use serde_json::{Value, json};

use crate::bench::*;

fn team(list: &[Value]) -> Bench {
    Bench::executing(&TEAM, TeamSettings::default(), list)
}

fn sent_back(fault: Fault) -> Verdict {
    Verdict::SentBack { fault }
}

fn fail_three_rounds(bench: &mut Bench, task: &str) {
    for _ in 0..3 {
        bench.work(task, DONE, &[&format!("{task}/file")]);
        bench.check(1, "expected 2, got 3");
    }
}

#[test]
fn a_task_starts_when_those_before_it_succeed_and_gets_their_reports() {
    let mut bench = team(&[task("A", &[]), task("B", &["A"]), task("C", &[])]);
    assert_eq!(bench.turns(), ["coder execute A", "coder execute C"]);
    assert_ne!(bench.order("A").session, bench.order("C").session);
    bench.complete("A");
    assert!(bench.brief("B").contains("It works"));
    assert_eq!(
        bench.order("B").at.as_ref(),
        Some(&bench.run.result().unwrap().head)
    );
    assert_eq!(bench.view().context.artifacts, ["A/file"]);
}

#[test]
fn tasks_whose_scopes_overlap_take_turns() {
    let mut bench = team(&[
        task("A", &[]),
        with(task("B", &[]), "writes", json!(["A/sub/*.rs"])),
    ]);
    assert_eq!(bench.states(), [Running, Pending]);
    bench.complete("A");
    assert_eq!(bench.states(), [Verified, Running]);
}

#[test]
fn reports_that_come_while_the_controller_talks_reach_it_once() {
    let mut bench = team(&["A", "B", "C"].map(|id| task(id, &[])));
    bench.say("How is it going?");
    for id in ["A", "B", "C"] {
        bench.complete(id);
    }
    assert_eq!(bench.turns(), ["lead chat"]);
    bench.reply("lead", "Well");
    let brief = bench.brief("lead");
    assert_eq!(
        ["A", "B", "C"].map(|id| brief.matches(&format!("REPORT {id}:coder:run-1")).count()),
        [1; 3]
    );
    bench.reply("lead", "All done");
    assert!(!bench.follow_up("More").brief("lead").contains("REPORT A"));
}

#[test]
fn done_with_no_change_is_sent_back_and_is_no_fact() {
    let mut bench = team(&[task("A", &[]), task("B", &["A"])]);
    let session = bench.order("A").session;
    bench.work("A", DONE, &[]);
    assert_eq!(
        bench.last_report().verdict,
        sent_back(Fault::NothingChanged)
    );
    assert_eq!(
        (bench.turns(), bench.order("A").session),
        (vec!["coder fix A".to_owned()], session)
    );
    bench.work("A", DONE, &[]);
    bench.work("A", DONE, &[]);
    assert_eq!(bench.states(), [Failed, Skipped]);
    assert!(!json!(bench.view().context).to_string().contains("It works"));
    assert!(bench.noticed(Notice::NothingChanged));
}

#[test]
fn a_task_with_nothing_to_run_is_unchecked_and_a_read_only_one_need_change_nothing() {
    let reads = with(task("B", &[]), "writes", json!([]));
    let mut bench = team(&[with(task("A", &[]), "checks", json!([])), reads]);
    assert_eq!(
        (bench.order("B").permissions.write, bench.order("B").capture),
        (Access::Deny, None)
    );
    bench.work("A", DONE, &["A/file"]);
    bench.merge(&[]);
    bench.reply("B", DONE);
    bench.check(0, "");
    assert_eq!(bench.states(), [Unchecked, Verified]);
}

#[test]
fn a_fix_gets_the_telling_part_of_a_long_output() {
    let mut bench = team(&[task("A", &[])]);
    bench.work("A", DONE, &["A/file"]);
    let passes = "test error_is_named ... ok\n".repeat(400);
    bench.check(
        1,
        &format!("{passes}assertion failed: left 2, right 3\n{passes}1 failed; 800 passed"),
    );
    let brief = bench.brief("A");
    assert!(
        brief.contains("left 2, right 3") && brief.contains("800 passed") && brief.len() < 5000,
        "{brief}"
    );
}

#[test]
fn after_three_rounds_later_tasks_wait_and_independent_ones_go_on() {
    let mut bench = team(&[task("A", &[]), task("B", &["A"]), task("C", &[])]);
    fail_three_rounds(&mut bench, "A");
    assert_eq!(bench.states(), [Failed, Pending, Running]);
    bench.complete("C");
    bench.reply("lead", "A failed");
    assert_eq!(
        (bench.states(), bench.standing().0),
        (vec![Failed, Skipped, Verified], Some(Outcome::Incomplete))
    );

    bench.give(Input::Remedy {
        task: "A".into(),
        remedy: Remedy::Retry,
    });
    // Its work so far is first moved onto the result that C has added to.
    bench.merge(&[]);
    assert!(bench.brief("A").contains("expected 2, got 3"));
    bench.complete("A");
    bench.complete("B");
    bench.reply("lead", "All done");
    assert_eq!(bench.standing().0, Some(Outcome::Done));
    bench.refuses(
        Input::Remedy {
            task: "A".into(),
            remedy: Remedy::Retry,
        },
        AppError::NotNow,
    );
}

#[test]
fn a_reassigned_task_starts_afresh_and_a_skipped_one_stays_skipped() {
    let mut bench = team(&[task("A", &[]), task("B", &[])]);
    fail_three_rounds(&mut bench, "A");
    bench.give(Input::Remedy {
        task: "A".into(),
        remedy: Remedy::Reassign {
            agent: "tester".into(),
        },
    });
    assert_eq!(
        (bench.turns()[1].as_str(), bench.order("A").at),
        ("tester execute A", Some("folder".into()))
    );
    bench.give(Input::Remedy {
        task: "B".into(),
        remedy: Remedy::Skip,
    });
    bench.fail("A");
    bench.reply("lead", "Neither");
    bench.resume();
    assert_eq!(bench.states(), [Running, Skipped]);
}

#[test]
fn a_failure_of_the_model_or_the_machine_costs_no_round() {
    let mut bench = team(&[task("A", &[])]);
    bench.work("A", DONE, &["A/file"]);
    bench.finish(bench.run.jobs().remove(0), Output::Failed(down()));
    assert_eq!(
        (bench.states(), bench.view().tasks[0].error.clone()),
        (vec![Failed], Some(down()))
    );
    bench.fail("lead");
    bench.resume();
    assert_eq!((bench.turns().len(), bench.checks_due().len()), (0, 1));
    bench.check(0, "");
    bench.merge(&[]);
    assert_eq!(bench.last_report().round, 1);
}

#[test]
fn a_missing_report_is_asked_for_alone_and_the_work_is_kept() {
    let mut bench = team(&[task("A", &[])]);
    bench.work("A", "I did it.", &["A/file"]);
    assert_eq!(bench.turns(), ["coder repair A"]);
    assert_eq!(
        bench.order("A").at.as_ref(),
        Some(&bench.run.work_of(&"A".into()).unwrap().head)
    );
    assert!(!bench.brief("A").contains("Do it."));
    bench.work("A", r#"{"status": "done"}"#, &["A/file"]);
    assert_eq!(bench.checks_due(), [Checked::Task("A".into())]);
}

#[test]
fn checks_take_turns_unless_the_team_says_otherwise() {
    for (parallel_checks, at_once) in [(false, vec!["B"]), (true, vec!["B", "A"])] {
        let mut bench = Bench::executing(
            &TEAM,
            TeamSettings {
                parallel_checks,
                ..Default::default()
            },
            &[task("A", &[]), task("B", &[])],
        );
        bench.work("B", DONE, &["B/file"]);
        bench.work("A", DONE, &["A/file"]);
        assert_eq!(
            bench.checks_due(),
            at_once
                .into_iter()
                .map(|id| Checked::Task(id.into()))
                .collect::<Vec<_>>()
        );
    }
}

#[test]
fn an_off_limits_change_never_merges_and_cannot_be_allowed() {
    let settings = TeamSettings {
        off_limits: vec!["A/legacy".into()],
        ..Default::default()
    };
    let mut bench = Bench::executing(&TEAM, settings, &[task("A", &[])]);
    for _ in 0..3 {
        bench.work("A", DONE, &["A/file", "A/Legacy/old"]);
    }
    assert_eq!(
        bench.last_report().verdict,
        Verdict::Failed {
            fault: Fault::OffLimits {
                paths: vec!["A/Legacy/old".into()]
            }
        }
    );
    assert!(bench.view().requests.is_empty() && bench.view().changes.is_empty());
}

#[test]
fn a_boundary_drawn_after_the_report_still_holds() {
    let mut bench = team(&[task("A", &[])]);
    bench.work("A", DONE, &["A/file"]);
    let edit = ContextEdit {
        goal: GOAL.into(),
        decisions: vec![],
        open_questions: vec![],
        off_limits: vec!["A/file".into()],
    };
    bench.give(Input::EditContext { edit });
    bench.check(0, "");
    assert_eq!(
        bench.last_report().verdict,
        sent_back(Fault::OffLimits {
            paths: vec!["A/file".into()]
        })
    );
}

#[test]
fn a_change_outside_the_scope_goes_to_the_agent_and_then_to_the_user() {
    let mut bench = team(&[task("A", &[]), task("B", &["A"])]);
    for _ in 0..3 {
        assert!(bench.view().requests.is_empty());
        bench.work("A", DONE, &["A/file", "lock.json"]);
    }
    bench.reply("lead", "A failed");
    let request = bench.view().requests.remove(0);
    assert_eq!(
        request.action,
        Action::KeepOutsideScope {
            paths: vec!["lock.json".into()]
        }
    );
    bench.give(Input::AnswerPermission {
        request: request.id,
        decision: Decision::Once,
    });
    bench.check(0, "");
    bench.merge(&[]);
    assert_eq!(bench.states(), [Verified, Running]);
}

#[test]
fn serious_findings_cost_a_round_and_are_reviewed_again() {
    let mut bench = Bench::executing(&REVIEWED, TeamSettings::default(), &[task("A", &[])]);
    bench.work("A", DONE, &["A/file"]);
    bench.check(0, "");
    assert_eq!(bench.turns(), ["critic review A"]);
    assert!(
        bench.brief("A").contains("+the patch") && bench.order("A").guard.check("A/file").is_err()
    );
    bench.reply("A", r#"REVIEW: {"findings": [{"severity": "major", "text": "Leaks"}, {"severity": "minor", "text": "Naming"}]}"#);

    assert!(bench.brief("A").contains("Leaks") && !bench.brief("A").contains("Naming"));

    bench.work("A", DONE, &["A/file"]);
    bench.check(0, "");
    assert!(bench.brief("A").contains("Leaks") && bench.brief("A").contains("still stand"));
    bench.reply(
        "A",
        r#"REVIEW: {"findings": [{"severity": "minor", "text": "Spacing"}]}"#,
    );
    bench.merge(&[]);
    assert_eq!(bench.states(), [Verified]);
}

#[test]
fn a_reviewer_that_gives_nothing_has_not_reviewed() {
    let mut bench = Bench::executing(&REVIEWED, TeamSettings::default(), &[task("A", &[])]);
    bench.work("A", DONE, &["A/file"]);
    bench.check(0, "");
    for reply in ["", "Looks good!", r#"{"verdict": "pass"}"#] {
        bench.reply("A", reply);
    }
    bench.merge(&[]);
    assert!(matches!(
        bench.last_report().evidence.review,
        Some(Review::NotReviewed { .. })
    ));
}

#[test]
fn a_conflict_goes_back_to_the_later_task_and_its_checks_run_again() {
    let mut bench = team(&[task("A", &[]), task("B", &[])]);
    bench.complete("A");
    let result = bench.run.result().unwrap().clone();
    bench.work("B", DONE, &["B/file"]);
    bench.check(0, "");
    bench.merge(&["B/file"]);
    assert_eq!(
        (bench.run.result(), bench.order("B").capture),
        (Some(&result), Some(result.head.clone()))
    );
    assert!(bench.brief("B").contains("conflict markers"));
    bench.complete("B");
    assert_eq!(bench.states(), [Verified, Verified]);
}

#[test]
fn a_request_holds_up_only_its_turn_and_a_grant_covers_only_its_action() {
    let mut bench = Bench::executing(
        &TEAM,
        TeamSettings {
            max_parallel: 1,
            ..Default::default()
        },
        &[task("A", &[]), task("B", &[])],
    );
    let command = |command: &str| Action::Command {
        command: command.into(),
        sandboxed: true,
    };
    bench.give(Input::AskPermission {
        turn: bench.order("A").turn.id,
        request: "1".into(),
        action: command("ls"),
    });
    assert_eq!(
        (bench.turns().len(), bench.standing()),
        (2, (None, Some(Need::Permission)))
    );
    bench.give(Input::AskPermission {
        turn: bench.order("B").turn.id,
        request: "2".into(),
        action: command("ls"),
    });
    assert_eq!(
        bench.standing(),
        (Some(Outcome::Waiting), Some(Need::Permission))
    );

    bench.give(Input::AnswerPermission {
        request: "1".into(),
        decision: Decision::ForRun,
    });
    assert!(bench.view().requests.is_empty());
    let permits = |agent: &str, action| {
        bench
            .run
            .permits(&agent.into(), &"3".into(), &command(action))
    };
    assert_eq!(
        [
            permits("coder", "ls"),
            permits("coder", "ls; rm x"),
            permits("tester", "ls")
        ],
        [Some(true), None, None]
    );
}

#[test]
fn a_message_reaches_a_working_agent_at_its_next_step_or_gets_a_reply() {
    let mut bench = team(&[task("A", &[]), task("B", &["A"])]);
    let turn = bench.order("A").turn.id;
    bench.say("@coder use tabs");
    bench.say("@coder and are you there?");
    assert_eq!(
        (bench.turns().len(), bench.run.messages_for(&turn).len()),
        (1, 2)
    );

    let blocked = r#"REPORT: {"status": "blocked"}"#.to_owned();
    let output = TurnOutput {
        reply: Ok(blocked),
        began: true,
        messages_read: 1,
        ..TurnOutput::failed(down())
    };
    bench.finish(Job::Turn(turn), Output::Turn(Box::new(output)));
    assert!(
        bench.brief("coder").contains("are you there?")
            && !bench.brief("coder").contains("use tabs")
    );
}

#[test]
fn a_stopped_run_goes_on_with_the_same_jobs() {
    let mut bench = team(&[task("A", &[]), task("B", &["A"])]);
    let jobs = bench.run.jobs();
    bench.give(Input::Stop);
    assert_eq!(
        (bench.run.jobs(), bench.states()),
        (vec![], vec![Stopped, Pending])
    );
    bench.resume();
    assert_eq!(bench.run.jobs(), jobs);
}

#[test]
fn a_boundary_that_the_user_states_during_the_work_becomes_a_pattern() {
    let mut bench = team(&[task("A", &[])]);
    bench.say("Leave A/old alone");
    bench.reply("lead", r#"Understood. NEXT: {"offLimits": ["A/old"]}"#);
    assert!(bench.noticed(Notice::OffLimitsAdded {
        patterns: vec!["A/old".into()]
    }));
    bench.work("A", DONE, &["A/old/file"]);
    assert_eq!(
        bench.last_report().verdict,
        sent_back(Fault::OffLimits {
            paths: vec!["A/old/file".into()]
        })
    );
}
