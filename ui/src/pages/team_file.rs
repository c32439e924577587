//! A team to and from the team file.

use convene_protocol::{
    AgentSettings, Network, RunnerSettings, TeamId, TeamPreview, TeamSettings,
    command::{FilePick, GetTeamPreview, TeamExport, TeamImport},
};
use leptos::prelude::*;

use crate::{
    app::{App, Page},
    bridge::call,
    components::{Button, Dialog, Note, Problem, Section, points},
    format,
    operation::Operation,
    status::Tone,
    words::{list, named},
};

#[component]
pub fn ExportTeam(id: TeamId) -> impl IntoView {
    let exporting = Operation::default();
    let written = RwSignal::new(None);
    let export = move || {
        let id = id.clone();
        let request = FilePick {
            title: t!("teams.export"),
            save_as: Some("team.toml".to_owned()),
        };
        written.set(None);
        exporting.run(async move {
            if let Some(path) = call(request).await? {
                let shown = t!("teams.exported", path = path);
                call(TeamExport { id, path }).await?;
                written.try_set(Some(shown));
            }
            Ok(())
        });
    };
    view! {
        <Section title=t!("teams.file") hint=t!("teams.file_hint")>
            <div>
                <Button
                    label=t!("teams.export")
                    test="export-team"
                    disabled=exporting.busy
                    on_press=export
                />
            </div>
            <Problem error=exporting.error />
            {move || written.get().map(|text| view! {
                <Note tone=Tone::Ok test="exported"><span class="typed">{text}</span></Note>
            })}
        </Section>
    }
}

#[component]
pub fn ImportTeam() -> impl IntoView {
    let open = RwSignal::new(false);
    let file = StoredValue::new(None);
    let mut reading = Operation::default();
    // There is no room for an error beside this button.
    reading.error = App::get().problem;
    let read = move || {
        let request = FilePick {
            title: t!("teams.import_title"),
            save_as: None,
        };
        reading.run(async move {
            if let Some(path) = call(request).await? {
                let preview = call(GetTeamPreview { path: path.clone() }).await?;
                file.try_set_value(Some((path, preview)));
                open.try_set(true);
            }
            Ok(())
        });
    };
    view! {
        <Button
            label=t!("common.import")
            test="import-team"
            class="quiet small"
            disabled=reading.busy
            on_press=read
        />
        <Dialog open title=t!("teams.import_title") test="team-preview">
            {file.get_value().map(|(path, preview)| view! { <Preview open path preview /> })}
        </Dialog>
    }
}

/// What the team's commands would get at, beyond a copy of the project.
fn reach(settings: &TeamSettings) -> Vec<String> {
    let term = |name: String, items: &[String]| {
        (!items.is_empty()).then(|| format::caption([Some(name), Some(list(items))]))
    };
    let open = |name, network| {
        term(name, &[t!("teams.network_open")]).filter(|_| network == Network::Open)
    };
    let terms = [
        term(t!("teams.folder"), settings.folder.as_slice()),
        term(t!("teams.copy_files"), &settings.copy_files),
        term(t!("teams.shared_secrets"), &settings.shared_secrets),
        term(t!("teams.allowed_hosts"), &settings.allowed_hosts),
        open(t!("teams.checks_network"), settings.checks_network),
        open(t!("teams.commands_network"), settings.commands_network),
    ];
    terms.into_iter().flatten().collect()
}

#[component]
fn Preview(open: RwSignal<bool>, path: String, preview: TeamPreview) -> impl IntoView {
    let app = App::get();
    let importing = Operation::default();
    let request = TeamImport {
        path: path.clone(),
        digest: preview.digest,
    };
    let import = move || {
        let request = request.clone();
        importing.run(async move {
            let team = app.change(request).await?;
            app.go(match team.settings.folder {
                Some(_) => Page::Team(team.id),
                None => Page::TeamSettings(team.id),
            });
            Ok(())
        });
    };
    let member = |agent: &AgentSettings| {
        let unasked = match &agent.runner {
            RunnerSettings::BuiltIn => false,
            RunnerSettings::Acp(agent) => agent.unconfined_commands,
            RunnerSettings::Openclaw(agent) => agent.unconfined_commands,
        };
        format::caption([
            Some(agent.name.clone()),
            Some(named("agents.role_", agent.role)),
            app.runner_name(&agent.runner),
            agent.models.first().map(|first| first.model.clone()),
            unasked.then(|| t!("agents.unconfined_commands")),
        ])
    };
    let members: Vec<_> = preview.agents.iter().map(member).collect();
    let address = |(url, variable)| match variable {
        Some(variable) => t!("teams.sends_variable", url = url, variable = variable),
        None => url,
    };
    let addresses: Vec<_> = preview.addresses.into_iter().map(address).collect();
    let command = |command| view! { <pre class="whole-text" data-test="command">{command}</pre> };
    let heading = if preview.commands.is_empty() {
        t!("teams.runs_nothing")
    } else {
        t!("teams.would_run")
    };
    let unconfined = crate::words::list(&preview.unconfined);
    view! {
        <div class="lines">
            <b class="typed">{preview.name}</b>
            <small class="typed">{path}</small>
        </div>
        {points(t!("teams.members"), &members)}
        <div class="stack tight">
            <h3>{heading}</h3>
            {preview.commands.into_iter().map(command).collect_view()}
        </div>
        {points(t!("teams.would_call"), &addresses)}
        {points(t!("teams.would_reach"), &reach(&preview.settings))}
        {(!unconfined.is_empty()).then(|| view! {
            <Note tone=Tone::Warn test="unconfined">{t!("plan.outside", names = unconfined)}</Note>
        })}
        <Problem error=importing.error />
        <div class="actions">
            <Button label=t!("common.cancel") test="cancel" on_press=move || open.set(false) />
            <Button
                label=t!("teams.accept_import")
                test="accept-team"
                class="primary"
                disabled=importing.busy
                on_press=import
            />
        </div>
    }
}
