//! What follows from a snapshot, an apply or a discard.

use convene_protocol::{AppError, Notice, Result, ResultState, count};

use crate::{Applied, Event, Merged, brief::bullets, rules::Rules};

const DISCARDED: &str =
    "The user discarded the unapplied result. The project is as their folder has it.";

impl Rules<'_> {
    /// `conflicts` are those of an unapplied result with the user's edits.
    pub fn snapshot_taken(
        &mut self,
        Merged {
            span,
            changes,
            conflicts,
        }: Merged,
    ) {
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
