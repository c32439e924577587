//! `convene notes`: what agents are told about a project.

use convene_engine::Engine;
use convene_protocol::{
    Result,
    command::{GetProjectNotes, NoteDelete, NoteSave},
};

use crate::{
    args::Notes,
    exit::Exit,
    folder_or_here,
    terminal::{note, print},
    wording::say,
};

pub async fn notes(engine: &Engine, Notes { dir, add, delete }: Notes) -> Result<Exit> {
    let folder = folder_or_here(dir.as_deref())?.display().to_string();
    let list = |folder| engine.project_notes(GetProjectNotes { folder });
    note(&say!("folder", path = folder));

    let before = list(folder.clone()).await?;
    if let Some(number) = delete.iter().find(|it| it.get() > before.len()) {
        note(&say!("no_such_note", number = number));
        return Ok(Exit::BadInput);
    }
    // Adding comes first, so that a note which is refused costs no other.
    for text in add.clone() {
        let (folder, old) = (folder.clone(), None);
        engine.note_save(NoteSave { folder, old, text }).await?;
    }
    let named = delete.iter().map(|it| before[it.get() - 1].clone());
    for text in named.filter(|it| !add.contains(it)) {
        let folder = folder.clone();
        engine.note_delete(NoteDelete { folder, text }).await?;
    }

    let lines = list(folder).await?.into_iter().zip(1..);
    let lines = Vec::from_iter(lines.map(|(text, number)| format!("{number}. {text}")));
    match lines.is_empty() {
        true => note(&say!("no_notes")),
        false => print(&lines.join("\n"))?,
    }
    Ok(Exit::Success)
}
