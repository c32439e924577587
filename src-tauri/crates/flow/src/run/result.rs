//! A run's result: what of it is applied, and what the next run begins with.

use std::collections::BTreeSet;

use convene_protocol::{
    AppError, CommitId, Error, FileChange, FolderError, Phase, Result, ResultState, RunId,
};

use super::Run;
use crate::{Applied, Carry, Setup, Span, event::Stage, setup::Note};

/// An apply that the rules allow.
pub struct ToApply {
    /// Names it, so that one which a crash kept from the log is not made twice.
    pub id: String,
    pub result: Span,
    pub paths: Vec<String>,
}

impl Run {
    /// The user's folder as the run found it, and the result so far.
    pub fn result(&self) -> Option<&Span> {
        self.result.as_ref()
    }

    pub fn result_state(&self) -> ResultState {
        if self.discarded {
            ResultState::Discarded
        } else if self.changes.is_empty() || !self.result_stands() {
            ResultState::None
        } else if self.unapplied().next().is_some() {
            ResultState::Ready
        } else {
            ResultState::Applied
        }
    }

    /// The changes that are not in the user's folder.
    pub fn unapplied(&self) -> impl Iterator<Item = &FileChange> {
        let applied: BTreeSet<_> = self.applies.iter().flat_map(|apply| &apply.paths).collect();
        self.changes
            .iter()
            .filter(move |change| !applied.contains(&change.path))
    }

    /// No task or check is about to change the result or the verdict on it.
    fn result_stands(&self) -> bool {
        match self.stage {
            Stage::Finished => true,
            Stage::FinalChecks | Stage::Repair | Stage::Summary => self.halt.is_some(),
            _ => self.phase() == Phase::Discuss && !self.takes_messages(),
        }
    }

    /// The user has applied some of the result, or thrown it away.
    pub(crate) fn is_settled(&self) -> bool {
        self.discarded || !self.applies.is_empty()
    }

    /// Changes that were made before their files became off limits.
    pub fn off_limits_changes(&self) -> Vec<String> {
        let Ok(guard) = self.guard(None) else {
            return Vec::new();
        };
        self.unapplied()
            .map(|change| change.path.clone())
            .filter(|path| guard.is_off_limits(path))
            .collect()
    }

    /// The apply that an undo takes back.
    pub fn latest_apply(&self) -> Option<&Applied> {
        self.applies.last()
    }

    /// Refuses what is off limits. With no `wanted`, it is all that is not yet applied.
    pub fn to_apply(&self, wanted: Option<Vec<String>>, is_superseded: bool) -> Result<ToApply> {
        if is_superseded && self.hands_on_result() {
            return Err(AppError::Superseded.into());
        }
        let is_ready = self.result_state() == ResultState::Ready;
        let result = self.result.clone().filter(|_| is_ready);
        let result = result.ok_or(AppError::NothingToApply)?;
        let mut paths = Vec::from_iter(self.unapplied().map(|change| change.path.clone()));
        if let Some(wanted) = wanted {
            if let Some(path) = wanted.iter().find(|path| !paths.contains(path)) {
                return Err(FolderError::NotInResult { path: path.clone() }.into());
            }
            paths.retain(|path| wanted.contains(path));
        }
        let guard = self.guard(None)?;
        let off_limits = Vec::from_iter(paths.iter().filter(|it| guard.is_off_limits(it)).cloned());
        if !off_limits.is_empty() {
            return Err(AppError::OffLimits { paths: off_limits }.into());
        } else if paths.is_empty() {
            return Err(AppError::NothingToApply.into());
        }
        let id = self.next_apply_id();
        Ok(ToApply { id, result, paths })
    }

    pub fn next_apply_id(&self) -> String {
        format!("{}-{}", self.setup.id, self.applies_made + 1)
    }

    /// Of the earlier result that [`crate::Job::Snapshot`] names, as changes to the user's folder.
    pub fn applied_parts(&self) -> &[Span] {
        &self.memory.applied_parts
    }

    /// Whether a later run would take its whole result over, which it does until some is applied.
    pub fn hands_on_result(&self) -> bool {
        self.applies_made == 0
    }

    /// It has a plan under way, or a result that is still to be applied.
    pub fn holds_work(&self) -> bool {
        self.takes_messages() || self.still_to_apply().0.is_some()
    }

