//! A new team, or a team's settings.

mod access;
mod advanced;
mod folder;

use convene_protocol::{
    Outcome, Suggestions, TeamId,
    command::{TeamCreate, TeamUpdate},
};
use leptos::prelude::*;

use self::advanced::Advanced;
use super::{
    agent_form::TemplateForm, roster::Roster, team_actions::TeamActions, team_fields::TeamFields,
    team_file::ExportTeam,
};
use crate::{
    app::{App, Page},
    components::{
        Button, Dialog, Fold, Form, Icon, Note, Problem, RoundtableFields, Section, Submit,
        TextField,
    },
    format,
    operation::Operation,
    status::Tone,
};

pub use self::folder::Folder;

#[component]
pub fn TeamForm(id: Option<TeamId>) -> impl IntoView {
    let app = App::get();
    let fields = TeamFields::new(id.as_ref().and_then(|id| app.team(id)));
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
                        {fields.setting("checks").view()}
                        <Offers
                            label=t!("teams.suggested_checks")
                            list=fields.setting("checks").text
                            offers=move || suggestions.get().checks
                        />
                        <Offers
                            label=t!("teams.suggested_setup")
                            list=fields.setting("setup").text
                            offers=move || {
                                let is_unset = fields.setting("setup").text.read().trim().is_empty();
                                Vec::from_iter(suggestions.get().setup.filter(|_| is_unset))
                            }
                        />
                        {fields.setting("off_limits").view()}
                        <Offers
                            label=t!("teams.suggested_files")
                            list=fields.setting("copy_files").text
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
