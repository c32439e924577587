//! What the controller did about a task that was blocked or partial.

use convene_protocol::{Recovery, RecoveryAction, TaskState, TaskView};
use leptos::prelude::*;

use super::terms::terms;
use crate::components::{Fold, Markdown, points};

fn title(action: &RecoveryAction) -> String {
    match action {
        RecoveryAction::Retry => t!("reports.recovery_retry"),
        RecoveryAction::Reopen { task } => t!("reports.recovery_reopen", task = task),
        RecoveryAction::Amend { .. } => t!("reports.recovery_amend"),
        RecoveryAction::AskUser => t!("reports.recovery_ask"),
        RecoveryAction::GiveUp => t!("reports.recovery_give_up"),
    }
}

#[component]
pub fn Recovered(recovery: Recovery) -> impl IntoView {
    let Recovery { action, brief } = recovery;
    let title = title(&action);
    let title = move || view! { <b>{title.clone()}</b> };
    // What is put to the user has a card of its own while it waits.
    let content = match action {
        RecoveryAction::AskUser => title().into_any(),
        RecoveryAction::Amend { terms: proposed } => view! {
            <Fold test="show-amendment" summary=title>
                <Markdown text=brief.clone() />
                {terms(&proposed)}
            </Fold>
        }
        .into_any(),
        _ => view! { {title()} <Markdown text=brief /> }.into_any(),
    };
    view! { <div class="card stack tight recovered">{content}</div> }
}

pub fn tried(recoveries: &[Recovery]) -> impl IntoView + use<> {
    let step = |Recovery { action, brief }: &Recovery| match brief.is_empty() {
        true => title(action),
        false => t!("reports.recovery", action = title(action), brief = brief),
    };
    let steps: Vec<_> = recoveries.iter().map(step).collect();
    points(t!("reports.tried"), &steps)
}

pub fn is_unfinished(task: &TaskView) -> bool {
    matches!(task.state, TaskState::Blocked | TaskState::Partial)
}

/// What was asked, what stood in the way, and what was tried.
pub fn account(mut task: TaskView) -> impl IntoView {
    let report = task.reports.pop().map(|checked| checked.report);
    let heading = if task.state == TaskState::Blocked {
        t!("reports.blocked_by")
    } else {
        t!("reports.got_to")
    };
    view! {
        <div class="inset stack account" data-test="account">
            <div class="points">
                <h3>{t!("reports.asked")}</h3>
                <Markdown text=task.task.brief />
            </div>
            {report.map(|report| {
                (
                    points(heading, &report.result),
                    points(t!("reports.next_steps"), &report.next_steps),
                )
            })}
            {tried(&task.recoveries)}
        </div>
    }
}
