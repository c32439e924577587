//! What becomes of a task that is blocked or partial.

use convene_protocol::{
    Inquiry, MessageBody, Question, Recovery, RecoveryAction, Result, TaskId, TaskState,
};

use super::{AttemptStep, End, TaskRun, advice};
use crate::{Event, TaskEvent, rules::Rules};

/// For each task. After that it is the user's to decide.
const MAX_RECOVERIES: usize = 2;

impl Rules<'_> {
    pub fn recover_or_end(&mut self, id: &TaskId) {
        if self.task_is(id, |task| {
            task.recoveries.len() < MAX_RECOVERIES && !id.is_entry()
        }) {
            self.move_to(id, AttemptStep::Recovering);
        } else {
            self.end_as_reported(id);
        }
    }

    /// The recovery as it is carried out. The error is for the model.
    pub fn admit_recovery(&self, id: &TaskId, recovery: Recovery) -> Result<Recovery, String> {
        match &recovery.action {
            // Only a task whose work is in the result can hold the fault.
            RecoveryAction::Reopen { task } if !self.task_is(task, TaskRun::can_be_mended) => {
                Err(format!(
                    "\"task\" must be a task that has succeeded and that changes files, which {task:?} is not",
                    task = task.as_str()
                ))
            }
            RecoveryAction::Amend { terms } => Ok(Recovery {
                action: RecoveryAction::Amend {
                    terms: self.amended(id, terms.clone())?,
                },
                ..recovery
            }),
            _ => Ok(recovery),
        }
    }

    pub fn recover(&mut self, id: &TaskId, recovery: Recovery) {
        let Some(round) = self.task(id).map(|task| task.attempt.round) else {
            return;
        };
        let controller = self.setup.controller.clone();
        self.move_to(id, AttemptStep::Working);
        match &recovery.action {
            RecoveryAction::Retry => self.advise(id, advice::from_controller(&recovery.brief)),
            RecoveryAction::Reopen { task } => {
                self.restart(task);
                self.advise(task, advice::fault_found(id, &recovery.brief));
                self.change(task, TaskEvent::Reopened { round: 1 });
                self.advise(id, advice::fault_mended(task, &recovery.brief));
                self.change(id, TaskEvent::Reopened { round });
            }
            RecoveryAction::Amend { terms } => self.propose_terms(
                controller.clone(),
                id,
                terms.clone(),
                recovery.brief.clone(),
            ),
            RecoveryAction::AskUser => {
                let inquiry = Inquiry {
                    id: format!("{}-question-{}", self.setup.id, self.history.length).into(),
                    turn: None,
                    agent: controller.clone(),
                    task: Some(id.clone()),
                    questions: vec![Question {
                        text: recovery.brief.clone(),
                        options: Vec::new(),
                        multiple: false,
                    }],
                };
                self.emit(Event::Inquired { inquiry });
            }
            // The controller has just read the report, so it is not told again.
            RecoveryAction::GiveUp => {
                let state = self.unfinished_state(id).unwrap_or(TaskState::Failed);
                let end = End::Judged { state };
                self.change(id, TaskEvent::Ended { end });
            }
        }
        let recovered = TaskEvent::Recovered {
            recovery: recovery.clone(),
        };
        self.change(id, recovered);
        self.show(MessageBody::Recovery {
            speaker: self.setup.speaker(&controller),
            task: id.clone(),
            recovery,
        });
    }

    /// Recovery has come to nothing. A task that was only sent back still has its rounds.
    pub fn end_as_reported(&mut self, id: &TaskId) {
        self.move_to(id, AttemptStep::Working);
        if let Some(state) = self.unfinished_state(id) {
            self.end_task(id, End::Judged { state });
        }
    }

    fn unfinished_state(&self, id: &TaskId) -> Option<TaskState> {
        self.task(id).and_then(TaskRun::unfinished_state)
    }

    /// The end of a task that cannot go on: blocked or partial if its agent last said so.
    pub fn reported_end(&self, id: &TaskId) -> End {
        let unfinished = self.unfinished_state(id);
        unfinished.map_or(End::Unreachable, |state| End::Judged { state })
    }

    pub fn advise(&mut self, id: &TaskId, text: String) {
        self.change(id, TaskEvent::Advised { text });
    }
}
