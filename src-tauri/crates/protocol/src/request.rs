//! An agent asking: the user for permission or an answer, or its team for help.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{ChangedTest, Handle, RequestId, TaskId, Terms, TurnId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct PermissionRequest {
    pub id: RequestId,
    pub turn: TurnId,
    pub agent: Handle,
    pub task: Option<TaskId>,
    pub action: Action,
}

/// A permission covers exactly one of these, so an allowed command allows none chained to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Action {
    Read {
        path: String,
    },
    Write {
        path: String,
    },
    Command {
        command: String,
        sandboxed: bool,
    },
    Fetch {
        url: String,
    },
    /// Call a tool of an MCP server, or one of an outside agent's that is none of the above.
    Tool {
        tool: String,
        arguments: String,
    },
    /// Keep a change to files outside the task's `writes`.
    KeepOutsideScope {
        paths: Vec<String>,
    },
    /// Keep these changes to existing tests. With no task, they are the combined result's.
    ChangeTests {
        tests: Vec<ChangedTest>,
        /// The agent's, which may be empty.
        reason: String,
    },
    /// Give a task other terms: its agent asks for files, or the controller amends it.
    Amend {
        from: Terms,
        to: Terms,
        reason: String,
    },
}

impl Action {
    /// Whether it is about a task's work, and not about a call that a turn waits on. It can then
    /// be allowed only once.
    pub fn is_about_work(&self) -> bool {
        matches!(
            self,
            Self::KeepOutsideScope { .. } | Self::ChangeTests { .. } | Self::Amend { .. }
        )
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Decision {
    Once,
    ForRun,
    ForTeam,
    Deny,
}

/// Questions that hold up one task until the user answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Inquiry {
    pub id: RequestId,
    /// `None` when the controller asks on a blocked task's behalf.
    pub turn: Option<TurnId>,
    pub agent: Handle,
    pub task: Option<TaskId>,
    pub questions: Vec<Question>,
}

/// The user can always answer in their own words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub text: String,
    pub options: Vec<Choice>,
    /// Several options can be chosen at once.
    pub multiple: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Choice {
    pub label: String,
    pub description: String,
}

/// A call of one of the team's tools, which the rules answer.
#[derive(Clone, Debug, PartialEq)]
pub enum TeamCall {
    Ask {
        agent: String,
        question: String,
    },
    Send {
        to: String,
        content: String,
        thread: Option<String>,
    },
    BoardWrite {
        topic: String,
        content: String,
    },
}
