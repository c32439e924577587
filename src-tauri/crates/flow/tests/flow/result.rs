use convene_flow::{Applied, Conversation, Input, Job, Run, Span};
use convene_protocol::{AppError, Outcome, Remedy, ResultState, TeamSettings};

use crate::bench::*;

/// Its result changes `A/file` and `other`.
fn finished() -> Bench {
    let mut bench = Bench::executing(&TEAM, TeamSettings::default(), &[task("A", &[])]);
    bench.complete("A");
    bench
}

fn next_apply_id(bench: &Bench) -> String {
    bench.run.to_apply(None, false).expect("a result").id
}

fn apply(bench: &mut Bench, path: &str) {
    let applied = Applied {
        install: None,
        branch: None,
        id: next_apply_id(bench),
        folder: Span::default(),
        paths: vec![path.into()],
    };
    bench.give(Input::Applied { applied });
}

fn carried(bench: &Bench, conversation: Conversation) -> Option<Span> {
    let (run, _) = Run::start(bench.run.setup().clone(), conversation, "More".into(), 0)
        .expect("a good start");
    match run.jobs().remove(0) {
        Job::Snapshot { unapplied } => unapplied,
        other => panic!("{other:?} comes first"),
    }
}

#[test]
fn a_follow_up_goes_to_the_controller_alone_and_builds_on_the_result() {
    let first = finished();
    let mut second = first.follow_up("Why a bucket?");
    assert_eq!(second.turns(), ["lead steer"]);
    assert_eq!(
        second.order("lead").at.as_ref(),
        Some(&first.run.result().unwrap().head)
    );
    assert!(second.brief("lead").contains(GOAL));
    second.reply("lead", "It allows bursts.");
    assert_eq!(
        (second.standing().0, second.view().result),
        (Some(Outcome::Answered), ResultState::Ready)
    );
}

#[test]
fn a_result_is_applied_in_parts_and_undone_in_parts() {
    let mut bench = finished();
    apply(&mut bench, "other");
    assert_eq!(
        (bench.view().result, bench.view().changes),
        (ResultState::Ready, files(&["A/file"]))
    );
    assert!(carried(&bench, bench.run.conversation()).is_some());
    apply(&mut bench, "A/file");
    assert_eq!(
        (
            bench.view().result,
            carried(&bench, bench.run.conversation())
        ),
        (ResultState::Applied, None)
    );

    let undone = bench.run.latest_apply().unwrap().id.clone();
    bench.give(Input::Undone);
    assert_eq!(bench.view().changes, files(&["A/file"]));
    assert_ne!(next_apply_id(&bench), undone);
}

#[test]
fn a_discarded_result_is_gone_from_the_conversation() {
    let mut bench = finished();
    bench.give(Input::Discard);
    bench.refuses(Input::Discard, AppError::NothingToApply);
    assert_eq!(
        (
            carried(&bench, bench.run.conversation()),
            bench.view().context.artifacts
        ),
        (None, vec![])
    );
    assert!(bench.follow_up("Again").brief("lead").contains("discarded"));
}

#[test]
fn no_task_runs_again_once_the_result_is_taken() {
    let mut bench = Bench::executing(
        &TEAM,
        TeamSettings::default(),
        &[task("A", &[]), task("B", &[])],
    );
    bench.complete("A");
    bench.fail("B");
    bench.reply("lead", "Half done");
    apply(&mut bench, "other");
    bench.refuses(
        Input::Remedy {
            task: "B".into(),
            remedy: Remedy::Retry,
        },
        AppError::ResultSettled,
    );
    bench.refuses(
        Input::Resume {
            budget_tokens: None,
            spent: 0,
        },
        AppError::ResultSettled,
    );
}

#[test]
fn failed_team_checks_make_the_run_incomplete_and_offer_a_repair() {
    let settings = TeamSettings {
        checks: vec!["npm test".into()],
        ..Default::default()
    };
    let mut bench = Bench::executing(&TEAM, settings, &[task("A", &[])]);
    bench.complete("A");
    bench.check(1, "two modules disagree");
    bench.reply("lead", &tasks(&[]));
    assert!(bench.brief("lead").contains("two modules disagree"));
    bench.reply("lead", "It fails");
    assert_eq!(bench.standing().0, Some(Outcome::Incomplete));
    assert!(
        bench
            .run
            .repair_request("Repair it.")
            .unwrap()
            .contains("two modules disagree")
    );

    bench.resume();
    bench.check(0, "");
    assert_eq!(
        (bench.standing().0, bench.run.repair_request("")),
        (Some(Outcome::Done), None)
    );
}

#[test]
fn dropping_a_follow_ups_plan_leaves_the_earlier_result_to_apply() {
    let mut bench = finished().follow_up("Also log it");
    bench.reply("lead", &next("direct"));
    bench.reply("lead", &tasks(&[task("B", &[])]));
    bench.give(Input::Decline);
    assert_eq!(
        (bench.standing().0, bench.view().result),
        (Some(Outcome::Answered), ResultState::Ready)
    );
    bench.refuses(Input::Approve { revision: 1 }, AppError::NotNow);
    assert!(
        bench
            .follow_up("Never mind")
            .brief("lead")
            .contains("dropped the plan")
    );
}
