//! What a run proposes for its project's notes.

use convene_protocol::{
    Change,
    command::{GetProjectNotes, NoteSave},
};
use leptos::prelude::*;

use super::Chat;
use crate::{
    bridge::call,
    components::{Button, Icon, Problem},
    operation::Operation,
    updates::watch,
};

#[component]
pub fn ProposedNotes(chat: Chat, notes: Vec<String>) -> impl IntoView {
    let folder = StoredValue::new(
        chat.part(|run| run.folder.clone())
            .get_untracked()
            .unwrap_or_default(),
    );
    let (kept, keeping) = (RwSignal::new(Vec::new()), Operation::default());
    let request = GetProjectNotes {
        folder: folder.get_value(),
    };
    let unread = watch(
        |change| *change == Change::Workspace,
        async move || {
            kept.try_set(call(request.clone()).await?);
            Ok(())
        },
    );
    let note = move |text: String| {
        let text = StoredValue::new(text);
        let keep = move || {
            keeping.send(NoteSave {
                folder: folder.get_value(),
                old: None,
                text: text.get_value(),
            })
        };
        let offer = move || view! { <Button label=t!("projects.keep_note") test="keep-note" class="small" disabled=keeping.busy on_press=keep /> };
        view! {
            <div class="row" data-test="proposed-note">
                <span class="grow typed">{text.get_value()}</span>
                <Show when=move || kept.read().contains(&text.read_value()) fallback=offer>
                    <small class="row whole" role="status" data-test="kept">{Icon::Check.view()} {t!("projects.note_kept")}</small>
                </Show>
            </div>
        }
    };
    view! {
        <article class="card stack tight indented" data-test="proposed-notes">
            <div class="lines">
                <b>{t!("projects.notes_proposed")}</b>
                <small>{t!("projects.notes_hint")}</small>
            </div>
            {notes.into_iter().map(note).collect_view()}
            <Problem error=Signal::derive(move || keeping.error.get().or(unread.get())) />
        </article>
    }
}
