//! An agent asking: the user for permission or an answer, or its team for help.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{Handle, RequestId, TaskId, TurnId};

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
