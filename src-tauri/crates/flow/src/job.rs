//! What the engine is to do for a run. Each job can be dropped and started again.

use convene_protocol::{
    Attachment, CommitId, Permissions, PlanError, SessionKey, Speaker, TaskId, Timestamp, TurnId,
};
use serde_json::Value;

use crate::{
    Span, Turn,
    scope::{Scope, normalize},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Job {
    /// Snapshot the user's folder, and merge the conversation's unapplied result on top.
    Snapshot {
        unapplied: Option<Span>,
    },
    /// See [`crate::Run::order`].
    Turn(TurnId),
    /// Run checks on the project before any task's work. `start.base` is the user's folder.
    Baseline {
        start: Span,
        commands: Vec<String>,
        /// The user has chosen the commands, in the team's settings or by approving the plan.
        approved: bool,
    },
    /// Find out what the checks show about this work. `origin` is the user's folder.
    Prove {
        of: Checked,
        origin: CommitId,
        work: Span,
        commands: Vec<String>,
    },
    /// Run each of a race's entries against the others' tests.
    CrossTest {
        task: TaskId,
        entries: Vec<Span>,
        commands: Vec<String>,
    },
    TryTests(BlindJob),
    /// Find the patterns that cover no file, which are most likely misspelt.
    Survey {
        at: CommitId,
        patterns: Vec<String>,
    },
    /// Find the changes that `/review` is asked to read. See [`crate::review::target`].
    FindChanges {
        result: Span,
        request: String,
    },
    /// Wait until this time.
    Alarm {
        at: Timestamp,
    },
    /// Move a task's unfinished work onto a later result.
    Rebase {
        task: TaskId,
        work: Span,
        onto: CommitId,
    },
    /// Merge a task's work into the run's result.
    Merge {
        task: TaskId,
        work: Span,
        result: Span,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Checked {
    Task(TaskId),
    Result,
}

/// Run the tester's commands with its files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BlindJob {
    /// The run's starting point, and the tester's work on it.
    pub tests: Span,
    pub commands: Vec<String>,
    /// The result. With none, they run on the starting point.
    pub on: Option<Span>,
    /// The tester's files that the result has already.
    pub joined: Vec<String>,
    /// Those on the combined result, which joining the tests must not break.
    pub checks: Vec<String>,
}

/// All that the rules say about one turn.
#[derive(Clone, Debug)]
pub struct TurnOrder {
    pub turn: Turn,
    pub speaker: Speaker,
    pub session: SessionKey,
    pub system: String,
    pub permissions: Permissions,
    /// What its copy of the project holds when it begins. A personal chat has no project.
    pub at: Option<CommitId>,
    pub guard: WriteGuard,
    /// For a turn that writes: when it ends, commit its copy against this base.
    pub capture: Option<CommitId>,
    pub wants_patch: bool,
    /// The commands of its findings are to be run, where there is a sandbox.
    pub tries_findings: bool,
    /// The task's work as its reviewer last saw it.
    pub reviewed: Option<CommitId>,
    pub schema: Option<Value>,
    /// Its session has background commands and the browser, where it has commands.
    pub servers: bool,
    /// Its session has the tools to ask and write to teammates.
    pub teammates: bool,
    /// Its session has the board's tools.
    pub board: bool,
    /// They go with the brief.
    pub images: Vec<Attachment>,
    pub sees_images: bool,
    pub escalation: Escalation,
    pub limit: Option<Limit>,
}

/// How far a turn's model calls are above its agent's usual ones.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Escalation {
    pub stronger_model: bool,
    /// By one level.
    pub more_effort: bool,
}

/// The time after which a turn is ended. Time in a queue, or waiting for the user or a teammate, does not count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Time { seconds: u32 },
    Silence { seconds: u32 },
}

/// The paths that a turn's file tools may write.
#[derive(Clone, Debug)]
pub struct WriteGuard {
    patterns: Vec<String>,
    writes: Scope,
    /// Files outside `writes` that the user has allowed.
    allowed: Vec<String>,
    off_limits: Scope,
    restorable: Vec<String>,
}

impl WriteGuard {
    pub(crate) fn new(
        writes: &[String],
        allowed: &[String],
        off_limits: &[String],
    ) -> Result<Self, PlanError> {
        Ok(Self {
            patterns: writes.to_vec(),
            writes: Scope::new(writes)?,
            allowed: allowed.to_vec(),
            restorable: Vec::new(),
            off_limits: Scope::any_case(off_limits)?,
        })
    }

    /// Lets the tools write files that are off limits but already changed, to put them back.
    pub(crate) fn restoring(self, restorable: Vec<String>) -> Self {
        Self { restorable, ..self }
    }

    pub fn is_off_limits(&self, path: &str) -> bool {
        self.off_limits.covers(path)
    }

    /// Whether the task or the user names this very file, and not just a folder or a glob over it.
    pub fn names(&self, path: &str) -> bool {
        let mut named = self.patterns.iter().chain(&self.allowed);
        named.any(|pattern| normalize(pattern).is_some_and(|it| it == path))
    }

    pub(crate) fn is_outside(&self, path: &str) -> bool {
        !self.writes.covers(path) && !self.allowed.iter().any(|allowed| allowed == path)
    }

    /// The refusal is for the model to read.
    pub fn check(&self, path: &str) -> Result<(), String> {
        if self.is_off_limits(path) && !self.restorable.iter().any(|changed| changed == path) {
            Err(format!("{path} is off limits."))
        } else if self.patterns.is_empty() {
            Err("This turn may not write.".to_owned())
        } else if self.is_outside(path) {
            Err(format!(
                "{path} is outside what this task may write ({}). If the task cannot be done \
                 without it, report blocked with it in \"needs_files\", and the user is asked.",
                self.patterns.join(", ")
            ))
        } else {
            Ok(())
        }
    }
}
