//! What should be happening now, and what the user has allowed.

use std::collections::BTreeSet;

use convene_protocol::{
    Action, AppError, CommitId, Error, FileChange, FolderError, Grant, Handle, RequestId, Task,
    Timestamp,
};

use super::{Run, TaskRun};
use crate::{
    Checked, Job, Purpose, Span,
    event::{Halt, Stage, Step},
};

/// Each takes as much of the disk as the project, for a plan that may be declined.
const MAX_COPIES_AHEAD: usize = 8;
/// A provider that keeps naming a time and then refusing again is left to the user in the end.
const MAX_RESETS: u32 = 20;

impl Run {
    /// Whatever is not among these is to be stopped.
    pub fn jobs(&self) -> Vec<Job> {
        if let Some(at) = self.resumes_at() {
            return vec![Job::Alarm { at }];
        }
        if self.awaits_snapshot() && self.halt.is_none() {
            return vec![Job::Snapshot {
                unapplied: self.memory.unapplied.clone(),
            }];
        }
        let mut jobs: Vec<_> = self
            .due_turns()
            .map(|turn| Job::Turn(turn.id.clone()))
            .collect();
        let (Some(result), None) = (&self.result, &self.halt) else {
            return jobs;
        };
        jobs.extend(self.baseline_job());
        jobs.extend(self.baseline_deadline().map(|at| Job::Alarm { at }));
        let prove = |of, work: &Span, commands| Job::Prove {
            of,
            origin: result.base.clone(),
            work: work.clone(),
            commands,
        };
        match self.stage {
            Stage::FinalChecks => jobs.push(prove(Checked::Result, result, self.all_checks())),
            Stage::Inspect { subject: None, .. } => jobs.push(Job::Uncommitted {
                snapshot: result.base.clone(),
            }),
            _ => {}
        }

        let mut patterns = self.memory.off_limits.clone();
        patterns.retain(|pattern| !self.surveyed.contains(pattern));
        if let (Stage::Approve | Stage::Execute, Some(start), false) =
            (&self.stage, &self.start, patterns.is_empty())
        {
            jobs.push(Job::Survey {
                at: start.clone(),
                patterns,
            });
        }

        // Checks may share a database or a port, so they take turns unless the team says otherwise.
        let at_once = if self.setup.settings.parallel_checks {
            usize::MAX
        } else {
            1
        };
        for task in self
            .queue(|step| matches!(step, Step::Checking(_)))
            .take(at_once)
        {
            let (of, checks) = (Checked::Task(task.spec.id.clone()), &task.spec.checks);
            jobs.extend((task.work.as_ref()).map(|work| prove(of, work, checks.clone())));
        }
        for task in self.queue(|step| *step == Step::Rebasing) {
            let rebase = |work| Job::Rebase {
                task: task.spec.id.clone(),
                work,
                onto: result.head.clone(),
            };
            jobs.extend(task.work.clone().map(rebase));
        }
        if let Some(task) = self.queue(|step| matches!(step, Step::Merging(_))).next() {
            let merge = |work| Job::Merge {
                task: task.spec.id.clone(),
                work,
                result: result.clone(),
            };
            jobs.extend(task.work.clone().map(merge));
        }
        // A letter alone keeps no run at work. It waits for its recipient's next turn.
        if jobs.iter().any(|job| self.waits_on(job)) {
            let alarm = self.next_waking().map(|at| Job::Alarm { at });
            jobs.extend(alarm.filter(|alarm| !jobs.contains(alarm)));
        }
        jobs
    }

    /// While a plan awaits approval: how many copies of the project its tasks and their checks will use at once,
    /// and the commit that they start from.
    pub fn copies_ahead(&self) -> Option<(usize, CommitId)> {
        let (Stage::Approve, None, Some(draft), Some(result)) =
            (&self.stage, &self.halt, &self.draft, &self.result)
        else {
            return None;
        };
        let count = width(&draft.plan.tasks).min(self.setup.max_parallel());
        let for_checks = usize::from(self.baseline_lists().next().is_some());
        Some((
            count.min(MAX_COPIES_AHEAD) + for_checks,
            result.head.clone(),
        ))
    }

    /// Empty unless `result` is the run's result now.
    pub fn changes_of(&self, result: &Span) -> &[FileChange] {
        match self.result.as_ref() == Some(result) {
            true => &self.changes,
            false => &[],
        }
    }

