//! Copies of a project, and the files and commands in them.
//!
//! A [`Project`] pairs the user's folder with a private git repository. Agents work in a
//! [`Worktree`] from its pool. Only [`Project::apply`], [`Project::undo`] and those that make a branch
//! write to what is the user's. `docs/safety.md` says what is enforced, and by what.
//!
//! Every future may be dropped, and several processes may share one data folder: work on disk
//! happens on a blocking thread that holds a file lock until it has finished.

mod blocking;
mod dependencies;
mod disk;
mod error;
mod likeness;
mod merge;
mod origin;
mod patterns;
mod pool;
mod project;
mod record;
mod repo;
mod rule_files;
mod sandbox;
mod secrets;
mod suggest;
mod worktree;

use convene_platform::files as platform;

pub use error::{Result, ToolError};
pub use project::{
    Applied, CLIPPED, Edit, Mentions, Merge, PastCommit, Project, branch_of, prune, remove_folder,
    size_of,
};
pub use sandbox::{Confinement, Needs, Owner, State, View, sandbox, sandbox_problem};
pub use secrets::{Redactor, SecretPolicy, explain_placeholders};
pub use suggest::suggest;
pub use worktree::{
    BrowserAction, CommandKind, Environment, Excerpt, Folder, LeftOut, Observed, Page, PageShot,
    Printed, Probe, Processes, Query, Range, Replacement, Visit, Wait, Watcher, Worktree,
};
