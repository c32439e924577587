//! Which checks run before any task's work, and how long the run waits for them.

use convene_protocol::Timestamp;

use super::Baseline;
use crate::{
    Job, Purpose, Run, Span,
    stage::Stage,
    task::{AttemptStep, Status},
};

/// How long the first briefs wait for what the checks say. A slow suite must not hold up the work.
const PATIENCE_MILLIS: u64 = 30_000;
/// The most tasks of a plan whose checks are run beforehand. Each takes a clean copy and its set-up.
const MAX_TASKS: usize = 32;

impl Run {
    /// The team's checks, and then each task's.
    pub(crate) fn baseline_lists(&self) -> impl Iterator<Item = &Vec<String>> {
        let settings = &self.setup.settings;
        let can_be_broken = !settings.checks.is_empty() || self.setup_command().is_some();
        let drafted = self.plan().into_iter().flat_map(|plan| &plan.tasks);
        // They would fail for want of a set-up that nobody has approved yet.
        let drafted = drafted.filter(|_| self.stage == Stage::Approve && !self.plans_other_setup());
        let tasks = drafted.chain(self.tasks.iter().map(|task| &task.spec));
        let own = tasks.take(MAX_TASKS).map(|task| &task.checks);
        let team = can_be_broken.then_some(&settings.checks);
        team.into_iter().chain(own.filter(|it| !it.is_empty()))
    }

    pub(crate) fn baseline_job(&self) -> Option<Job> {
        let is_of_use = match self.stage {
            Stage::Proposals { .. } | Stage::Merge | Stage::Approve => true,
            // It gives way to the first work that is to be checked.
            Stage::Execute => self.tasks.with_entries().all(|task| {
                task.reports().next().is_none()
                    && matches!(
                        task.attempt.step,
                        AttemptStep::Working | AttemptStep::Racing
                    )
                    && matches!(task.status, Status::Pending | Status::Running)
            }),
            _ => false,
        };
        let mut lists = self.baseline_lists().filter(|_| is_of_use);
        let commands = lists.find(|commands| self.baseline.lacks(commands))?;
        let is_teams = |command| self.setup.settings.checks.contains(command);
        Some(Job::Baseline {
            start: Span {
                base: self.result.span.as_ref()?.base.clone(),
                head: self.result.start.clone()?,
            },
            approved: self.stage == Stage::Execute || commands.iter().all(is_teams),
            commands: commands.clone(),
        })
    }

    /// While the controller's brief or the tasks' first ones wait for it: until when.
    pub(crate) fn baseline_deadline(&self) -> Option<Timestamp> {
        let holds_up = match self.stage {
            Stage::Merge => !self.turns.any_for(&Purpose::Merge),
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
    pub(crate) fn forget_baseline(&mut self) {
        if self.tasks.is_empty() {
            self.baseline = Baseline {
                awaited_since: self.baseline.awaited_since,
                ..Baseline::default()
            };
        }
    }
}
