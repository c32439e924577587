//! How a run stands, as text for people.

use convene_engine::Engine;
use convene_protocol::{
    AppError, CheckResult, Error, FolderError, Need, Outcome, Plan, ProofVerdict, Result,
    ResultState, RunId, RunView, Sandbox, Task, TaskState, TeamOrigin,
    command::{FolderSuggest, GetMachine, GetRunView, GetWorkspace, RunSuggestTools},
};
use serde_json::json;

use crate::{
    access, board, folder,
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
    let file = team_file(engine, view).await?;
    Ok(file.map(|path| say!("mend_in_file", path = path)))
}

/// What the window's form would fill in, for a team whose file names no check.
pub async fn usual_checks(engine: &Engine, run: &RunId) -> Result<Option<String>> {
    let view = engine.run_view(GetRunView { run: run.clone() }).await?;
    let folder = view.folder.clone().filter(|_| view.team_checks.is_empty());
    let Some(folder) = folder else {
        return Ok(None);
    };
    let Some(path) = team_file(engine, &view).await? else {
        return Ok(None);
    };
    Ok(
        match engine.folder_suggest(FolderSuggest { folder }).await {
            Ok(usual) if usual.checks.is_empty() => None,
            // A list of texts is spelt the same in TOML.
            Ok(usual) => Some(block(
                say!("suggest_checks", path = path),
                [format!("checks = {}", json!(usual.checks))],
            )),
            // The run has begun, and needs no suggestion.
            Err(error) => Some(words().error(&error)),
        },
    )
}

async fn team_file(engine: &Engine, view: &RunView) -> Result<Option<String>> {
    let teams = engine.workspace(GetWorkspace {}).await?.teams;
    Ok(teams.into_iter().find_map(|card| match card.team.origin {
        TeamOrigin::File { path } if view.team.as_ref() == Some(&card.team.id) => Some(path),
        _ => None,
    }))
}

pub fn failure(view: &RunView) -> Option<&Error> {
    match &view.status.need {
        Some(Need::Retry { error }) => Some(error),
        _ => None,
    }
}

pub fn dollars(millionths: u64) -> f64 {
    millionths as f64 / 1e6
}

/// The plan, with a warning where approving it lets commands run unconfined.
pub async fn plan(engine: &Engine, plan: &Plan, view: &RunView) -> Result<String> {
    let mut lines = vec![wording::plain().plan(plan, view)];
    lines.extend(no_sandbox(engine).await?);
    Ok(lines.join("\n"))
}

pub async fn no_sandbox(engine: &Engine) -> Result<Option<String>> {
    let sandbox = engine.machine(GetMachine {}).await?.sandbox;
    Ok(match sandbox {
        Sandbox::None => Some(say!("no_sandbox")),
        Sandbox::RestrictedToken => {
            Some(words().error(&Error::from(FolderError::SandboxWritesOnly)))
        }
        Sandbox::Bubblewrap | Sandbox::Landlock | Sandbox::Seatbelt => None,
    })
}

/// All that `show` prints.
pub async fn page(
    engine: &Engine,
    view: &RunView,
    answer: Option<String>,
    advice: Option<&str>,
) -> Result<String> {
    let (plain, checks) = (wording::plain(), view.final_checks.as_deref());
    let checks = checks.unwrap_or_default();
    let proof = view.proof.iter();
    let mut parts = Vec::from_iter(proof.map(|it| plain.judgement(it.verdict(), it, checks)));
    parts.push(say!("goal", goal = view.status.goal));
    parts.extend(folder::name(view));
    if let Some(draft) = &view.draft {
        parts.push(plan(engine, &draft.plan, view).await?);
    }
    parts.extend(wording::baseline(view));
    let reports = view.tasks.iter().filter_map(|task| task.reports.last());
    parts.extend(reports.map(|it| plain.report(it)));
    let races = view.tasks.iter().filter_map(|task| task.race.as_ref());
    parts.extend(races.map(|it| plain.race(it)));
    parts.extend((!view.notes.is_empty()).then(|| plain.notes(&view.notes)));
    if view.proof.is_none() && !checks.is_empty() {
        parts.push(plain.final_checks(checks, None));
    }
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
    let plain = wording::plain();
    let tasks = view.tasks.iter().map(|task| {
        let (terms, state) = (&task.task, plain.state(task.state));
        let heading = format!("{}  {} ({}): {state}", terms.id, terms.title, terms.agent);
        let mut lines = Vec::from_iter(task.error.iter().map(|it| words().error(it)));
        if let (TaskState::Blocked | TaskState::Partial, Some(checked)) =
            (task.state, task.reports.last())
        {
            lines.push(say!("asked", text = terms.brief));
            let claims = checked.report.result.iter();
            lines.extend(claims.map(|text| say!("claim", text = text)));
            lines.extend(task.recoveries.iter().map(|it| plain.recovery(it)));
        }
        block(heading, lines)
    });
    let mut parts = Vec::new();
    if !view.tasks.is_empty() {
        parts.push(block(say!("tasks"), tasks));
    }
    if !view.changes.is_empty() {
        let files = view.changes.iter().map(|it| plain.file(it));
        parts.push(block(say!("changes"), files));
    }
    (!parts.is_empty()).then(|| parts.join("\n"))
}

