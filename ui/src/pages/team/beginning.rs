//! Choosing the project and the team of a conversation, until something is said in it.

use convene_protocol::{BoundTeam, ChatOwner, TeamId};
use leptos::prelude::*;

use crate::{
    app::{App, is_sample, project_name},
    components::{Field, Icon, IconButton, Select},
    operation::Operation,
    pages::add_project::pick_project,
};

#[component]
pub fn Beginning(team: Memo<BoundTeam>) -> impl IntoView {
    let app = App::get();
    let start = move |id: TeamId, folder| app.start_chat(ChatOwner::Team { id }, folder);
    let projects = move || {
        let (mut projects, own) = (app.projects(), team.read().project.clone());
        projects.retain(|it| !it.is_scratch || it.folder == own.folder);
        if projects.iter().all(|it| it.folder != own.folder) {
            projects.push(own);
        }
        projects
            .iter()
            .map(|it| (it.folder.clone(), project_name(it)))
            .collect()
    };
    let teams = move || {
        let teams = app.teams().into_iter();
        let teams = teams.filter(|card| {
            card.team.id == team.read().team.id || !(card.archived || is_sample(&card.team))
        });
        teams
            .map(|card| (card.team.id.to_string(), card.team.name))
            .collect()
    };
    let adding = Operation::toasting();
    let add = move || {
        let id = team.get().team.id;
        adding.run(async move {
            pick_project(app)
                .await?
                .into_iter()
                .for_each(|folder| start(id.clone(), Some(folder)));
            Ok(())
        });
    };
    // A scratch folder is its team's alone.
    let folder = move || {
        Some(team.get().project)
            .filter(|it| !it.is_scratch)
            .map(|it| it.folder)
    };
    view! {
        <div class="row bottom beginning">
            <Field label=t!("projects.team")>
                <Select
                    name="chat_team"
                    choices=teams
                    chosen=move || team.read().team.id.to_string()
                    on_choose=move |id| start(id.into(), folder())
                />
            </Field>
            <Field label=t!("teams.project")>
                <Select
                    name="chat_project"
                    choices=projects
                    chosen=move || team.read().project.folder.clone()
                    on_choose=move |folder| start(team.get().team.id, Some(folder))
                />
            </Field>
            <IconButton icon=Icon::Plus label=t!("projects.add") test="add-project" disabled=adding.busy on_press=add />
        </div>
    }
}
