//! What a run does when a turn or a job fails, or a member turns out to be limited.

use convene_protocol::{
    AppError, Error, Handle, MessageBody, Notice, Remedy, Result, Review, TurnId,
};

use super::Rules;
use crate::{
    Checked, Event, Job, Member, Purpose, Turn,
    event::{Halt, Stage},
    run::Retry,
    turn::FailedTurn,
};

impl Rules<'_> {
    pub(super) fn turn_failed(&mut self, turn: &Turn, error: Error) {
        self.note_failure(turn, &error);
        match &turn.purpose {
            Purpose::Roundtable => self.miss_view(turn, error),
            Purpose::Ask(call) => self.leave_unanswered(call, error),
            Purpose::Cite => self.cited(""),
            Purpose::Describe(place) => self.described(*place, None),
            // The rest go on without it.
            Purpose::Discuss | Purpose::Plan | Purpose::Compact | Purpose::Wake => {}
            Purpose::Steer | Purpose::Merge | Purpose::Synthesis | Purpose::Inspect => {
                self.emit(Event::Halted {
                    halt: Halt::Failed { error },
                })
            }
            Purpose::Execute(task) | Purpose::Fix(task) => self.break_task(task, error),
            Purpose::Review(task) => self.reviewed(
                task,
                Review::NotReviewed {
                    reviewer: turn.agent.clone(),
                    error,
                },
            ),
            Purpose::Recover(task) => self.end_as_reported(task),
            Purpose::Replan => self.enter(Stage::Summary),
            // The verdicts stand without it.
            Purpose::Summary => self.enter(Stage::Finished),
            Purpose::Chat => self.emit(Event::ReplyFailed {
                agent: turn.agent.clone(),
                error,
            }),
        }
    }

    fn note_failure(&mut self, turn: &Turn, error: &Error) {
        let failed = FailedTurn {
            id: turn.id.clone(),
            agent: turn.agent.clone(),
            purpose: turn.purpose.clone(),
            error: error.clone(),
        };
        self.emit(Event::TurnFailed { failed });
        if turn.purpose != Purpose::Roundtable {
            self.show(MessageBody::Failure {
                speaker: Some(self.setup.speaker(&turn.agent)),
                task: turn.purpose.subject().cloned(),
                error: error.clone(),
                turn: Some(turn.id.clone()),
            });
        }
    }

    pub(super) fn retry(&mut self, turn: &TurnId) -> Result<()> {
        let failed = self.failed_turns.iter().find(|failed| failed.id == *turn);
        match failed.and_then(|failed| self.way_to_retry(failed)) {
            None => return Err(AppError::NotNow.into()),
            Some(Retry::Resume) => return self.resume(None, 0),
            Some(Retry::Task(task)) => return self.remedy(&task, Remedy::Retry),
            Some(Retry::Reply(agent)) => self.emit(Event::ReplyOwed { agent }),
            Some(Retry::Enter(stage)) => self.enter(stage),
        }
        Ok(())
    }

    pub(super) fn job_failed(&mut self, job: Job, error: Error) {
        match job {
            Job::Turn(turn) => self.end_turn(&turn, crate::TurnOutput::failed(error)),
            Job::Rebase { task, .. }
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
            Job::Alarm { .. } => {}
            // Most likely the folder is no repository, which trying again would not change.
            Job::Uncommitted { .. } => {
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

    pub(super) fn stalling(&mut self, job: &Job, error: &Error) {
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
        if self
            .jobs()
            .iter()
            .any(|other| other != job && self.waits_on(other))
        {
            self.notice(Notice::Pausing);
        }
    }

    pub(super) fn restrict(&mut self, agent: Handle, cause: Error) {
        if self.setup.member(&agent).is_some_and(Member::can_write) {
            self.warn(&agent, cause);
            self.tell_controller(crate::brief::restricted(&agent));
            self.emit(Event::Restricted { agent });
        }
    }

    pub(super) fn warn(&mut self, agent: &Handle, error: Error) {
        if !self.warnings.contains(&(agent.clone(), error.clone())) {
            let (speaker, agent) = (self.setup.speaker(agent), agent.clone());
            self.show(MessageBody::Warning {
                speaker,
                error: error.clone(),
            });
            self.emit(Event::Warned { agent, error });
        }
    }

    pub(super) fn halt_for(&mut self, error: Error) {
        self.show_failure(None, None, &error);
        self.emit(Event::Halted {
            halt: Halt::Failed { error },
        });
    }
}
