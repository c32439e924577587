//! A project's notes, to add to, edit and delete.

use convene_protocol::{
    Change,
    command::{GetProjectNotes, NoteDelete, NoteSave},
};
use leptos::prelude::*;

use crate::{
    bridge::call,
    components::{Button, Icon, IconButton, Problem, TextField},
    operation::Operation,
    updates::watch,
};

#[component]
pub fn Notes(folder: String) -> impl IntoView {
    let notes = RwSignal::new(Vec::new());
    let typed = RwSignal::new(String::new());
    let edited = RwSignal::new(None::<String>);
    let request = GetProjectNotes {
        folder: folder.clone(),
    };
    let unread = watch(
        |change| *change == Change::Workspace,
        async move || {
            notes.try_set(call(request.clone()).await?);
            Ok(())
        },
    );
    let (folder, changing) = (StoredValue::new(folder), Operation::default());
    let begin = move |note: Option<String>| {
        typed.try_set(note.clone().unwrap_or_default());
        edited.try_set(note);
    };
    let save = move || {
        let request = NoteSave {
            folder: folder.get_value(),
            old: edited.get(),
            text: typed.get(),
        };
        changing.run(async move { call(request).await.map(|()| begin(None)) });
    };
    let row = move |text: String| {
        let text = StoredValue::new(text);
        let delete = move || {
            changing.send(NoteDelete {
                folder: folder.get_value(),
                text: text.get_value(),
            })
        };
        view! {
            <div class="card row" data-test="project-note">
                <span class="grow typed">{text.get_value()}</span>
                <Button label=t!("common.edit") test="edit-note" class="small quiet" on_press=move || begin(Some(text.get_value())) />
                <IconButton icon=Icon::Close label=t!("common.remove") test="delete-note" on_press=delete />
            </div>
        }
    };
    view! {
        <div class="stack tight" data-test="project-notes">
            <div class="row bottom">
                <div class="grow"><TextField name="note" label=t!("projects.notes") value=typed /></div>
                <Show when=move || edited.read().is_some()>
                    <Button label=t!("common.cancel") test="cancel-note" on_press=move || begin(None) />
                </Show>
                <Button label=t!("projects.save_note") test="save-note" disabled=changing.busy on_press=save />
            </div>
            <small>{t!("projects.notes_hint")}</small>
            <Problem error=Signal::derive(move || changing.error.get().or(unread.get())) />
            <For each=move || notes.get() key=Clone::clone children=row />
        </div>
    }
}
