use convene_protocol::{
    CONTROLLER_LINES, Grant, MAX_BOARD_DAYS, Outcome, Suggestions, TeamId,
    command::{FolderPick, FolderSuggest, TeamCreate, TeamDelete, TeamUpdate},
};
use leptos::{prelude::*, task::spawn_local};

use super::{
    agent_form::TemplateForm, roster::Roster, team_fields::TeamFields, team_file::ExportTeam,
};
use crate::{
    app::{App, Page},
    bridge::call,
    chat::describe,
    components::{
        Button, Confirm, Dialog, Entry, Fold, Form, Icon, IconButton, Note, Problem,
        RoundtableFields, Section, Submit, Switch, TextArea, TextField,
    },
    format,
    operation::Operation,
    status::Tone,
};

#[component]
pub fn TeamForm(id: Option<TeamId>) -> impl IntoView {
    let app = App::get();
    let fields = TeamFields::new(id.as_ref().and_then(|id| app.team(id)));
    let is_new = fields.id.read_value().is_none();
    let has_begun = Memo::new(move |_| {
        let mut teams = app.teams().into_iter();
        let own = teams.find(|card| Some(&card.team.id) == fields.id.read_value().as_ref());
        own.and_then(|card| card.status)
            .is_some_and(|run| !matches!(run.outcome, Some(Outcome::Done | Outcome::Answered)))
    });
    let suggestions = RwSignal::new(Suggestions::default());
    let saving = Operation::default();
    let save = move || {
        let (id, draft) = (fields.id.get_value(), fields.read(app));
        saving.run(async move {
            let team = match id {
                Some(id) => app.change(TeamUpdate { id, draft: draft? }).await?,
                None => app.change(TeamCreate { draft: draft? }).await?,
            };
            app.go(Page::Team(team.id));
            Ok(())
        });
    };
    let cancel = move || app.go(fields.id.get_value().map_or(Page::Workspace, Page::Team));
    let from_template = RwSignal::new(false);
    let deleting = RwSignal::new(false);
    let delete = move || {
        let id = fields.id.get_value().unwrap_or_default();
        async move {
            app.change(TeamDelete { id: id.clone() }).await?;
            app.prefer(|preferences| drop(preferences.active_team.take_if(|active| *active == id)));
            app.go(Page::Workspace);
            Ok(())
        }
    };

    view! {
        <header>
            <h1>{if is_new { t!("workspace.new_team") } else { t!("teams.settings") }}</h1>
            {is_new.then(|| view! {
                <Button
                    label=t!("teams.from_template")
                    test="from-template"
                    on_press=move || from_template.set(true)
                />
            })}
        </header>
        <Dialog open=from_template title=t!("teams.from_template") test="template-dialog">
            <TemplateForm open=from_template />
        </Dialog>
        <div class="scroll">
            <div class="sheet">
                <Form test="team-form" operation=saving on_submit=save>
                    <Show when=move || has_begun.get()>
                        <Note tone=Tone::Neutral test="run-keeps-settings">
                            {t!("teams.run_keeps_settings")}
                        </Note>
                    </Show>
                    <TextField
                        name="name"
                        label=t!("common.name")
                        value=fields.name
                        placeholder=t!("teams.name_placeholder")
                    />
                    <Section title=t!("teams.members") hint=t!("teams.members_hint")>
                        <Roster fields />
                    </Section>
                    <Section title=t!("teams.project") hint=t!("teams.project_hint")>
                        <Folder folder=fields.folder suggestions />
                        <TextArea
                            name="checks"
                            label=t!("teams.checks")
                            hint=t!("teams.checks_hint")
                            value=fields.checks
                            entry=Entry::Code
                        />
                        <Offers
                            label=t!("teams.suggested_checks")
                            list=fields.checks
                            offers=move || suggestions.get().checks
                        />
                        <TextArea
                            name="off_limits"
                            label=t!("plan.off_limits")
                            hint=t!("teams.off_limits_hint")
                            value=fields.off_limits
                            entry=Entry::Code
                        />
                        <Offers
                            label=t!("teams.suggested_files")
                            list=fields.copy_files
                            offers=move || suggestions.get().copy_files
                        />
                    </Section>
                    <div class="section">
                        <Fold test="roundtable" summary=|| view! { <h2>{t!("teams.table")}</h2> }>
                            <RoundtableFields
                                value=fields.roundtable
                                members=Signal::derive(move || fields.advisers(app))
                            />
                        </Fold>
                    </div>
                    <div class="section">
                        <Fold test="advanced" summary=|| view! { <h2>{t!("teams.advanced")}</h2> }>
                            <Advanced fields />
                        </Fold>
                    </div>
                    {fields.id.get_value().map(|id| view! { <ExportTeam id /> })}
                    <div class="footer">
                        <Problem error=saving.error />
                        <div class="actions">
                            {(!is_new).then(|| view! {
                                <Button
                                    label=t!("teams.delete")
                                    test="delete-team"
                                    class="danger"
                                    on_press=move || deleting.set(true)
                                />
                            })}
                            <span class="grow" />
                            <Button label=t!("common.cancel") test="cancel" on_press=cancel />
                            <Submit
                                label=if is_new { t!("teams.create") } else { t!("common.save") }
                                test="save-team"
                                disabled=saving.busy
                            />
                        </div>
                    </div>
                </Form>
            </div>
        </div>
        <Confirm
            open=deleting
            title=t!("teams.delete_title")
            text=t!("teams.delete_text")
            action=t!("teams.delete")
            work=delete
        />
    }
}

