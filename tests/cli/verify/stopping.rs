//! A proof that is cut short leaves no process, and no copy of the project in its name.

use std::{fs, time::Duration};

use convene_engine::Verify;
use convene_protocol::TeamSettings;
use serde_json::Value;

use crate::{
    agent_files::open,
    fixture::project,
    support::{process::soon, stage::Stage},
};

/// A check that never ends, whose process has an argument that no other has.
struct Endless {
    stage: Stage,
    mark: String,
}

impl Endless {
    async fn new() -> Self {
        let stage = project(&[]).await;
        let root = stage.path("");
        let mark = format!("endless{}", root.file_name().expect("a name").display());
        Self { stage, mark }
    }

    fn check(&self) -> String {
        format!("python3 -c 'import time; time.sleep(600)' {}", self.mark)
    }

    fn is_running(&self) -> bool {
        let processes = fs::read_dir("/proc").expect("Linux has it").flatten();
        let mut lines = processes.filter_map(|it| fs::read(it.path().join("cmdline")).ok());
        lines.any(|line| line.ends_with(format!("\0{}\0", self.mark).as_bytes()))
    }

    fn leases(&self) -> usize {
        let projects = fs::read_dir(self.stage.path("data/projects")).expect("it was opened");
        let pool = projects.flatten().next().expect("one project").path();
        let pool = fs::read(pool.join("pool.json")).expect("a copy was made");
        let pool: Value = serde_json::from_slice(&pool).expect("it is JSON");
        let slots = pool["slots"].as_object().expect("its slots").values();
        slots.filter(|lease| !lease.is_null()).count()
    }
}

async fn until(what: &str, is_so: impl Fn() -> bool) {
    let waiting = async {
        while !is_so() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    soon(what, waiting).await;
}

#[tokio::test]
async fn a_slow_proof_shows_life_and_ctrl_c_ends_it_with_no_verdict_or_receipt() {
    let endless = Endless::new().await;
    let check = endless.check();
    let arguments = ["verify", "--check", &check, "--receipt", "proof.json"];
    let mut process = endless.stage.start(&arguments);
    until("the check", || endless.is_running()).await;
    process.stderr.until("Still at work").await;
    assert_eq!(endless.leases(), 1);

    process.signal("INT");
    let ended = process.end().await.exits(3).tells("no verdict");
    assert_eq!((ended.stdout.as_str(), endless.leases()), ("", 0));
    assert_eq!(endless.stage.read("proof.json"), None);
    until("the check's end", || !endless.is_running()).await;
}

#[tokio::test]
async fn the_copy_of_a_killed_proof_is_given_back_by_the_next_command_but_no_live_ones() {
    let endless = Endless::new().await;
    let process = (endless.stage).start(&["verify", "--check", &endless.check()]);
    until("the check", || endless.is_running()).await;
    endless.stage.verdict("true", "unproven").await;
    assert_eq!((endless.leases(), endless.is_running()), (1, true));

    process.signal("KILL");
    assert_eq!(process.end().await.code, None);
    until("the check's end", || !endless.is_running()).await;
    endless.stage.convene(&["show"]).await.exits(2);
    assert_eq!(endless.leases(), 0);
}

#[tokio::test]
async fn a_proof_whose_future_is_dropped_gives_its_copy_back() {
    let endless = Endless::new().await;
    let engine = open(&endless.stage).await;
    let request = Verify {
        folder: endless.stage.project.clone(),
        base: "HEAD".to_owned(),
        changes_tests: Vec::new(),
        settings: TeamSettings {
            checks: vec![endless.check()],
            ..TeamSettings::default()
        },
    };
    tokio::select! {
        ended = engine.verify(request) => panic!("it ended: {ended:?}"),
        () = until("the check", || endless.is_running()) => {}
    }
    until("the end", || endless.leases() == 0 && !endless.is_running()).await;
}
