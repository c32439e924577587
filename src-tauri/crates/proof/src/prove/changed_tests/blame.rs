//! Chooses the old and new text by which the user is shown each changed test.

use std::collections::BTreeSet;

use convene_protocol::{ChangeKind, ChangedTest, TestChange, text::clip};

use super::successors::{Successors, is_like};
use crate::{
    change::{Change, File, Located, Side},
    report::TestId,
    source::{self, Role},
};

const MAX_TEXT_CHARS: usize = 6_000;
const CONTEXT_LINES: usize = 2;

pub(super) struct List<'a> {
    change: &'a Change,
    successors: &'a Successors<'a>,
    entries: Vec<ChangedTest>,
}

impl<'a> List<'a> {
    pub fn new(change: &'a Change, successors: &'a Successors<'a>) -> Self {
        Self {
            change,
            successors,
            entries: Vec::new(),
        }
    }

    pub fn finish(mut self) -> Vec<ChangedTest> {
        self.entries.sort_by(|a, b| a.path.cmp(&b.path));
        self.entries
    }

    pub fn add_test(&mut self, test: &TestId, how: TestChange) {
        if let Some(old) = self.change.source_of(Side::Old, test)
            && !self.is_intact(old)
        {
            return self.add_source(old, &test.name, how);
        }
        // Its own text is as it was, so the cause is in its file, a helper or a setting.
        let source = self.change.source_of(Side::Old, test);
        let own = source.map(|it| &it.file.path).or(test.file.as_ref());
        let is_own = |file: &File| Some(&file.path) == own;
        let was_left_out = how != TestChange::Edited;
        let causes = self.first_of(&[
            &|file| was_left_out && file.changes_settings(),
            &|file| is_own(file) && loses_lines(file),
            &|file| file.changes_settings() || file.changes_tests() && loses_lines(file),
            &is_own,
            &File::changes_tests,
        ]);
        for file in causes {
            self.add_file(file, Some(&test.name), how);
        }
    }

    pub fn add_evaded(&mut self, test: &TestId, how: TestChange) {
        let is_code = |file: &File| file.changes_product() && source::is_program(&file.path);
        for file in self.first_of(&[&is_code, &File::changes_product]) {
            let (old, new) = differing(&file.old, &file.new);
            self.add(file, Some(&test.name), how, &old, &new);
        }
    }

    /// Those that are gone from the source, whether or not a check ran them.
    pub fn add_deleted(&mut self) {
        for old in self.change.tests(Side::Old) {
            if self.successors.get(old).is_none() && !self.has(old) {
                self.add_source(old, &old.case.function, TestChange::Deleted);
            }
        }
        for file in &self.change.files {
            // A script of bare assertions, or a file in a language that has no parser here.
            let is_one_test = file.role == Role::Test
                && source::is_program(&file.path)
                && file.old_tests.is_empty()
                && source::holds_tests(&file.path, &file.old);
            if file.kind == ChangeKind::Deleted && is_one_test && !self.has_moved(file) {
                self.add_file(file, None, TestChange::Deleted);
            }
        }
    }

    /// Counts each edit as a change, but one that adds to a test's end, since no check shows that it does no harm.
    pub fn add_edited(&mut self) {
        let only_grows = self.change.tests(Side::Old).filter(|old| {
            let new = self.successors.get(*old);
            new.is_some_and(|new| {
                new.case
                    .tokens
                    .starts_with(old.case.tokens.trim_end_matches([' ', '}', ')', ';']))
            })
        });
        self.add_edited_sources(&only_grows.map(|old| old.case.function.clone()).collect());
        for file in &self.change.files {
            if file.changes_settings() && loses_lines(file) {
                self.add_file(file, None, TestChange::Edited);
            }
        }
    }

    /// Returns whether there are any, but for those in `except`.
    fn add_edited_sources(&mut self, except: &BTreeSet<String>) -> bool {
        let edited: Vec<_> = (self.change.tests(Side::Old))
            .filter(|old| !self.is_intact(*old) && !except.contains(&old.case.function))
            .collect();
        for old in &edited {
            if !self.has(*old) {
                self.add_source(*old, &old.case.function, TestChange::Edited);
            }
        }
        !edited.is_empty()
    }

