//! What an agent asks the user to allow, in its chat and in the list of what waits.

use convene_protocol::{Action, PermissionRequest};
use leptos::prelude::*;

use super::{Chat, terms::amendment};
use crate::{
    components::{Decisions, Face},
    format,
    proof::{changed_tests, count_changed},
    words::list,
};

/// What kind of action it is, and what it is done to.
pub fn describe(action: &Action) -> (String, String) {
    match action {
        Action::Read { path } => (t!("chat.action_read"), path.clone()),
        Action::Write { path } => (t!("chat.action_write"), path.clone()),
        Action::Command {
            command,
            sandboxed: true,
        } => (t!("chat.action_command"), command.clone()),
        Action::Command {
            command,
            sandboxed: false,
        } => (t!("chat.action_bare_command"), command.clone()),
        Action::Tool { tool, arguments } => (t!("chat.action_tool"), format!("{tool} {arguments}")),
        Action::Fetch { url } => (t!("chat.action_fetch"), url.clone()),
        Action::KeepOutsideScope { paths } => (t!("chat.action_keep"), paths.join("\n")),
        Action::ChangeTests { tests, .. } => (
            t!("chat.action_change_tests", count = count_changed(tests)),
            list(tests.iter().map(|test| &test.path)),
        ),
        Action::Amend { reason, .. } => (t!("chat.action_amend"), reason.clone()),
    }
}

/// Who asks for what, in a line. `name` is the agent's.
pub fn asks(name: &str, request: &PermissionRequest) -> String {
    match (&request.action, &request.task) {
        (Action::ChangeTests { tests, .. }, None) => {
            t!("chat.result_changes_tests", count = count_changed(tests))
        }
        (action, _) => t!("chat.asks", name = name, action = describe(action).0),
    }
}

/// Exactly what would be allowed.
pub fn subject(PermissionRequest { action, task, .. }: &PermissionRequest) -> AnyView {
    let because = |reason: Option<String>| {
        reason.map(|it| view! { <p class="reason typed" tabindex="0" data-test="reason">{it}</p> })
    };
    match action {
        Action::ChangeTests { tests, reason } => {
            let none = || task.is_some().then(|| t!("chat.no_reason"));
            let reason = format::filled(reason).or_else(none);
            let tests = changed_tests(tests.clone(), true);
            view! { {because(reason)} <div>{tests}</div> }.into_any()
        }
        Action::Amend { from, to, reason } => {
            (because(format::filled(reason)), amendment(from, to)).into_any()
        }
        _ => view! { <pre class="whole-text" data-test="action">{describe(action).1}</pre> }
            .into_any(),
    }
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
