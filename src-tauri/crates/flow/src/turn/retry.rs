//! Which failed turns can be taken again, and how.

use convene_protocol::{AppError, Error, Handle, MessageBody, Remedy, Result, TaskId, TurnId};

use super::FailedTurn;
use crate::{
    Event, Purpose, Run, Turn,
    event::Halt,
    rules::Rules,
    stage::Stage,
    task::{End, Status},
};

pub(crate) enum Retry {
    /// The failure holds up the whole run.
    Resume,
    Task(TaskId),
    Reply(Handle),
    /// The run goes back to this stage, and on from there as it did before.
    Enter(Stage),
}

impl Run {
    pub fn retriable(&self) -> Vec<TurnId> {
        let failed = self.turns.failed.iter();
        failed
            .filter(|failed| self.way_to_retry(failed).is_some())
            .map(|failed| failed.id.clone())
            .collect()
    }

    pub(crate) fn way_to_retry(&self, failed: &FailedTurn) -> Option<Retry> {
        let (id, agent, purpose) = (&failed.id, &failed.agent, &failed.purpose);
        let halted_by_failure = matches!(self.halt, Some(Halt::Failed { .. }));
        // One cause is mended once.
        let all = self.turns.failed.iter();
        let alike = all.filter(|it| it.purpose == *purpose && it.error == failed.error);
        let due = alike.map(|it| it.agent.clone()).collect();
        let essential_to = purpose.properties().essential_to;
        let holds_up_run = essential_to.is_some_and(|is_stage| is_stage(&self.stage));
        match (purpose, &self.stage) {
            _ if holds_up_run || self.open_turn(id).is_some() => {
                halted_by_failure.then_some(Retry::Resume)
            }
            // One view is not essential, but a table halts when it has too few.
            (Purpose::Roundtable, Stage::Roundtable) => halted_by_failure.then_some(Retry::Resume),
            (Purpose::Chat, _) => {
                let may_speak = matches!(self.halt, None | Some(Halt::Talking));
                (may_speak && self.discussion.failed_replies.contains_key(agent))
                    .then(|| Retry::Reply(agent.clone()))
            }
            _ if self.halt.is_some() => None,
            (Purpose::Discuss, Stage::Resting { .. }) if self.planning.draft.is_none() => {
                Some(Retry::Enter(Stage::Opinions { due }))
            }
            (Purpose::Plan, Stage::Approve) => Some(Retry::Enter(Stage::Proposals { due })),
            _ if self.is_settled() => None,
            (Purpose::Summary, Stage::Finished) => Some(Retry::Enter(Stage::Summary)),
            (Purpose::Execute(task) | Purpose::Fix(task), _) => {
                // Once a race is over, its task stands for its entries.
                let is_racing = self.task(&task.planned())?.is_racing();
                let task = &if is_racing {
                    task.clone()
                } else {
                    task.planned()
                };
                let broke = matches!(self.task(task)?.status, Status::Ended(End::Broke { .. }));
                broke.then(|| Retry::Task(task.clone()))
            }
            _ => None,
        }
    }
}

impl Rules<'_> {
    pub fn note_failure(&mut self, turn: &Turn, error: &Error) {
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

    pub fn retry(&mut self, turn: &TurnId) -> Result<()> {
        let failed = self.turns.failed.iter().find(|failed| failed.id == *turn);
        match failed.and_then(|failed| self.way_to_retry(failed)) {
            None => return Err(AppError::NotNow.into()),
            Some(Retry::Resume) => return self.resume(None, 0),
            Some(Retry::Task(task)) => return self.remedy(&task, Remedy::Retry),
            Some(Retry::Reply(agent)) => self.emit(Event::ReplyOwed { agent }),
            Some(Retry::Enter(stage)) => self.enter(stage),
        }
        Ok(())
    }
}
