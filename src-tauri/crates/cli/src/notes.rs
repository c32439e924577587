//! `convene notes`: what agents are told about a project.

use std::path::Path;

use convene_engine::Engine;
use convene_protocol::{
    Result,
    command::{GetProjectNotes, NoteDelete, NoteSave},
};

use crate::{
    args::Notes,
    existing_folder,
    exit::Exit,
    terminal::{note, print},
    wording::say,
};

pub async fn notes(engine: &Engine, Notes { dir, add, delete }: Notes) -> Result<Exit> {
    let folder = existing_folder(dir.as_deref().unwrap_or(Path::new(".")))?;
    let folder = folder.display().to_string();
    let list = || {
        engine.project_notes(GetProjectNotes {
            folder: folder.clone(),
        })
    };
    note(&say!("folder", path = folder));

    let before = list().await?;
    if let Some(number) = delete.iter().find(|it| it.get() > before.len()) {
        note(&say!("no_such_note", number = number));
        return Ok(Exit::BadInput);
    }
    // Adding comes first, so that a note which is refused costs no other.
    for text in add.clone() {
        let folder = folder.clone();
        engine
            .note_save(NoteSave {
                folder,
                old: None,
                text,
            })
            .await?;
    }
    for number in delete
        .iter()
        .filter(|it| !add.contains(&before[it.get() - 1]))
    {
        let (folder, text) = (folder.clone(), before[number.get() - 1].clone());
        engine.note_delete(NoteDelete { folder, text }).await?;
    }

    let lines = list().await?.into_iter().zip(1..);
    let lines = Vec::from_iter(lines.map(|(text, number)| format!("{number}. {text}")));
    match lines.is_empty() {
        true => note(&say!("no_notes")),
        false => print(&lines.join("\n"))?,
    }
    Ok(Exit::Success)
}
