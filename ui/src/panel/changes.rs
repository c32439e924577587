//! What the run changed, by file or by task, and the ways to take it.

mod comments;
mod diff;
mod file;
mod file_list;
mod find;
mod line;
mod reading;
mod take;
mod unnoticed;

use convene_protocol::{DiffFile, DiffScope, FileChange, ResultState, RunView, TaskId, Viewed};
use leptos::prelude::*;

use self::{
    comments::SendComments, file::File, file_list::FileList, find::Find, reading::Reading,
    take::Take, unnoticed::Cover,
};
use crate::{
    app::App,
    chat::{Chat, Tab},
    components::{Icon, IconButton, Problem, Select, afresh, each, line_counts},
};

/// Its value in the list of scopes. No task's id has a space.
const SINCE: &str = "last look";
/// With more files, their list is shown unless the user hides it.
const FEW_FILES: usize = 5;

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
        Vec::from_iter(
            wrote.map(|task| (task.id.to_string(), format!("{} {}", task.id, task.title))),
        )
    });
    let (picked, has_earlier_look) = (RwSignal::new(String::new()), RwSignal::new(false));
    let scope = Memo::new(move |_| match picked.get() {
        picked if picked == SINCE && has_earlier_look.get() => DiffScope::SinceLastLook,
        picked if tasks.read().iter().any(|task| task.0 == picked) => DiffScope::Task {
            task: picked.into(),
        },
        _ => DiffScope::Run,
    });
    let reading = Reading::new(chat, scope, has_earlier_look);
    let has_changes = chat.part(|run| !files(run, None).is_empty());
    let scopes = move || {
        let since = has_earlier_look
            .get()
            .then(|| (SINCE.to_owned(), t!("changes.since_look")));
        Vec::from_iter(
            [(String::new(), t!("changes.all"))]
                .into_iter()
                .chain(since)
                .chain(tasks.get()),
        )
    };
    let chosen = move || {
        if scope.get() == DiffScope::Run {
            String::new()
        } else {
            picked.get()
        }
    };
    let totals = move || {
        let files = reading.files.read();
        let changes = Vec::from_iter(files.iter().map(|it| it.change.clone()));
        let viewed = files.iter().filter(|it| it.viewed == Viewed::Yes).count();
        view! {
            {t!("changes.file_count", count = files.len())} " " {line_counts(&changes)}
            {(viewed > 0).then(|| format!(" · {}", t!("changes.viewed_count", count = viewed)))}
        }
    };
    let (app, wants_list) = (App::get(), RwSignal::new(None));
    let has_list = Memo::new(move |_| {
        wants_list
            .get()
            .unwrap_or_else(|| reading.files.read().len() > FEW_FILES)
    });
    let cards = move |_| {
        each(
            reading.files,
            |it: &DiffFile| it.change.path.clone(),
            move |file| view! { <File reading file /> },
        )
    };

    view! {
        <Show
            when=move || has_changes.get() || !tasks.read().is_empty()
            fallback=|| view! { <p class="empty">{t!("changes.none")}</p> }
        >
            <div class="row">
                <Toggle icon=Icon::File label=t!("changes.file_list") test="toggle-file-list" on=has_list set=move |on| wants_list.set(Some(on)) />
                <Select name="scope" label=t!("changes.scope") choices=scopes chosen on_choose=move |id| picked.set(id) />
                <small class="grow clip" data-test="totals">{totals}</small>
                <Find reading />
                <Toggle
                    icon=Icon::Columns
                    label=t!("changes.split")
                    test="toggle-split"
                    on=reading.is_split
                    set=move |on| app.prefer(|preferences| preferences.split_diff = on)
                />
                <IconButton icon=Icon::Close label=t!("common.close") test="close-changes" on_press=move || chat.leave_changes() />
            </div>
            <Cover chat count=Memo::new(move |_| reading.unnoticed.read().len()) />
            <Problem error=reading.error />
            // Diffs are read only while they can be seen.
            <Show when=move || chat.shows(Tab::Changes)>
                <div class="review" class:side-by-side=reading.is_split>
                    <Show when=move || has_list.get()><FileList reading /></Show>
                    <div class="scroll files" data-test="files" tabindex="0" node_ref=reading.scroller>
                        <small>{t!("changes.comment_hint")}</small>
                        {afresh(move || reading.identity.get(), cards)}
                    </div>
                </div>
            </Show>
            <div class="footer">
                <SendComments chat />
                <Take reading />
            </div>
        </Show>
    }
}

#[component]
fn Toggle(
    icon: Icon,
    label: String,
    test: &'static str,
    on: Memo<bool>,
    set: impl Fn(bool) + 'static,
) -> impl IntoView {
    view! {
        <button
            type="button"
            class="quiet square"
            data-test=test
            title=label.clone()
            aria-label=label
            aria-pressed=move || on.get().to_string()
            on:click=move |_| set(!on.get())
        >
            {icon.view()}
        </button>
    }
}
