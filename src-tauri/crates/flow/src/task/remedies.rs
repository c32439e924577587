//! What the user can do about a task that has not succeeded.

use convene_protocol::{AppError, Notice, Remedy, Result, TaskId};

use super::{End, Status, TaskRun};
use crate::{
    Purpose, Run, TaskEvent, acceptance::BlindEvent, event::Halt, plan, rules::Rules, stage::Stage,
};

impl Run {
    /// Whether the user can have a task's work merged although it has not succeeded.
    pub(crate) fn can_take(&self, task: &TaskRun) -> bool {
        let is_allowed = |guard: crate::WriteGuard| {
            let mut paths = task.attempt.candidate.files.iter().map(|file| &file.path);
            paths.all(|path| {
                !guard.is_off_limits(path) || task.attempt.candidate.restored.contains(path)
            })
        };
        matches!(task.status, Status::Ended(_))
            && !task.state().succeeded()
            && !self.is_settled()
            && task.attempt.holds_candidate()
            && task.latest_report().is_some()
            && !task.attempt.candidate.files.is_empty()
            && task.attempt.candidate.conflicted.is_empty()
            && self.guard(Some(task)).is_ok_and(is_allowed)
    }
}

impl Rules<'_> {
    pub fn remedy(&mut self, id: &TaskId, remedy: Remedy) -> Result<()> {
        if let Remedy::Pick { agent } = remedy {
            return self.pick(id, agent);
        }
        let is_in_race = self.task_is(&id.planned(), |task| task.is_racing());
        if id.is_entry() && !(is_in_race && matches!(remedy, Remedy::Retry | Remedy::Skip)) {
            return Err(AppError::NotNow.into());
        }
        let task = self.task(id).ok_or_else(|| AppError::TaskNotFound {
            task: id.to_string(),
        })?;
        match (&remedy, &task.status) {
            _ if task.state().succeeded() => return Err(AppError::NotNow.into()),
            (Remedy::Stop, Status::Stopped) => return Ok(()),
            // It stopped with its whole run, and goes on with that.
            (Remedy::Retry, Status::Running) if self.halt != Some(Halt::Budget) => {
                self.go_on();
                return Ok(());
            }
            (Remedy::Stop, Status::Running)
            | (Remedy::Retry, Status::Stopped | Status::Ended(_)) => {}
            (Remedy::Stop | Remedy::Retry | Remedy::Pick { .. }, _) => {
                return Err(AppError::NotNow.into());
            }
            (Remedy::Take, _) if !self.can_take(task) => return Err(AppError::NotNow.into()),
            (Remedy::Reassign { .. } | Remedy::Skip | Remedy::Amend { .. } | Remedy::Take, _) => {}
        }
        let stopped = task.status == Status::Stopped;
        self.may_reopen()?;
        if let Remedy::Reassign { agent } = &remedy {
            let mut spec = task.spec.clone();
            (spec.agent, spec.race) = (agent.clone(), Vec::new());
            plan::validate_task(&spec, &self.setup)?;
        }
        let task = id.clone();
        let its_turn = |purpose: &Purpose| purpose.subject() == Some(id);
        match remedy {
            Remedy::Stop => {
                // Its own turn waits to go on. The controller's session is needed for other things.
                self.drop_turns(|purpose| *purpose == Purpose::Recover(id.clone()));
                self.change(&task, TaskEvent::Stopped);
                self.notice(Notice::TaskStopped { task });
            }
            Remedy::Retry if stopped => {
                self.change(&task, TaskEvent::Resumed);
                self.notice(Notice::TaskResumed { task });
                self.go_on();
            }
            Remedy::Retry => {
                self.notice(Notice::TaskRetried { task });
                self.reopen(id, 1);
            }
            Remedy::Reassign { agent } => {
                self.drop_turns(its_turn);
                self.notice(Notice::TaskReassigned {
                    task: task.clone(),
                    agent: self.setup.speaker(&agent).name,
                });
                self.change(&task, TaskEvent::Reassigned { agent });
                self.reopen(id, 1);
            }
            Remedy::Amend { terms } => return self.edit_terms(id, terms),
            Remedy::Take => self.take_as_is(id),
            Remedy::Pick { .. } => {}
            Remedy::Skip => {
                self.drop_turns(its_turn);
                self.end_task(id, End::SkippedByUser);
                self.notice(Notice::TaskSkipped { task });
            }
        }
        Ok(())
    }

    /// Fails once the user has taken the result or thrown it away, since more work is then a follow-up.
    pub fn may_reopen(&self) -> Result<()> {
        match self.is_settled() {
            true => Err(AppError::ResultSettled.into()),
            false => Ok(()),
        }
    }

    /// All that did not succeed, but for what the user chose to skip.
    pub fn try_again(&mut self) {
        let failed = self.ids(|task| task.was_tried() && !task.state().succeeded());
        if failed.is_empty()
            && self.blind_tester().is_some()
            && self.proof().is_some_and(|it| it.misses_criteria())
        {
            self.note_blind(BlindEvent::Reset);
            self.enter(Stage::Accept);
        } else if failed.is_empty() && !self.result_passes() {
            self.enter(Stage::FinalChecks);
        }
        for task in failed {
            self.reopen(&task, 1);
        }
    }
}
