//! What a chat shows: stored messages, and the turns that are still being written.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{
    Attachment, CheckResult, CheckedReport, Draft, Error, Finding, Inquiry, LiveTurn, Notice,
    Proof, Proposal, Recovery, RunId, RunView, SessionKey, Speaker, TaskId, Timestamp, ToolUse,
    TurnId, TurnKind, Usage,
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
        #[serde(default)]
        subject: Option<crate::ReviewSubject>,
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
        /// It is the user's edit of the speaker's.
        #[serde(default)]
        edited: bool,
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
    /// The checks on the combined result.
    Checks {
        results: Vec<CheckResult>,
        #[serde(default)]
        proof: Option<Box<Proof>>,
    },
    Race {
        race: crate::Race,
    },
    /// What the team proposes for the project's notes.
    Notes {
        notes: Vec<String>,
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
            | Self::Race { .. }
            | Self::Notes { .. }
            | Self::Warning { .. }
            | Self::Notice { .. } => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ChatView {
    /// The chat's latest run.
    pub run: Option<RunView>,
    pub live: Vec<LiveTurn>,
    /// The usage of all its runs.
    pub usage: Usage,
}
