//! How a run stands, as one JSON object. Scripts rely on it, so it only ever gains fields.

use convene_protocol::{
    CheckedReport, Error, Finding, Inquiry, PermissionRequest, Race, RunView, Task, TaskState,
};
use serde_json::{Value, json};

use crate::{
    report::{dollars, failure},
    wording::{self, code, words},
};

pub fn run(
    view: &RunView,
    answer: Option<String>,
    findings: Option<Vec<Finding>>,
    unanswered: Option<&Error>,
    advice: Option<&str>,
) -> String {
    let approved = view.tasks.iter();
    let approved = approved.map(|it| task(&it.task, it.state, it.reports.last(), it.race.as_ref()));
    let drafted = view.draft.iter().flat_map(|draft| &draft.plan.tasks);
    let tasks: Vec<_> = approved
        .chain(drafted.map(|it| task(it, TaskState::Pending, None, None)))
        .collect();
    let error = failure(view).or(unanswered).map(|error| match advice {
        Some(advice) => format!("{}\n{advice}", words().error(error)),
        None => words().error(error),
    });
    let object = json!({
        "run": view.id,
        "folder": view.folder,
        "outcome": view.status.outcome.map_or("running", code),
        "verdict": view.status.verdict,
        "evidence": evidence(view),
        "tasks": tasks,
        "context": view.context,
        "usage": { "input": view.usage.input, "output": view.usage.output },
        "answer": answer,
        "findings": findings,
        "criteria": view.proof.as_ref().and_then(|it| Some(&it.acceptance.as_ref()?.criteria)),
        "notes": view.notes,
        "need": json!(view.status.need)["type"],
        "wanted": json!(view.status.need)["wanted"],
        "error": error,
        "result": view.result,
        "install": view.to_install,
        "spending": {
            "cached": view.usage.cached,
            "counted": view.usage.counted(),
            "estimated": view.usage.estimated,
            "dollars": view.usage.cost.map(dollars),
            "unpriced": view.usage.unpriced,
        },
        "questions": view.inquiries.iter().flat_map(questions).collect::<Vec<_>>(),
        "requests": view.requests.iter().map(request).collect::<Vec<_>>(),
    });
    object.to_string()
}

/// The files, checks and proof of the combined result, once it has been checked.
fn evidence(view: &RunView) -> Option<Value> {
    let checks = view.final_checks.as_ref()?;
    Some(json!({ "files": view.changes, "checks": checks, "proof": view.proof }))
}

fn task(
    task: &Task,
    state: TaskState,
    checked: Option<&CheckedReport>,
    race: Option<&Race>,
) -> Value {
    json!({
        "id": task.id,
        "title": task.title,
        "agent": task.agent,
        "state": state,
        "report": checked.map(|it| &it.report),
        "evidence": checked.map(|it| &it.evidence),
        "race": race,
    })
}

fn questions(inquiry: &Inquiry) -> impl Iterator<Item = Value> {
    inquiry.questions.iter().map(|question| {
        json!({
            "agent": inquiry.agent,
            "task": inquiry.task,
            "text": question.text,
            "options": question.options,
            "multiple": question.multiple,
        })
    })
}

fn request(request: &PermissionRequest) -> Value {
    json!({
        "agent": request.agent,
        "task": request.task,
        "text": wording::request(request),
        "action": request.action,
    })
}
