//! An agent's turn: while it is in flight, and as its session records it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{AgentId, ChatId, ContextFill, Error, Handle, TaskId, Timestamp, TurnId, Usage};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TurnKind {
    Discuss,
    Steer,
    Plan,
    Merge,
    Execute,
    Fix,
    Review,
    Recover,
    Repair,
    Summary,
    Chat,
    Roundtable,
    Ask,
    Compact,
    /// The steward picks from rules that are too long to send whole.
    Cite,
    /// The interpreter puts an image into words.
    Describe,
    /// The tester writes tests from the criteria.
    Accept,
    /// The controller judges those of them that fail.
    Triage,
}

impl TurnKind {
    /// Whether its words are addressed to the user.
    pub fn is_for_user(self) -> bool {
        use TurnKind::*;
        match self {
            Ask | Compact | Cite | Describe => false,
            Discuss | Steer | Plan | Merge | Execute | Fix | Review | Recover | Repair
            | Summary | Chat | Roundtable | Accept | Triage => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolUse {
    /// As the model called it, such as `read_file`.
    pub tool: String,
    /// Its path, pattern, command or address.
    pub subject: String,
    pub state: ToolState,
    /// The start of what it returned. While it runs, the latest that it has printed.
    pub output: String,
    /// What a call that changes a file has asked for. Each line begins with `+`, `-` or a space.
    #[serde(default)]
    pub diff: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ToolState {
    Running,
    Done,
    Failed,
}

/// A turn in flight. It gives way to the stored message with the same `turn`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct LiveTurn {
    pub turn: TurnId,
    pub chat: ChatId,
    pub speaker: Speaker,
    pub kind: TurnKind,
    pub task: Option<TaskId>,
    pub started_at: Timestamp,
    pub state: LiveState,
    /// The text of the current model call so far, without reasoning.
    pub text: String,
    /// The latest that the model has shown of its reasoning in this turn.
    pub reasoning: String,
    pub tools: Vec<ToolUse>,
    /// The usage of its model calls so far.
    pub usage: Usage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum LiveState {
    /// Waiting for a free slot at its provider.
    Queued,
    Working,
    /// Its model has given no sign of life for two minutes.
    Silent {
        since: Timestamp,
    },
    /// The call failed, and is tried again at `at`.
    Retrying {
        error: Error,
        at: Timestamp,
    },
}

/// One step of an agent's session, as it was stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum SessionEntry {
    Sent { text: String },
    Answered { text: String },
    Used { tool: ToolUse },
}

/// One stored step of a session's history. Only runners read its `body`.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredStep {
    pub turn: TurnId,
    /// What this step cost.
    pub usage: Usage,
    /// For a model's answer: how full the session's context is with it.
    pub context: Option<ContextFill>,
    pub body: Value,
}

/// An agent as it was when it spoke.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Speaker {
    pub id: AgentId,
    pub handle: Handle,
    pub name: String,
    /// Its words come from the sample's script, not from a model.
    pub scripted: bool,
}