#[component]
pub fn Folder(folder: RwSignal<String>, suggestions: RwSignal<Suggestions>) -> impl IntoView {
    let picking = Operation::default();
    let look = move || {
        let Some(asked) = folder.try_get_untracked() else {
            return;
        };
        suggestions.set(Suggestions::default());
        picking.error.set(None);
        let Some(path) = format::filled(&asked) else {
            return;
        };
        spawn_local(async move {
            let found = call(FolderSuggest { folder: path }).await;
            if folder.try_get_untracked() == Some(asked) {
                match found {
                    Ok(found) => suggestions.set(found),
                    Err(error) => picking.error.set(Some(error)),
                }
            }
        });
    };
    let pick = move || {
        picking.run(async move {
            if let Some(picked) = call(FolderPick {
                title: t!("teams.folder"),
            })
            .await?
            {
                folder.try_set(picked);
                look();
            }
            Ok(())
        });
    };
    look();
    view! {
        <div class="row bottom" on:change=move |_| look()>
            <div class="grow">
                <TextField
                    name="folder"
                    label=t!("teams.folder")
                    value=folder
                    placeholder=t!("teams.folder_placeholder")
                    entry=Entry::Code
                />
            </div>
            <Button
                label=t!("teams.choose_folder")
                test="choose-folder"
                disabled=picking.busy
                on_press=pick
            />
        </div>
        <Problem error=picking.error />
    }
}

/// What the project suggests for a list and the list lacks, each a click away.
#[component]
fn Offers(
    label: String,
    list: RwSignal<String>,
    offers: impl Fn() -> Vec<String> + Send + Sync + 'static,
) -> impl IntoView {
    let offer = move |offer: String| {
        let line = offer.clone();
        let add = move || {
            let mut lines = format::lines(&list.read());
            lines.push(line.clone());
            list.set(lines.join("\n"));
        };
        view! {
            <Button label=offer test="suggestion" class="chip mono" icon=Icon::Plus on_press=add />
        }
    };
    move || {
        let (mut offers, listed) = (offers(), format::lines(&list.read()));
        offers.retain(|offer| !listed.contains(offer));
        (!offers.is_empty()).then(|| {
            view! {
                <div class="row wrap chips">
                    <small>{label.clone()}</small>
                    {offers.into_iter().map(offer).collect_view()}
                </div>
            }
        })
    }
}

#[component]
fn Advanced(fields: TeamFields) -> impl IntoView {
    let app = App::get();
    let grants = Memo::new(move |_| fields.grants(app));
    let grant = move |grant: Grant| {
        let name = app.agent(&grant.agent).map(|card| card.agent.settings.name);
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
                <Switch
                    name="checks_network"
                    label=t!("teams.checks_network")
                    hint=t!("teams.checks_network_hint")
                    value=fields.checks_network
                />
                <Switch
                    name="commands_network"
                    label=t!("teams.commands_network")
                    hint=t!("teams.commands_network_hint")
                    value=fields.commands_network
                />
                <TextArea
                    name="allowed_hosts"
                    label=t!("teams.allowed_hosts")
                    hint=t!("teams.allowed_hosts_hint")
                    value=fields.allowed_hosts
                    entry=Entry::Code
                />
            </fieldset>
            <Show when=move || !grants.read().is_empty()>
                <div class="stack tight">
                    <span class="label">{t!("teams.grants")}</span>
                    {move || grants.get().into_iter().map(grant).collect_view()}
                </div>
            </Show>
        </div>
    }
}
