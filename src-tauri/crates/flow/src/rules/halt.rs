//! What pauses a run, and what sets it going again.

use convene_protocol::{AppError, Error, FolderError, Notice, Result, Timestamp};

use super::Rules;
use crate::{
    Checked, Event, Job, Purpose, Run, TaskEvent, event::Halt, stage::Stage, task::Status,
};

/// A provider that keeps naming a time and then refusing again is left to the user in the end.
const MAX_RESETS: u32 = 20;

impl Run {
    /// Whether this error is no fault of the job's, so that the run should pause and later go on
    /// with the same job: the budget is spent, a provider's limit is reached or its key is missing or
    /// wrong, the disk fails, or a command needs the user's leave.
    pub fn stalls(&self, job: &Job, error: &Error) -> bool {
        let about_task = |turn| {
            self.open_turn(turn).is_some_and(|open| {
                open.turn.purpose.subject().is_some() || open.turn.purpose == Purpose::Accept
            })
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
            (Job::Turn(turn), error) if error.wants_key_of().is_some() => about_task(turn),
            (Job::Turn(turn), Error::Model(error)) if error.is_limit() => {
                about_task(turn) || error.resets_at().is_some() && is_awaited_reply(turn)
            }
            _ => false,
        }
    }

    /// The time at which the provider's limit that has halted the run ends, and the run goes on by itself.
    pub(crate) fn resumes_at(&self) -> Option<Timestamp> {
        match &self.halt {
            Some(Halt::Failed {
                error: Error::Model(error),
            }) if self.resets_awaited < MAX_RESETS => error.resets_at(),
            _ => None,
        }
    }

    /// Whether another model call may begin.
    pub fn affords(&self, spent: u64) -> bool {
        self.budget.is_none_or(|budget| spent < budget)
    }
}

impl Rules<'_> {
    pub fn stop(&mut self) {
        let at_work =
            self.due_turns().next().is_some() || self.jobs().iter().any(|job| self.waits_on(job));
        if at_work {
            self.halt(Halt::Stopped);
            self.notice(Notice::Stopped);
        }
    }

    pub fn resume(&mut self, budget: Option<u64>, spent: u64) -> Result<()> {
        let budget_tokens = budget.or(self.budget);
        let too_little = budget_tokens.is_some_and(|budget| budget <= spent);
        if too_little && (budget.is_some() || self.halt == Some(Halt::Budget)) {
            return Err(AppError::BudgetSpent { spent }.into());
        }
        let before = self.history.length;
        let failed = matches!(&self.halt, Some(Halt::Failed { error }) if error.wanted().is_none());
        if self.halt.is_none() && self.stage == Stage::Finished && !self.is_done() {
            self.may_reopen()?;
            self.try_again();
        }
        if self.halt.is_some() || budget_tokens != self.budget {
            self.emit(Event::Resumed { budget_tokens });
        }
        if failed {
            self.recall_members();
        }
        for task in self.ids(|task| task.status == Status::Stopped) {
            self.change(&task, TaskEvent::Resumed);
        }
        for agent in self.discussion.failed_replies.clone().into_keys() {
            self.emit(Event::ReplyOwed { agent });
        }
        if self.history.length > before {
            self.notice(Notice::Resumed);
        }
        Ok(())
    }

    /// Unlike the user's Resume, it leaves the tasks that they have stopped as they are.
    pub fn resume_after_reset(&mut self) {
        self.go_on();
        self.recall_members();
        self.notice(Notice::Resumed);
    }

    /// A decision of the user's ends a halt.
    pub fn go_on(&mut self) {
        if self.halt.is_some() {
            self.emit(Event::Resumed {
                budget_tokens: self.budget,
            });
        }
    }

    pub fn stalling(&mut self, job: &Job, error: &Error) {
        let turn = match job {
            Job::Turn(turn) => self.open_turn(turn).map(|open| open.turn.clone()),
            _ => None,
        };
        match (error, self.budget, turn) {
            (Error::App(AppError::BudgetSpent { .. }), Some(budget), _) => {
                self.notice(Notice::BudgetReached { budget })
            }
            // It is a question, which the run's need puts.
            _ if error.wanted().is_some() => {}
            (.., Some(turn)) => {
                self.note_failure(&turn, error);
                // It stays open, so no view will tell of it.
                if turn.purpose == Purpose::Roundtable {
                    self.show_failure(Some(&turn.agent), None, error);
                }
            }
            (.., None) => self.show_failure(None, None, error),
        }
        if self.jobs().iter().any(|it| it != job && self.waits_on(it)) {
            self.notice(Notice::Pausing);
        }
    }

    pub fn job_failed(&mut self, job: Job, error: Error) {
        match job {
            Job::Turn(turn) => self.end_turn(&turn, crate::TurnOutput::failed(error)),
            Job::Rebase { task, .. }
            | Job::CrossTest { task, .. }
            | Job::Merge { task, .. }
            | Job::Prove {
                of: Checked::Task(task),
                ..
            } => {
                self.show_failure(None, Some(&task), &error);
                self.break_task(&task, error);
            }
            Job::Baseline { commands, .. } => {
                self.show_failure(None, None, &error);
                // What keeps these from running, such as a broken set-up, would keep the rest too.
                let rest = self.baseline_lists().flatten().cloned();
                self.emit(Event::BaselineChecked {
                    results: Vec::new(),
                    commands: commands.into_iter().chain(rest).collect(),
                    known_failures: Vec::new(),
                });
            }
            Job::TryTests(_) => self.trial_failed(error),
            Job::Alarm { .. } => {}
            // Most likely the request must be put differently.
            Job::FindChanges { .. } => {
                self.show_failure(None, None, &error);
                self.rest();
            }
            Job::Snapshot { .. }
            | Job::Survey { .. }
            | Job::Prove {
                of: Checked::Result,
                ..
            } => self.halt_for(error),
        }
    }

    pub fn halt_for(&mut self, error: Error) {
        self.show_failure(None, None, &error);
        self.halt(Halt::Failed { error });
    }
}
