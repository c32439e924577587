//! How a run stands: as one JSON object for scripts, and as text for people.

use convene_protocol::{Need, Outcome, ResultState, RunView, Task, TaskState, TeamReport};
use serde_json::{Value, json};

use crate::wording::{self, block, code, say, words};

pub fn json(view: &RunView, answer: Option<String>) -> String {
    let approved = view.tasks.iter().map(|task| {
        json_task(
            &task.task,
            task.state,
            task.reports.last().map(|checked| &checked.report),
        )
    });
    let drafted = view.draft.iter().flat_map(|draft| &draft.plan.tasks);
    let tasks: Vec<_> = approved
        .chain(drafted.map(|task| json_task(task, TaskState::Pending, None)))
        .collect();
    let error = match &view.status.need {
        Some(Need::Retry { error }) => Some(words().error(error)),
        _ => None,
    };
    let object = json!({
        "run": view.id,
        "outcome": view.status.outcome.map_or("running", code),
        "tasks": tasks,
        "context": view.context,
        "usage": { "input": view.usage.input, "output": view.usage.output },
        "answer": answer,
        "need": json!(view.status.need)["type"],
        "error": error,
        "result": view.result,
    });
    object.to_string()
}

fn json_task(task: &Task, state: TaskState, report: Option<&TeamReport>) -> Value {
    json!({ "id": task.id, "title": task.title, "agent": task.agent, "state": state, "report": report })
}

/// All that `show` prints.
pub fn page(view: &RunView, answer: Option<String>) -> String {
    let mut parts = vec![say!("goal", goal = view.status.goal)];
    parts.extend(
        view.draft
            .iter()
            .map(|draft| wording::plan(&draft.plan, view)),
    );
    parts.extend(wording::baseline(view));
    parts.extend(
        view.tasks
            .iter()
            .filter_map(|task| task.reports.last())
            .map(wording::report),
    );
    parts.extend(
        view.final_checks
            .iter()
            .filter(|results| !results.is_empty())
            .map(|results| wording::checks(say!("final_checks"), results)),
    );
    parts.extend(answer);
    parts.extend(work(view));
    parts.push(standing(view));
    parts.join("\n\n")
}

/// Each task's state, and the files that changed.
pub fn work(view: &RunView) -> Option<String> {
    let tasks = view.tasks.iter().map(|task| {
        let Task {
            id, title, agent, ..
        } = &task.task;
        let heading = format!("{id}  {title} ({agent}): {}", wording::state(task.state));
        let mut lines: Vec<_> = task
            .error
            .iter()
            .map(|error| words().error(error))
            .collect();
        if let (TaskState::Blocked | TaskState::Partial, Some(checked)) =
            (task.state, task.reports.last())
        {
            lines.push(say!("asked", text = task.task.brief));
            lines.extend(
                checked
                    .report
                    .result
                    .iter()
                    .map(|text| say!("claim", text = text)),
            );
            lines.extend(task.recoveries.iter().map(wording::recovery));
        }
        block(heading, lines)
    });
    let mut parts = Vec::new();
    if !view.tasks.is_empty() {
        parts.push(block(say!("tasks"), tasks));
    }
    if !view.changes.is_empty() {
        parts.push(block(
            say!("changes"),
            view.changes.iter().map(wording::file),
        ));
    }
    (!parts.is_empty()).then(|| parts.join("\n"))
}

/// The outcome, and the command that takes things further.
pub fn standing(view: &RunView) -> String {
    let run = &view.id;
    let outcome = say!(format!(
        "outcome_{}",
        view.status.outcome.map_or("running", code)
    ));
    let tokens = if view.usage.estimated {
        "standing_estimated"
    } else {
        "standing"
    };
    let mut lines = vec![say!(
        tokens,
        run = run,
        outcome = outcome,
        input = view.usage.input,
        output = view.usage.output
    )];
    lines.extend(view.usage.cost.map(|cost| {
        let key = if view.usage.unpriced {
            "cost_at_least"
        } else {
            "cost"
        };
        say!(key, dollars = format!("{:.4}", cost as f64 / 1e6))
    }));
    lines.extend(view.requests.iter().map(wording::request));
    for inquiry in &view.inquiries {
        lines.extend(
            inquiry
                .questions
                .iter()
                .map(|question| wording::question(&inquiry.agent, question)),
        );
    }
    lines.extend(match (&view.status.need, view.status.outcome) {
        (_, None) => None,
        (Some(Need::Converge), _) => Some(say!("next_converge", run = run)),
        (Some(Need::Approval), _) => Some(say!("next_approve", run = run)),
        (Some(Need::Permission | Need::Answer), _) => Some(say!("next_permit", run = run)),
        (Some(Need::Budget), _) => Some(say!("next_budget", run = run)),
        (Some(Need::Resume), _) => Some(say!("next_resume", run = run)),
        (Some(Need::Retry { error }), _) => Some(format!(
            "{}\n{}",
            words().error(error),
            say!("next_retry", run = run)
        )),
        (None, Some(Outcome::Incomplete)) => Some(say!("next_retry", run = run)),
        (None, _) => None,
    });
    lines.extend(match view.result {
        ResultState::Ready => Some(say!("next_apply", run = run)),
        ResultState::Applied if view.can_undo => Some(say!("next_undo", run = run)),
        _ => None,
    });
    lines.join("\n")
}
