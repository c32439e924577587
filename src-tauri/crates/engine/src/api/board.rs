//! A conversation's boards.

use convene_protocol::{
    Board, Result,
    command::{BoardPin, ChatBoard},
};

use crate::Engine;

impl Engine {
    pub async fn chat_board(&self, ChatBoard { chat }: ChatBoard) -> Result<Board> {
        let (Some(latest), boards) = (self.runs.latest_in(&chat)?, &self.data.boards) else {
            return Ok(Board::default());
        };
        let mut files = latest.read(|run| Vec::from_iter(run.board_files().cloned()))?;
        files.retain(|file| boards.exists(&file.run));
        let mut pinned: Vec<_> = files.iter().map(|file| file.run.clone()).collect();
        pinned.sort();
        pinned.dedup();
        pinned.retain(|run| boards.is_pinned(run));
        Ok(Board { files, pinned })
    }

    pub async fn board_pin(&self, BoardPin { run, pinned }: BoardPin) -> Result<()> {
        let driver = self.runs.driver(&run)?;
        self.data.boards.pin(&run, pinned)?;
        self.data.announce(Some(&driver.chat));
        Ok(())
    }
}
