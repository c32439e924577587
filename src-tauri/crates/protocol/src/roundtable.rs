//! How a roundtable is held.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::AgentId;

pub const MAX_TABLE_ROUNDS: u32 = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct RoundtableSettings {
    /// With none, every member. The controller never takes part.
    pub participants: Vec<AgentId>,
    pub rounds: u32,
    pub team_session: TeamSession,
    /// Only those who gave a view in the first round go on.
    pub survivors_only: bool,
    /// What each participant has for one round, not counting time in a queue or waiting for the user.
    pub round_seconds: u32,
    /// Views that a round needs, or all where there are fewer participants.
    pub min_views: u32,
    /// Agents are not told whose each view is. The user is.
    pub anonymous: bool,
    pub carry_over: CarryOver,
}

impl Default for RoundtableSettings {
    fn default() -> Self {
        Self {
            participants: Vec::new(),
            rounds: 2,
            team_session: TeamSession::Nobody,
            survivors_only: true,
            round_seconds: 600,
            min_views: 2,
            anonymous: false,
            carry_over: CarryOver::Balanced,
        }
    }
}

impl RoundtableSettings {
    pub fn is_valid(&self) -> bool {
        let (each, all) = self.carry_over.limits();
        (1..=MAX_TABLE_ROUNDS).contains(&self.rounds)
            && ![self.round_seconds, self.min_views, each, all].contains(&0)
    }
}

/// Who takes part in the session that they have in the team, rather than in a fresh one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TeamSession {
    Nobody,
    Everybody,
    Only { agents: Vec<AgentId> },
}

/// How much of the others' views a participant is sent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum CarryOver {
    Compact,
    Balanced,
    Rich,
    Custom { each: u32, all: u32 },
}

impl CarryOver {
    /// Characters of one view, and of all together.
    pub fn limits(self) -> (u32, u32) {
        match self {
            Self::Compact => (1_400, 12_000),
            Self::Balanced => (3_200, 32_000),
            Self::Rich => (6_000, 60_000),
            Self::Custom { each, all } => (each, all),
        }
    }
}
