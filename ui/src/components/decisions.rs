//! The answers that a request for permission can be given.

use convene_protocol::{Action, Decision, PermissionRequest, RunId, command::RunAnswer};
use leptos::prelude::*;

use super::{Problem, once};
use crate::{
    operation::Operation,
    words::{id_of, named},
};

fn label(request: &PermissionRequest, decision: Decision) -> String {
    match (&request.action, decision) {
        (Action::ChangeTests { .. }, Decision::Once) => t!("chat.allow"),
        (Action::ChangeTests { .. }, _) if request.task.is_some() => t!("chat.send_back"),
        (Action::Amend { .. }, Decision::Once) => t!("chat.approve"),
        (Action::Amend { .. }, _) => t!("chat.decline"),
        _ => named("chat.decision_", decision),
    }
}

#[component]
pub fn Decisions(run: RunId, request: PermissionRequest, in_team: bool) -> impl IntoView {
    let can_recur = !request.action.is_about_work();
    // A changed test is to be read first, so neither answer is the obvious one.
    let leads = !matches!(request.action, Action::ChangeTests { .. });
    let answering = Operation::default();
    let button = move |decision: Decision| {
        let offered = match decision {
            Decision::Once | Decision::Deny => true,
            Decision::ForRun => can_recur,
            Decision::ForTeam => can_recur && in_team,
        };
        let answer = RunAnswer {
            run: run.clone(),
            request: request.id.clone(),
            decision,
        };
        let label = label(&request, decision);
        offered.then(|| {
            view! {
                <button
                    class:primary=leads && decision == Decision::Once
                    data-test="decide"
                    data-decision=id_of(decision)
                    disabled=move || answering.busy.get()
                    on:click=once(move || answering.send(answer.clone()))
                >
                    {label}
                </button>
            }
        })
    };
    let decisions = [
        Decision::Deny,
        Decision::ForTeam,
        Decision::ForRun,
        Decision::Once,
    ];
    view! {
        <Problem error=answering.error />
        <div class="actions">{decisions.map(button)}</div>
    }
}
