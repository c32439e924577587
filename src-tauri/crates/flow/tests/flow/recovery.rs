use convene_flow::{Input, Job};
use convene_protocol::{
    Access, AppError, Error, ModelError, Need, Outcome, RecoveryAction, Remedy, TaskActivity,
    TaskState::*, TeamSettings,
};
use serde_json::{Value, json};

use crate::bench::*;

const BLOCKED: &str = r#"REPORT: {"status": "blocked", "result": ["No port is given"]}"#;

fn team(list: &[Value]) -> Bench {
    Bench::executing(&TEAM, TeamSettings::default(), list)
}

fn recover(action: &str, task: &str, brief: &str) -> String {
    format!(
        "RECOVER: {}",
        json!({"action": action, "task": task, "brief": brief})
    )
}

fn remedy(bench: &mut Bench, task: &str, remedy: Remedy) {
    bench.give(Input::Remedy {
        task: task.into(),
        remedy,
    });
}

#[test]
fn the_same_session_goes_on_with_what_was_missing_at_most_twice() {
    let mut bench = team(&[task("A", &[])]);
    let session = bench.order("A").session;
    for advice in ["Use port 81", "Use port 82"] {
        bench.work("A", BLOCKED, &[]);
        assert_eq!(bench.turns(), ["lead recover A"]);
        assert_eq!(
            (
                bench.brief("A").matches("No port is given").count(),
                bench.order("A").permissions.write
            ),
            (1, Access::Deny)
        );
        bench.reply("A", &recover("retry", "", advice));
        assert_eq!(
            (
                bench.order("A").session,
                bench.brief("A").matches("Use port").count()
            ),
            (session.clone(), 1)
        );
        assert!(bench.brief("A").contains(advice));
    }
    bench.work("A", BLOCKED, &[]);
    assert_eq!(
        (bench.states(), bench.turns()),
        (vec![Blocked], vec!["lead summary".to_owned()])
    );
    let task = bench.view().tasks.remove(0);
    assert_eq!(
        task.recoveries
            .iter()
            .map(|tried| tried.brief.as_str())
            .collect::<Vec<_>>(),
        ["Use port 81", "Use port 82"]
    );
    assert!(task.reports.iter().all(|checked| checked.round == 1));
}

#[test]
fn a_tester_who_finds_a_bug_has_its_task_reopened_and_then_goes_on() {
    let mut bench = team(&[
        task("A", &[]),
        with(task("B", &["A"]), "agent", json!("tester")),
    ]);
    bench.complete("A");
    let result = bench.run.result().unwrap().head.clone();
    bench.work("B", BLOCKED, &["B/file"]);
    bench.reply("B", &recover("reopen", "B", "Mend it"));
    assert_eq!(bench.turns(), ["lead repair B"]);
    bench.reply("B", &recover("reopen", "A", "It is off by one"));
    assert_eq!(
        (bench.states(), bench.turns()),
        (vec![Running, Pending], vec!["coder fix A".to_owned()])
    );
    assert!(bench.brief("A").contains("It is off by one") && bench.order("A").at == Some(result));

    bench.complete("A");
    assert!(
        matches!(&bench.run.jobs()[..], [Job::Rebase { onto, .. }] if *onto == bench.run.result().unwrap().head)
    );
    bench.merge(&[]);
    bench.complete("B");
    assert_eq!(bench.states(), [Verified, Verified]);
}

#[test]
fn if_the_reopened_task_fails_the_other_stays_blocked() {
    let mut bench = team(&[task("A", &[]), task("B", &["A"])]);
    bench.complete("A");
    bench.work("B", BLOCKED, &[]);
    bench.reply("B", &recover("reopen", "A", "It is off by one"));
    bench.fail("A");
    assert_eq!(bench.states(), [Failed, Blocked]);
}

#[test]
fn the_controller_can_ask_the_user_and_only_that_task_waits() {
    let mut bench = team(&[task("A", &[]), task("B", &[])]);
    bench.work("A", BLOCKED, &[]);
    bench.reply("A", &recover("ask_user", "", "Which port?"));
    assert_eq!(
        (bench.turns(), bench.standing()),
        (
            vec!["coder execute B".to_owned()],
            (None, Some(Need::Answer))
        )
    );
    bench.complete("B");
    assert_eq!(
        bench.standing(),
        (Some(Outcome::Waiting), Some(Need::Answer))
    );

    let inquiry = bench.view().inquiries.remove(0).id;
    bench.refuses(
        Input::AnswerQuestions {
            inquiry: inquiry.clone(),
            answers: vec![],
        },
        AppError::AnswerCount { count: 1 },
    );
    bench.give(Input::AnswerQuestions {
        inquiry,
        answers: vec!["8081".into()],
    });
    assert!(bench.brief("A").contains("Which port?\n  Answer: 8081"));
}

