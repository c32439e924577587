//! What a worktree is asked to run, and for whom.

use std::{collections::BTreeMap, ffi::OsString, fmt, path::Path, sync::Arc, time::Duration};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandKind {
    Agent,
    Check,
}

impl CommandKind {
    pub fn time_limit(self) -> Duration {
        match self {
            Self::Agent => Duration::from_mins(10),
            Self::Check => Duration::from_mins(30),
        }
    }
}

/// What is put beside a check to watch it. Its folder is outside the tree, and new for each check.
pub trait Probe: fmt::Debug + Send + Sync {
    /// Programs and other files for its folder, by path.
    fn files(&self) -> Vec<(String, &'static str)>;

    /// Adds to the check's variables. Both paths are as the check sees them.
    fn adjust(&self, variables: &mut BTreeMap<OsString, OsString>, probe: &Path, root: &Path);

    /// Whether a file of this name is of interest if the check writes it.
    fn wants(&self, name: &str) -> bool;
}

/// Is shown the latest lines of a command's output, again and again as more come.
pub type Watcher<'a> = &'a (dyn Fn(String) + Sync);

/// One command to run.
pub(super) struct Order<'a> {
    /// As its result names it.
    pub command: &'a str,
    pub script: &'a str,
    pub kind: CommandKind,
    pub limit: Duration,
    pub probe: Option<&'a Arc<dyn Probe>>,
    pub watcher: Option<Watcher<'a>>,
}

impl<'a> Order<'a> {
    pub fn new(command: &'a str, kind: CommandKind, limit: Duration) -> Self {
        Self {
            command,
            script: command,
            kind,
            limit,
            probe: None,
            watcher: None,
        }
    }
}
