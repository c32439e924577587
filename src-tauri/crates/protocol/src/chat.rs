//! What a chat shows: stored messages, and the turns that are still being written.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{
    AgentId, ChatId, CheckResult, CheckedReport, Draft, Error, Handle, Proposal, RunId, RunView,
    TaskId, Timestamp, TurnId,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    /// Grows with each stored message, and is the cursor for paging.
    pub seq: u64,
    pub run: RunId,
    pub at: Timestamp,
    pub body: MessageBody,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum MessageBody {
    User {
        text: String,
    },
    /// An agent's words, as Markdown, without the object that ended them. Either may be empty.
    Reply {
        turn: TurnId,
        speaker: Speaker,
        kind: TurnKind,
        task: Option<TaskId>,
        text: String,
        tools: Vec<ToolUse>,
    },
    /// A member's PLAN, with the words and tool calls that led to it.
    Proposal {
        turn: TurnId,
        speaker: Speaker,
        text: String,
        tools: Vec<ToolUse>,
        proposal: Proposal,
    },
    /// It can be approved while it is the run's [`RunView::draft`].
    Plan {
        speaker: Speaker,
        draft: Draft,
    },
    Report {
        speaker: Speaker,
        checked: Box<CheckedReport>,
    },
    /// The team's checks on the combined result.
    Checks {
        results: Vec<CheckResult>,
    },
    /// A turn failed, or with no speaker, the app's own work did.
    Failure {
        speaker: Option<Speaker>,
        task: Option<TaskId>,
        error: Error,
    },
    Notice {
        notice: Notice,
    },
}

impl MessageBody {
    pub fn speaker(&self) -> Option<&Speaker> {
        match self {
            Self::Reply { speaker, .. }
            | Self::Proposal { speaker, .. }
            | Self::Plan { speaker, .. }
            | Self::Report { speaker, .. } => Some(speaker),
            Self::Failure { speaker, .. } => speaker.as_ref(),
            Self::User { .. } | Self::Checks { .. } | Self::Notice { .. } => None,
        }
    }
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

/// A line of the app's own in a chat, worded as `notices.<code>`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, strum::VariantNames)]
#[serde(tag = "code", content = "args", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Notice {
    /// The controller kept calling for more discussion.
    DiscussionLimit {
        rounds: u32,
    },
    Converged,
    Approved,
    Stopped,
    Resumed,
    BudgetReached {
        budget: u64,
    },
    TaskRetried {
        task: TaskId,
    },
    TaskReassigned {
        task: TaskId,
        agent: String,
    },
    TaskSkipped {
        task: TaskId,
    },
    NothingChanged,
    /// The user changed lines that the unapplied result changes too.
    ResultConflicts {
        paths: Vec<String>,
    },
    Applied {
        count: u32,
    },
    Undone,
    Discarded,
    ContextEdited,
    /// The model refused tools, so its agent takes part without them.
    NoTools {
        agent: String,
        model: String,
    },
}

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
    Repair,
    Summary,
    Chat,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolUse {
    /// As the model called it, such as `read_file`.
    pub tool: String,
    /// Its path, pattern, command or address.
    pub subject: String,
    pub state: ToolState,
    /// The start of what it returned.
    pub output: String,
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
    pub tools: Vec<ToolUse>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum LiveState {
    /// Waiting for a free slot at its provider.
    Queued,
    Working,
    /// The call failed, and is tried again at `at`.
    Retrying {
        error: Error,
        at: Timestamp,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ChatView {
    /// The chat's latest run.
    pub run: Option<RunView>,
    pub live: Vec<LiveTurn>,
}
