//! What becomes of a command when Convene ends.

use std::{
    fs,
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use serde_json::json;
use tokio::time::sleep;

use crate::{
    project::{INTERRUPTED, RESUME, RUN},
    support::{
        process::{Process, soon},
        script::{self, model, task},
        stage::{Stage, program},
    },
};

/// Processes that sleep for longer than a test waits, known by exactly how long.
#[derive(Clone)]
struct Sleepers(String);

impl Sleepers {
    fn new() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        Self(format!("600.{}{number:03}", std::process::id()))
    }

    /// A child, an orphan that ignores signals, one in another group and one in another session.
    fn family(&self) -> String {
        let sleep = format!("sleep {}", self.0);
        format!("(trap '' HUP INT TERM; {sleep} &); timeout 600 {sleep} & setsid {sleep} & {sleep}")
    }

    async fn number(&self, expected: usize) {
        let line = format!("sleep\0{}\0", self.0);
        let count = || {
            let processes = fs::read_dir("/proc").expect("processes").flatten();
            let lines = processes.filter_map(|it| fs::read(it.path().join("cmdline")).ok());
            lines.filter(|it| it == line.as_bytes()).count()
        };
        soon(&format!("{expected} sleepers"), async {
            while count() != expected {
                sleep(Duration::from_millis(10)).await;
            }
        })
        .await;
    }
}

/// A check starts them, since without a sandbox an agent's own command would wait for the user.
async fn leaves_nothing_behind(sandbox: &str, signal: &str) {
    let sleepers = Sleepers::new();
    let mut sleepy = task("A", &[]);
    sleepy["checks"] = json!([sleepers.family()]);
    let plan = script::tasks(&[sleepy]);
    let model = model(move |call| (call.kind == "merge").then(|| plan.clone())).await;
    let stage = Stage::with_team(&model.url(), "", "");
    // It looks just like them, and even works in the same folder.
    let mut bystander = stage.command("sleep");
    let mut bystander = bystander.arg(&sleepers.0).spawn().expect("it starts");

    let mut command = stage.command(program("convene"));
    let convene = Process::start(command.args(RUN).env("CONVENE_SANDBOX", sandbox));
    sleepers.number(5).await;
    convene.signal(signal);
    let ended = convene.end().await;
    assert!(matches!(ended.code, None | Some(3)), "{}", ended.stderr);
    sleepers.number(1).await;
    assert!(bystander.try_wait().expect("its status").is_none());
}

/// Stop, quit, a closed terminal and a hard kill.
const ENDS: [&str; 4] = ["INT", "TERM", "HUP", "KILL"];

#[tokio::test]
async fn no_process_outlives_convene_in_the_sandbox() {
    for signal in ENDS {
        leaves_nothing_behind("", signal).await;
    }
}

#[tokio::test]
async fn no_process_outlives_convene_without_the_sandbox() {
    for signal in ENDS {
        leaves_nothing_behind("none", signal).await;
    }
}

#[tokio::test]
async fn a_command_that_was_cut_off_is_reported_to_its_agent_and_not_run_again() {
    for signal in ["KILL", "INT"] {
        let sleepers = Sleepers::new();
        let command = format!("echo right >> A.txt; {}", sleepers.family());
        let model = model(move |call| {
            (call.kind == "execute").then(|| script::run_command(call, &command))
        })
        .await;
        let stage = Stage::with_team(&model.url(), "", "");
        let convene = stage.start(RUN);
        sleepers.number(4).await;
        convene.signal(signal);
        convene.end().await;
        sleepers.number(0).await;

        stage.convene(RESUME).await.exits(0);
        assert_eq!(stage.read("A.txt").unwrap(), "right\n");
        let mut calls = model.calls();
        calls.retain(|call| call.kind == "execute");
        assert_eq!(calls.len(), 2);
        assert!(calls[1].tool_results.concat().contains(INTERRUPTED));
    }
}
