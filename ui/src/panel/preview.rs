//! A deliverable as what it is, and the way to its folder.

use convene_protocol::{
    ChangeKind, Document, DocumentKind, DocumentPlace, FileChange, ResultState, RunId, RunView,
    Sheet,
    command::{DocumentSave, FilePick, FolderOpen, GetBoardFile, RunCheckout, RunDocument},
};
use leptos::prelude::*;

use super::page::HtmlPage;
use crate::{
    bridge::call,
    components::{Button, CopyButton, Dialog, Files, Icon, Markdown, Problem, svg_address},
    operation::Operation,
};

#[component]
pub fn Preview(place: DocumentPlace, run: RunId, name: String) -> impl IntoView {
    let (title, file) = (name.clone(), StoredValue::new((run, name)));
    let (open, document) = (RwSignal::new(false), RwSignal::new(None::<Document>));
    let reading = Operation::default();
    let read = move || {
        let (run, name) = file.get_value();
        async move {
            match place {
                DocumentPlace::Board => call(GetBoardFile { run, name }).await,
                DocumentPlace::Result => call(RunDocument { run, path: name }).await,
            }
        }
    };
    let preview = move || {
        let read = read();
        reading.run(async move {
            document.try_set(Some(read.await?));
            open.try_set(true);
            Ok(())
        });
    };
    let show = move || {
        let (read, (run, name)) = (read(), file.get_value());
        reading.run(async move {
            let folder = if let Some(folder) = read.await?.folder {
                folder
            } else {
                let copy = call(RunCheckout { run }).await?;
                let within = name.rsplit_once('/').map_or("", |(within, _)| within);
                format!("{copy}/{within}")
            };
            call(FolderOpen { folder }).await
        });
    };
    view! {
    <div class="row wrap">
        <Button label=t!("changes.preview") test="preview" class="small" on_press=preview />
        <Button label=t!("changes.show_in_folder") test="show-in-folder" class="small" on_press=show />
    </div>
    <Problem error=reading.error />
    <Dialog open title test="preview-dialog" class="document">
        {document.get_untracked().map(|document| {
            let (run, path) = file.get_value();
            view! { <Opened place files=Files { run, path } document /> }
        })}
    </Dialog>
    }
}

#[component]
fn Opened(place: DocumentPlace, files: Files, document: Document) -> impl IntoView {
    let Document {
        text,
        unopened_links,
        table,
        ..
    } = document;
    if place == DocumentPlace::Result {
        provide_context(files.clone());
    }
    let (saving, saved) = (Operation::default(), RwSignal::new(None));
    let file = StoredValue::new(files.clone());
    let save = move || {
        let Files { run, path: name } = file.get_value();
        let save_as = name.rsplit('/').next().map(str::to_owned);
        saving.run(async move {
            if let Some(to) = call(FilePick {
                title: t!("changes.save_as"),
                save_as,
            })
            .await?
            {
                let shown = t!("teams.exported", path = to);
                call(DocumentSave {
                    run,
                    place,
                    name,
                    to,
                })
                .await?;
                saved.try_set(Some(shown));
            }
            Ok(())
        });
    };
    let content = match (DocumentKind::of(&files.path), table) {
        (_, Some(table)) => sheet(table).into_any(),
        (Some(DocumentKind::Html), _) => view! { <HtmlPage text=text.clone() files /> }.into_any(),
        (Some(DocumentKind::Svg), _) => {
            view! { <img class="drawing" data-test="drawing" src=svg_address(&text) alt=files.path /> }.into_any()
        }
        _ => view! { <Markdown text=text.clone() unopened=unopened_links /> }.into_any(),
    };
    view! {
        <div class="row">
            <Button
                label=t!("changes.save_as")
                test="save-document"
                class="small"
                icon=Icon::Download
                disabled=saving.busy
                on_press=save
            />
            <CopyButton text />
            <small class="grow typed" role="status" data-test="saved-to">{move || saved.get()}</small>
        </div>
        <Problem error=saving.error />
        {content}
    }
}

fn sheet(Sheet { rows, clipped }: Sheet) -> impl IntoView {
    let mut rows = rows.into_iter();
    let head = rows
        .next()
        .into_iter()
        .flatten()
        .map(|cell| view! { <th>{cell}</th> });
    let row = |cells: Vec<String>| {
        view! { <tr>{cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view()}</tr> }
    };
    view! {
        <div class="markdown" data-test="sheet">
            <div class="wide" tabindex="0">
                <table>
                    <thead><tr>{head.collect_view()}</tr></thead>
                    <tbody>{rows.map(row).collect_view()}</tbody>
                </table>
            </div>
        </div>
        {clipped.then(|| view! { <small>{t!("changes.sheet_clipped")}</small> })}
    }
}

/// A preview is of the result, and a task's files are there to see before that is.
pub fn can_preview(run: &RunView, file: &FileChange) -> bool {
    file.kind != ChangeKind::Deleted
        && DocumentKind::of(&file.path).is_some()
        && matches!(run.result, ResultState::Ready | ResultState::Applied)
}
