//! How a run stands: as one JSON object for scripts, and as text for people.

use convene_engine::Engine;
use convene_protocol::{
    AppError, CheckResult, Error, Inquiry, Need, Outcome, Plan, Result, ResultState, RunView,
    Sandbox, Task, TaskState, TeamOrigin, TeamReport,
    command::{GetMachine, GetWorkspace, RunSuggestTools},
};
use serde_json::{Value, json};

use crate::{
    board,
    wording::{self, block, code, say, words},
};

/// A provider's errors point to Settings, but a team file overwrites what is changed there.
pub async fn advice(engine: &Engine, view: &RunView) -> Result<Option<String>> {
    let of_tasks = view.tasks.iter().filter_map(|task| task.error.as_ref());
    let mut errors = of_tasks.chain(failure(view));
    if !errors.any(|error| {
        matches!(
            error,
            Error::Model(_) | Error::App(AppError::KeyMissing { .. })
        )
    }) {
        return Ok(None);
    }
    let teams = engine.workspace(GetWorkspace {}).await?.teams;
    Ok(teams.into_iter().find_map(|card| match card.team.origin {
        TeamOrigin::File { path } if view.team.as_ref() == Some(&card.team.id) => {
            Some(say!("mend_in_file", path = path))
        }
        _ => None,
    }))
}

fn failure(view: &RunView) -> Option<&Error> {
    match &view.status.need {
        Some(Need::Retry { error }) => Some(error),
        _ => None,
    }
}

pub fn json(
    view: &RunView,
    answer: Option<String>,
    unanswered: Option<&Error>,
    advice: Option<&str>,
) -> String {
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
    let error = failure(view).or(unanswered).map(|error| match advice {
        Some(advice) => format!("{}\n{advice}", words().error(error)),
        None => words().error(error),
    });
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
        "spending": {
            "cached": view.usage.cached,
            "counted": view.usage.counted(),
            "estimated": view.usage.estimated,
            "dollars": view.usage.cost.map(dollars),
            "unpriced": view.usage.unpriced,
        },
        "questions": view.inquiries.iter().flat_map(json_questions).collect::<Vec<_>>(),
    });
    object.to_string()
}

fn dollars(millionths: u64) -> f64 {
    millionths as f64 / 1e6
}

fn json_questions(inquiry: &Inquiry) -> impl Iterator<Item = Value> {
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

fn json_task(task: &Task, state: TaskState, report: Option<&TeamReport>) -> Value {
    json!({ "id": task.id, "title": task.title, "agent": task.agent, "state": state, "report": report })
}

/// The plan, with a warning where approving it lets commands run unconfined.
pub async fn plan(engine: &Engine, plan: &Plan, view: &RunView) -> Result<String> {
    let mut lines = vec![wording::plain().plan(plan, view)];
    if engine.machine(GetMachine {}).await?.sandbox == Sandbox::None {
        lines.push(say!("no_sandbox"));
    }
    Ok(lines.join("\n"))
}

/// All that `show` prints.
pub async fn page(
    engine: &Engine,
    view: &RunView,
    answer: Option<String>,
    advice: Option<&str>,
) -> Result<String> {
    let mut parts = vec![say!("goal", goal = view.status.goal)];
    if let Some(draft) = &view.draft {
        parts.push(plan(engine, &draft.plan, view).await?);
    }
    parts.extend(wording::baseline(view));
    parts.extend(
        view.tasks
            .iter()
            .filter_map(|task| task.reports.last())
            .map(|it| wording::plain().report(it)),
    );
    parts.extend(
        view.final_checks
            .iter()
            .filter(|results| !results.is_empty())
            .map(|results| wording::plain().checks(say!("final_checks"), results)),
    );
    // The answer to a command may be one of the reports.
    parts.extend(answer.filter(|answer| !parts.contains(answer)));
    parts.extend(work(view));
    parts.extend(board::listing(engine, view).await);
    parts.extend(suggestions(engine, view).await);
    parts.push(standing(view, advice));
    Ok(parts.join("\n\n"))
}

/// Each task's state, and the files that changed.
pub fn work(view: &RunView) -> Option<String> {
    let tasks = view.tasks.iter().map(|task| {
        let Task {
            id, title, agent, ..
        } = &task.task;
        let heading = format!(
            "{id}  {title} ({agent}): {}",
            wording::plain().state(task.state)
        );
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
            lines.extend(
                task.recoveries
                    .iter()
                    .map(|it| wording::plain().recovery(it)),
            );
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
            view.changes.iter().map(|it| wording::plain().file(it)),
        ));
    }
    (!parts.is_empty()).then(|| parts.join("\n"))
}

/// What might help each blocked task. A failure to find out must not hide the run's outcome.
pub async fn suggestions(engine: &Engine, view: &RunView) -> Vec<String> {
    let mut parts = Vec::new();
    for task in view
        .tasks
        .iter()
        .filter(|it| it.state == TaskState::Blocked)
    {
        let Task { id, agent, .. } = &task.task;
        let request = RunSuggestTools {
            run: view.id.clone(),
            task: id.clone(),
            registry: false,
        };
        match engine.run_suggest_tools(request).await {
            Ok(found) if found.is_empty() => {}
            Ok(found) => parts.push(block(
                say!("suggest", task = id, agent = agent),
                found.iter().map(wording::suggestion),
            )),
            Err(error) => parts.push(words().error(&error)),
        }
    }
    parts
}

/// The outcome, and the command that takes things further.
pub fn standing(view: &RunView, advice: Option<&str>) -> String {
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
        say!(key, dollars = format!("{:.4}", dollars(cost)))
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
    let is_settled = matches!(view.result, ResultState::Applied | ResultState::Discarded);
    lines.extend(match (&view.status.need, view.status.outcome) {
        (_, None) => None,
        (Some(Need::Converge), _) => Some(say!("next_converge", run = run)),
        (Some(Need::Approval), _) => Some(say!("next_approve", run = run)),
        (Some(Need::Permission | Need::Answer), _) => Some(say!("next_permit", run = run)),
        (Some(Need::Budget), _) => Some(say!("next_budget", run = run)),
        (Some(Need::Resume), _) => Some(say!("next_resume", run = run)),
        (Some(Need::Retry { error } | Need::Reset { error, .. }), _) => Some(format!(
            "{}\n{}",
            words().error(error),
            say!("next_retry", run = run)
        )),
        _ if needs_follow_up(view) => Some(say!("next_follow_up")),
        (None, Some(Outcome::Incomplete)) if !is_settled && !view.tasks.is_empty() => {
            Some(say!("next_retry", run = run))
        }
        (None, _) => None,
    });
    lines.extend(advice.map(str::to_owned));
    lines.extend(match view.result {
        ResultState::Ready if !needs_follow_up(view) && view.off_limits_changes.is_empty() => {
            Some(say!("next_apply", run = run))
        }
        ResultState::Applied if view.can_undo => Some(say!("next_undo", run = run)),
        _ => None,
    });
    lines.join("\n")
}

/// Nothing failed, so the fault is in what an earlier result left: an off-limits change or conflict
/// markers. There is then nothing to try again, and an apply would be refused.
fn needs_follow_up(view: &RunView) -> bool {
    view.status.outcome == Some(Outcome::Incomplete)
        && view.status.need.is_none()
        && view.result == ResultState::Ready
        && !view.tasks.is_empty()
        && view.tasks.iter().all(|task| task.state.succeeded())
        && view.final_checks.iter().flatten().all(CheckResult::passed)
}
