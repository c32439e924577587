//! What waits for the user, across all conversations.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    ChatId, ChatOwner, Error, Inquiry, PermissionRequest, RunId, TaskId, TaskState, Timestamp,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct NeedCard {
    /// The same for as long as the same thing waits, and different for the next.
    pub key: String,
    /// The conversation in which it is settled, and whose that is.
    pub chat: ChatId,
    pub place: ChatOwner,
    /// The name of its project.
    pub project: Option<String>,
    /// The name of that team or agent.
    pub name: String,
    pub run: RunId,
    /// Its conversation's title.
    pub title: String,
    /// When its run last moved.
    pub at: Timestamp,
    pub what: Attention,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, strum::IntoStaticStr)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Attention {
    /// `agent` is the name of the one who asks, here and in a question.
    Permission {
        agent: String,
        request: PermissionRequest,
    },
    Question {
        agent: String,
        inquiry: Inquiry,
    },
    Converge,
    LineUp,
    Approval {
        revision: u32,
        tasks: u32,
    },
    Budget,
    /// A command needs what is outside the sandbox, or there is no sandbox.
    Access {
        error: Error,
    },
    /// The app quit while the run worked. One that the user has stopped needs nobody.
    Interrupted,
    Failure {
        error: Error,
    },
    /// One agent's turn failed, and the run went on without it. It can be retried.
    Turn {
        agent: String,
        error: Error,
    },
    /// It failed, or is blocked or partial.
    Task {
        task: TaskId,
        title: String,
        state: TaskState,
    },
    /// The checks failed on the combined result.
    Checks,
    /// They failed only by tests that did so before the run, and that nobody has excused.
    KnownFailures {
        tests: u32,
    },
    /// Its pull request has failed checks or comments that nobody has seen to.
    Feedback {
        number: u64,
        checks: u32,
        comments: u32,
    },
    /// Its pull request cannot be followed until the user has acted.
    Forge {
        error: Error,
    },
    /// It can be applied.
    Result {
        files: u32,
    },
}

impl Attention {
    /// An agent that has asked waits for its answer, so that cannot be put aside.
    pub fn can_be_dismissed(&self) -> bool {
        !matches!(self, Self::Permission { .. } | Self::Question { .. })
    }
}
