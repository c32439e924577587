//! Looking back: earlier runs, their timelines and turns, and search.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{
    Addressee, ChatId, ResultState, RunId, RunStatus, SessionEntry, SessionKey, Speaker, TaskId,
    Timestamp, TurnId, TurnKind, Usage,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct RunCard {
    pub run: RunId,
    pub chat: ChatId,
    /// The start of the message that began it.
    pub title: String,
    pub status: RunStatus,
    pub result: ResultState,
    pub usage: Usage,
    pub started_at: Timestamp,
}

/// Each list is in the order in which its items began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub turns: Vec<TurnSpan>,
    pub rounds: Vec<RoundSpan>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct TurnSpan {
    pub turn: TurnId,
    pub speaker: Speaker,
    pub kind: TurnKind,
    pub task: Option<TaskId>,
    pub started_at: Timestamp,
    /// `None` while it is in flight.
    pub ended_at: Option<Timestamp>,
}

/// One go at a task, from its start to a verdict or a stop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct RoundSpan {
    pub task: TaskId,
    pub started_at: Timestamp,
    /// `None` while it is under way.
    pub end: Option<RoundEnd>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct RoundEnd {
    pub at: Timestamp,
    pub how: RoundOutcome,
    /// It succeeded, and the checks prove its work.
    pub verified: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RoundOutcome {
    /// The work was accepted, or only a test was asked for.
    Succeeded,
    Failed,
    Stopped,
}

/// What one turn's agent was sent, and what it did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct TurnRecord {
    pub speaker: Speaker,
    pub kind: TurnKind,
    pub task: Option<TaskId>,
    /// `None` for a turn that never reached its agent. `session_history` reads all of it.
    pub session: Option<SessionKey>,
    /// The turns of that session that came before, and that the agent had in view too.
    pub earlier_turns: u32,
    /// `None` where it was not recorded.
    pub system: Option<String>,
    /// The names of the tools that a built-in agent was offered.
    pub tools: Vec<String>,
    /// Its brief first. Tool results are whole.
    pub entries: Vec<SessionEntry>,
    /// Those that answered a built-in agent, as `provider/model`.
    pub models: Vec<String>,
    pub usage: Usage,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ExportFormat {
    Markdown,
    Json,
}

/// A message or a report that holds all the words of a search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    /// The message's.
    pub seq: u64,
    pub run: RunId,
    pub place: Addressee,
    /// Of that team or agent.
    pub name: String,
    /// `None` for the user's words, and the app's.
    pub speaker: Option<Speaker>,
    /// It is a REPORT.
    pub report: bool,
    pub at: Timestamp,
    /// One line from around the first match.
    pub excerpt: Vec<Fragment>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Fragment {
    pub text: String,
    pub matched: bool,
}