#[test]
fn a_task_that_is_given_up_or_gets_no_decision_ends_as_reported() {
    let mut bench = team(&[task("A", &[]), task("B", &[])]);
    bench.work("A", BLOCKED, &[]);
    bench.work("B", r#"REPORT: {"status": "partial"}"#, &["B/file"]);
    assert_eq!(bench.turns(), ["lead recover A"]);
    bench.reply("A", &recover("give_up", "", "There is no port"));
    bench.fail("B");
    assert_eq!(bench.states(), [Blocked, Partial]);
    assert_eq!(
        bench.view().tasks[0].recoveries[0].action,
        RecoveryAction::GiveUp
    );
    assert!(!bench.brief("lead").contains("No port is given") && bench.view().changes.is_empty());
}

#[test]
fn an_agents_questions_hold_up_its_task_and_are_answered_once() {
    let mut bench = team(&[task("A", &[])]);
    let order = bench.order("A");
    assert_eq!(order.permissions.questions, Access::Allow);
    let inquire = || Input::AskUser {
        turn: order.turn.id.clone(),
        inquiry: "q".into(),
        questions: vec![question(); 2],
    };
    bench.give(inquire());
    bench.give(inquire());
    assert_eq!(
        (bench.view().inquiries.len(), bench.view().tasks[0].activity),
        (1, Some(TaskActivity::Asking))
    );

    bench.give(Input::AnswerQuestions {
        inquiry: "q".into(),
        answers: vec![" 81 ".into(), String::new()],
    });
    bench.give(inquire());
    assert_eq!(
        bench.run.answers_to(&"q".into()),
        Some(&["81".to_owned(), String::new()][..])
    );
    assert_eq!(bench.standing(), (None, None));
}

#[test]
fn one_task_can_be_stopped_and_goes_on_with_the_same_turn() {
    let mut bench = team(&[task("A", &[]), task("B", &[]), task("C", &["A"])]);
    let turn = bench.order("A").turn;
    remedy(&mut bench, "A", Remedy::Stop);
    assert_eq!(
        (bench.states(), bench.turns()),
        (
            vec![Stopped, Running, Pending],
            vec!["coder execute B".to_owned()]
        )
    );
    assert!(bench.run.needs_copy(Some(&"A".into())));
    bench.complete("B");
    assert_eq!(
        bench.standing(),
        (Some(Outcome::Waiting), Some(Need::Resume))
    );
    assert!(bench.run.needs_copy(None));

    remedy(&mut bench, "A", Remedy::Retry);
    assert_eq!(bench.order("A").turn, turn);
    remedy(&mut bench, "A", Remedy::Stop);
    bench.resume();
    assert_eq!(bench.order("A").turn, turn);
}

#[test]
fn a_usage_limit_a_wrong_key_or_a_failed_write_pauses_the_run_and_costs_no_round() {
    let limit = Error::from(ModelError::OutOfCredit {
        provider: "p".into(),
        cause: "Quota".into(),
    });
    let disk = Error::from(AppError::Database {
        cause: "full".into(),
    });
    let talking = Bench::new(&TEAM, TeamSettings::default());
    assert_eq!(
        [&limit, &disk].map(|error| talking.run.stalls(&talking.run.jobs()[0], error)),
        [false, true]
    );

    let mut bench = team(&[task("A", &[])]);
    let jobs = bench.run.jobs();
    let refusal = Error::from(ModelError::Rejected {
        provider: "p".into(),
        cause: "No".into(),
    });
    assert_eq!(
        [&limit, &disk, &down(), &refusal].map(|error| bench.run.stalls(&jobs[0], error)),
        [true, true, true, false]
    );
    bench.give(Input::Stalled {
        error: limit.clone(),
    });
    assert_eq!(
        (bench.standing().1, bench.states()),
        (Some(Need::Retry { error: limit }), vec![Stopped])
    );
    bench.resume();
    assert_eq!(bench.run.jobs(), jobs);
}

#[test]
fn a_message_after_stop_is_answered_and_sets_no_task_going() {
    let mut bench = team(&[task("A", &[]), task("B", &[])]);
    let jobs = bench.run.jobs();
    bench.give(Input::Stop);
    bench.say("What happened?");
    assert_eq!(
        (bench.turns(), bench.states()),
        (vec!["lead chat".to_owned()], vec![Stopped, Stopped])
    );
    bench.give(Input::Stop);
    assert_eq!(bench.run.jobs(), []);
    bench.say("@coder and you?");
    bench.reply("lead", "They were stopped");
    bench.reply("coder", "I was working");
    assert_eq!(
        (bench.run.jobs(), bench.standing().1),
        (vec![], Some(Need::Resume))
    );
    bench.resume();
    assert_eq!(bench.run.jobs(), jobs);
}
