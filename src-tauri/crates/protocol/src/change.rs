//! The one stream of updates. Most name what to read again, so a missed or repeated one is harmless.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{ChatId, LiveTurn, TurnId};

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
    /// A turn began, or changed in more than its text.
    Turn { turn: Box<LiveTurn> },
    /// `text` goes at byte `offset` of the turn's text, in place of whatever follows there.
    Text {
        turn: TurnId,
        offset: u32,
        text: String,
    },
}
