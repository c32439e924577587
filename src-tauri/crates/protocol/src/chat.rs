//! What a chat shows: stored messages, and the turns that are still being written.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{
    AgentId, Attachment, ChatId, CheckResult, CheckedReport, Draft, Error, Finding, Handle,
    Inquiry, Proposal, Recovery, RunId, RunView, SessionKey, TaskId, Timestamp, TurnId, Usage,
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
        /// The `seq` of the message that began the thread, here and in a reply.
        #[serde(default)]
        thread: Option<u64>,
        #[serde(default)]
        attachments: Vec<Attachment>,
    },
    /// An agent's words, as Markdown, without the object that ended them. Either may be empty.
    Reply {
        turn: TurnId,
        speaker: Speaker,
        kind: TurnKind,
        task: Option<TaskId>,
        text: String,
        tools: Vec<ToolUse>,
        usage: Usage,
        #[serde(default)]
        thread: Option<u64>,
    },
    /// What one participant says in one round of its run's roundtable.
    View {
        turn: TurnId,
        speaker: Speaker,
        round: u32,
        session: SessionKey,
        /// Empty where there is an `error`.
        text: String,
        error: Option<Error>,
        /// What its POSITION says, from the second round on.
        changed: Option<bool>,
        usage: Usage,
    },
    /// From one agent to another.
    Aside {
        /// The turn that this ends, for an answer.
        turn: Option<TurnId>,
        speaker: Speaker,
        to: Speaker,
        kind: AsideKind,
        text: String,
    },
    /// The result of `/review`.
    Findings {
        speaker: Speaker,
        findings: Vec<Finding>,
    },
    /// The members that the controller would have beside it. See [`RunView::line_up`].
    LineUp {
        speaker: Speaker,
        members: Vec<Speaker>,
    },
    /// A member's PLAN, with the words and tool calls that led to it.
    Proposal {
        turn: TurnId,
        speaker: Speaker,
        text: String,
        tools: Vec<ToolUse>,
        usage: Usage,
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
    Recovery {
        speaker: Speaker,
        task: TaskId,
        recovery: Recovery,
    },
    /// One answer for each question; an empty one was left open.
    Answers {
        inquiry: Inquiry,
        answers: Vec<String>,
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
        /// See [`RunView::retriable`].
        #[serde(default, skip_serializing_if = "Option::is_none")]
        turn: Option<TurnId>,
    },
    /// Something failed or is limited, and the agent goes on without it.
    Warning {
        speaker: Speaker,
        error: Error,
    },
    Notice {
        notice: Notice,
    },
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AsideKind {
    /// By `ask_agent`.
    Question,
    Answer,
    /// By `message_send`.
    Message,
}

impl MessageBody {
    /// The turn in flight that gives way to this message.
    pub fn turn(&self) -> Option<&TurnId> {
        match self {
            Self::Reply { turn, .. } | Self::Proposal { turn, .. } | Self::View { turn, .. } => {
                Some(turn)
            }
            Self::Aside { turn, .. } => turn.as_ref(),
            _ => None,
        }
    }

    pub fn speaker(&self) -> Option<&Speaker> {
        match self {
            Self::Reply { speaker, .. }
            | Self::Proposal { speaker, .. }
            | Self::View { speaker, .. }
            | Self::Aside { speaker, .. }
            | Self::Findings { speaker, .. }
            | Self::LineUp { speaker, .. }
            | Self::Plan { speaker, .. }
            | Self::Recovery { speaker, .. }
            | Self::Report { speaker, .. } => Some(speaker),
            Self::Failure { speaker, .. } => speaker.as_ref(),
            Self::User { .. }
            | Self::Answers { .. }
            | Self::Checks { .. }
            | Self::Warning { .. }
            | Self::Notice { .. } => None,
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

/// A line of the app's own, worded as `notices.<code>`.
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
    Declined,
    /// These are off limits, but cover no file of the project.
    OffLimitsUnmatched {
        patterns: Vec<String>,
    },
    /// Earlier work changed these before they were off limits.
    ResultOffLimits {
        paths: Vec<String>,
    },
    /// An agent has made patterns of what the user said during the work.
    OffLimitsAdded {
        patterns: Vec<String>,
    },
    /// The run pauses once the calls and commands that are in flight have ended.
    Pausing,
    Stopped,
    Resumed,
    BudgetReached {
        budget: u64,
    },
    TaskStopped {
        task: TaskId,
    },
    TaskResumed {
        task: TaskId,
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
    /// Its history was shortened to fit its model's context.
    Compacted {
        agent: String,
    },
    /// The database was damaged. It is kept at `path`, and the copy made on `date` took its place.
    DatabaseRestored {
        path: String,
        date: String,
    },
    /// The same, with no good copy to restore.
    DatabaseReset {
        path: String,
    },
    NothingToCompact,
    /// The team is set to approve its own plans.
    AutoApproved,
    PositionsUnchanged {
        round: u32,
    },
    /// Too few gave a view in a later round, so the roundtable is summed up as it stands.
    RoundFellShort {
        round: u32,
    },
    /// Two agents kept writing to each other.
    MessageLimit {
        agents: Vec<String>,
        limit: u32,
    },
    StrongerModel {
        task: TaskId,
    },
    MoreEffort {
        task: TaskId,
    },
    /// These rule files are too long to send whole, and nobody has cited from them.
    RulesCut {
        paths: Vec<String>,
    },
    /// These agents cannot see an image, and nobody has described it.
    ImageUnseen {
        image: String,
        agents: Vec<String>,
    },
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
    /// Of its model calls so far.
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ChatView {
    /// The chat's latest run.
    pub run: Option<RunView>,
    pub live: Vec<LiveTurn>,
}

/// One step of an agent's session, as it was stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum SessionEntry {
    Sent { text: String },
    Answered { text: String },
    Used { tool: ToolUse },
}
