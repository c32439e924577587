//! A turn, and what it is for. These types are stored, as part of a run's log.

use convene_protocol::{Error, Handle, RequestId, TaskId, TurnId, TurnKind};
use serde::{Deserialize, Serialize};

use crate::reply::Marker;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub id: TurnId,
    pub agent: Handle,
    pub purpose: Purpose,
    /// How many repair turns this purpose has taken, this one included.
    pub repairs: u32,
    pub brief: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedTurn {
    pub id: TurnId,
    pub agent: Handle,
    pub purpose: Purpose,
    pub error: Error,
}

impl Turn {
    pub fn kind(&self) -> TurnKind {
        if self.repairs > 0 {
            TurnKind::Repair
        } else {
            self.purpose.kind()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "of", rename_all = "snake_case")]
pub enum Purpose {
    Discuss,
    Steer,
    Plan,
    Merge,
    Execute(TaskId),
    Fix(TaskId),
    Review(TaskId),
    Recover(TaskId),
    /// Plans the repair of the combined result.
    Replan,
    Summary,
    Chat,
    Roundtable,
    Synthesis,
    Inspect,
    Compact,
    /// Answers the teammate's question that has this call.
    Ask(RequestId),
    /// Reads what teammates have written to an idle agent.
    Wake,
    Cite,
    /// The picture at this place.
    Describe(usize),
}

impl Purpose {
    /// The task that the turn is about.
    pub fn subject(&self) -> Option<&TaskId> {
        match self {
            Self::Recover(task) => Some(task),
            _ => self.task(),
        }
    }

    /// The task in whose session and copy the turn is.
    pub fn task(&self) -> Option<&TaskId> {
        match self {
            Self::Execute(task) | Self::Fix(task) | Self::Review(task) => Some(task),
            _ => None,
        }
    }

    /// The task that the turn works on, as opposed to reviewing it.
    pub(crate) fn own_task(&self) -> Option<&TaskId> {
        self.task().filter(|_| !matches!(self, Self::Review(_)))
    }

    /// Whether its brief tells the agent all that it has not yet seen.
    pub(crate) fn takes_inbox(&self) -> bool {
        self.task().is_none()
            && !matches!(
                self,
                Self::Roundtable | Self::Compact | Self::Ask(_) | Self::Cite | Self::Describe(_)
            )
    }

    pub(crate) fn kind(&self) -> TurnKind {
        match self {
            Self::Roundtable => TurnKind::Roundtable,
            Self::Compact => TurnKind::Compact,
            Self::Ask(_) => TurnKind::Ask,
            Self::Cite => TurnKind::Cite,
            Self::Describe(_) => TurnKind::Describe,
            Self::Discuss => TurnKind::Discuss,
            Self::Steer => TurnKind::Steer,
            Self::Plan => TurnKind::Plan,
            Self::Merge | Self::Replan => TurnKind::Merge,
            Self::Execute(_) => TurnKind::Execute,
            Self::Fix(_) => TurnKind::Fix,
            Self::Review(_) | Self::Inspect => TurnKind::Review,
            Self::Recover(_) => TurnKind::Recover,
            Self::Summary | Self::Synthesis => TurnKind::Summary,
            Self::Chat | Self::Wake => TurnKind::Chat,
        }
    }

    pub(crate) fn marker(&self) -> Option<Marker> {
        match self {
            Self::Steer => Some(Marker::Next),
            Self::Plan => Some(Marker::Plan),
            Self::Merge | Self::Replan => Some(Marker::Tasks),
            Self::Execute(_) | Self::Fix(_) => Some(Marker::Report),
            Self::Review(_) | Self::Inspect => Some(Marker::Review),
            Self::Recover(_) => Some(Marker::Recover),
            Self::Discuss
            | Self::Summary
            | Self::Chat
            | Self::Roundtable
            | Self::Synthesis
            | Self::Compact
            | Self::Ask(_)
            | Self::Wake
            | Self::Cite
            | Self::Describe(_) => None,
        }
    }
}
