//! How close a plan comes to its critical path.

use std::time::Duration;

use crate::{
    Options,
    desk::*,
    table::{Figure, Unit, median, medians},
    team,
};

/// Chains of tasks, side by side.
const WIDTH: usize = 4;
const SHORT: Duration = Duration::from_millis(500);
const LONG: Duration = Duration::from_millis(2_500);
const WRITING: Duration = Duration::from_secs(10);
/// What the user takes to read the plan.
const READING: Duration = Duration::from_secs(15);

fn chains(depth: usize, checked: bool) -> Vec<serde_json::Value> {
    let task = |number: usize| {
        let after = Vec::from_iter(number.checked_sub(WIDTH));
        team::rewriting(number, &after, checked)
    };
    (0..WIDTH * depth).map(task).collect()
}

/// Short and long tasks alternate along each chain and across them, so waves would take 1.67×.
pub async fn reading(options: &Options) -> Vec<Figure> {
    let depth = options.size(4, 2);
    let mut plan = chains(depth, false);
    plan.iter_mut().for_each(|task| task["writes"] = json!([]));
    let plan = tasks(&plan);
    let [wall] = medians(options.repeats(3), async || {
        let plan = plan.clone();
        let desk = team::desk(move |call| match call.kind.as_str() {
            "merge" => Some(plan.clone()),
            "execute" => {
                let number = team::number_of_task(call);
                let read = ("read_file", json!({ "path": team::path_of(number) }));
                let time = [SHORT, LONG][(number + number / WIDTH) % 2];
                Some(first_takes(time, call, using(call, &[read])))
            }
            _ => None,
        })
        .await;
        team::fill(&desk.stage.project, 100, 1_000);
        let wall = team::carry_out(&desk, desk.plan(GOAL).await).await;
        desk.shutdown().await;
        [wall]
    })
    .await;
    let path = (SHORT + LONG).as_secs_f64() * (depth / 2) as f64;
    let measure = format!(
        "{} uneven read-only tasks, over their critical path",
        WIDTH * depth
    );
    vec![Figure::at_most(1.05, measure, [wall, path], Unit::Seconds)]
}

/// Only a task with a check is proven.
pub async fn writing(options: &Options) -> Vec<Figure> {
    let (tasks, files) = (WIDTH * options.size(3, 2), options.size(20_000, 2_000));
    let (plain, _) = write(tasks, files, false).await;
    let (proven, timeline) = write(tasks, files, true).await;
    let measure =
        format!("{tasks} writing tasks among {files} files, over their critical path, proof aside");
    vec![
        Figure::at_most(1.1, measure, plain, Unit::Seconds),
        Figure::ratio(
            "The same with a check for each, and so with proof",
            proven,
            Unit::Seconds,
        ),
        overhead(&timeline),
    ]
}

/// Gives the seconds and the critical path. One round, since the next would need a new data folder,
/// and deleting this one can take minutes.
async fn write(count: usize, files: usize, checked: bool) -> ([f64; 2], Timeline) {
    let depth = count / WIDTH;
    let plan = tasks(&chains(depth, checked));
    let desk = team::desk(move |call| match call.kind.as_str() {
        "merge" => Some(plan.clone()),
        "execute" => Some(first_takes(WRITING, call, team::rewrite(call))),
        _ => None,
    })
    .await;
    team::fill(&desk.stage.project, files, 1_000);
    desk.sh("git init -q; git add -A; git -c gc.auto=0 commit -qm first; git gc -q");
    let plan = desk.plan(GOAL).await;
    tokio::time::sleep(READING).await;
    let run = plan.id.clone();
    let wall = team::carry_out(&desk, plan).await;
    let timeline = desk.run_timeline(GetRunTimeline { run }).await;
    desk.shutdown().await;
    let path = WRITING.as_secs_f64() * depth as f64;
    ([wall, path], timeline.expect("the run is there"))
}

/// Where a task's time goes, beside its model's.
fn overhead(timeline: &Timeline) -> Figure {
    let (mut in_turn, mut after) = (Vec::new(), Vec::new());
    for round in &timeline.rounds {
        let mut turns = timeline.turns.iter();
        let turn = turns.find(|turn| turn.task.as_ref() == Some(&round.task));
        let ended = turn
            .and_then(|turn| turn.ended_at)
            .expect("its turn has ended");
        in_turn.push((ended - round.started_at) as f64 - WRITING.as_millis() as f64);
        after.push((round.end.expect("it is over").at - ended) as f64);
    }
    let (in_turn, after) = (median(in_turn), median(after));
    Figure {
        measure: "What the app adds to each of them".into(),
        figure: format!("{:.0} ms", in_turn + after),
        from: format!(
            "{in_turn:.0} ms to reset and commit its copy, {after:.0} ms to queue, check and merge"
        ),
        target: None,
    }
}

fn first_takes(time: Duration, call: &Call, answer: Answer) -> Answer {
    match call.step {
        0 => answer.taking(time),
        _ => answer,
    }
}
