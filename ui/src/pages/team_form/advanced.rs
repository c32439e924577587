//! The settings that most teams leave as they are.

use convene_protocol::{CONTROLLER_LINES, Grant, MAX_BOARD_DAYS};
use leptos::prelude::*;

use super::access::Access;
use crate::{
    app::App,
    chat::describe,
    components::{Entry, Field, Icon, IconButton, Switch, TextArea, TextField, VariantSelect},
    format,
    pages::team_fields::TeamFields,
};

#[component]
pub fn Advanced(fields: TeamFields) -> impl IntoView {
    let app = App::get();
    let grants = Memo::new(move |_| fields.grants(app));
    // As it is saved, since a change is stored at once.
    let folder = Memo::new(move |_| app.team(fields.id.read_value().as_ref()?)?.settings.folder);
    let grant = move |grant: Grant| {
        let name = app.name(&grant.agent);
        let (verb, subject) = describe(&grant.action);
        view! {
            <div class="card row" data-test="grant">
                <div class="grow lines">
                    <small>{format::caption([name, Some(verb)])}</small>
                    <code class="typed">{subject}</code>
                </div>
                <IconButton
                    icon=Icon::Close
                    label=t!("common.remove")
                    test="remove-grant"
                    on_press=move || fields.revoked.write().push(grant.clone())
                />
            </div>
        }
    };
    view! {
        <div class="form">
            <div class="pair">
                <TextField
                    name="budget_tokens"
                    label=t!("teams.budget")
                    hint=t!("teams.budget_hint")
                    value=fields.budget
                    placeholder=t!("common.no_limit")
                    entry=Entry::Number
                />
                <TextField
                    name="max_parallel"
                    label=t!("teams.max_parallel")
                    value=fields.max_parallel
                    entry=Entry::Number
                />
            </div>
            <TextField
                name="setup"
                label=t!("teams.setup")
                hint=t!("teams.setup_hint")
                value=fields.setup
                entry=Entry::Code
            />
            <TextArea
                name="copy_files"
                label=t!("teams.copy_files")
                hint=t!("teams.copy_files_hint")
                value=fields.copy_files
                entry=Entry::Code
            />
            <TextArea
                name="shared_secrets"
                label=t!("teams.shared_secrets")
                hint=t!("teams.shared_secrets_hint")
                value=fields.shared_secrets
                entry=Entry::Code
            />
            <TextArea
                name="rule_paths"
                label=t!("teams.rule_paths")
                hint=t!("teams.rule_paths_hint")
                value=fields.rule_paths
                entry=Entry::Code
            />
            <TextField
                name="board_days"
                label=t!("teams.board_days")
                hint=t!("teams.board_days_hint", most = MAX_BOARD_DAYS)
                value=fields.board_days
                entry=Entry::Number
            />
            <Switch
                name="auto_approve"
                label=t!("teams.auto_approve")
                hint=t!("teams.auto_approve_hint")
                value=fields.auto_approve
            />
            <Switch
                name="controller_works"
                label=t!("teams.controller_works")
                hint=t!("teams.controller_works_hint", lines = CONTROLLER_LINES)
                value=fields.controller_works
            />
            <Switch
                name="parallel_checks"
                label=t!("teams.parallel_checks")
                hint=t!("teams.parallel_checks_hint")
                value=fields.parallel_checks
            />
            <Switch
                name="local_only"
                label=t!("teams.local_only")
                hint=t!("teams.local_only_hint")
                value=fields.local_only
            />
            <fieldset class="form" disabled=move || fields.local_only.get()>
                <Field label=t!("teams.checks_network")>
                    <VariantSelect name="checks_network" prefix="teams.network_" value=fields.checks_network />
                </Field>
                <Field label=t!("teams.commands_network") hint=Some(t!("teams.commands_network_hint"))>
                    <VariantSelect name="commands_network" prefix="teams.network_" value=fields.commands_network />
                </Field>
                <TextArea
                    name="allowed_hosts"
                    label=t!("teams.allowed_hosts")
                    hint=t!("teams.allowed_hosts_hint")
                    value=fields.allowed_hosts
                    entry=Entry::Code
                />
            </fieldset>
            {move || folder.get().map(|folder| view! { <Access folder /> })}
            <Show when=move || !grants.read().is_empty()>
                <div class="stack tight">
                    <span class="label">{t!("teams.grants")}</span>
                    {move || grants.get().into_iter().map(grant).collect_view()}
                </div>
            </Show>
        </div>
    }
}
