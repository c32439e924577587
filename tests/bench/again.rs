//! What a run costs in a large project that Convene has seen before.

use std::time::Duration;

use crate::{
    Options,
    desk::*,
    system,
    table::{Figure, Unit, medians},
    team,
};

/// The clock counts in hundredths of a second, so `git status` is timed over several.
const STATUSES: usize = 10;
/// Neither git nor Convene trusts the time of a file that is newer than this.
const SETTLING: Duration = Duration::from_secs(4);

pub async fn second_run(options: &Options) -> Vec<Figure> {
    let files = options.size(50_000, 2_000);
    let plan = tasks(&[team::rewriting(0, &[], true)]);
    let desk = team::desk(move |call| match call.kind.as_str() {
        "merge" => Some(plan.clone()),
        "execute" => Some(team::rewrite(call)),
        _ => None,
    })
    .await;
    team::fill(&desk.stage.project, files, 1_000);
    tokio::time::sleep(SETTLING).await;
    desk.sh("git init -q; git add -A; git -c gc.auto=0 commit -qm first; git gc -q");
    let run = async || {
        let plan = desk.plan(GOAL).await;
        let run = plan.id.clone();
        team::carry_out(&desk, plan).await;
        desk.run_discard(RunDiscard { run })
            .await
            .expect("it has a result");
    };
    run().await;
    tokio::time::sleep(SETTLING).await;
    let [second, question, status] = medians(options.repeats(3), async || {
        let [second, _] = spent(run()).await;
        let [question, _] = spent(desk.ask("@lead What is this?")).await;
        let statuses = "git status --short;".repeat(STATUSES);
        let [_, statuses] = spent(async { desk.sh(&statuses) }).await;
        [second, question, statuses / STATUSES as f64]
    })
    .await;
    desk.shutdown().await;
    let measure =
        format!("Own processor time of a second run among {files} files, over one `git status`");
    vec![
        Figure::at_most(10.0, measure, [second, status], Unit::Seconds),
        Figure::at_most(
            10.0,
            "The same for a question",
            [question, status],
            Unit::Seconds,
        ),
    ]
}

/// This process's seconds, and its children's.
async fn spent(work: impl Future) -> [f64; 2] {
    let before = system::processor_seconds();
    work.await;
    let after = system::processor_seconds();
    [0, 1].map(|side| after[side] - before[side])
}
