//! Runs checks through a [`CheckExecutor`], and remembers what they gave for each tree.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use convene_protocol::{CheckResult, CommitId, Exit, FolderError, Network, Reach, TestSummary};
use convene_workspace::{CommandKind, Project, Result};

use crate::{
    executor::{CheckExecutor, Trial},
    report::{Outcome, TestId},
};

/// For checks that nobody has approved yet.
const PREVIEW_LIMIT: Duration = Duration::from_mins(2);

pub struct Prover {
    pub executor: CheckExecutor,
    pub memory: Memory,
}

/// Results by tree. It is for one run of a team, in which the dependencies stay the same.
#[derive(Clone, Default)]
pub struct Memory(Arc<Mutex<Stored>>);

#[derive(Default)]
pub(crate) struct Stored {
    runs: HashMap<(Subject, Ordinal), Vec<CheckRun>>,
    pub reactions: HashMap<(Subject, Vec<String>), Reaction>,
}

/// A tree, with the settings under which commands run on it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    tree: String,
    setup: Option<String>,
    copy_files: Vec<String>,
    network: Network,
    allowed: Vec<Reach>,
}

/// A result is confirmed only by a run of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Ordinal {
    First,
    Second,
}

/// One list of checks on one tree.
#[derive(Clone)]
pub(crate) struct CheckRun {
    pub trials: Vec<Trial>,
    /// With the copy and its set-up.
    pub took: Duration,
    /// If not, no check ran, and each counts as failed.
    pub was_set_up: bool,
}

/// The checks on a project before any work is done.
#[derive(Default)]
pub struct Baseline {
    pub results: Vec<CheckResult>,
    pub known_failures: Vec<String>,
}

/// What the checks make of one mutant.
#[derive(Clone, PartialEq)]
pub(crate) enum Reaction {
    /// By these tests, or with none, by a check as a whole.
    Noticed(Vec<String>),
    Unnoticed,
    NotBuilt,
}

