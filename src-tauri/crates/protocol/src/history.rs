//! Looking back: earlier runs, their timelines and turns, and search.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{
    ChatId, ChatOwner, RequestId, ResultState, RunId, RunStatus, SessionEntry, SessionKey, Speaker,
    TaskId, Timestamp, TurnId, TurnKind, Usage,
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

/// What a run has done when, with each list in the order in which its items began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub turns: Vec<TurnSpan>,
    pub rounds: Vec<RoundSpan>,
    #[serde(default)]
    pub waits: Vec<WaitSpan>,
}

/// A time in which a turn or a task waited for the user's answer or permission.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct WaitSpan {
    pub request: RequestId,
    pub turn: Option<TurnId>,
    pub task: Option<TaskId>,
    pub started_at: Timestamp,
    /// `None` while it waits.
    pub ended_at: Option<Timestamp>,
}

/// The stretches from `start` to `end` that lie outside these waits, which are in the order of their starts.
pub fn worked<'a>(
    (mut start, end): (Timestamp, Timestamp),
    waits: impl IntoIterator<Item = &'a WaitSpan>,
) -> Vec<(Timestamp, Timestamp)> {
    let mut stretches = Vec::new();
    for wait in waits {
        let resumed = wait.ended_at.unwrap_or(end).min(end);
        if wait.started_at < end && resumed > start {
            stretches.push((start, wait.started_at.max(start)));
            start = resumed;
        }
    }
    stretches.push((start, end.max(start)));
    stretches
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
    /// Milliseconds in which it has waited for the user, but for a wait that goes on.
    #[serde(default)]
    pub waited: u64,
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
    pub chat: ChatId,
    pub place: ChatOwner,
    /// The name of that team or agent.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_for_the_user_is_no_work() {
        let wait = |started_at, ended_at| WaitSpan {
            request: "r".into(),
            turn: None,
            task: None,
            started_at,
            ended_at,
        };
        let waits = [
            wait(0, Some(5)),
            wait(20, Some(40)),
            wait(30, Some(50)),
            wait(90, None),
        ];
        let stretches = worked((10, 100), &waits).into_iter();
        assert_eq!(
            Vec::from_iter(stretches.filter(|(from, to)| from < to)),
            [(10, 20), (50, 90)]
        );
    }
}
