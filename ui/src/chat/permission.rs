//! What an agent asks the user to allow, in its chat and in the list of what waits.

use convene_protocol::{Action, PermissionRequest};
use leptos::prelude::*;

use super::{Chat, terms::amendment};
use crate::{
    components::{Decisions, Face},
    format,
    proof::{self, changed_tests},
};

/// Who asks for what, in a line. `name` is the agent's.
pub fn asks(name: &str, request: &PermissionRequest) -> String {
    let action = match &request.action {
        Action::Read { .. } => t!("chat.action_read"),
        Action::Write { .. } => t!("chat.action_write"),
        Action::Command { sandboxed, .. } if *sandboxed => t!("chat.action_command"),
        Action::Command { .. } => t!("chat.action_bare_command"),
        Action::Tool { .. } => t!("chat.action_tool"),
        Action::Fetch { .. } => t!("chat.action_fetch"),
        Action::KeepOutsideScope { .. } => t!("chat.action_keep"),
        Action::Amend { .. } => return t!("chat.asks_to_amend", name = name),
        Action::ChangeTests { tests, .. } => {
            let count = proof::count_changed(tests);
            return match request.task {
                Some(_) => t!("chat.changed_tests", name = name, count = count),
                None => t!("chat.result_changes_tests", count = count),
            };
        }
    };
    t!("chat.asks", name = name, action = action)
}

/// Exactly what would be allowed.
pub fn subject(PermissionRequest { action, task, .. }: &PermissionRequest) -> AnyView {
    let because = |reason: Option<String>| {
        reason.map(|it| view! { <p class="reason typed" tabindex="0" data-test="reason">{it}</p> })
    };
    let text = match action {
        Action::Read { path } | Action::Write { path } => path.clone(),
        Action::Command { command, .. } => command.clone(),
        Action::Tool { tool, arguments } => format!("{tool} {arguments}"),
        Action::Fetch { url } => url.clone(),
        Action::KeepOutsideScope { paths } => paths.join("\n"),
        Action::ChangeTests { tests, reason } => {
            let none = || task.is_some().then(|| t!("chat.no_reason"));
            let reason = format::filled(reason).or_else(none);
            let tests = changed_tests(tests.clone(), true);
            return view! { {because(reason)} <div>{tests}</div> }.into_any();
        }
        Action::Amend { from, to, reason } => {
            return (because(format::filled(reason)), amendment(from, to)).into_any();
        }
    };
    view! { <pre class="whole-text" data-test="action">{text}</pre> }.into_any()
}

#[component]
pub fn Permission(chat: Chat, request: PermissionRequest) -> impl IntoView {
    let (agent, name) = chat.member(&request.agent);
    let (title, subject) = (asks(&name, &request), subject(&request));
    let (in_team, task) = (chat.team().is_some(), request.task.clone());
    view! {
        <section class="card ask stack indented" data-test="permission">
            <div class="row" role="status">
                <Face agent name small=true />
                <b class="grow">{title}</b>
                <small>{task.map(|task| task.to_string())}</small>
            </div>
            {subject}
            <Decisions run=chat.run_id() request in_team />
        </section>
    }
}
