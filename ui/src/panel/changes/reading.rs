//! What the parts of the Changes tab share: the files, and what the user has chosen among them.

use std::collections::{BTreeMap, BTreeSet};

use convene_protocol::{
    CommitId, DiffFile, DiffFiles, DiffHit, DiffScope, Error, Finding, HunkProof, LeftOut,
    ResultState, RunId, Viewed,
    command::{ChatMarkViewed, RunFiles},
};
use leptos::{html, prelude::*};

use super::unnoticed;
use crate::{
    app::App,
    bridge::call,
    chat::{Chat, Tab},
    operation::Operation,
};

/// Which diffs are shown.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    pub run: RunId,
    pub scope: DiffScope,
    pub head: CommitId,
}

#[derive(Clone, Copy)]
pub struct Reading {
    pub chat: Chat,
    listed: RwSignal<Option<(Identity, Vec<DiffFile>)>>,
    pub identity: Memo<Option<Identity>>,
    pub files: Memo<Vec<DiffFile>>,
    pub error: RwSignal<Option<Error>>,
    pub unnoticed: Memo<Vec<HunkProof>>,
    pub findings: Memo<Vec<Finding>>,
    /// The whole result is shown, and waits to be applied.
    pub is_choosing: Memo<bool>,
    pub is_split: Memo<bool>,
    /// The paths that are not to be applied.
    pub left_files: RwSignal<BTreeSet<String>>,
    /// By their file and their places in it.
    pub left_hunks: RwSignal<BTreeMap<String, BTreeSet<u32>>>,
    /// The file, and perhaps the line, that is to be brought into view.
    pub wanted: RwSignal<Option<DiffHit>>,
    /// That line has yet to be scrolled to.
    pub is_on_the_way: StoredValue<bool>,
    pub scroller: NodeRef<html::Div>,
}

impl Reading {
    pub fn new(chat: Chat, scope: Memo<DiffScope>, has_earlier_look: RwSignal<bool>) -> Self {
        let (app, listed) = (App::get(), RwSignal::new(None::<(Identity, Vec<DiffFile>)>));
        let files = Memo::new(move |_| listed.get().map(|it| it.1).unwrap_or_default());
        let task = move || match scope.get() {
            DiffScope::Task { task } => Some(task),
            DiffScope::Run | DiffScope::SinceLastLook => None,
        };
        let of_tasks = chat.part(move |run| {
            let tasks = run
                .tasks
                .iter()
                .filter(|it| task().is_none_or(|task| it.task.id == task));
            Vec::from_iter(
                tasks
                    .filter_map(|it| it.reports.last())
                    .flat_map(|it| it.evidence.findings())
                    .cloned(),
            )
        });
        let reading = Self {
            chat,
            listed,
            identity: Memo::new(move |_| listed.read().as_ref().map(|it| it.0.clone())),
            files,
            error: RwSignal::default(),
            unnoticed: chat.part(move |run| {
                let (mut hunks, files) = (unnoticed::hunks(run, task().as_ref()), files.read());
                hunks.retain(|hunk| files.iter().any(|file| file.change.path == hunk.path));
                hunks
            }),
            findings: Memo::new(move |_| [of_tasks.get(), chat.findings_on_result()].concat()),
            is_choosing: chat
                .part(move |run| run.result == ResultState::Ready && scope.get() == DiffScope::Run),
            is_split: Memo::new(move |_| app.preferences.read().split_diff),
            left_files: RwSignal::default(),
            left_hunks: RwSignal::default(),
            wanted: RwSignal::default(),
            is_on_the_way: StoredValue::default(),
            scroller: NodeRef::new(),
        };
        reading.follow_files(scope, has_earlier_look);
        reading.follow_choices();
        reading
    }

    fn follow_files(self, scope: Memo<DiffScope>, has_earlier_look: RwSignal<bool>) {
        let chat = self.chat;
        // A file's lines can change while its counts stay the same, but only with a new report.
        let version = chat.part(|run| {
            let reports = run
                .tasks
                .iter()
                .map(|task| task.reports.len())
                .sum::<usize>();
            let has_any = !run.changes.is_empty() && run.result != ResultState::Discarded;
            Some((
                run.id.clone(),
                has_any,
                (run.changes.clone(), reports, run.result),
            ))
        });
        let is_shown = Memo::new(move |_| chat.shows(Tab::Changes));
        let latest = StoredValue::new(0_u64);
        Effect::new(move || {
            let (Some((run, has_any, _)), scope, true) =
                (version.get(), scope.get(), is_shown.get())
            else {
                return;
            };
            latest.update_value(|it| *it += 1);
            if !has_any && !matches!(scope, DiffScope::Task { .. }) {
                return self.listed.set(None);
            }
            let asked = latest.get_value();
            leptos::task::spawn_local(async move {
                let answer = call(RunFiles {
                    run: run.clone(),
                    scope: scope.clone(),
                })
                .await;
                if latest.try_get_value() != Some(asked) {
                    return;
                }
                self.error.set(answer.as_ref().err().cloned());
                if let Ok(DiffFiles {
                    head,
                    files,
                    has_earlier_look: has,
                }) = answer
                {
                    has_earlier_look.set(has);
                    self.listed
                        .set(Some((Identity { run, scope, head }, files)));
                }
            });
        });
    }

    /// What is off limits is left out at first. Hunks are counted within one result.
    fn follow_choices(self) {
        let withheld = self.chat.part(|run| run.off_limits_changes.clone());
        Effect::new(move |before: Option<Vec<String>>| {
            let mut left = self.left_files.write();
            left.retain(|path| before.as_ref().is_none_or(|it| !it.contains(path)));
            left.extend(withheld.get());
            withheld.get()
        });
        Effect::new(move |before: Option<Option<CommitId>>| {
            let whole = self
                .identity
                .get()
                .filter(|it| it.scope == DiffScope::Run)
                .map(|it| it.head);
            let before = before.flatten();
            if whole.is_some() && whole != before {
                self.left_hunks.write().clear();
            }
            whole.or(before)
        });
    }

    pub fn left_out(self) -> Vec<LeftOut> {
        let (files, hunks) = (self.left_files.read(), self.left_hunks.read());
        let left = |file: &DiffFile| {
            let path = file.change.path.clone();
            let hunks = match files.contains(&path) {
                true => None,
                false => Some(Vec::from_iter(
                    hunks
                        .get(&path)
                        .filter(|it| !it.is_empty())?
                        .iter()
                        .copied(),
                )),
            };
            Some(LeftOut {
                path,
                from: file.from.clone(),
                hunks,
            })
        };
        self.files.read().iter().filter_map(left).collect()
    }

    pub fn mark(self, file: &DiffFile, is_viewed: bool) {
        let path = file.change.path.clone();
        let mut listed = self.listed.write();
        for file in listed
            .iter_mut()
            .flat_map(|it| &mut it.1)
            .filter(|it| it.change.path == path)
        {
            file.viewed = if is_viewed { Viewed::Yes } else { Viewed::No };
        }
        let version = is_viewed.then(|| file.version.clone());
        Operation::toasting().send(ChatMarkViewed {
            chat: self.chat.id(),
            path,
            version,
        });
    }
}
