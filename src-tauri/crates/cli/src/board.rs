//! Where to find what a run has put on the board.

use std::path::Path;

use convene_engine::Engine;
use convene_protocol::{
    Result, RunView,
    command::{ChatBoard, GetBoardFile},
};

use crate::wording::{self, block, say, words};

/// A failure to find out must not hide the run's outcome.
pub async fn listing(engine: &Engine, view: &RunView) -> Option<String> {
    match files(engine, view).await {
        Ok(files) => (!files.is_empty()).then(|| block(say!("board"), files)),
        Err(error) => Some(words().error(&error)),
    }
}

async fn files(engine: &Engine, view: &RunView) -> Result<Vec<String>> {
    let chat = view.chat.clone();
    let board = engine.chat_board(ChatBoard { chat }).await?;
    let mut lines = Vec::new();
    for file in board.files.into_iter().filter(|file| file.run == view.id) {
        let request = GetBoardFile {
            run: file.run,
            name: file.name.clone(),
        };
        let document = engine.board_file(request).await?;
        let path = Path::new(&document.folder.unwrap_or_default()).join(&file.name);
        lines.push(block(
            path.display().to_string(),
            wording::plain().unopened(&document.unopened_links),
        ));
    }
    Ok(lines)
}
