//! What each agent, task or step costs, over what it costs among a tenth as many.

use std::{env, time::Instant};

use tokio::process::Command;

use crate::{
    Options,
    desk::*,
    steps::{FILE_BYTES, Reading, STEPS, against_replay},
    support::process::Process,
    system,
    table::{Figure, Unit, medians},
    team,
};

/// Has this program run one case, such as `tasks 50`, so that the memory is that case's alone.
pub const CASE: &str = "CONVENE_BENCH_CASE";
const MOST: f64 = 1.5;
/// In the project, whatever the size of the plan.
const FILES: usize = 500;

pub async fn agents(options: &Options) -> Vec<Figure> {
    let size = options.size(64, 20);
    compare("agents", "agent in flight", size, options.repeats(7))
        .await
        .into()
}

pub async fn tasks(options: &Options) -> Vec<Figure> {
    let size = options.size(500, 50);
    compare("tasks", "writing task", size, options.repeats(3))
        .await
        .into()
}

/// Each task waits for the one before it.
pub async fn chain(options: &Options) -> Vec<Figure> {
    let size = options.size(200, 40);
    let [time, _] = sides("chain", size, size / 10, options.repeats(3)).await;
    let measure = format!("Time per chained task, {size} over {}", size / 10);
    vec![Figure::at_most(1.3, measure, time, Unit::Seconds)]
}

/// Each request holds the session so far. For the time, the short session therefore reads files ten
/// times as long, and what a bare client takes for the same requests is taken off.
pub async fn session(options: &Options) -> Vec<Figure> {
    let (turns, rounds) = (options.size(10, 2), options.repeats(3));
    let own = async |turns: usize, file_bytes| {
        let [ours, bare] = against_replay(1, file_bytes, async |it| it.talk(turns).await).await;
        ours - bare
    };
    let sides = medians(rounds, async || {
        [
            own(turns, FILE_BYTES).await,
            own(1, FILE_BYTES * turns).await,
        ]
    });
    let size = turns * STEPS;
    let measure = format!("Time per step, {size} over {STEPS} that send as many bytes");
    let time = Figure::at_most(MOST, measure, sides.await, Unit::Seconds);
    let [_, memory] = compare("steps", "step", size, rounds).await;
    vec![time, memory]
}

async fn compare(case: &str, each: &str, size: usize, rounds: usize) -> [Figure; 2] {
    let tenth = match case {
        "steps" => STEPS,
        _ => size / 10,
    };
    let [time, memory] = sides(case, size, tenth, rounds).await;
    let measure = |what| format!("{what} per {each}, {size} over {tenth}");
    [
        Figure::at_most(MOST, measure("Time"), time, Unit::Seconds),
        Figure::at_most(MOST, measure("Memory"), memory, Unit::Bytes),
    ]
}

/// The time for each at both sizes, and the memory.
async fn sides(case: &str, size: usize, tenth: usize, rounds: usize) -> [[f64; 2]; 2] {
    let cost = async |size: usize| {
        let mut command = Command::new(env::current_exe().expect("this program's path"));
        let child = Process::start(command.env(CASE, format!("{case} {size}")));
        let totals: [f64; 2] =
            serde_json::from_value(child.end().await.exits(0).json()).expect("two numbers");
        totals.map(|total| total / size as f64)
    };
    let [time, small_time, memory, small_memory] = medians(rounds, async || {
        let (large, small) = (cost(size).await, cost(tenth).await);
        [large[0], small[0], large[1], small[1]]
    })
    .await;
    [[time, small_time], [memory, small_memory]]
}

/// Prints its seconds and bytes.
pub async fn run_case(case: &str) {
    let (case, size) = case.split_once(' ').expect("a case and a size");
    let size: usize = size.parse().expect("a size");
    match case {
        "agents" => {
            let gate = Gate::default();
            let held = gate.clone();
            let discusses =
                move |call: &Call| (call.kind == "discuss").then(|| usual(call).after(&held));
            let mut desk = team::desk(discusses).await;
            team::enlarge(&mut desk, size).await;
            // What only the first turn of a process pays would flatter the larger team.
            desk.ask("@lead Hello").await;
            weigh(async {
                let run = desk.send(GOAL).await.expect("it is sent");
                soon("all to be in flight", gate.reached_by(size)).await;
                gate.open();
                desk.wait(&run).await;
            })
            .await;
            desk.shutdown().await;
        }
        "tasks" | "chain" => {
            let before =
                |file: usize| Vec::from_iter(file.checked_sub(1).filter(|_| case == "chain"));
            let plan =
                Vec::from_iter((0..size).map(|file| team::rewriting(file, &before(file), false)));
            let plan = crate::desk::tasks(&plan);
            let desk = team::desk(move |call| match call.kind.as_str() {
                "merge" => Some(plan.clone()),
                "execute" => Some(team::rewrite(call)),
                _ => None,
            })
            .await;
            team::fill(&desk.stage.project, FILES, 1_000);
            let plan = desk.plan(GOAL).await;
            weigh(async {
                team::carry_out(&desk, plan).await;
            })
            .await;
            desk.shutdown().await;
        }
        _ => weigh(Reading::new(FILE_BYTES).await.talk(size / STEPS)).await,
    }
}

async fn weigh(work: impl Future<Output = ()>) {
    let began = Instant::now();
    let bytes = system::growth(work).await;
    println!("{}", json!([began.elapsed().as_secs_f64(), bytes]));
}
