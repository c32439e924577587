//! Making a project of a folder.

use convene_protocol::command::{FolderPick, GetProject, ProjectSave};
use leptos::prelude::*;

use crate::{
    app::{App, Page},
    bridge::call,
    components::{Button, Icon},
    operation::Operation,
};

/// Asks for a folder, and makes a project of it.
pub async fn pick_project(app: App) -> convene_protocol::Result<Option<String>> {
    let Some(folder) = call(FolderPick {
        title: t!("projects.add"),
    })
    .await?
    else {
        return Ok(None);
    };
    let settings = call(GetProject {
        folder: folder.clone(),
    })
    .await?
    .settings;
    Ok(Some(
        app.change(ProjectSave {
            folder,
            name: None,
            settings,
        })
        .await?
        .folder,
    ))
}

#[component]
pub fn AddProject() -> impl IntoView {
    let (app, adding) = (App::get(), Operation::toasting());
    let add = move || {
        adding.run(async move {
            pick_project(app)
                .await?
                .into_iter()
                .for_each(|folder| app.go(Page::Project(folder)));
            Ok(())
        });
    };
    view! { <Button label=t!("projects.add") test="add-project" icon=Icon::Folder disabled=adding.busy on_press=add /> }
}
