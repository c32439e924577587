//! Faults of the project folder, its copies and the commands run in them.

use crate::{CommitId, Reach};

coded! {
    pub enum FolderError {
        Missing {
            path: String,
        },
        Io {
            path: String,
            cause: String,
        },
        /// The folder is where Convene keeps its own data.
        DataFolder {
            path: String,
        },
        TooLarge {
            path: String,
            files: u32,
            gigabytes: u32,
            exclude: Vec<String>,
        },
        TooMuchTracked {
            path: String,
            files: u32,
            gigabytes: u32,
        },
        Git {
            cause: String,
        },
        /// The worktree has gone back to the pool, or its work was stopped.
        Released,
        /// A result and the user's own edits cannot both be kept.
        Conflict {
            paths: Vec<String>,
        },
        /// A result moves a submodule, which the user's repository would have to be told.
        MovesSubmodule {
            from: String,
            to: String,
        },
        /// The folder is on the branch `now`, and the work was done or applied on `then`.
        OtherBranch {
            path: String,
            then: String,
            now: String,
        },
        /// A result still holds conflict markers.
        Unresolved {
            paths: Vec<String>,
        },
        NotInResult {
            path: String,
        },
        NotRepository {
            path: String,
        },
        /// Uncommitted changes were asked for, of a folder that is in no repository.
        NothingToCompare {
            path: String,
        },
        /// A revision was asked for, of a folder that is in no repository.
        NoHistory {
            path: String,
        },
        UnknownRevision {
            name: String,
        },
        /// The clone lacks the revision, or the commit at which `HEAD` parted from it.
        ShallowClone {
            name: String,
        },
        /// It has no commit in common with `HEAD`.
        UnrelatedRevision {
            name: String,
        },
        BadName {
            name: String,
        },
        BranchExists {
            name: String,
        },
        InSubmodule {
            path: String,
        },
        /// The user's repository stores this file through a program, such as Git LFS or git-crypt.
        Filtered {
            path: String,
            filter: String,
        },
        BadCopyFile {
            pattern: String,
        },
        /// A command failed, and the user has yet to say whether it may have what it was kept from.
        NeedsAccess {
            command: String,
            wanted: Vec<Reach>,
        },
        /// The user's folder changed while something was at work that no sandbox keeps out of it.
        ChangedMeanwhile {
            count: u32,
            /// The first few.
            paths: Vec<String>,
            before: CommitId,
            after: CommitId,
            branch: Option<String>,
        },
        /// This system has no sandbox.
        NoSandbox,
        SandboxMissing,
        /// AppArmor keeps bubblewrap from making its namespaces.
        SandboxBlocked,
        /// Windows' sandbox is in force, which limits neither reading nor the network.
        SandboxWritesOnly,
        /// In its trial, the sandbox let a command write outside its copy.
        SandboxLeaks,
        SandboxFailed {
            cause: String,
        },
        BadReach {
            text: String,
        },
        BadSharedFile {
            pattern: String,
        },
        SetupFailed {
            command: String,
            output: String,
        },
        CannotRun {
            command: String,
            cause: String,
        },
    }
}

impl crate::Error {
    /// What the user can allow, if only that holds a command up.
    pub fn wanted(&self) -> Option<Vec<Reach>> {
        use FolderError::*;
        match self {
            Self::Folder(NeedsAccess { wanted, .. }) => Some(wanted.clone()),
            Self::Folder(
                NoSandbox
                | SandboxMissing
                | SandboxBlocked
                | SandboxWritesOnly
                | SandboxLeaks
                | SandboxFailed { .. },
            ) => Some(vec![Reach::unconfined()]),
            _ => None,
        }
    }
}
