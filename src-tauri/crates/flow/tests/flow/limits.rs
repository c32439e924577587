//! A provider's limit whose end is known.

use convene_flow::{Driver, Input, Job, Output};
use convene_protocol::{Error, ModelError, Need, Outcome, Remedy, TeamSettings};

use crate::bench::*;

const RESET: u64 = 3_600_000;

fn limit(resets_at: u64) -> Error {
    let (provider, cause) = ("p".into(), "Used up".into());
    ModelError::LimitReached {
        provider,
        cause,
        resets_at,
    }
    .into()
}

fn executing() -> Bench {
    Bench::executing(
        &TEAM,
        TeamSettings::default(),
        &[task("A", &[]), task("B", &[])],
    )
}

/// As the engine does it.
fn meet(bench: &mut Bench, who: &str, at: u64) {
    let (job, error) = (Job::Turn(bench.order(who).turn.id), limit(at));
    match bench.run.stalls(&job, &error) {
        true => bench.give(Input::Stalled { error }),
        false => bench.finish(job, Output::Failed(error)),
    }
}

#[test]
fn the_run_waits_and_then_goes_on_in_the_same_turns() {
    let mut bench = executing();
    let jobs = bench.run.jobs();
    meet(&mut bench, "A", RESET);
    let (error, at) = (limit(RESET), RESET);
    assert_eq!(bench.standing(), (None, Some(Need::Reset { error, at })));
    assert_eq!(bench.run.jobs(), [Job::Alarm { at }]);
    let unattended = bench.run.status(Driver::Nobody).need;
    assert_eq!(unattended, Some(Need::Retry { error: limit(at) }));

    bench.finish(Job::Alarm { at }, Output::TimerFired);
    assert_eq!((bench.standing(), bench.run.jobs()), ((None, None), jobs));
}

#[test]
fn what_the_user_has_stopped_stays_stopped() {
    let mut bench = executing();
    let (task, remedy) = ("B".into(), Remedy::Stop);
    bench.give(Input::Remedy { task, remedy });
    let jobs = bench.run.jobs();
    meet(&mut bench, "A", RESET);
    bench.finish(Job::Alarm { at: RESET }, Output::TimerFired);
    assert_eq!((jobs.len(), bench.run.jobs()), (1, jobs));

    meet(&mut bench, "A", 2 * RESET);
    bench.give(Input::Stop);
    assert_eq!(
        bench.standing(),
        (Some(Outcome::Waiting), Some(Need::Resume))
    );
    assert_eq!(bench.run.jobs(), []);
}

#[test]
fn a_message_has_it_try_at_once() {
    let mut bench = executing();
    let jobs = bench.run.jobs();
    meet(&mut bench, "A", RESET);
    bench.say("@tester How is it going?");
    assert!(jobs.iter().all(|job| bench.run.jobs().contains(job)));
}

#[test]
fn a_question_and_the_controller_are_waited_for_but_not_one_opinion() {
    let mut asked = Bench::told("@coder Why?");
    let mut steering = Bench::new(&TEAM, TeamSettings::default());
    meet(&mut steering, "coder", RESET);
    assert_eq!(steering.standing(), (None, None));
    steering.all_reply("An opinion");
    for (bench, who) in [(&mut asked, "coder"), (&mut steering, "lead")] {
        meet(bench, who, RESET);
        assert!(bench.run.takes_messages());
        assert_eq!(bench.run.jobs(), [Job::Alarm { at: RESET }]);
        bench.finish(Job::Alarm { at: RESET }, Output::TimerFired);
        assert_eq!(bench.order(who).turn.agent.as_str(), who);
    }
}

#[test]
fn a_limit_that_never_ends_is_left_to_the_user() {
    let mut bench = executing();
    for at in (1..=20).map(|count| count * RESET) {
        meet(&mut bench, "A", at);
        bench.finish(Job::Alarm { at }, Output::TimerFired);
    }
    meet(&mut bench, "A", 21 * RESET);
    let need = Some(Need::Retry {
        error: limit(21 * RESET),
    });
    assert_eq!(bench.standing(), (Some(Outcome::Incomplete), need));
    assert_eq!(bench.run.jobs(), []);
}
