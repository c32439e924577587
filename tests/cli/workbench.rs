//! An agent does what a developer does in a terminal and a browser, in whole runs with default settings.

mod dependencies;
mod pages;
mod published;
mod surroundings;

use convene_tests::{Answer, Call, ModelServer};
use serde_json::{Value, json};

use crate::{
    fixture::Files,
    support::{process::Ended, real::LONG_PATIENCE, script, stage::Stage},
};

/// A tool and its arguments.
type Step = (&'static str, Value);

fn run(command: &str) -> Step {
    ("run_command", json!({ "command": command }))
}

fn write(path: &str, content: &str) -> Step {
    ("write_file", json!({ "path": path, "content": content }))
}

fn browser(action: &str) -> Step {
    ("browser", json!({ "action": action }))
}

fn open(url: &str) -> Step {
    ("browser", json!({ "action": "open", "url": url }))
}

fn serve(command: &str) -> Step {
    (
        "run_command",
        json!({ "command": command, "background": true, "timeout_seconds": 120 }),
    )
}

fn task(id: &str, after: &[&str], writes: &[&str], check: &str) -> Value {
    json!({
        "id": id, "title": id, "agent": "coder", "brief": "Do it.", "writes": writes, "after": after, "checks": [check],
    })
}

/// `None` once they have all been taken.
fn take(steps: &[Step], call: &Call) -> Option<Answer> {
    let (tool, arguments) = steps.get(call.step)?;
    Some(Answer::tool(tool, arguments.clone()))
}

/// Plans these tasks, and takes each one's steps in its first round.
async fn doing(tasks: Vec<(Value, Vec<Step>)>) -> ModelServer {
    script::model(move |call| match call.kind.as_str() {
        "merge" => Some(script::tasks(&Vec::from_iter(
            tasks.iter().map(|it| it.0.clone()),
        ))),
        "execute" => {
            let (_, steps) = tasks
                .iter()
                .find(|it| it.0["id"].as_str() == call.task.as_deref())?;
            take(steps, call).or(Some(script::done("Did it")))
        }
        "fix" => Some(script::done("It stands")),
        _ => None,
    })
    .await
}

/// The last request of the last turn of this kind.
fn last(model: &ModelServer, kind: &str) -> Call {
    let call = model.calls().into_iter().rfind(|it| it.kind == kind);
    call.unwrap_or_else(|| panic!("no {kind} turn"))
}

async fn project(model: &ModelServer, coder: &str, files: &Files<'_>) -> Stage {
    Stage::with_team(&model.url(), "", coder)
        .holding(files)
        .await
}

impl Stage {
    async fn approve_and_apply(&self) -> Ended {
        let process = self.start_run(&["--yes", "--apply", "--json", script::GOAL]);
        process.end_within(LONG_PATIENCE).await
    }

    /// Every task and the whole result must be verified.
    async fn verified(&self) -> (Ended, Value) {
        let ended = self.approve_and_apply().await;
        let run = ended.json();
        let states = crate::fixture::list(&run["tasks"])
            .iter()
            .map(|it| &it["state"]);
        assert!(
            states.chain([&run["verdict"]]).all(|it| it == "verified"),
            "{}\n{run:#}",
            ended.stderr
        );
        (ended.exits(0), run)
    }
}

#[track_caller]
fn has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {text:?}");
}