    /// Whether the job moves the run on. The checks on the starting snapshot mostly only inform.
    pub fn waits_on(&self, job: &Job) -> bool {
        match job {
            Job::Baseline { .. } => self.baseline_deadline().is_some(),
            Job::Alarm { .. } => self.resumes_at().is_some(),
            Job::Turn(turn) => !self.is_waiting(turn),
            _ => true,
        }
    }

    /// Whether this error is no fault of the job's, so that the run should pause and later go on
    /// with the same job: the budget is spent, a provider's limit is reached, the disk fails, or a
    /// command needs the user's leave.
    pub fn stalls(&self, job: &Job, error: &Error) -> bool {
        let about_task = |turn| {
            self.open_turn(turn)
                .is_some_and(|open| open.turn.purpose.subject().is_some())
        };
        let is_awaited_reply = |turn| {
            let purpose = self.open_turn(turn).map(|open| &open.turn.purpose);
            purpose == Some(&Purpose::Chat)
                && self.halt.is_none()
                && matches!(self.stage, Stage::Resting { .. })
        };
        match (job, error) {
            (_, error) if error.wanted().is_some() => true,
            (Job::Baseline { .. }, _) => false,
            (
                _,
                Error::App(
                    AppError::BudgetSpent { .. }
                    | AppError::Database { .. }
                    | AppError::DatabaseDamaged { .. },
                ),
            ) => true,
            (_, Error::Folder(FolderError::Io { .. } | FolderError::Git { .. })) => true,
            // In discussion and planning the rest go on without a member.
            (Job::Turn(turn), Error::Model(error)) if error.is_limit() => {
                about_task(turn) || error.resets_at().is_some() && is_awaited_reply(turn)
            }
            _ => false,
        }
    }

    /// When the provider's limit that has halted the run ends, and the run goes on by itself.
    pub(crate) fn resumes_at(&self) -> Option<Timestamp> {
        match &self.halt {
            Some(Halt::Failed {
                error: Error::Model(error),
            }) if self.resets_awaited < MAX_RESETS => error.resets_at(),
            _ => None,
        }
    }

    pub(crate) fn awaits_snapshot(&self) -> bool {
        self.setup.team.is_some() && self.result.is_none()
    }

    fn queue(&self, at: impl Fn(&Step) -> bool) -> impl Iterator<Item = &TaskRun> {
        let mut queue: Vec<_> = self
            .tasks
            .iter()
            .filter(|task| task.is_running() && at(&task.step))
            .collect();
        queue.sort_by_key(|task| task.since);
        queue.into_iter()
    }

    /// The user's word on an action that needs it, or `None` until they have given it.
    pub fn permits(&self, agent: &Handle, request: &RequestId, action: &Action) -> Option<bool> {
        let granted = self
            .grant(agent, action)
            .is_some_and(|grant| self.grants.contains(&grant));
        self.answers
            .get(request)
            .copied()
            .or(granted.then_some(true))
    }

    pub fn answers_to(&self, inquiry: &RequestId) -> Option<&[String]> {
        self.replies.get(inquiry).map(Vec::as_slice)
    }

    /// What lets this member take exactly this action without asking. Nothing widens a scope for good.
    pub fn grant(&self, agent: &Handle, action: &Action) -> Option<Grant> {
        if action.is_about_work() {
            return None;
        }
        Some(Grant {
            agent: self.setup.member(agent)?.id.clone(),
            action: action.clone(),
        })
    }

    /// Whether another model call may begin.
    pub fn affords(&self, spent: u64) -> bool {
        self.budget.is_none_or(|budget| spent < budget)
    }
}

/// The most tasks that become ready together, if all take equally long.
fn width(tasks: &[Task]) -> usize {
    let (mut waiting, mut done, mut widest) = (Vec::from_iter(tasks), BTreeSet::new(), 0);
    loop {
        let is_ready = |task: &mut &Task| task.after.iter().all(|id| done.contains(id));
        let ready = Vec::from_iter(waiting.extract_if(.., is_ready).map(|task| &task.id));
        if ready.is_empty() {
            return widest;
        }
        widest = widest.max(ready.len());
        done.extend(ready);
    }
}
