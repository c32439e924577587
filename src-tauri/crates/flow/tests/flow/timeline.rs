//! When turns and rounds began and ended.

use convene_flow::{Driver, Input};
use convene_protocol::{RoundOutcome::*, TeamSettings, TurnKind};

use crate::bench::*;

#[test]
fn a_round_ends_with_a_verdict_or_a_stop() {
    let plan = [task("A", &[]), task("B", &["A"])];
    let mut bench = Bench::executing(&TEAM, TeamSettings::default(), &plan);
    bench.work("A", DONE, &["A/file"]);
    bench.check(1, "no");
    bench.give(Input::Stop);
    bench.elapsed += 1000;
    bench.resume();
    bench.complete("A");

    let timeline = bench.run.timeline(Driver::Here);
    let rounds = timeline
        .rounds
        .iter()
        .map(|it| (it.task.as_str(), it.end.map(|end| end.how)));
    assert_eq!(
        Vec::from_iter(rounds),
        [
            ("A", Some(Failed)),
            ("A", Some(Stopped)),
            ("A", Some(Succeeded)),
            ("B", None)
        ]
    );
    assert!(timeline.rounds[2].started_at >= timeline.rounds[1].end.unwrap().at + 1000);

    let turns = timeline
        .turns
        .iter()
        .map(|it| (it.kind, it.ended_at.is_some()));
    let last = [
        (TurnKind::Execute, true),
        (TurnKind::Fix, true),
        (TurnKind::Execute, false),
    ];
    assert!(Vec::from_iter(turns).ends_with(&last));
}

#[test]
fn nothing_goes_on_in_a_run_that_nobody_drives() {
    let bench = Bench::executing(&TEAM, TeamSettings::default(), &[task("A", &[])]);
    let timeline = bench.run.timeline(Driver::Nobody);
    assert!(timeline.turns.iter().all(|it| it.ended_at.is_some()));
    assert_eq!(timeline.rounds[0].end.unwrap().how, Stopped);
}
