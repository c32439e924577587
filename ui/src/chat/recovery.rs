//! What the controller did about a task that was blocked or partial.

use convene_protocol::{Recovery, RecoveryAction, TaskState, TaskView};
use leptos::prelude::*;

use crate::components::{Markdown, points};

fn title(action: &RecoveryAction) -> String {
    match action {
        RecoveryAction::Retry => t!("reports.recovery_retry"),
        RecoveryAction::Reopen { task } => t!("reports.recovery_reopen", task = task),
        RecoveryAction::AskUser => t!("reports.recovery_ask"),
        RecoveryAction::GiveUp => t!("reports.recovery_give_up"),
    }
}

#[component]
pub fn Recovered(recovery: Recovery) -> impl IntoView {
    // A question has a card of its own.
    let brief = (recovery.action != RecoveryAction::AskUser).then_some(recovery.brief);
    view! {
        <div class="card stack tight">
            <b>{title(&recovery.action)}</b>
            {brief.map(|text| view! { <Markdown text /> })}
        </div>
    }
}

pub fn tried(recoveries: &[Recovery]) -> impl IntoView + use<> {
    let step = |Recovery { action, brief }: &Recovery| {
        t!("reports.recovery", action = title(action), brief = brief)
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
