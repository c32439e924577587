//! The project folder, typed or picked, and what its files suggest.

use convene_protocol::{
    Suggestions,
    command::{FolderPick, FolderSuggest},
};
use leptos::{prelude::*, task::spawn_local};

use crate::{
    bridge::call,
    components::{Button, Entry, Problem, TextField},
    format,
    operation::Operation,
};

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
