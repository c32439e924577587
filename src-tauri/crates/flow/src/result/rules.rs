//! What follows from a snapshot, an apply or a discard.

use convene_protocol::{AppError, FileChange, Notice, Result, ResultState, count};

use crate::{Applied, Event, Merged, Span, brief::bullets, rules::Rules};

const DISCARDED: &str =
    "The user discarded the unapplied result. The project is as their folder has it.";

impl Rules<'_> {
    /// `conflicts` are those of an unapplied result with the user's edits.
    pub fn snapshot_taken(&mut self, merged: Merged) {
        let (span, changes, conflicts) = (merged.span, merged.changes, merged.conflicts);
        self.emit(Event::ResultMoved { span, changes });
        if conflicts == self.result.conflicted {
            return;
        }
        let paths = conflicts.clone();
        self.emit(Event::ConflictsCarried { paths });
        if !conflicts.is_empty() {
            self.tell_controller(carried_conflicts(&conflicts));
            self.notice(Notice::ResultConflicts { paths: conflicts });
        }
    }

    /// Work in these `paths` has joined the result.
    pub fn move_result(&mut self, span: Span, changes: Vec<FileChange>, paths: Vec<String>) {
        self.emit(Event::ResultMoved { span, changes });
        self.emit(Event::ArtifactsAdded { paths });
    }

    pub fn applied(&mut self, applied: Applied) {
        let (count, install) = (count(applied.paths.len()), applied.install.clone());
        self.emit(Event::Applied { applied });
        self.close_work_requests();
        self.notice(Notice::Applied { count });
        if let Some(command) = install {
            self.notice(Notice::InstallNeeded { command });
        }
    }

    pub fn discard(&mut self) -> Result<()> {
        if self.result_state() != ResultState::Ready {
            return Err(AppError::NothingToApply.into());
        }
        self.emit(Event::Discarded);
        self.close_work_requests();
        self.tell_controller(DISCARDED.to_owned());
        self.notice(Notice::Discarded);
        Ok(())
    }

    pub fn warn_of_off_limits_changes(&mut self) {
        let paths = self.off_limits_changes();
        if !paths.is_empty() {
            self.notice(Notice::ResultOffLimits { paths });
        }
    }
}

fn carried_conflicts(paths: &[String]) -> String {
    format!(
        "The user has edited lines that the unapplied result changes too. These files now hold conflict markers, \
         and the result cannot be applied until a task resolves them:\n{}",
        bullets(paths)
    )
}
