//! What a well-behaved team says. A test overrides the turns that it is about.

use convene_tests::{Answer, Call, ModelServer};
use serde_json::{Value, json};

pub const GOAL: &str = "Add the files";
pub const SUMMARY: &str = "All the files are in place.";

/// A task for the coder, which writes `<id>.txt` and is checked by reading it.
pub fn task(id: &str, after: &[&str]) -> Value {
    json!({
        "id": id, "title": format!("Write file {id}"), "agent": "coder", "brief": "Write it.",
        "writes": [format!("{id}.txt")], "after": after, "checks": [format!("grep -q right {id}.txt")],
    })
}

pub fn tasks(tasks: &[Value]) -> Answer {
    Answer::text(format!(
        "Here is the plan.\nTASKS: {}",
        json!({ "tasks": tasks })
    ))
}

pub fn steer(text: &str, step: &str) -> Answer {
    Answer::text(format!("{text}\nNEXT: {}", json!({ "step": step })))
}

pub fn done(result: &str) -> Answer {
    Answer::text(format!(
        "REPORT: {}",
        json!({ "status": "done", "result": [result] })
    ))
}

pub fn blocked(why: &str) -> Answer {
    Answer::text(format!(
        "REPORT: {}",
        json!({ "status": "blocked", "result": [why] })
    ))
}

pub fn recover(action: &str, brief: &str) -> Answer {
    Answer::text(format!(
        "RECOVER: {}",
        json!({ "action": action, "brief": brief })
    ))
}

/// Asks one question of each kind, and then does the task.
pub fn ask(call: &Call) -> Answer {
    let questions = json!({ "questions": [
        { "question": "Which port?", "options": [{ "label": "80", "description": "Needs root" }, "8080"] },
        { "question": "Which formats?", "options": ["JSON", "XML", "CSV"], "multiple": true },
        { "question": "How many workers?", "options": ["One", "Two"] },
        { "question": "Any name?" },
    ]});
    match call.step {
        0 => Answer::tool("ask_user", questions),
        1 => Answer::tool(
            "write_file",
            json!({ "path": "A.txt", "content": "right\n" }),
        ),
        _ => done("Wrote A.txt"),
    }
}

/// Writes the task's file, and then says that it is done.
pub fn write(call: &Call, content: &str) -> Answer {
    let path = format!("{}.txt", call.task.as_deref().expect("a task's turn"));
    match call.step {
        0 => Answer::tool("write_file", json!({ "path": path, "content": content })),
        _ => done(&format!("Wrote {path}")),
    }
}

/// Runs `command` in place of writing the file itself.
pub fn run_command(call: &Call, command: &str) -> Answer {
    match call.step {
        0 => Answer::tool("run_command", json!({ "command": command })),
        _ => done("Ran it"),
    }
}

/// A team that converges at once, plans task A, and does it right, except where `special` answers.
pub async fn model(
    special: impl Fn(&Call) -> Option<Answer> + Send + Sync + 'static,
) -> ModelServer {
    ModelServer::start(move |call| special(call).unwrap_or_else(|| usual(call))).await
}

pub fn usual(call: &Call) -> Answer {
    match call.kind.as_str() {
        "discuss" => Answer::text("One file should do."),
        "steer" => steer("We agree, so let us plan.", "converge"),
        "plan" => Answer::text(r#"PLAN: {"steps": ["Write the file first"], "risks": []}"#),
        "merge" => tasks(&[task("A", &[])]),
        "execute" | "fix" => write(call, "right\n"),
        "review" => Answer::text(r#"REVIEW: {"findings": []}"#),
        "summary" => Answer::text(SUMMARY),
        "chat" => Answer::text("Hello from an agent."),
        other => Answer::status(400, &format!("the script has no {other:?} turn")),
    }
}

/// How many turns of this kind have begun, for this task if one is given.
pub fn turns(model: &ModelServer, kind: &str, task: Option<&str>) -> usize {
    let begins = |call: &&Call| call.kind == kind && call.step == 0 && call.task.as_deref() == task;
    model.calls().iter().filter(begins).count()
}

/// The goal "Please write X" is planned as the task X.
pub fn plans_its_goal(call: &Call) -> Option<Answer> {
    let said = call.body.to_string();
    let named = ["A", "B", "C"].map(|id| (said.rfind(&format!("Please write {id}")), id));
    let (_, id) = named.into_iter().filter(|it| it.0.is_some()).max()?;
    (call.kind == "merge").then(|| tasks(&[task(id, &[])]))
}

/// The usual task, with another scope and other checks.
pub fn scoped(id: &str, writes: &[&str], checks: &[&str]) -> Value {
    let mut task = task(id, &[]);
    (task["writes"], task["checks"]) = (json!(writes), json!(checks));
    task
}

/// Whether this is a turn of the task's own agent.
pub fn works_on(call: &Call, task: &str) -> bool {
    matches!(call.kind.as_str(), "execute" | "fix") && call.task.as_deref() == Some(task)
}

/// Makes these tool calls one by one, and then says that it is done.
pub fn using(call: &Call, tools: &[(&str, Value)]) -> Answer {
    match tools.get(call.step) {
        Some((name, arguments)) => Answer::tool(name, arguments.clone()),
        None => done("Used them"),
    }
}

pub fn writing(path: &str, content: &str) -> (&'static str, Value) {
    ("write_file", json!({ "path": path, "content": content }))
}

pub fn running(command: &str) -> (&'static str, Value) {
    ("run_command", json!({ "command": command }))
}