    /// Counts the old tests that fail as a whole on the new code. Those in `ran` are not the cause.
    pub fn add_unexplained(&mut self, ran: &BTreeSet<String>) {
        if self.add_edited_sources(ran) {
            return;
        }
        let is_old = |file: &File| file.kind != ChangeKind::Added && file.changes_tests();
        let causes = self.first_of(&[
            &|file| file.changes_settings() || is_old(file) && loses_lines(file),
            &is_old,
        ]);
        for file in causes {
            if !self.has_moved(file) {
                self.add_file(file, None, TestChange::Edited);
            }
        }
    }

    fn is_intact(&self, old: Located<'a>) -> bool {
        let new = self.successors.get(old);
        new.is_some_and(|new| new.case.tokens == old.case.tokens)
    }

    /// Whether what the file has lost stands in another.
    fn has_moved(&self, file: &'a File) -> bool {
        let goes_elsewhere = |case| {
            let new = self.successors.get(Located { file, case });
            new.is_some_and(|new| new.file.path != file.path)
        };
        let is_copy =
            |other: &File| file.kind == ChangeKind::Deleted && is_like(&file.old, &other.new);
        file.old_tests.iter().any(goes_elsewhere)
            || file.old_tests.is_empty() && self.change.added(Role::Test).any(is_copy)
    }

    /// The changed files that fit the first of these tests that any file fits.
    fn first_of(&self, tests: &[&dyn Fn(&File) -> bool]) -> Vec<&'a File> {
        let files = &self.change.files;
        let mut found = tests
            .iter()
            .map(|fits| Vec::from_iter(files.iter().filter(|file| fits(file))));
        found.find(|files| !files.is_empty()).unwrap_or_default()
    }

    fn has(&self, old: Located) -> bool {
        let text = clip(&old.case.text, MAX_TEXT_CHARS);
        let mut entries = self.entries.iter();
        entries.any(|entry| entry.path == old.file.path && entry.old == text)
    }

    fn add_source(&mut self, old: Located<'a>, name: &str, how: TestChange) {
        let (how, new) = match (self.successors.get(old), how) {
            (None, _) => (TestChange::Deleted, ""),
            (Some(new), TestChange::Skipped) => (how, new.case.text.as_str()),
            (Some(new), _) => (TestChange::Edited, new.case.text.as_str()),
        };
        self.add(old.file, Some(name), how, &old.case.text, new);
    }

    fn add_file(&mut self, file: &File, name: Option<&str>, how: TestChange) {
        let how = match (file.kind, file.role) {
            (ChangeKind::Deleted, Role::Test) => TestChange::Deleted,
            _ => how,
        };
        let (old, new) = differing(file.with_old_tests(), &file.new);
        self.add(file, name, how, &old, &new);
    }

    fn add(&mut self, file: &File, name: Option<&str>, how: TestChange, old: &str, new: &str) {
        let (old, new) = (clip(old, MAX_TEXT_CHARS), clip(new, MAX_TEXT_CHARS));
        let is_same =
            |it: &&mut ChangedTest| it.path == file.path && it.old == old && it.new == new;
        let name = name.map(str::to_owned);
        match self.entries.iter_mut().find(is_same) {
            Some(entry) => entry.tests.extend(name),
            None => self.entries.push(ChangedTest {
                path: file.path.clone(),
                tests: name.into_iter().collect(),
                how,
                old,
                new,
                allowed: false,
            }),
        }
    }
}

/// Whether it had a line that it has no longer. So has a file that cannot be read.
fn loses_lines(file: &File) -> bool {
    let kept: BTreeSet<_> = file.new.lines().map(str::trim).collect();
    let mut old = file.with_old_tests().lines();
    file.kind != ChangeKind::Added
        && (file.old.is_empty() || old.any(|line| !kept.contains(line.trim())))
}

/// The parts of two texts that differ, with a little of what is around them.
fn differing(old: &str, new: &str) -> (String, String) {
    let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
    let steps = similar::capture_diff_slices(similar::Algorithm::Patience, &old, &new);
    let (mut old_parts, mut new_parts) = (Vec::new(), Vec::new());
    for group in similar::group_diff_ops(steps, CONTEXT_LINES) {
        if let (Some(first), Some(last)) = (group.first(), group.last()) {
            old_parts.push(old[first.old_range().start..last.old_range().end].join("\n"));
            new_parts.push(new[first.new_range().start..last.new_range().end].join("\n"));
        }
    }
    (old_parts.join("\n…\n"), new_parts.join("\n…\n"))
}
