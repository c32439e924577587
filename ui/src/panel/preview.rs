//! A Markdown deliverable as it reads, and the way to its folder.

use convene_protocol::{
    Document, RunId,
    command::{FolderOpen, GetBoardFile, RunCheckout, RunDocument},
};
use leptos::prelude::*;

use crate::{
    bridge::call,
    components::{Button, Dialog, Markdown, Problem},
    operation::Operation,
};

#[derive(Clone, Copy)]
pub enum Place {
    Board,
    Result,
}

#[component]
pub fn Preview(place: Place, run: RunId, name: String) -> impl IntoView {
    let (title, file) = (name.clone(), StoredValue::new((run, name)));
    let (open, document) = (RwSignal::new(false), RwSignal::new(None::<Document>));
    let reading = Operation::default();
    let read = move || {
        let (run, name) = file.get_value();
        async move {
            match place {
                Place::Board => call(GetBoardFile { run, name }).await,
                Place::Result => call(RunDocument { run, path: name }).await,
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
        <Dialog open title test="preview-dialog">
            {move || document.get().map(|document| view! {
                <Markdown text=document.text unopened=document.unopened_links />
            })}
        </Dialog>
    }
}
