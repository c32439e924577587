//! What happens to one task. These types are stored, as part of a run's log.

use convene_protocol::{
    CheckedReport, CommitId, CrossResult, Error, Handle, Recovery, TaskState, Terms,
};
use serde::{Deserialize, Serialize};

use super::AttemptStep;
use crate::{Candidate, Span};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TaskEvent {
    Started {
        base: CommitId,
    },
    Captured {
        candidate: Candidate,
    },
    Moved {
        step: AttemptStep,
    },
    Judged {
        checked: Box<CheckedReport>,
    },
    /// The task's work now sits on a later result, with conflicts marked.
    Rebased {
        span: Span,
    },
    /// Its agent goes on in a new session.
    Refreshed,
    /// Its entries are added next.
    RaceBegun,
    /// A row for each of these agents' code, and a column for each one's tests.
    Crossed {
        agents: Vec<Handle>,
        grid: Vec<Vec<CrossResult>>,
    },
    Widened {
        paths: Vec<String>,
    },
    Amended {
        terms: Terms,
    },
    /// The user is not asked for these files again.
    FilesRefused {
        paths: Vec<String>,
    },
    /// Its work is to be merged as it is.
    Taken,
    Ended {
        end: End,
    },
    /// The task is pending again, and will go on from its step in this round.
    Reopened {
        round: u32,
    },
    /// The task starts afresh under this agent.
    Reassigned {
        agent: Handle,
    },
    /// For its agent's next brief.
    Advised {
        text: String,
    },
    /// After a `Reopen`, the task waits for the one that was reopened.
    Recovered {
        recovery: Recovery,
    },
    /// The task's work is in the result, and its agent is to add to it.
    Restarted,
    /// It keeps its place and its scope, and none of its jobs is due.
    Stopped,
    Resumed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "how", rename_all = "snake_case")]
pub enum End {
    /// By the verdict on its last report.
    Judged {
        state: TaskState,
    },
    /// A model or the machine failed, which costs no round.
    Broke {
        error: Error,
    },
    /// A task that it comes after did not succeed.
    Unreachable,
    SkippedByUser,
}
