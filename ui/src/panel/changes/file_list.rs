//! The changed files by folder, each of which leads to its diff.

use convene_protocol::{DiffFile, DiffHit, Viewed};
use leptos::prelude::*;

use super::reading::Reading;
use crate::{components::Icon, words::id_of};

fn split(file: &DiffFile) -> (&str, &str) {
    file.change
        .path
        .rsplit_once('/')
        .unwrap_or(("", &file.change.path))
}

#[component]
pub fn FileList(reading: Reading) -> impl IntoView {
    let entry = move |file: &DiffFile| {
        let (path, name) = (file.change.path.clone(), split(file).1.to_owned());
        let wanted = DiffHit {
            path: path.clone(),
            old: None,
            new: None,
        };
        let mark = match file.viewed {
            Viewed::Yes => Some(Icon::Check.view()),
            Viewed::Outdated => Some(Icon::Repeat.view()),
            Viewed::No => None,
        };
        view! {
            <button
                type="button"
                class="quiet"
                class:muted=file.viewed == Viewed::Yes
                data-test="listed-file"
                data-kind=id_of(file.change.kind)
                title=path
                on:click=move |_| reading.wanted.set(Some(wanted.clone()))
            >
                <span class="grow clip">{name}</span>
                {mark}
            </button>
        }
    };
    let folders = move || {
        let files = reading.files.read();
        let mut files = Vec::from_iter(files.iter());
        files.sort_by_key(|it| split(it).0);
        let folder = |files: &[&DiffFile]| {
            let name = split(files[0]).0.to_owned();
            view! {
                {(!name.is_empty()).then(|| view! { <small class="clip" title=name.clone()>{name.clone()}</small> })}
                {files.iter().copied().map(entry).collect_view()}
            }
        };
        files
            .chunk_by(|a, b| split(a).0 == split(b).0)
            .map(folder)
            .collect_view()
    };
    view! { <div class="scroll file-list" role="group" aria-label=t!("changes.file_list") data-test="file-list">{folders}</div> }
}
