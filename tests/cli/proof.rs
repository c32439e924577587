//! Proof in a team's run, with an agent whose work is a shell script.

#[cfg(target_os = "linux")]
mod asking;
mod honest_work;
mod telling;
mod wrong_work;

use convene_tests::{Answer, Call, ModelServer};
use serde_json::{Value, json};

use crate::{
    fixture::Files,
    support::{
        process::Ended,
        script::{self, GOAL},
        stage::Stage,
    },
};

const REASON: &str = "The test asks for the wrong thing.";
const REVIEWER: &str = "[[agents]]\nid = 'critic'\nrole = 'reviewer'\nmodels = ['local/scripted']";

/// A task for the coder, which may write anywhere.
fn task(check: &str) -> Value {
    task_in("A", &["**"], check)
}

fn task_in(id: &str, writes: &[&str], check: &str) -> Value {
    json!({
        "id": id, "title": "Mend it", "agent": "coder", "brief": "Mend it.",
        "writes": writes, "checks": [check],
    })
}

/// A script that writes these files.
fn writing(files: &Files) -> String {
    let write = |(path, text): &(&str, &str)| {
        let text = text.replace('\'', r"'\''");
        format!("mkdir -p \"$(dirname {path})\" && printf %s '{text}' > {path}\n")
    };
    files.iter().map(write).collect()
}

/// Runs the script, and reports done with a reason for whatever it did to the tests.
fn work(call: &Call, script: &str) -> Answer {
    match call.step {
        0 => script::run_command(call, script),
        _ => call_with_retries(),
    }
}

fn call_with_retries() -> Answer {
    let report = json!({ "status": "done", "result": ["Mended it"], "test_notes": [REASON] });
    Answer::text(format!("REPORT: {report}"))
}

pub fn is_repair_plan(call: &Call) -> bool {
    call.kind == "merge" && call.brief.contains("Write the tasks that repair it")
}

/// The controller plans `tasks` and no repair. The coder runs `script` once, and then insists that
/// it is done. `special` answers in the place of either.
async fn team_with(
    tasks: Vec<Value>,
    script: String,
    special: impl Fn(&Call) -> Option<Answer> + Send + Sync + 'static,
) -> ModelServer {
    script::model(move |call| {
        special(call).or_else(|| match call.kind.as_str() {
            "merge" if is_repair_plan(call) => Some(script::tasks(&[])),
            "merge" => Some(script::tasks(&tasks)),
            "execute" => Some(work(call, &script)),
            "fix" => Some(call_with_retries()),
            "recover" => Some(script::recover("give_up", "There is no way.")),
            _ => None,
        })
    })
    .await
}

async fn team(check: &str, script: &str) -> ModelServer {
    team_with(vec![task(check)], script.to_owned(), |_| None).await
}

async fn stage(model: &ModelServer, settings: &str, files: &Files<'_>) -> Stage {
    let stage = Stage::with_team(&model.url(), settings, "");
    stage.holding(files).await
}

/// As a script would start it.
async fn run(stage: &Stage) -> Ended {
    stage.run(&["--yes", "--apply", "--json", GOAL]).await
}

fn briefs(model: &ModelServer, kind: &str) -> Vec<String> {
    let calls = model.calls().into_iter();
    let first = calls.filter(|call| call.kind == kind && call.step == 0);
    first.map(|call| call.brief).collect()
}
