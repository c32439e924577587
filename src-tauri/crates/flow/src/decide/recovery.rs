//! What becomes of a task that is blocked or partial, and of an agent's questions to the user.

use convene_protocol::{
    AppError, Inquiry, MessageBody, Question, Recovery, RecoveryAction, RequestId, Result, TaskId,
    TaskState, TurnId,
};

use super::{Rules, message::within_limit};
use crate::{
    Event, brief,
    event::{End, Step},
    run::TaskRun,
};

/// For each task. After that it is the user's to decide.
const MAX_RECOVERIES: usize = 2;

impl Rules<'_> {
    pub(super) fn recover_or_end(&mut self, id: &TaskId) {
        if self
            .task(id)
            .is_some_and(|task| task.recoveries.len() < MAX_RECOVERIES)
        {
            self.move_to(id, Step::Recovering);
        } else {
            self.end_as_reported(id);
        }
    }

    /// The recovery as it is carried out. The error is for the model.
    pub(super) fn admit_recovery(
        &self,
        id: &TaskId,
        recovery: Recovery,
    ) -> Result<Recovery, String> {
        match &recovery.action {
            // Only a task whose work is in the result can hold the fault.
            RecoveryAction::Reopen { task }
                if !self.task(task).is_some_and(TaskRun::can_be_mended) =>
            {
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

    pub(super) fn recover(&mut self, id: &TaskId, recovery: Recovery) {
        let Some(round) = self.task(id).map(|task| task.round) else {
            return;
        };
        let controller = self.setup.controller.clone();
        self.move_to(id, Step::Working);
        match &recovery.action {
            RecoveryAction::Retry => {
                self.advise(id, brief::advice::from_controller(&recovery.brief))
            }
            RecoveryAction::Reopen { task } => {
                self.emit(Event::TaskRestarted { task: task.clone() });
                self.advise(task, brief::advice::fault_found(id, &recovery.brief));
                self.emit(Event::TaskReopened {
                    task: task.clone(),
                    round: 1,
                });
                self.advise(id, brief::advice::fault_mended(task, &recovery.brief));
                self.emit(Event::TaskReopened {
                    task: id.clone(),
                    round,
                });
            }
            RecoveryAction::Amend { terms } => self.propose_terms(
                controller.clone(),
                id,
                terms.clone(),
                recovery.brief.clone(),
            ),
            RecoveryAction::AskUser => {
                let inquiry = Inquiry {
                    id: format!("{}-question-{}", self.setup.id, self.length).into(),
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
            RecoveryAction::GiveUp => self.emit(Event::TaskEnded {
                task: id.clone(),
                end: End::Judged {
                    state: self.unfinished_state(id).unwrap_or(TaskState::Failed),
                },
            }),
        }
        self.emit(Event::TaskRecovered {
            task: id.clone(),
            recovery: recovery.clone(),
        });
        self.show(MessageBody::Recovery {
            speaker: self.setup.speaker(&controller),
            task: id.clone(),
            recovery,
        });
    }

    /// Recovery has come to nothing. A task that was only sent back still has its rounds.
    pub(super) fn end_as_reported(&mut self, id: &TaskId) {
        self.move_to(id, Step::Working);
        if let Some(state) = self.unfinished_state(id) {
            self.end_task(id, End::Judged { state });
        }
    }

    fn unfinished_state(&self, id: &TaskId) -> Option<TaskState> {
        self.task(id).and_then(TaskRun::unfinished_state)
    }

    /// For a task that cannot go on: blocked or partial if its agent last said so.
    pub(super) fn reported_end(&self, id: &TaskId) -> End {
        let unfinished = self.unfinished_state(id);
        unfinished.map_or(End::Unreachable, |state| End::Judged { state })
    }

    pub(super) fn advise(&mut self, id: &TaskId, text: String) {
        self.emit(Event::TaskAdvised {
            task: id.clone(),
            text,
        });
    }

    pub(super) fn inquire(&mut self, turn: TurnId, id: RequestId, questions: Vec<Question>) {
        let Some(open) = self.open_turn(&turn) else {
            return;
        };
        let (agent, task) = (open.turn.agent.clone(), open.turn.purpose.task().cloned());
        if self.answers_to(&id).is_none() && !self.inquiries.iter().any(|inquiry| inquiry.id == id)
        {
            self.emit(Event::Inquired {
                inquiry: Inquiry {
                    id,
                    turn: Some(turn),
                    agent,
                    task,
                    questions,
                },
            });
        }
    }

    pub(super) fn reply(&mut self, id: &RequestId, answers: Vec<String>) -> Result<()> {
        let inquiry = self
            .inquiries
            .iter()
            .find(|inquiry| inquiry.id == *id)
            .ok_or(AppError::NotNow)?
            .clone();
        if answers.len() != inquiry.questions.len() {
            return Err(AppError::AnswerCount {
                count: convene_protocol::count(inquiry.questions.len()),
            }
            .into());
        }
        let answers = answers
            .iter()
            .map(|answer| within_limit(answer).map(str::to_owned))
            .collect::<Result<Vec<_>>>()?;
        self.emit(Event::Replied {
            inquiry: id.clone(),
            answers: answers.clone(),
        });
        let told = brief::advice::from_user(&inquiry.questions, &answers);
        if let (None, Some(task)) = (&inquiry.turn, &inquiry.task) {
            self.advise(task, told.clone());
        }
        self.tell_controller(told);
        self.show(MessageBody::Answers { inquiry, answers });
        Ok(())
    }
}
