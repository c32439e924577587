//! Writing a run to a file.

use convene_protocol::{
    ExportFormat,
    command::{FilePick, RunExport},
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

/// For the run that `chat` shows, once there is one.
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
        let run = chat.run_id();
        let pick = FilePick {
            title: t!("runs.export"),
            save_as: Some(format!("convene-{run}.{ending}")),
        };
        written.set(None);
        exporting.run(async move {
            if let Some(path) = call(pick).await? {
                let shown = t!("teams.exported", path = path);
                call(RunExport {
                    run,
                    format,
                    path,
                    language: language(),
                })
                .await?;
                written.try_set(Some(shown));
            }
            Ok(())
        });
    };
    view! {
        <p>{t!("runs.export_text")}</p>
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
