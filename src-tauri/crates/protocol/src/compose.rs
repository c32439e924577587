//! What a user can put in a message besides words: a command, and files.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{DiffLine, Error, RequestId};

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
    Race,
    Review,
    Test,
    Research,
    Roundtable,
    Compact,
}

/// A file on its way in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Upload {
    pub name: String,
    pub base64: String,
}

/// Files that the desktop has handed to the window.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Received {
    pub files: Vec<Upload>,
    /// Why each of the others was not read.
    pub refused: Vec<Error>,
}

pub const MAX_ATTACHMENTS: usize = 10;
pub const MAX_ATTACHMENT_BYTES: usize = 20_000_000;

/// The largest size of an image from a tool. In base64 that is 5 MB, the most that Anthropic takes.
pub const MAX_IMAGE_BYTES: usize = 3_750_000;
/// In pixels, and also Anthropic's limit.
pub const MAX_IMAGE_SIDE: usize = 8_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub id: String,
    pub name: String,
    /// Set for an image, such as `image/png`. Any other file is read as text.
    pub image_type: Option<String>,
}

/// What the user has written in a chat and not yet sent, but for files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct Writing {
    pub message: String,
    /// The `seq` of the message being answered.
    pub thread: Option<u64>,
    pub comments: Vec<DraftComment>,
    pub answers: Vec<DraftAnswer>,
}

/// A comment that is being written on a line of a diff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct DraftComment {
    pub path: String,
    pub line: DiffLine,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct DraftAnswer {
    pub inquiry: RequestId,
    /// The question's place in it.
    pub question: u32,
    /// The places of the options that are chosen.
    pub chosen: Vec<u32>,
    pub words: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct ChatDraft {
    pub writing: Writing,
    pub files: Vec<Upload>,
}

/// The fewest turns that a small change takes, by each way of sending a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Ways {
    pub team_turns: u32,
    /// The name of the one whom `/implement` would ask.
    pub agent: String,
    pub agent_turns: u32,
}
