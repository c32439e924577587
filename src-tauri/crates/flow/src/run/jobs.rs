//! What should be happening now.

use crate::{
    Checked, Job, Run, Span,
    stage::Stage,
    task::{AttemptStep, TaskRun},
};

impl Run {
    /// Whatever is not among these is to be stopped.
    pub fn jobs(&self) -> Vec<Job> {
        if let Some(at) = self.resumes_at() {
            return vec![Job::Alarm { at }];
        }
        if self.awaits_snapshot() && self.halt.is_none() {
            return vec![Job::Snapshot {
                unapplied: self.conversation.unapplied.clone(),
            }];
        }
        let mut jobs = Vec::from_iter(self.due_turns().map(|turn| Job::Turn(turn.id.clone())));
        let (Some(result), None) = (&self.result.span, &self.halt) else {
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
            Stage::Inspect {
                subject: None,
                ref request,
                ..
            } => jobs.push(Job::FindChanges {
                result: result.clone(),
                request: request.clone(),
            }),
            _ => {}
        }

        let mut patterns = self.conversation.off_limits.clone();
        patterns.retain(|pattern| !self.planning.surveyed.contains(pattern));
        if let (Stage::Approve | Stage::Execute, Some(start), false) =
            (&self.stage, &self.result.start, patterns.is_empty())
        {
            let at = start.clone();
            jobs.push(Job::Survey { at, patterns });
        }

        // Checks may share a database or a port, so they take turns unless the team says otherwise.
        let at_once = if self.setup.settings.parallel_checks {
            usize::MAX
        } else {
            1
        };
        let checking = self
            .queue(|step| matches!(step, AttemptStep::Checking(_) | AttemptStep::Racing))
            .filter_map(|task| {
                let (of, checks) = (Checked::Task(task.spec.id.clone()), &task.spec.checks);
                match task.attempt.step {
                    AttemptStep::Racing => self.cross_job(task),
                    _ => Some(prove(of, task.attempt.work.as_ref()?, checks.clone())),
                }
            });
        // They share a copy with the checks on the starting snapshot.
        let blind = self.blind_job().filter(|_| self.baseline_job().is_none());
        jobs.extend(checking.chain(blind).take(at_once));
        for task in self.queue(|step| *step == AttemptStep::Rebasing) {
            let rebase = |work| Job::Rebase {
                task: task.spec.id.clone(),
                work,
                onto: result.head.clone(),
            };
            jobs.extend(task.attempt.work.clone().map(rebase));
        }
        let mut merging = self.queue(|step| matches!(step, AttemptStep::Merging(_)));
        if let Some(task) = merging.find(|it| !it.spec.id.is_entry()) {
            let merge = |work| Job::Merge {
                task: task.spec.id.clone(),
                work,
                result: result.clone(),
            };
            jobs.extend(task.attempt.to_merge().map(merge));
        }
        // A letter alone keeps no run at work. It waits for its recipient's next turn.
        if jobs.iter().any(|job| self.waits_on(job)) {
            let alarm = self.next_waking().map(|at| Job::Alarm { at });
            jobs.extend(alarm.filter(|alarm| !jobs.contains(alarm)));
        }
        jobs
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

    pub(crate) fn awaits_snapshot(&self) -> bool {
        self.setup.team.is_some() && self.result.span.is_none()
    }

    fn queue(&self, at: impl Fn(&AttemptStep) -> bool) -> impl Iterator<Item = &TaskRun> {
        let mut queue = Vec::from_iter(self.tasks.with_entries());
        queue.retain(|task| task.is_running() && at(&task.attempt.step));
        queue.sort_by_key(|task| task.attempt.since);
        queue.into_iter()
    }

    /// Whether all that is due is checks that only inform the user.
    pub fn only_informs(&self) -> bool {
        matches!(&self.jobs()[..], [job @ Job::Baseline { .. }] if !self.waits_on(job))
    }
}