/// What might help each blocked task. A failure to find out must not hide the run's outcome.
pub async fn suggestions(engine: &Engine, view: &RunView) -> Vec<String> {
    let mut parts = Vec::new();
    let tasks = view.tasks.iter();
    for task in tasks.filter(|it| it.state == TaskState::Blocked) {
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
    let outcome = view.status.outcome.map_or("running", code);
    let outcome = say!(format!("outcome_{outcome}"));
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
        let questions = inquiry.questions.iter();
        lines.extend(questions.map(|it| wording::question(&inquiry.agent, it)));
    }
    let is_settled = matches!(view.result, ResultState::Applied | ResultState::Discarded);
    lines.extend(match (&view.status.need, view.status.outcome) {
        (_, None) => None,
        (Some(Need::Converge), _) => Some(say!("next_converge", run = run)),
        (Some(Need::Approval), _) => Some(say!("next_approve", run = run)),
        (Some(Need::Permission | Need::Answer), _) => Some(say!("next_permit", run = run)),
        (Some(Need::Access { error, wanted }), _) => Some(format!(
            "{}\n{}",
            wording::continued(&words().error(error)),
            say!("next_access", items = access::arguments(wanted), run = run)
        )),
        (Some(Need::Budget), _) => Some(say!("next_budget", run = run)),
        (Some(Need::Resume), _) => Some(say!("next_resume", run = run)),
        (Some(Need::Retry { error } | Need::Reset { error, .. }), _) => Some(format!(
            "{}\n{}",
            words().error(error),
            say!("next_retry", run = run)
        )),
        _ if needs_follow_up(view) => Some(say!("next_follow_up")),
        _ if awaits_excuse_alone(view) => None,
        (None, Some(Outcome::Incomplete)) if !is_settled && !view.tasks.is_empty() => {
            Some(say!("next_retry", run = run))
        }
        (None, _) => None,
    });
    lines.extend(unexcused(view));
    lines.extend(advice.map(str::to_owned));
    lines.extend(match view.result {
        ResultState::Ready if needs_follow_up(view) || !view.off_limits_changes.is_empty() => None,
        ResultState::Ready if awaits_excuse_alone(view) => {
            Some(say!("next_apply_anyway", run = run))
        }
        ResultState::Ready => Some(say!("next_apply", run = run)),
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
        && match &view.proof {
            Some(proof) => {
                proof.verdict() != ProofVerdict::Failed
                    && proof.unexcused_failures().next().is_none()
            }
            None => view.final_checks.iter().flatten().all(CheckResult::passed),
        }
}

/// The known failures that keep the run from being done, and how to excuse them.
fn unexcused(view: &RunView) -> Option<String> {
    let tests = view.proof.iter().flat_map(|it| it.unexcused_failures());
    let tests: Vec<_> = tests.map(|it| it.test.clone()).collect();
    let is_open = view.status.outcome == Some(Outcome::Incomplete)
        && view.result != ResultState::Discarded
        && !tests.is_empty();
    is_open.then(|| {
        let named = block(say!("incomplete_for_known"), tests);
        format!("{named}\n{}", say!("next_excuse", run = view.id))
    })
}

/// Trying again would change nothing.
fn awaits_excuse_alone(view: &RunView) -> bool {
    unexcused(view).is_some()
        && view.status.verdict != Some(ProofVerdict::Failed)
        && view.tasks.iter().all(|task| task.state.succeeded())
}
