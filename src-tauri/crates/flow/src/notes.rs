//! What a run has learnt, as notes that the user may keep for the project.

use convene_protocol::{
    AppError, MAX_NOTE_LENGTH, MAX_NOTES, MessageBody, Result, Verdict,
    text::{clip, one_line},
};

use crate::{Event, add_new, rules::Rules};

/// For one run.
const MAX_PROPOSED: usize = 5;

/// The note as it is stored beside the `others`.
pub fn check_note(text: &str, others: &[String]) -> Result<String> {
    let text = one_line(text);
    if !(1..=MAX_NOTE_LENGTH as usize).contains(&text.chars().count()) {
        let limit = MAX_NOTE_LENGTH;
        return Err(AppError::BadNote { limit }.into());
    } else if others.len() >= MAX_NOTES as usize && !others.contains(&text) {
        return Err(AppError::TooManyNotes { limit: MAX_NOTES }.into());
    }
    Ok(text)
}

impl Rules<'_> {
    /// Proposes the notes of the tasks that have succeeded, and not those of their reports that went back.
    pub fn propose_notes(&mut self) {
        let succeeded = self.tasks.iter().filter(|task| task.state().succeeded());
        let reports = succeeded
            .flat_map(|task| task.reports())
            .filter(|it| matches!(it.verdict, Verdict::Accepted { .. } | Verdict::TestWanted));
        let learnt = reports.flat_map(|checked| &checked.report.learnt);
        let as_note = |it: &String| clip(&one_line(it), MAX_NOTE_LENGTH as usize - 1);
        let mut notes = Vec::new();
        add_new(
            &mut notes,
            learnt.chain(&self.discussion.learnt).map(as_note),
        );
        notes.retain(|it| !self.setup.notes.contains(it) && !self.discussion.proposed.contains(it));
        notes.truncate(MAX_PROPOSED.saturating_sub(self.discussion.proposed.len()));
        if !notes.is_empty() {
            self.emit(Event::NotesProposed {
                notes: notes.clone(),
            });
            self.show(MessageBody::Notes { notes });
        }
    }
}
