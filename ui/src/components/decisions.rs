//! The answers that a request for permission can be given.

use convene_protocol::{Action, Decision, PermissionRequest, RunId, command::RunAnswer};
use leptos::prelude::*;

use super::{Problem, once};
use crate::{
    operation::Operation,
    words::{id_of, named},
};

#[component]
pub fn Decisions(run: RunId, request: PermissionRequest, in_team: bool) -> impl IntoView {
    let can_recur = !matches!(request.action, Action::KeepOutsideScope { .. });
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
        offered.then(|| {
            view! {
                <button
                    class:primary=decision == Decision::Once
                    data-test="decide"
                    data-decision=id_of(decision)
                    disabled=move || answering.busy.get()
                    on:click=once(move || answering.send(answer.clone()))
                >
                    {named("chat.decision_", decision)}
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
