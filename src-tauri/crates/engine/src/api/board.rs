//! Reading a team's deliverables: the board, and documents in a run's result.

use std::path::Path;

use convene_protocol::{
    AppError, BOARD_INDEX, Board, Document, FolderError, Result, RunId,
    command::{BoardPin, ChatBoard, GetBoardFile, RunDocument},
};

use super::attachments::text_of;
use crate::{Engine, driver::RunProject};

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

    pub async fn board_file(&self, GetBoardFile { run, name }: GetBoardFile) -> Result<Document> {
        let is_known = self
            .runs
            .read(&run, |run| run.board_files().any(|file| file.name == name))?;
        if !is_known && name != BOARD_INDEX {
            return Err(AppError::BoardFileGone { name }.into());
        }
        let text = self.data.boards.read(&run, &name)?;
        self.document(&run, text, Some(&self.data.boards.folder(&run)))
    }

    pub async fn board_pin(&self, BoardPin { run, pinned }: BoardPin) -> Result<()> {
        let chat = self.runs.read(&run, |run| run.setup().chat.clone())?;
        self.data.boards.pin(&run, pinned)?;
        self.data.announce(Some(&chat));
        Ok(())
    }

    /// It has a folder once it is applied.
    pub async fn run_document(&self, RunDocument { run, path }: RunDocument) -> Result<Document> {
        let driver = self.runs.driver(&run)?;
        let (result, unapplied) = driver.read(|run| {
            (
                run.result().cloned(),
                run.unapplied().any(|change| change.path == path),
            )
        })?;
        let result = result.ok_or_else(|| FolderError::NotInResult { path: path.clone() })?;
        let project = RunProject::open(&driver).await?.project;
        let bytes = project.file(&result.head, &path).await?;
        let file = project.folder().join(&path);
        let text = text_of(&path, bytes).await?;
        self.document(
            &run,
            text,
            file.parent().filter(|_| !unapplied && file.exists()),
        )
    }

    fn document(&self, run: &RunId, text: String, folder: Option<&Path>) -> Result<Document> {
        // The conversation's latest run knows of the most pages.
        let driver = self.runs.driver(run)?;
        let latest = self
            .runs
            .latest_in(&driver.read(|run| run.setup().chat.clone())?)?;
        Ok(Document {
            unopened_links: latest
                .unwrap_or(driver)
                .read(|run| run.unopened_links(&text))?,
            folder: folder.map(|folder| folder.display().to_string()),
            text,
        })
    }
}
