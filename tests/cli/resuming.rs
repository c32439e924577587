//! Runs that wait, fail, are stopped or are killed, and then go on.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use convene_tests::{Answer, Gate, ModelServer};
use serde_json::Value;

use crate::support::{
    process::{Process, soon},
    script::{self, GOAL, model, task, turns},
    stage::Stage,
};

#[tokio::test]
async fn with_no_terminal_a_run_waits_until_it_is_resumed_with_yes() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");

    let waiting = stage
        .run(&["--apply", "--json", GOAL])
        .await
        .exits(3)
        .tells("--yes")
        .json();
    assert_eq!(
        [&waiting["outcome"], &waiting["need"]],
        ["waiting", "converge"]
    );
    let calls = model.calls().len();
    stage.convene(&["resume"]).await.exits(3);
    stage.convene(&["show"]).await.exits(3);
    assert_eq!(model.calls().len(), calls);

    let id = waiting["run"].as_str().unwrap();
    let done = stage
        .convene(&["resume", id, "--yes", "--apply", "--json"])
        .await
        .exits(0)
        .json();
    assert_eq!(
        [&done["run"], &done["outcome"], &done["result"]],
        [id, "done", "applied"]
    );
    assert_eq!(turns(&model, "discuss", None), 1);
    assert_eq!(stage.read("A.txt").unwrap(), "right\n");
}

#[tokio::test]
async fn a_plan_that_waits_is_shown_and_nothing_of_it_runs() {
    let model =
        model(|call| (call.kind == "steer").then(|| script::steer("A small job.", "direct"))).await;
    let stage = Stage::with_team(&model.url(), r#"off_limits = ["secret/**"]"#, "");

    let waiting = stage
        .run(&["--json", GOAL])
        .await
        .exits(3)
        .tells("Off limits: secret/**")
        .json();
    assert_eq!(
        [&waiting["need"], &waiting["tasks"][0]["state"]],
        ["approval", "pending"]
    );
    stage
        .convene(&["show"])
        .await
        .exits(3)
        .prints("May write: A.txt")
        .prints("Check: grep -q right A.txt");
    assert_eq!(turns(&model, "execute", Some("A")), 0);
}

#[tokio::test]
async fn yes_grants_no_permission() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", r#"permissions = { write = "ask" }"#);
    let waiting = stage
        .run(&["--yes", "--apply", "--json", GOAL])
        .await
        .exits(3)
        .tells("coder asks to write:\n  A.txt");
    assert_eq!(waiting.json()["need"], "permission");
    stage
        .convene(&["resume", "--yes", "--apply"])
        .await
        .exits(3)
        .tells("coder asks to write");
    assert_eq!(stage.read("A.txt"), None);
}

#[tokio::test]
async fn a_spent_budget_waits_for_a_higher_one() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "budget_tokens = 300", "");

    let waiting = stage
        .run(&["--yes", "--json", GOAL])
        .await
        .exits(3)
        .tells("--budget");
    assert_eq!(waiting.json()["need"], "budget");
    stage.convene(&["resume", "--yes"]).await.exits(3);
    stage
        .convene(&["resume", "--yes", "--budget", "200"])
        .await
        .exits(2);
    assert_eq!(model.calls().len(), 3);
    stage
        .convene(&["resume", "--yes", "--budget", "100000"])
        .await
        .exits(0);
}

#[tokio::test]
async fn a_refused_key_is_incomplete_and_resume_tries_again() {
    let accepted = Arc::new(AtomicBool::new(false));
    let seen = accepted.clone();
    let model =
        model(move |_| (!seen.load(Ordering::SeqCst)).then(|| Answer::status(401, "bad key")))
            .await;
    let stage = Stage::with_team(&model.url(), "", "");

    let failed = stage.run(&["--yes", "--json", GOAL]).await.exits(1).json();
    assert_eq!(failed["outcome"], "incomplete");
    assert!(
        failed["error"].as_str().unwrap().contains("local"),
        "{failed}"
    );
    accepted.store(true, Ordering::SeqCst);
    stage.convene(&["resume", "--yes"]).await.exits(0);
}

