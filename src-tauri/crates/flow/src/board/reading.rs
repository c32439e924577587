//! A run's board, as agents and the user read it.

use convene_protocol::{BoardFile, TurnId};

use super::brief;
use crate::Run;

impl Run {
    /// Those of the whole conversation, oldest first.
    pub fn board_files(&self) -> impl Iterator<Item = &BoardFile> {
        self.conversation.board.files()
    }

    /// A file is its owner's alone until it is handed on. The refusal is for the model to read.
    pub fn board_file_for(&self, turn: &TurnId, name: &str) -> Result<&BoardFile, String> {
        let reader = self.open_turn(turn).map(|open| &open.turn.agent);
        let readable = |file: &&BoardFile| file.frozen || file.owner.as_ref() == reader;
        let files: Vec<_> = self.board_files().filter(readable).collect();
        let stem = |name: &str| name.trim().trim_end_matches(".md").to_lowercase();
        let found = files.iter().find(|file| stem(&file.name) == stem(name));
        found.copied().ok_or_else(|| {
            let names = Vec::from_iter(files.iter().map(|file| file.name.as_str())).join(", ");
            format!("The board has no such file. It has: [{names}].")
        })
    }

    /// The run has put something on a board of its own.
    pub fn has_board(&self) -> bool {
        self.board_files().any(|file| file.run == self.setup.id)
    }

    /// An agent has written to its board, and that text is nowhere else. What the app puts there
    /// repeats the chat or the user's own documents.
    pub fn has_deliverable(&self) -> bool {
        self.result.has_deliverable
    }

    /// The text of the board's index: how the run stands, and what there is to read.
    pub fn board_index(&self) -> String {
        brief::index(self)
    }
}