    /// The changes to the user's folder that it has warned of, the latest first.
    /// With `wanted`, only the one that led to that commit. Each belongs to the branch that it happened on.
    pub fn to_take_back(&self, wanted: Option<&CommitId>, now: Option<&str>) -> Result<Vec<Span>> {
        let mut changes = Vec::new();
        for (_, warning) in self.warnings.iter().rev() {
            if let Error::Folder(FolderError::ChangedMeanwhile {
                before,
                after,
                branch,
                ..
            }) = warning
                && wanted.is_none_or(|it| it == after)
            {
                self.require_branch(branch.as_deref(), now, None)?;
                let (base, head) = (before.clone(), after.clone());
                changes.push(Span { base, head });
            }
        }
        match changes.is_empty() {
            true => Err(AppError::NothingToUndo.into()),
            false => Ok(changes),
        }
    }

    /// A result that is still to be applied belongs to the branch on which it was made.
    pub fn hand_on_branch(&self, next: &mut Setup) {
        if self.still_to_apply().0.is_some() {
            next.branch.clone_from(&self.setup.branch);
        }
    }

    /// Refuses an apply while the folder is on another branch, unless the user has `agreed` to that one.
    pub fn may_apply_on(&self, now: Option<&str>, agreed: Option<&str>) -> Result<()> {
        self.require_branch(self.setup.branch.as_deref(), now, agreed)
    }

    /// The same for taking back the latest apply.
    pub fn may_undo_on(&self, now: Option<&str>, agreed: Option<&str>) -> Result<()> {
        let then = self.latest_apply().and_then(|it| it.branch.as_deref());
        self.require_branch(then, now, agreed)
    }

    fn require_branch(
        &self,
        then: Option<&str>,
        now: Option<&str>,
        agreed: Option<&str>,
    ) -> Result<()> {
        match (agreed.or(then), now) {
            (Some(expected), Some(now)) if expected != now => Err(FolderError::OtherBranch {
                path: self.setup.settings.folder.clone().unwrap_or_default(),
                then: expected.to_owned(),
                now: now.to_owned(),
            }
            .into()),
            _ => Ok(()),
        }
    }

    /// The incomplete run to return to, now that this one has only answered. What the user can do
    /// about that run's tasks must not be lost to a question.
    pub fn returns_to(&self) -> Option<&RunId> {
        let answered = self.stage == Stage::Resting { suggested: false }
            && self.is_at_rest()
            && self.failed_replies.is_empty()
            && self.table.is_none()
            && self.line_up.is_none();
        self.memory
            .unfinished
            .as_ref()
            .filter(|_| answered && self.halt.is_none() && !self.is_settled())
    }

    /// What the next run of the conversation begins with.
    pub fn carry(&self) -> Carry {
        let mut run = self.clone();
        run.release_opinions();
        run.memory.board.hand_on(|_| false);
        let mut carry = run.memory;
        if let Some(table) = self
            .table
            .as_ref()
            .filter(|table| table.synthesis.is_none())
        {
            let text = crate::brief::roundtable::broken_off(table);
            let inbox = carry
                .inboxes
                .entry(self.setup.controller.clone())
                .or_default();
            inbox.push(Note::App { text });
        }
        carry
            .off_limits
            .retain(|pattern| !self.setup.settings.off_limits.contains(pattern));
        if !self.tasks.is_empty() {
            carry.earlier_goal = Some(std::mem::replace(&mut carry.goal, self.asked_since.clone()));
            carry.unfinished =
                (self.halt.is_some() || !self.is_done()).then(|| self.setup.id.clone());
            carry.earlier_plan = self.plan_lines();
        }
        carry.unfinished.take_if(|_| self.is_settled());
        (carry.unapplied, carry.applied_parts) = self.still_to_apply();
        if carry.unapplied.is_none() {
            carry.allowed_tests.clear();
        }
        carry
    }

    /// What the next snapshot gets on top of the user's folder, and the parts of it to leave out.
    pub(super) fn still_to_apply(&self) -> (Option<Span>, Vec<Span>) {
        match &self.result {
            Some(_) if self.discarded || self.unapplied().next().is_none() => Default::default(),
            Some(result) => {
                let parts = self.applies.iter().map(|apply| apply.folder.clone());
                (Some(result.clone()), parts.collect())
            }
            None => (self.memory.unapplied.clone(), self.applied_parts().to_vec()),
        }
    }
}
