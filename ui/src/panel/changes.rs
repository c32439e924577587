//! What the run changed, by file or by task, and the ways to take it.

use std::collections::HashSet;

use convene_protocol::{
    DiffScope, DocumentPlace, FileChange, HunkProof, ResultState, RunView, TaskId, command::RunDiff,
};
use leptos::prelude::*;

use super::{
    comments::SendComments,
    diff::Diff,
    preview::{Preview, can_preview},
    take::Take,
    unnoticed::{self, Cover},
};
use crate::{
    chat::{Chat, Tab},
    components::{Fold, Icon, IconButton, Select, afresh, line_counts},
    status::Tone,
    words::named,
};

/// Files after these start folded, so that a large result opens at once.
const OPEN_FILES: usize = 8;

/// The files of one task's latest attempt, or of the whole run.
pub fn files(run: &RunView, task: Option<&TaskId>) -> Vec<FileChange> {
    if run.result == ResultState::Discarded {
        return Vec::new();
    }
    let Some(id) = task else {
        return run.changes.clone();
    };
    let task = run.tasks.iter().find(|task| task.task.id == *id);
    let latest = task.and_then(|task| task.reports.last());
    latest
        .map(|checked| checked.evidence.files.clone())
        .unwrap_or_default()
}

#[component]
pub fn Changes(chat: Chat) -> impl IntoView {
    let tasks = chat.part(|run| {
        let tasks = run.tasks.iter().map(|view| &view.task);
        let wrote = tasks.filter(|task| !files(run, Some(&task.id)).is_empty());
        wrote
            .map(|task| (task.id.to_string(), format!("{} {}", task.id, task.title)))
            .collect::<Vec<_>>()
    });
    let picked = RwSignal::new(String::new());
    let task = Memo::new(move |_| {
        let picked = picked.get();
        tasks
            .read()
            .iter()
            .any(|task| task.0 == picked)
            .then(|| TaskId::from(picked))
    });
    let shown = chat.part(move |run| files(run, task.read().as_ref()));
    let unnoticed = chat.part(move |run| {
        let (mut hunks, shown) = (unnoticed::hunks(run, task.read().as_ref()), shown.read());
        hunks.retain(|hunk| shown.iter().any(|file| file.path == hunk.path));
        hunks
    });
    let count = Memo::new(move |_| unnoticed.read().len());
    let ready = chat.part(|run| run.result == ResultState::Ready);
    // A file's lines can change while its counts stay the same, but only with a new report.
    let version = chat.part(|run| {
        (
            run.id.clone(),
            run.tasks
                .iter()
                .map(|task| task.reports.len())
                .sum::<usize>(),
        )
    });
    let left_out = RwSignal::new(HashSet::new());
    let withheld = chat.part(|run| run.off_limits_changes.clone());
    Effect::new(move |before: Option<Vec<String>>| {
        let mut left_out = left_out.write();
        for path in before.iter().flatten() {
            left_out.remove(path);
        }
        left_out.extend(withheld.get());
        withheld.get()
    });
    let choosing = Memo::new(move |_| ready.get() && task.read().is_none());

    let file = move |(index, file): (usize, FileChange)| {
        let scope = task
            .get_untracked()
            .map_or(DiffScope::Run, |task| DiffScope::Task { task });
        let request = RunDiff {
            run: chat.run_id(),
            scope,
            path: file.path.clone(),
        };
        let open = index < OPEN_FILES;
        let path = file.path.clone();
        let unnoticed = Memo::new(move |_| {
            let all = unnoticed.read();
            all.iter().filter(|it| it.path == path).cloned().collect()
        });
        view! { <File chat file request unnoticed open choosing left_out /> }
    };
    let list = move |_| {
        view! {
            <For
                each=move || shown.get().into_iter().enumerate()
                key=|(_, file)| (file.path.clone(), file.added, file.removed)
                children=file
            />
        }
    };
    let scopes = move || {
        std::iter::once((String::new(), t!("changes.all")))
            .chain(tasks.get())
            .collect()
    };

    view! {
        <Show
            when=move || !(shown.read().is_empty() && tasks.read().is_empty())
            fallback=|| view! { <p class="empty">{t!("changes.none")}</p> }
        >
            <div class="row">
                <Select
                    name="scope"
                    label=t!("changes.scope")
                    choices=scopes
                    chosen=move || task.get().unwrap_or_default().to_string()
                    on_choose=move |id| picked.set(id)
                />
                <small class="grow clip">
                    {move || t!("changes.file_count", count = shown.read().len())}
                    " "
                    {move || line_counts(&shown.read())}
                </small>
                <IconButton
                    icon=Icon::Close
                    label=t!("common.close")
                    test="close-changes"
                    on_press=move || chat.leave_changes()
                />
            </div>
            <Cover chat count />
            <small>{t!("changes.comment_hint")}</small>
            // Diffs are read only while they can be seen.
            <Show when=move || chat.shows(Tab::Changes)>
                {afresh(move || (version.get(), task.get()), list)}
            </Show>
            <div class="footer">
                <SendComments chat />
                <Show when=move || ready.get()>
                    <Take chat left_out />
                </Show>
            </div>
        </Show>
    }
}

#[component]
fn File(
    chat: Chat,
    file: FileChange,
    request: RunDiff,
    unnoticed: Memo<Vec<HunkProof>>,
    open: bool,
    choosing: Memo<bool>,
    left_out: RwSignal<HashSet<String>>,
) -> impl IntoView {
    let path = StoredValue::new(file.path.clone());
    let choose = move |event| {
        if event_target_checked(&event) {
            left_out.write().remove(&*path.read_value());
        } else {
            left_out.write().insert(path.get_value());
        }
    };
    let can_preview = chat.part(move |run| {
        let mut changes = run.changes.iter();
        changes.any(|it| it.path == *path.read_value() && can_preview(run, it))
    });
    let marks = move || {
        let count = unnoticed.read().len();
        (count > 0).then(|| {
            Tone::Warn
                .says(t!("changes.unnoticed", count = count))
                .tag()
        })
    };
    let summary = move || {
        view! {
            <code class="grow">{file.path.clone()}</code>
            {marks}
            <span class="whole">{named("changes.kind_", file.kind)}</span>
            {line_counts(std::slice::from_ref(&file))}
        }
    };
    let fold = format!("{}/{}", request.run, request.path);
    view! {
        <div class="card file" data-test="file" data-path=path.get_value()>
            <Show when=move || choosing.get()>
                <input
                    type="checkbox"
                    name="apply"
                    value=path.get_value()
                    aria-label=t!("changes.include", path = path.get_value())
                    prop:checked=move || !left_out.read().contains(&*path.read_value())
                    on:change=choose
                />
            </Show>
            <Fold test="show-diff" id=fold summary open>
                <Show when=move || can_preview.get()>
                    <div class="aside-line">
                        <Preview place=DocumentPlace::Result run=chat.run_id() name=path.get_value() />
                    </div>
                </Show>
                <Diff chat request=request.clone() unnoticed />
            </Fold>
        </div>
    }
}
