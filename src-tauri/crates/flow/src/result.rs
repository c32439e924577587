//! A run's changes, and what of them is in the user's folder.

mod action;
mod apply;
mod rules;

use convene_protocol::{CommitId, FileChange};
use serde::{Deserialize, Serialize};

pub use self::apply::ToApply;

/// Work as the difference between two commits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub base: CommitId,
    pub head: CommitId,
}

/// One apply of a result, or of a part of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Applied {
    pub id: String,
    /// The user's folder before and after.
    pub folder: Span,
    pub paths: Vec<String>,
    /// The branch that the folder was on.
    #[serde(default)]
    pub branch: Option<String>,
    /// What the user must run, since it changes the dependencies.
    #[serde(default)]
    pub install: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RunResult {
    /// What the first tasks begin on.
    pub start: Option<CommitId>,
    /// The user's folder as the run found it, and the result so far.
    pub span: Option<Span>,
    pub changes: Vec<FileChange>,
    /// Files in which the user's edits met an unapplied result's, until a task resolves them.
    pub conflicted: Vec<String>,
    /// Those that have not been undone, oldest first.
    pub applies: Vec<Applied>,
    pub applies_made: u32,
    pub discarded: bool,
    /// An agent has written to the run's board.
    pub has_deliverable: bool,
}
