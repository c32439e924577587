//! Conversations, as they are listed and told apart.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{AgentId, ChatId, RunId, RunStatus, TeamId, Timestamp, Usage};

/// Whom the user talks to in a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ChatOwner {
    Team {
        id: TeamId,
    },
    /// In a personal chat.
    Agent {
        id: AgentId,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ConversationCard {
    pub chat: ChatId,
    pub owner: ChatOwner,
    /// The name of that team or agent.
    pub name: String,
    /// Its project's. A personal chat has none.
    pub folder: Option<String>,
    /// The one that the user has given, or else the start of the first message. It is empty before that.
    pub title: String,
    /// The latest, and how it stands.
    pub run: Option<RunId>,
    pub status: Option<RunStatus>,
    /// The usage of all its runs. The workspace leaves it out, since that is read at every change and this sums every step.
    pub usage: Option<Usage>,
    pub last_active: Option<Timestamp>,
    pub pinned: bool,
    pub archived: bool,
}

/// Which conversations a list holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ChatFilter {
    All,
    Project { folder: String },
    Of { owner: ChatOwner },
}

/// Files that another conversation on the same project changes too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Overlap {
    pub chat: ChatId,
    pub title: String,
    pub paths: Vec<String>,
}

/// What becomes of a conversation that the user goes back in. Each begins a new one from there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum GoingBack {
    /// The two go on side by side. The message waits in the new one's draft.
    Fork,
    /// The same, and the old one is archived.
    Rewind,
    /// A rewind, after which this is sent with the message's files.
    Resend { message: String },
}
