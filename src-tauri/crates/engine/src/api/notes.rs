//! A project's notes, which only the user adds to.

use convene_protocol::{
    Result,
    command::{GetProjectNotes, NoteDelete, NoteSave},
};

use crate::Engine;

impl Engine {
    pub async fn project_notes(&self, request: GetProjectNotes) -> Result<Vec<String>> {
        self.store().notes(&self.project_folder(&request.folder)?)
    }

    pub async fn note_save(&self, request: NoteSave) -> Result<()> {
        let folder = self.project_folder(&request.folder)?;
        let (old, mut text) = (request.old, request.text);
        let mut others = self.store().notes(&folder)?;
        others.retain(|note| Some(note) != old.as_ref());
        self.keys.secrets()?.redact(&mut text);
        let text = convene_flow::check_note(&text, &others)?;
        self.store().save_note(&folder, old.as_deref(), &text)?;
        self.data.announce(None);
        Ok(())
    }

    pub async fn note_delete(&self, NoteDelete { folder, text }: NoteDelete) -> Result<()> {
        self.store()
            .delete_note(&self.project_folder(&folder)?, &text)?;
        self.data.announce(None);
        Ok(())
    }
}
