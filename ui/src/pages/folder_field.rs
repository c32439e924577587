//! The project folder, typed or picked, and what its files suggest.

use convene_protocol::{
    Suggestions,
    command::{FolderPick, FolderSuggest, GetProject},
};
use leptos::{prelude::*, task::spawn_local};

use crate::{
    bridge::call,
    components::{Button, Problem, TextField, TextKind, Unsaved},
    format,
    operation::Operation,
    pages::project_fields::ProjectFields,
};

#[component]
pub fn Folder(
    folder: RwSignal<String>,
    suggestions: RwSignal<Suggestions>,
    /// They follow the folder.
    #[prop(optional)]
    project: Option<ProjectFields>,
) -> impl IntoView {
    let (picking, unsaved) = (Operation::default(), Unsaved::get());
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
            let found = async {
                let known = call(GetProject { folder: path }).await?;
                Ok((
                    call(FolderSuggest {
                        folder: known.folder,
                    })
                    .await?,
                    known.settings,
                ))
            };
            let found = found.await;
            if folder.try_get_untracked() == Some(asked) {
                match found {
                    Ok((found, settings)) => {
                        suggestions.set(found);
                        project.inspect(|fields| fields.load(settings));
                    }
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
                unsaved.set(true);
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
                    kind=TextKind::Code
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
