//! A new team, or a team's settings.

mod advanced;

use convene_protocol::{
    Outcome, PROJECT_SETTINGS, ProjectSettings, Suggestions, TeamId,
    command::{TeamCreate, TeamUpdate},
};
use leptos::prelude::*;

use self::advanced::Advanced;
use super::{
    agent_form::TemplateForm,
    project_fields::ProjectFields,
    roster::{Added, Roster},
    team_actions::TeamActions,
    team_fields::TeamFields,
    team_file::ExportTeam,
};
use crate::{
    app::{App, Page},
    components::{
        Button, Dialog, Fold, Form, Note, Problem, RoundtableFields, Section, Submit, TextField,
        Unsaved, codes,
    },
    format,
    operation::Operation,
    status::Tone,
    words::words,
};

use super::folder_field::Folder;

#[component]
pub fn TeamForm(id: Option<TeamId>) -> impl IntoView {
    let app = App::get();
    let fields = TeamFields::new(id.as_ref().and_then(|id| app.team(id)));
    Unsaved::guard_page();
    let (project, added) = (ProjectFields::default(), Added::new(app));
    let has_folder = Memo::new(move |_| !fields.folder.read().trim().is_empty());
    let is_new = fields.id.read_value().is_none();
    let card = id.and_then(|id| app.team_card(&id)).map(|first| {
        Memo::new(move |last| {
            app.team_card(&first.team.id)
                .as_ref()
                .or(last)
                .unwrap_or(&first)
                .clone()
        })
    });
    let actions = card.map(TeamActions::new);
    let has_begun = Memo::new(move |_| {
        card.and_then(|card| card.get().status)
            .is_some_and(|run| !matches!(run.outcome, Some(Outcome::Done | Outcome::Answered)))
    });
    let suggestions = RwSignal::new(Suggestions::default());
    let saving = Operation::default();
    let save = move || {
        let (id, draft) = (fields.id.get_value(), fields.read(app));
        let of_project =
            format::filled(&fields.folder.read()).map(|folder| project.save(app, folder, None));
        saving.run(async move {
            let draft = draft?;
            if let Some(saved) = of_project {
                saved.await?;
            }
            let team = match id {
                Some(id) => app.change(TeamUpdate { id, draft }).await?,
                None => app.change(TeamCreate { draft }).await?,
            };
            added.keep();
            app.leave_for(Page::Team(team.id));
            Ok(())
        });
    };
    let cancel = move || app.leave_for(fields.id.get_value().map_or(Page::Workspace, Page::Team));
    let from_template = RwSignal::new(false);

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
                        <Roster fields added />
                    </Section>
                    <Section title=t!("teams.usual_project") hint=t!("teams.project_hint")>
                        <Folder folder=fields.folder suggestions project />
                        <Show when=move || has_folder.get()>
                            <small>{t!("projects.settings_hint")}</small>
                            {project.view(suggestions)}
                        </Show>
                        <OwnSettings own=fields.own />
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
                    {actions.map(TeamActions::section)}
                    <div class="footer">
                        <Problem error=saving.error />
                        <div class="actions">
                            {actions.map(|actions| view! {
                                <Button
                                    label=t!("teams.delete")
                                    test="delete-team"
                                    class="danger"
                                    on_press=move || actions.ask_to_delete()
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
        {actions.map(TeamActions::question)}
    }
}

/// What a team says itself of any project, which it has from a team file or an earlier version.
#[component]
fn OwnSettings(own: RwSignal<ProjectSettings>) -> impl IntoView {
    let unsaved = Unsaved::get();
    move || {
        let ProjectSettings {
            checks,
            off_limits,
            setup,
            copy_files,
            allowed_hosts,
        } = Some(own.get()).filter(|it| *it != ProjectSettings::default())?;
        let terms = PROJECT_SETTINGS.iter().zip([
            checks,
            off_limits,
            Vec::from_iter(setup),
            copy_files,
            allowed_hosts,
        ]);
        let term = |(key, items): (_, Vec<String>)| {
            let label = words().text(&format!("teams.{key}"));
            (!items.is_empty())
                .then(|| view! { <div class="term"><small>{label}</small> {codes(&items)}</div> })
        };
        let give_up = move || {
            own.set(ProjectSettings::default());
            unsaved.set(true);
        };
        Some(view! {
            <div class="inset stack tight" data-test="own-settings">
                <span>{t!("projects.own")}</span>
                {terms.map(term).collect_view()}
                <div><Button label=t!("projects.use_projects") test="use-projects" class="small" on_press=give_up /></div>
            </div>
        })
    }
}
