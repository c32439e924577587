//! A diff's lines, one below the other or side by side, with what is said about each.

use std::collections::BTreeSet;

use convene_protocol::{DiffLine, Finding, Hunk, HunkProof, HunkState};
use leptos::prelude::*;

use super::{
    comments::{self, CommentBox},
    reading::Reading,
};
use crate::{
    chat::{Comment, finding},
    components::{Icon, Syntax},
    words::words,
};

/// A line, and its byte ranges that differ from its counterpart.
pub type Marked = (DiffLine, Vec<(u32, u32)>);

/// What all lines of one file share.
#[derive(Clone, Copy)]
pub struct Lines {
    pub reading: Reading,
    pub path: StoredValue<String>,
    syntax: Option<Syntax>,
    unnoticed: Memo<Vec<HunkProof>>,
    findings: Memo<Vec<Finding>>,
    comments: Memo<Vec<Comment>>,
    /// The new file's line numbers that its hunks have.
    shown: StoredValue<BTreeSet<u32>>,
    first: StoredValue<Option<DiffLine>>,
}

/// The line of the new file that was broken on purpose.
fn broken_line(hunk: &HunkProof) -> u32 {
    match hunk.state {
        HunkState::Unnoticed { line, .. } => line,
        HunkState::Noticed | HunkState::NotTried { .. } => hunk.last_line,
    }
}

impl Lines {
    pub fn new(reading: Reading, path: String, hunks: &[Hunk]) -> Self {
        let (syntax, path) = (Syntax::of(&path), StoredValue::new(path));
        let is_here = move |other: &str| other.trim_start_matches("./") == *path.read_value();
        let lines = || hunks.iter().flat_map(|it| &it.lines);
        Self {
            reading,
            path,
            syntax,
            unnoticed: Memo::new(move |_| {
                reading
                    .unnoticed
                    .read()
                    .iter()
                    .filter(|it| is_here(&it.path))
                    .cloned()
                    .collect()
            }),
            findings: Memo::new(move |_| {
                reading
                    .findings
                    .read()
                    .iter()
                    .filter(|it| it.file.as_deref().is_some_and(is_here))
                    .cloned()
                    .collect()
            }),
            comments: Memo::new(move |_| {
                comments::of(reading.chat)
                    .read()
                    .iter()
                    .filter(|it| is_here(&it.path))
                    .cloned()
                    .collect()
            }),
            shown: StoredValue::new(lines().filter_map(|it| it.new).collect()),
            first: StoredValue::new(lines().next().cloned()),
        }
    }

    /// Tells a line from the others of its file.
    pub fn place(old: Option<u32>, new: Option<u32>) -> String {
        format!("{}:{}", old.unwrap_or_default(), new.unwrap_or_default())
    }

    pub fn draw(self, lines: &[Marked]) -> AnyView {
        if !self.reading.is_split.get() {
            return lines
                .iter()
                .map(|it| (self.line(it, (it.0.old, it.0.new)), self.notes(&it.0)))
                .collect_view()
                .into_any();
        }
        let mut rows = Vec::new();
        // Added lines stand beside the removed ones that they follow.
        for run in lines.chunk_by(|a, b| {
            b.0.old.is_none() && (a.0.old.is_none() || a.0.new.is_none())
                || a.0.new.is_none() && b.0.new.is_none()
        }) {
            let left = Vec::from_iter(run.iter().filter(|it| it.0.old.is_some()));
            let right = Vec::from_iter(run.iter().filter(|it| it.0.new.is_some()));
            rows.extend(
                (0..left.len().max(right.len()))
                    .map(|at| (left.get(at).copied(), right.get(at).copied())),
            );
        }
        let row = |(left, right): (Option<&Marked>, Option<&Marked>)| {
            let blank = || view! { <div class="line blank-side" /> }.into_any();
            let of_left = left.filter(|it| it.0.new.is_none());
            view! {
                <div class="line-pair" data-test="diff-pair">
                    {left.map_or_else(blank, |it| self.line(it, (it.0.old, None)))}
                    {right.map_or_else(blank, |it| self.line(it, (None, it.0.new)))}
                </div>
                {of_left.into_iter().chain(right).map(|it| self.notes(&it.0)).collect_view()}
            }
        };
        rows.into_iter().map(row).collect_view().into_any()
    }

    /// What is said about lines that no hunk has, and about the file as a whole.
    pub fn elsewhere(self) -> AnyView {
        self.remarks(|line| line.is_none_or(|it| !self.shown.read_value().contains(&it)))
    }

    /// `numbers` are those that its gutter shows.
    fn line(self, (line, marked): &Marked, (old, new): (Option<u32>, Option<u32>)) -> AnyView {
        let (class, sign) = match (line.old, line.new) {
            (None, _) => ("line added", "+"),
            (_, None) => ("line removed", "−"),
            _ => ("line", ""),
        };
        let covers = |hunk: &HunkProof| {
            new.is_some_and(|it| (hunk.first_line..=hunk.last_line).contains(&it))
        };
        let is_stop =
            self.first.read_value().as_ref() == Some(line) && (new.is_some() || line.new.is_none());
        let own = line.clone();
        let add = move |_| {
            if self.comments.read().iter().all(|it| it.line != own) {
                let new = Comment {
                    path: self.path.get_value(),
                    line: own.clone(),
                    text: ArcRwSignal::default(),
                };
                comments::of(self.reading.chat).write().push(new);
            }
        };
        let label = t!(
            "changes.comment_line",
            line = new.or(old).unwrap_or_default()
        );
        view! {
            <div class=class class:unnoticed=self.unnoticed.read().iter().any(covers) data-test="diff-line" data-at=Self::place(line.old, line.new)>
                <button
                    class="gutter"
                    tabindex=if is_stop { "0" } else { "-1" }
                    data-test="comment-line"
                    title=label.clone()
                    aria-label=label
                    on:click=add
                >
                    // The button is named by one number, so a second is only drawn.
                    <span data-drawn=new.and(old)>{old.filter(|_| new.is_none())}</span>
                    <span>{new}</span>
                </button>
                <span class="sign">{sign}</span>
                <code>{Syntax::colour_and_mark(self.syntax, &line.text, marked)}</code>
            </div>
        }
        .into_any()
    }

    fn notes(self, line: &DiffLine) -> AnyView {
        let new = line.new.filter(|it| self.shown.read_value().contains(it));
        let (line, comments, chat) = (line.clone(), self.comments, self.reading.chat);
        let comment =
            Memo::new(move |_| comments.read().iter().find(|it| it.line == line).cloned());
        (self.remarks(|at| at.is_some() && at == new), move || {
            comment
                .get()
                .map(|comment| view! { <CommentBox chat comment /> })
        })
            .into_any()
    }

    fn remarks(self, is_at: impl Fn(Option<u32>) -> bool) -> AnyView {
        let (unnoticed, findings) = (self.unnoticed.read(), self.findings.read());
        let tried = unnoticed
            .iter()
            .filter(|it| is_at(Some(broken_line(it))))
            .map(|hunk| {
                view! {
                    <div class="fact tried" data-test="tried">
                        <span class="warn">{Icon::Alert.view()}</span>
                        <span class="typed">{words().hunk_state(hunk)}</span>
                    </div>
                }
            });
        let found = findings
            .iter()
            .filter(|it| is_at(it.line))
            .cloned()
            .map(finding);
        (tried.collect_view(), found.collect_view()).into_any()
    }
}
