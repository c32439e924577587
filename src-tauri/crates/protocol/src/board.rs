//! The board: what a team writes down that is too long for a REPORT, outside the user's folder.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Handle, RunId, TaskId};

/// The app writes this file of each board.
pub const BOARD_INDEX: &str = "INDEX.md";
pub const MAX_BOARD_DAYS: u32 = 365;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct BoardFile {
    /// Unique in its conversation, and safe in a path.
    pub name: String,
    /// Whose board holds it. Later runs of the conversation can read it.
    pub run: RunId,
    /// `None` for a file of the user's, and for an anonymous view.
    pub owner: Option<Handle>,
    pub task: Option<TaskId>,
    /// It has been handed on, and never changes again.
    pub frozen: bool,
}

/// The boards of a conversation, as far as they have not been swept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Board {
    /// Oldest first.
    pub files: Vec<BoardFile>,
    /// The runs whose boards are never swept.
    pub pinned: Vec<RunId>,
}
