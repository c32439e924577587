//! The tasks of an approved plan, and the attempts at each.

pub(crate) mod advice;
mod amendments;
mod attempt;
pub(crate) mod brief;
mod claims;
mod event;
mod moving_up;
pub(crate) mod outcome;
mod race;
mod recovery;
mod remedies;
mod schedule;

use std::{collections::BTreeMap, mem};

use convene_protocol::{
    CheckedReport, CommitId, CrossResult, Handle, RaceWinner, Recovery, RecoveryAction, Task,
    TaskActivity, TaskId, TaskState, TaskView, Timestamp, Usage, Verdict,
};

use crate::{add_new, paths_of};

pub use self::{
    attempt::{Attempt, AttemptStep, Candidate, Claim},
    event::{End, TaskEvent},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tasks {
    /// In the plan's order, and then as they were added. The entries in races are among them.
    list: Vec<TaskRun>,
    places: BTreeMap<TaskId, usize>,
    /// What the user has told agents while they worked.
    pub instructions: Vec<(Handle, String)>,
}

impl Tasks {
    pub fn iter(&self) -> impl Iterator<Item = &TaskRun> + Clone {
        self.list.iter().filter(|task| !task.spec.id.is_entry())
    }

    pub fn with_entries(&self) -> std::slice::Iter<'_, TaskRun> {
        self.list.iter()
    }

    /// Empty until its race has begun.
    pub fn entries_of(&self, task: &TaskRun) -> Vec<&TaskRun> {
        let entry = |agent| self.get(&task.spec.id.entry(agent));
        task.racers.iter().filter_map(entry).collect()
    }

    /// Gives the entry's task its agent, terms and attempt. Returns the files that only an earlier winner had changed.
    pub fn adopt(
        &mut self,
        entry: &TaskId,
        winner: Option<RaceWinner>,
        result: Option<CommitId>,
    ) -> Vec<String> {
        let id = entry.planned();
        let earlier = self
            .get(&id)
            .and_then(|task| self.get(&id.entry(&task.winner.as_ref()?.agent)));
        let earlier = earlier.map(|it| it.attempt.candidate.clone());
        let (Some(entry), Some(task)) = (self.get(entry).cloned(), self.get_mut(&id)) else {
            return Vec::new();
        };
        let is_merged = task.in_result || task.state().succeeded();
        let mut earlier = earlier.filter(|_| is_merged);
        // Such a task can be picked for only where the whole result is its work.
        if mem::take(&mut task.is_reworked)
            && let Some((earlier, result)) = earlier.as_mut().zip(result)
        {
            earlier.commit = result;
            let files = task.reports().flat_map(|it| it.evidence.files.clone());
            earlier.files.extend(files);
        }
        task.spec = Task {
            agent: entry.spec.agent.clone(),
            ..task.spec.clone().with_terms(entry.spec.terms())
        };
        task.attempt = entry
            .attempt
            .handed_to(&id, entry.spec.id, winner.is_some());
        task.attempt.replaces = earlier.as_ref().map(|it| it.commit.clone());
        (task.allowed, task.answers, task.winner, task.in_result) =
            (entry.allowed, entry.answers, winner, is_merged);

        let kept = paths_of(self.iter().flat_map(|it| &it.attempt.candidate.files));
        let mut dropped = paths_of(earlier.iter().flat_map(|it| &it.files));
        dropped.retain(|path| !kept.contains(path));
        dropped
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn place_of(&self, id: &TaskId) -> Option<usize> {
        self.places.get(id).copied()
    }

    pub fn get(&self, id: &TaskId) -> Option<&TaskRun> {
        self.list.get(self.place_of(id)?)
    }

    pub fn get_mut(&mut self, id: &TaskId) -> Option<&mut TaskRun> {
        self.list.get_mut(*self.places.get(id)?)
    }

    pub fn add(&mut self, specs: impl IntoIterator<Item = Task>) {
        for spec in specs {
            self.places.insert(spec.id.clone(), self.list.len());
            self.list.push(TaskRun {
                spec,
                ..TaskRun::default()
            });
        }
    }
}

/// One task, and how it stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct TaskRun {
    pub spec: Task,
    pub status: Status,
    pub attempt: Attempt,
    /// Those from before it was reassigned.
    earlier_attempts: Vec<Attempt>,
    /// Files outside `writes` that the user has allowed.
    pub allowed: Vec<String>,
    /// Those that its agent asked for in vain.
    pub refused: Vec<String>,
    pub recoveries: Vec<Recovery>,
    /// What its agent is to be told, until its next report.
    pub advice: Vec<String>,
    /// A reopened task that must succeed before this one goes on.
    pub waits_for: Option<TaskId>,
    /// It succeeded once, and was reopened.
    pub in_result: bool,
    /// What the user has answered, for a session that has not heard it.
    pub answers: Vec<String>,
    /// Those who have an entry in its race.
    pub racers: Vec<Handle>,
    /// By whose code it is, and then whose tests.
    pub grid: BTreeMap<[Handle; 2], CrossResult>,
    pub winner: Option<RaceWinner>,
    /// Its work is no longer just its winner's.
    pub is_reworked: bool,
    started_at: Option<Timestamp>,
    ended_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Status {
    #[default]
    Pending,
    Running,
    Stopped,
    Ended(End),
}

impl TaskRun {
    /// `place` is the event's in the log.
    pub fn apply(&mut self, event: TaskEvent, at: Timestamp, place: u64) {
        let attempt = &mut self.attempt;
        match event {
            TaskEvent::Started { base } => {
                attempt.begin_on(base);
                self.started_at.get_or_insert(at);
                (self.status, attempt.since, self.ended_at) = (Status::Running, place, None);
            }
            TaskEvent::Captured { candidate } => {
                add_new(&mut self.allowed, candidate.lock_files.clone());
                attempt.capture(candidate);
            }
            TaskEvent::Moved { step } => (attempt.step, attempt.since) = (step, place),
            TaskEvent::Judged { checked } => {
                self.advice.clear();
                attempt.judge(*checked);
            }
            TaskEvent::Rebased { span } => {
                self.is_reworked = true;
                (attempt.work, attempt.reviewed, attempt.replaces) = (Some(span), None, None)
            }
            TaskEvent::Refreshed => {
                (attempt.session, attempt.is_fresh) = (attempt.session + 1, true)
            }
            TaskEvent::RaceBegun => {
                (self.racers, attempt.step) = (self.spec.race.clone(), AttemptStep::Racing)
            }
            TaskEvent::Crossed { agents, grid } => {
                let cells = agents.iter().zip(grid).flat_map(|(code, row)| {
                    let keys = agents.iter().map(|tests| [code.clone(), tests.clone()]);
                    keys.zip(row)
                });
                self.grid = cells.collect();
            }
            TaskEvent::Widened { paths } => self.allowed.extend(paths),
            TaskEvent::Amended { terms } => self.spec = self.spec.clone().with_terms(terms),
            TaskEvent::FilesRefused { paths } => self.refused.extend(paths),
            TaskEvent::Taken => attempt.taken = true,
            TaskEvent::Ended { end } => {
                (self.status, self.ended_at) = (Status::Ended(end), Some(at))
            }
            TaskEvent::Reopened { round } => {
                (self.status, attempt.round) = (Status::Pending, round);
                (self.started_at, self.ended_at, self.waits_for) = (None, None, None);
            }
            TaskEvent::Reassigned { agent } => {
                (self.spec.agent, self.spec.race) = (agent, Vec::new());
                self.earlier_attempts.push(mem::take(attempt));
            }
            TaskEvent::Advised { text } => self.advice.push(text),
            TaskEvent::Recovered { recovery } => {
                if let RecoveryAction::Reopen { task } = &recovery.action {
                    self.waits_for = Some(task.clone());
                }
                self.recoveries.push(recovery);
            }
            TaskEvent::Restarted => {
                (self.is_reworked, attempt.returns) = (true, attempt.returns + 1);
                (self.in_result, attempt.candidate) = (true, Candidate::default());
                (attempt.work, attempt.reviewed, attempt.replaces) = (None, None, None);
            }
            TaskEvent::Stopped => self.status = Status::Stopped,
            TaskEvent::Resumed => (self.status, attempt.since) = (Status::Running, place),
        }
    }

    /// The reports of all its attempts, oldest first.
    pub fn reports(&self) -> impl Iterator<Item = &CheckedReport> {
        let attempts = self.earlier_attempts.iter().chain([&self.attempt]);
        attempts.flat_map(|attempt| &attempt.reports)
    }

    pub fn state(&self) -> TaskState {
        match &self.status {
            Status::Pending => TaskState::Pending,
            Status::Running => TaskState::Running,
            Status::Stopped => TaskState::Stopped,
            Status::Ended(End::Judged { state }) => *state,
            Status::Ended(End::Broke { .. }) => TaskState::Failed,
            Status::Ended(End::Unreachable | End::SkippedByUser) => TaskState::Skipped,
        }
    }

    /// Its line in a list of tasks.
    pub fn heading(&self) -> String {
        let spec = &self.spec;
        format!("{} {} (@{})", spec.id, spec.title, spec.agent)
    }

    pub fn is_running(&self) -> bool {
        self.status == Status::Running
    }

    /// Whether it holds its scope and its copy of the project.
    pub fn is_under_way(&self) -> bool {
        matches!(self.status, Status::Running | Status::Stopped)
    }

    /// Whether it has ended, and was not skipped.
    pub fn was_tried(&self) -> bool {
        matches!(
            self.status,
            Status::Ended(End::Judged { .. } | End::Broke { .. })
        )
    }

    pub fn can_be_mended(&self) -> bool {
        self.state().succeeded() && self.writes()
    }

    /// Blocked or partial, if that is what its agent last said.
    pub fn unfinished_state(&self) -> Option<TaskState> {
        match self.latest_report()?.verdict {
            Verdict::Accepted { state } if !state.succeeded() => Some(state),
            _ => None,
        }
    }

    pub fn writes(&self) -> bool {
        !self.spec.writes.is_empty()
    }

    /// The report that its agent has to answer for.
    pub fn latest_report(&self) -> Option<&CheckedReport> {
        self.attempt.reports.last()
    }

    pub fn was_asked_for_test(&self) -> bool {
        let mut verdicts = self.reports().map(|checked| &checked.verdict);
        verdicts.any(|verdict| *verdict == Verdict::TestWanted)
    }

    pub fn view(&self, at_work: bool, asking: bool, can_be_taken: bool, usage: Usage) -> TaskView {
        let activity = match self.attempt.step {
            _ if asking => TaskActivity::Asking,
            AttemptStep::Recovering => TaskActivity::Recovering,
            AttemptStep::Racing => TaskActivity::Racing,
            AttemptStep::Working if self.latest_report().is_some() => TaskActivity::Fixing,
            AttemptStep::Working => TaskActivity::Working,
            AttemptStep::Checking(_) | AttemptStep::Deciding(_) => TaskActivity::Checking,
            AttemptStep::Reviewing(_) => TaskActivity::Reviewing,
            AttemptStep::Rebasing | AttemptStep::Merging(_) => TaskActivity::Merging,
        };
        TaskView {
            task: self.spec.clone(),
            state: if self.is_running() && !at_work {
                TaskState::Stopped
            } else {
                self.state()
            },
            activity: (self.is_running() && at_work).then_some(activity),
            reports: self.reports().cloned().collect(),
            error: match &self.status {
                Status::Ended(End::Broke { error }) => Some(error.clone()),
                _ => None,
            },
            recoveries: self.recoveries.clone(),
            can_be_taken,
            race: None,
            can_pick: false,
            usage,
            started_at: self.started_at,
            waited: 0,
            ended_at: self.ended_at,
        }
    }
}
