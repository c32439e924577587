//! The one stream of updates. Most name what to read again, so a missed or repeated one is harmless.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{ChatId, LiveTurn, ToolUse, TurnId, Usage};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Update {
    /// Counts from 1 without gaps. A page that subscribes again passes the last one it saw.
    pub seq: u64,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Change {
    /// Read everything again: another process wrote, or the cursor is too old to catch up from.
    Everything,
    /// Teams, agents, providers or their states.
    Workspace,
    /// This chat has new messages, or its run has moved.
    Chat { chat: ChatId },
    /// A turn began, or changed in a way that the others do not cover.
    Turn { turn: Box<LiveTurn> },
    /// `tools` go at place `from` of the turn's tool calls, in place of whatever follows there.
    Tools {
        turn: TurnId,
        from: u32,
        tools: Vec<ToolUse>,
    },
    /// The turn's model calls have now used this much.
    Spent { turn: TurnId, usage: Usage },
    /// `text` goes at byte `offset` of the turn's text, in place of whatever follows there.
    Text {
        turn: TurnId,
        offset: u32,
        text: String,
    },
    /// The same for its reasoning.
    Reasoning {
        turn: TurnId,
        offset: u32,
        text: String,
    },
}