/// A run of A → B → C, held where B has written its file and not yet reported.
struct InTheMiddle {
    model: ModelServer,
    stage: Stage,
    gate: Gate,
}

impl InTheMiddle {
    async fn reach() -> (Self, Process) {
        let gate = Gate::default();
        let held = gate.clone();
        let model =
            model(
                move |call| match (call.kind.as_str(), call.task.as_deref(), call.step) {
                    ("merge", ..) => Some(script::tasks(&[
                        task("A", &[]),
                        task("B", &["A"]),
                        task("C", &["B"]),
                    ])),
                    (_, Some("B"), 1) => Some(script::usual(call).after(&held)),
                    _ => None,
                },
            )
            .await;
        let stage = Stage::with_team(&model.url(), "", "");
        let process = stage.start_run(&["--yes", "--apply", "--json", GOAL]);
        soon("task B", gate.reached()).await;
        (Self { model, stage, gate }, process)
    }

    async fn resume_and_find_nothing_done_twice(&self) {
        assert_eq!(self.stage.read("A.txt"), None);
        self.gate.open();
        let run = self
            .stage
            .convene(&["resume", "--apply", "--json"])
            .await
            .exits(0)
            .json();
        assert_eq!(states(&run), ["verified"; 3]);
        for id in ["A", "B", "C"] {
            assert_eq!(turns(&self.model, "execute", Some(id)), 1, "{id}");
            assert_eq!(turns(&self.model, "fix", Some(id)), 0, "{id}");
            assert_eq!(
                self.stage.read(&format!("{id}.txt")).as_deref(),
                Some("right\n")
            );
        }
    }
}

fn states(run: &Value) -> [&Value; 3] {
    [0, 1, 2].map(|index| &run["tasks"][index]["state"])
}

#[tokio::test]
async fn a_killed_run_goes_on_from_where_it_was() {
    let (middle, process) = InTheMiddle::reach().await;
    process.signal("KILL");
    assert_eq!(process.end().await.code, None);

    let calls = middle.model.calls().len();
    let shown = middle.stage.shown().await;
    assert_eq!([&shown["outcome"], &shown["need"]], ["waiting", "resume"]);
    assert_eq!(middle.model.calls().len(), calls);
    middle.resume_and_find_nothing_done_twice().await;
}

#[tokio::test]
async fn ctrl_c_and_sigterm_stop_a_run_so_that_it_can_go_on() {
    for signal in ["INT", "TERM"] {
        let (middle, process) = InTheMiddle::reach().await;
        process.signal(signal);
        let stopped = process.end().await.exits(3).tells("convene resume").json();
        assert_eq!(stopped["outcome"], "waiting");
        assert_eq!(states(&stopped)[..2], ["verified", "stopped"]);
        middle.resume_and_find_nothing_done_twice().await;
    }
}

#[tokio::test]
async fn a_second_process_can_watch_a_run_but_not_drive_it() {
    let (middle, process) = InTheMiddle::reach().await;
    let shown = middle.stage.shown().await;
    assert_eq!(shown["outcome"], "running");
    assert_eq!(states(&shown), ["verified", "running", "pending"]);
    middle.stage.convene(&["resume"]).await.exits(1);

    middle.gate.open();
    process.end().await.exits(0);
    assert_eq!(turns(&middle.model, "execute", Some("C")), 1);
}

#[tokio::test]
async fn a_model_mended_in_the_team_file_mends_the_run() {
    let model = model(|call| {
        match (
            call.kind.as_str(),
            call.task.as_deref(),
            call.model.as_str(),
        ) {
            ("merge", ..) => Some(script::tasks(&[task("A", &[]), task("B", &["A"])])),
            (_, Some("B"), "scripted") => Some(Answer::status(402, "Insufficient credits")),
            _ => None,
        }
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage
        .run(&["--yes", GOAL])
        .await
        .exits(1)
        .tells("team.toml");

    let file = std::fs::read_to_string(stage.path("team.toml")).unwrap();
    stage.write("team.toml", file.replace("local/scripted", "local/other"));
    stage.convene(&["resume"]).await.exits(0);
    assert_eq!(turns(&model, "execute", Some("A")), 1);
}
