//! A result's changes, as the user reads them.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{CommitId, TaskId};

/// Which changes a diff covers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum DiffScope {
    /// All of [`crate::RunView::changes`].
    Run,
    /// The latest attempt at one task.
    Task { task: TaskId },
    /// What has become of the result since the user looked at an earlier one.
    SinceLastLook,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct DiffFiles {
    /// What the changes lead to.
    pub head: CommitId,
    pub files: Vec<DiffFile>,
    /// There is a [`DiffScope::SinceLastLook`].
    pub has_earlier_look: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct DiffFile {
    pub change: FileChange,
    /// The path that it had, if it was renamed.
    pub from: Option<String>,
    /// Differs whenever its diff does.
    pub version: String,
    pub viewed: Viewed,
}

impl DiffFile {
    /// A renamed file has two.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.from.iter().chain([&self.change.path])
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Viewed {
    No,
    Yes,
    /// It has changed since the user marked it.
    Outdated,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct FileDiff {
    pub file: FileChange,
    pub hunks: Vec<Hunk>,
    /// What follows the last hunk.
    pub after: Gap,
    /// The diff is too long to show whole.
    pub clipped: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Hunk {
    /// What lies between it and the one before.
    pub before: Gap,
    pub header: String,
    pub lines: Vec<DiffLine>,
    /// For each of `lines`, the byte ranges in which it differs from its counterpart.
    pub words: Vec<Vec<(u32, u32)>>,
}

/// Unchanged lines that a diff leaves out, from these line numbers on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Gap {
    pub old: u32,
    pub new: u32,
    pub count: u32,
}

/// An added line has no `old` number, and a removed one no `new`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct DiffLine {
    pub old: Option<u32>,
    pub new: Option<u32>,
    pub text: String,
}

/// A line of a diff that has what was looked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct DiffHit {
    pub path: String,
    pub old: Option<u32>,
    pub new: Option<u32>,
}

pub const MAX_DIFF_HITS: usize = 1_000;

/// What the user does not want of one file's changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct LeftOut {
    pub path: String,
    /// As in [`DiffFile`].
    pub from: Option<String>,
    /// By their places in its [`FileDiff`]. `None` is all of the file.
    pub hunks: Option<Vec<u32>>,
}

/// What `/review` was given to read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ReviewSubject {
    Uncommitted,
    /// The team's unapplied result.
    Result,
    /// With no `head`, it is the user's folder.
    Branch {
        head: Option<String>,
        base: String,
    },
    Pull {
        number: u64,
    },
    /// The files that the user named, or none but those that the reviewer opened.
    Files,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    /// From the project's root, with `/` between its parts.
    pub path: String,
    pub kind: ChangeKind,
    pub added: u32,
    pub removed: u32,
    pub binary: bool,
    /// Its new lines hold what looks like a secret.
    #[serde(default)]
    pub adds_secret: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}
