//! The checks on the project before any task's work, and how long the run waits for them.

use std::collections::BTreeSet;

use convene_protocol::{CheckResult, Timestamp};

use super::{Run, Status, fold::add_new};
use crate::{
    Job, Purpose, Span,
    event::{Stage, Step},
};

/// How long the first briefs wait for what the checks say. A slow suite must not hold up the work.
const PATIENCE_MILLIS: u64 = 30_000;
/// Of a plan's tasks. Each takes a clean copy and its set-up.
const MAX_TASKS: usize = 32;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Baseline {
    pub results: Vec<CheckResult>,
    pub known_failures: Vec<String>,
    /// With or without a result. It is `None` until the set-up has been tried.
    tried: Option<BTreeSet<String>>,
    /// When the stage began, until it has waited long enough.
    pub awaited_since: Option<Timestamp>,
}

impl Baseline {
    pub fn add(&mut self, commands: Vec<String>, results: Vec<CheckResult>, known: Vec<String>) {
        let tried = self.tried.get_or_insert_default();
        tried.extend(commands);
        for result in results {
            tried.insert(result.command.clone());
            if !self.results.iter().any(|it| it.command == result.command) {
                self.results.push(result);
            }
        }
        add_new(&mut self.known_failures, known);
    }

    fn lacks(&self, commands: &[String]) -> bool {
        let tried = self.tried.as_ref();
        tried.is_none_or(|tried| commands.iter().any(|command| !tried.contains(command)))
    }
}

impl Run {
    /// The team's checks, and then each task's.
    pub(crate) fn baseline_lists(&self) -> impl Iterator<Item = &Vec<String>> {
        let settings = &self.setup.settings;
        let can_be_broken = !settings.checks.is_empty() || settings.setup.is_some();
        let drafted = self.draft.iter().flat_map(|draft| &draft.plan.tasks);
        let drafted = drafted.filter(|_| self.stage == Stage::Approve);
        let tasks = drafted.chain(self.tasks.iter().map(|task| &task.spec));
        let own = tasks.take(MAX_TASKS).map(|task| &task.checks);
        let team = can_be_broken.then_some(&settings.checks);
        team.into_iter().chain(own.filter(|it| !it.is_empty()))
    }

    pub(crate) fn baseline_job(&self) -> Option<Job> {
        let is_of_use = match self.stage {
            Stage::Proposals { .. } | Stage::Merge | Stage::Approve => true,
            // It gives way to the first work that is to be checked.
            Stage::Execute => self.tasks.iter().all(|task| {
                task.reports.is_empty()
                    && task.step == Step::Working
                    && matches!(task.status, Status::Pending | Status::Running)
            }),
            _ => false,
        };
        let mut lists = self.baseline_lists().filter(|_| is_of_use);
        let commands = lists.find(|commands| self.baseline.lacks(commands))?;
        let is_teams = |command| self.setup.settings.checks.contains(command);
        Some(Job::Baseline {
            start: Span {
                base: self.result.as_ref()?.base.clone(),
                head: self.start.clone()?,
            },
            approved: self.stage == Stage::Execute || commands.iter().all(is_teams),
            commands: commands.clone(),
        })
    }

    /// While the controller's brief or the tasks' first ones wait for it: until when.
    pub(crate) fn baseline_deadline(&self) -> Option<Timestamp> {
        let holds_up = match self.stage {
            Stage::Merge => !self
                .turns
                .iter()
                .any(|it| it.turn.purpose == Purpose::Merge),
            Stage::Execute => self.tasks.iter().all(|it| it.status == Status::Pending),
            _ => false,
        };
        let since = self.baseline.awaited_since.filter(|_| holds_up)?;
        let Job::Baseline { commands, .. } = self.baseline_job()? else {
            return None;
        };
        (!commands.is_empty()).then(|| since.saturating_add(PATIENCE_MILLIS))
    }

    /// The project or its settings have changed. Once tasks run, what they were told stands.
    pub(super) fn forget_baseline(&mut self) {
        if self.tasks.is_empty() {
            self.baseline = Baseline {
                awaited_since: self.baseline.awaited_since,
                ..Baseline::default()
            };
        }
    }
}
