//! What a run needs of its user.

use convene_flow::{Driver, Input};
use convene_protocol::{Action, Attention, Decision, TaskState, TeamSettings};

use crate::bench::*;

fn keyed(bench: &Bench, driver: Driver) -> Vec<(String, Attention)> {
    bench.run.attention(&bench.run.status(driver))
}

fn waiting(bench: &Bench) -> Vec<Attention> {
    keyed(bench, Driver::Here)
        .into_iter()
        .map(|it| it.1)
        .collect()
}

#[test]
fn each_decision_waits_until_it_is_made() {
    let mut bench = Bench::new(&TEAM, TeamSettings::default());
    bench.all_reply("Fine");
    assert_eq!(waiting(&bench), []);
    bench.reply("lead", &next("converge"));
    assert_eq!(waiting(&bench), [Attention::Converge]);
    bench.give(Input::Converge);
    bench.all_reply(r#"PLAN: {"steps": ["Do it"]}"#);
    bench.reply("lead", &tasks(&[task("A", &[])]));
    assert_eq!(
        waiting(&bench),
        [Attention::Approval {
            revision: 1,
            tasks: 1
        }]
    );
    bench.give(Input::Approve { revision: 1 });
    assert_eq!(waiting(&bench), []);
    bench.complete("A");
    assert_eq!(waiting(&bench), [Attention::Result { files: 2 }]);
    bench.give(Input::Discard);
    assert_eq!(waiting(&bench), []);
}

#[test]
fn a_failure_and_a_permission_wait_side_by_side_under_lasting_keys() {
    let plan = [task("A", &[]), task("B", &[]), task("C", &[])];
    let mut bench = Bench::executing(&TEAM, TeamSettings::default(), &plan);
    bench.fail("A");
    bench.give(Input::AskPermission {
        turn: bench.order("B").turn.id,
        request: "r".into(),
        action: Action::Read { path: "a".into() },
    });
    let before = keyed(&bench, Driver::Here);
    let failed = Attention::Task {
        task: "A".into(),
        title: "Task A".into(),
        state: TaskState::Failed,
    };
    assert!(
        matches!(&before[..], [(_, Attention::Permission { agent, .. }), (_, task)] if agent == "The coder" && *task == failed)
    );

    bench.work("C", DONE, &["C/file"]);
    assert_eq!(keyed(&bench, Driver::Here), before);
    bench.give(Input::AnswerPermission {
        request: "r".into(),
        decision: Decision::Once,
    });
    assert_eq!(waiting(&bench), [failed]);
}

#[test]
fn failing_again_is_news_and_an_edit_is_not() {
    let mut bench = Bench::new(&TEAM, TeamSettings::default());
    bench.all_reply("Fine");
    bench.fail("lead");
    let first = keyed(&bench, Driver::Here).remove(0);
    let settings = Box::new(TeamSettings {
        checks: vec!["test".into()],
        ..TeamSettings::default()
    });
    bench.give(Input::EditTeam { settings });
    assert_eq!(keyed(&bench, Driver::Here), std::slice::from_ref(&first));
    bench.resume();
    bench.fail("lead");
    let second = keyed(&bench, Driver::Here).remove(0);
    assert_eq!(first.1, Attention::Failure { error: down() });
    assert_eq!(first.1, second.1);
    assert_ne!(first.0, second.0);
}

#[test]
fn an_interrupted_run_waits_and_a_stopped_one_does_not() {
    let mut bench = Bench::new(&TEAM, TeamSettings::default());
    assert_eq!(keyed(&bench, Driver::Nobody)[0].1, Attention::Interrupted);
    bench.give(Input::Stop);
    assert_eq!(keyed(&bench, Driver::Nobody), []);
}

#[test]
fn failed_team_checks_take_the_place_of_the_result() {
    let settings = TeamSettings {
        checks: vec!["test".into()],
        ..TeamSettings::default()
    };
    let mut bench = Bench::executing(&TEAM, settings, &[task("A", &[])]);
    bench.complete("A");
    bench.check(1, "no");
    bench.reply("lead", &tasks(&[]));
    bench.reply("lead", "It fails");
    assert_eq!(waiting(&bench), [Attention::Checks]);
}

#[test]
fn a_turn_that_the_run_went_on_without_waits_while_it_can_be_retried() {
    let mut bench = Bench::new(&TEAM, TeamSettings::default());
    bench.fail("coder");
    bench.reply("tester", "Fine");
    bench.reply("lead", &next("wait"));
    let (agent, error) = ("The coder".into(), down());
    assert_eq!(waiting(&bench), [Attention::Turn { agent, error }]);
    bench.give(Input::Converge);
    assert_eq!(waiting(&bench), []);
}
