//! What a user can put in a message besides words: a command, and files.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{AgentId, TeamId};

/// Written `/plan` or `/team-plan`, at the start of a message.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Slash {
    Run,
    Plan,
    Implement,
    Review,
    Test,
    Research,
    Roundtable,
    Compact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Addressee {
    Team {
        id: TeamId,
    },
    /// Its personal chat.
    Agent {
        id: AgentId,
    },
}

/// A file on its way in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Upload {
    pub name: String,
    pub base64: String,
}

pub const MAX_ATTACHMENTS: usize = 10;
pub const MAX_ATTACHMENT_BYTES: usize = 20_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub id: String,
    pub name: String,
    /// Set for an image, such as `image/png`. Any other file is read as text.
    pub image_type: Option<String>,
}
