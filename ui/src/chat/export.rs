//! Writing a conversation to a file, or the one run of it that is being read.

use convene_protocol::{
    ExportFormat,
    command::{ChatExport, FilePick, RunExport},
    text::slug,
};
use leptos::prelude::*;

use super::Chat;
use crate::{
    bridge::call,
    components::{Button, Dialog, Icon, IconButton, Note, Problem},
    operation::Operation,
    status::Tone,
    words::language,
};

/// The control that exports a conversation, once something has been said.
#[component]
pub fn Export(chat: Chat) -> impl IntoView {
    let (exists, open) = (chat.part(|_| true), RwSignal::new(false));
    view! {
        <Show when=move || exists.get()>
            <IconButton
                icon=Icon::Download
                label=t!("runs.export")
                test="export-run"
                on_press=move || open.set(true)
            />
        </Show>
        <Dialog open title=t!("runs.export") test="export-dialog"><Formats chat /></Dialog>
    }
}

#[component]
fn Formats(chat: Chat) -> impl IntoView {
    let exporting = Operation::default();
    let written = RwSignal::new(None);
    let export = move |format, ending| {
        let (run, id, is_whole) = (chat.run_id(), chat.id(), chat.can_act());
        let title = chat
            .app
            .open_chat
            .get_untracked()
            .and_then(|card| slug(&card.title, 40));
        let name = title.unwrap_or_else(|| format!("convene-{run}"));
        let pick = FilePick {
            title: t!("runs.export"),
            save_as: Some(format!("{name}.{ending}")),
        };
        written.set(None);
        exporting.run(async move {
            if let Some(path) = call(pick).await? {
                let shown = t!("teams.exported", path = path);
                let language = language();
                match is_whole {
                    true => {
                        call(ChatExport {
                            chat: id,
                            format,
                            path,
                            language,
                        })
                        .await?
                    }
                    false => {
                        call(RunExport {
                            run,
                            format,
                            path,
                            language,
                        })
                        .await?
                    }
                }
                written.try_set(Some(shown));
            }
            Ok(())
        });
    };
    view! {
        <p>{if chat.can_act() { t!("runs.export_chat_text") } else { t!("runs.export_text") }}</p>
        <Problem error=exporting.error />
        <div class="actions">
            <Button
                label=t!("runs.export_markdown")
                test="export-markdown"
                class="primary"
                on_press=move || export(ExportFormat::Markdown, "md")
            />
            <Button
                label=t!("runs.export_json")
                test="export-json"
                on_press=move || export(ExportFormat::Json, "json")
            />
        </div>
        <div role="status">
            {move || written.get().map(|text| view! {
                <Note tone=Tone::Neutral test="exported"><span class="typed">{text}</span></Note>
            })}
        </div>
    }
}
