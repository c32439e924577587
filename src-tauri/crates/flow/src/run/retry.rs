//! Which failed turns can be taken again, and how.

use convene_protocol::{Handle, TaskId, TurnId};

use super::{Run, Status};
use crate::{
    Purpose,
    event::{End, Halt, Stage},
    turn::FailedTurn,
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
        let failed = self.failed_turns.iter();
        failed
            .filter(|failed| self.way_to_retry(failed).is_some())
            .map(|failed| failed.id.clone())
            .collect()
    }

    pub(crate) fn way_to_retry(&self, failed: &FailedTurn) -> Option<Retry> {
        let FailedTurn {
            id, agent, purpose, ..
        } = failed;
        let halted_by_failure = matches!(self.halt, Some(Halt::Failed { .. }));
        let due = vec![agent.clone()];
        match (purpose, &self.stage) {
            _ if self.open_turn(id).is_some() => halted_by_failure.then_some(Retry::Resume),
            (Purpose::Steer, Stage::Steer)
            | (Purpose::Merge, Stage::Merge)
            | (Purpose::Roundtable, Stage::Roundtable)
            | (Purpose::Synthesis, Stage::Synthesis)
            | (Purpose::Inspect, Stage::Inspect { .. }) => {
                halted_by_failure.then_some(Retry::Resume)
            }
            (Purpose::Chat, _) => {
                let may_speak = matches!(self.halt, None | Some(Halt::Talking));
                (may_speak && self.failed_replies.contains_key(agent))
                    .then(|| Retry::Reply(agent.clone()))
            }
            _ if self.halt.is_some() => None,
            (Purpose::Discuss, Stage::Resting { .. }) if self.draft.is_none() => {
                Some(Retry::Enter(Stage::Opinions { due }))
            }
            (Purpose::Plan, Stage::Approve) => Some(Retry::Enter(Stage::Proposals { due })),
            _ if self.is_settled() => None,
            (Purpose::Summary, Stage::Finished) => Some(Retry::Enter(Stage::Summary)),
            (Purpose::Execute(task) | Purpose::Fix(task), _) => {
                let broke = matches!(self.task(task)?.status, Status::Ended(End::Broke { .. }));
                broke.then(|| Retry::Task(task.clone()))
            }
            _ => None,
        }
    }
}

impl FailedTurn {
    /// Whether a turn of this agent, for this purpose, takes its place.
    pub(super) fn gives_way_to(&self, agent: &Handle, purpose: &Purpose) -> bool {
        match self.purpose.own_task() {
            Some(task) => purpose.own_task() == Some(task),
            None => self.agent == *agent && self.purpose == *purpose,
        }
    }
}