impl Memory {
    pub fn clear(&self) {
        *self.lock() = Stored::default();
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Stored> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl CheckRun {
    pub fn passed(&self) -> bool {
        self.trials.iter().all(|trial| trial.result.passed())
    }

    pub fn results(&self) -> Vec<CheckResult> {
        self.trials.iter().map(|it| it.result.clone()).collect()
    }

    fn names(&self, outcome: Outcome) -> BTreeSet<String> {
        let tests = self.trials.iter().flat_map(|trial| trial.tests(outcome));
        tests.map(|test| test.name.clone()).collect()
    }

    /// A check sees what those before it left, so only the start of a list can be used alone.
    fn start(&self, commands: &[String]) -> Option<Self> {
        let trials = self.trials.get(..commands.len())?;
        let ran = trials.iter().map(|trial| &trial.result.command);
        ran.eq(commands).then(|| Self {
            trials: trials.to_vec(),
            ..*self
        })
    }
}

impl Trial {
    pub(crate) fn outcome(&self, test: &TestId) -> Option<Outcome> {
        self.report.as_ref()?.tests.get(test).copied()
    }

    pub(crate) fn tests(&self, wanted: Outcome) -> impl Iterator<Item = &TestId> {
        let tests = self.report.iter().flat_map(|report| &report.tests);
        tests.filter_map(move |(test, outcome)| (*outcome == wanted).then_some(test))
    }

    pub(crate) fn has_tests(&self) -> bool {
        self.report.as_ref().is_some_and(|it| !it.tests.is_empty())
    }

    pub(crate) fn load_failed(&self) -> bool {
        self.report.as_ref().is_some_and(|it| it.load_failed)
    }

    /// A runner took part, but what it said is not to be had.
    pub(crate) fn lost_report(&self) -> bool {
        matches!(
            self.result.tests,
            TestSummary::Unreadable | TestSummary::TooLarge
        )
    }
}

impl Prover {
    pub(crate) fn project(&self) -> &Project {
        &self.executor.project
    }

    /// The checks at `start`. A failure there is known only if the user's own folder, `origin`,
    /// has it too: the rest come from earlier work.
    pub async fn baseline(
        &self,
        origin: &CommitId,
        start: &CommitId,
        commands: &[String],
    ) -> Result<Baseline> {
        let limit = CommandKind::Check.time_limit();
        let run = self.written(start, commands, Ordinal::First, limit).await?;
        let mut known = run.names(Outcome::Failed);
        if origin != start && !known.is_empty() {
            let before = self
                .variant(origin, commands, Ordinal::First, limit)
                .await?;
            known = &known & &before.names(Outcome::Failed);
        }
        Ok(Baseline {
            results: run.results(),
            known_failures: known.into_iter().collect(),
        })
    }

    /// The same for commands that nobody has approved. They have no more of the network than an
    /// agent's own, so what they give is not remembered.
    pub async fn preview(
        &self,
        origin: &CommitId,
        start: &CommitId,
        commands: &[String],
    ) -> Result<Baseline> {
        let trials = self
            .executor
            .run(start, commands, CommandKind::Agent, PREVIEW_LIMIT);
        let trials = match trials.await {
            Err(FolderError::SetupFailed { .. }) if self.executor.environment.setup.is_none() => {
                Vec::new()
            }
            trials => trials?,
        };
        let run = CheckRun {
            trials,
            was_set_up: true,
            took: Duration::ZERO,
        };
        let known = run.names(Outcome::Failed).into_iter();
        Ok(Baseline {
            results: run.results(),
            known_failures: known.filter(|_| origin == start).collect(),
        })
    }

    /// The checks on the change itself. A failure is never taken from memory, since its cause may
    /// have been mended outside the project.
    pub(crate) async fn clean(
        &self,
        at: &CommitId,
        commands: &[String],
        ordinal: Ordinal,
    ) -> Result<CheckRun> {
        let key = (self.subject(at).await?, ordinal);
        if let Some(runs) = self.memory.lock().runs.get_mut(&key) {
            runs.retain(|run| run.start(commands).is_none_or(|run| run.passed()));
        }
        self.written(at, commands, ordinal, CommandKind::Check.time_limit())
            .await
    }

    /// The checks on a tree that someone wrote. The team's set-up is the user's to mend, but
    /// dependencies that cannot be installed are a fault of the change.
    async fn written(
        &self,
        at: &CommitId,
        commands: &[String],
        ordinal: Ordinal,
        limit: Duration,
    ) -> Result<CheckRun> {
        match self.executor.environment.setup {
            Some(_) => self.run(at, commands, ordinal, limit).await,
            None => self.variant(at, commands, ordinal, limit).await,
        }
    }

    /// The checks on a tree that nobody wrote. Where its set-up fails, so do they.
    pub(crate) async fn variant(
        &self,
        at: &CommitId,
        commands: &[String],
        ordinal: Ordinal,
        limit: Duration,
    ) -> Result<CheckRun> {
        let output = match self.run(at, commands, ordinal, limit).await {
            Err(FolderError::SetupFailed { command, output }) => format!("$ {command}\n{output}"),
            run => return run,
        };
        let failed = |command: &String| Trial {
            result: CheckResult {
                command: command.clone(),
                exit: Exit::Code { code: 1 },
                millis: 0,
                output: output.clone(),
                tests: TestSummary::Unknown,
                unreached: Vec::new(),
            },
            report: None,
        };
        Ok(CheckRun {
            trials: commands.iter().map(failed).collect(),
            was_set_up: false,
            took: Duration::ZERO,
        })
    }

    async fn run(
        &self,
        at: &CommitId,
        commands: &[String],
        ordinal: Ordinal,
        limit: Duration,
    ) -> Result<CheckRun> {
        let key = (self.subject(at).await?, ordinal);
        let stored = |runs: &Vec<CheckRun>| runs.iter().find_map(|run| run.start(commands));
        if let Some(run) = self.memory.lock().runs.get(&key).and_then(stored) {
            return Ok(run);
        }
        let started = Instant::now();
        let run = CheckRun {
            trials: self
                .executor
                .run(at, commands, CommandKind::Check, limit)
                .await?,
            took: started.elapsed(),
            was_set_up: true,
        };
        let mut memory = self.memory.lock();
        memory.runs.entry(key).or_default().push(run.clone());
        Ok(run)
    }

    pub(crate) async fn subject(&self, at: &CommitId) -> Result<Subject> {
        let environment = &self.executor.environment;
        Ok(Subject {
            tree: self.executor.project.tree_id(at).await?,
            setup: environment.setup.clone(),
            copy_files: environment.copy_files.clone(),
            network: environment.checks_network,
            allowed: environment.access.allowed.clone(),
        })
    }
}
