//! Runs checks on exactly one commit, and reads what they say.

mod build_failure;
mod probe;

use std::{panic::resume_unwind, sync::Arc, time::Duration};

use convene_protocol::{CheckResult, CommitId, FolderError, TestSummary};
use convene_workspace::{CommandKind, Environment, Observed, Project, Result};

use self::probe::Runners;
use crate::report::{self, ReportError, TestReport};

/// One leased copy of a project, in which one list of checks runs at a time.
#[derive(Clone, Debug)]
pub struct CheckExecutor {
    pub project: Project,
    /// The lease's name. Whoever makes the executor releases it.
    pub owner: String,
    pub environment: Environment,
}

/// One run of one check.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// Its `tests` sums up `report`, or says why there is none.
    pub result: CheckResult,
    /// `None` where the exit status is all there is.
    pub report: Option<TestReport>,
}

impl Trial {
    /// Whether it failed because the file at `path` does not compile, load, type-check or lint,
    /// rather than for what its code does.
    pub fn failed_to_build(&self, path: &str) -> bool {
        build_failure::failed_to_build(self, path)
    }

    fn of(observed: Observed) -> Self {
        let (tests, report) = match report::gather(&observed) {
            Ok(Some(report)) => (report.summary(), Some(report)),
            Ok(None) => (TestSummary::Unknown, None),
            Err(ReportError::Unreadable) => (TestSummary::Unreadable, None),
            Err(ReportError::TooLarge) => (TestSummary::TooLarge, None),
        };
        let result = CheckResult {
            tests,
            ..observed.result
        };
        Self { result, report }
    }
}

impl CheckExecutor {
    /// Runs every command in turn, whatever the earlier ones did, on a copy that holds nothing but
    /// `at`, the dependencies, what the set-up makes and build caches that cannot go stale. A
    /// command sees the files that those before it added. With no commands, only the set-up runs.
    ///
    /// `limit` is for each command. `kind` decides whether they can reach the network.
    pub async fn run(
        &self,
        at: &CommitId,
        commands: &[String],
        kind: CommandKind,
        limit: Duration,
    ) -> Result<Vec<Trial>> {
        let worktree = (self.project).clean_worktree(&self.owner, at, &self.environment);
        let worktree = worktree.await?;
        worktree.make_ready().await?;
        let runners = Arc::new(Runners::find(&self.project, at, commands).await?);
        let mut trials = Vec::new();
        for command in commands {
            // A check that rewrites files, as a formatter does, must not mend them for the next.
            if !trials.is_empty() {
                worktree.undo_rewrites().await?;
            }
            let observed = worktree.observe(command, kind, limit, runners.clone());
            let observed = observed.await?;
            // The command and its output may hold a secret.
            let CheckResult { exit, millis, .. } = &observed.result;
            tracing::debug!(%at, check = trials.len(), ?exit, millis, "a check has ended");
            let trial = tokio::task::spawn_blocking(|| Trial::of(observed)).await;
            trials.push(trial.map_err(|error| match error.try_into_panic() {
                Ok(panic) => resume_unwind(panic),
                Err(_) => FolderError::Released,
            })?);
        }
        Ok(trials)
    }
}
