//! What of a result may be applied, undone or taken back.

use std::collections::BTreeSet;

use convene_protocol::{
    AppError, ChangeKind, CommitId, DocumentKind, Error, FileChange, FolderError, Phase, Result,
    ResultState,
};

use crate::{Applied, Run, Span, stage::Stage};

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
        self.result.span.as_ref()
    }

    pub fn result_state(&self) -> ResultState {
        if self.result.discarded {
            ResultState::Discarded
        } else if self.result.changes.is_empty() || !self.result_stands() {
            ResultState::None
        } else if self.unapplied().next().is_some() {
            ResultState::Ready
        } else {
            ResultState::Applied
        }
    }

    /// The changes that are not in the user's folder.
    pub fn unapplied(&self) -> impl Iterator<Item = &FileChange> {
        let applied = BTreeSet::from_iter(self.result.applies.iter().flat_map(|it| &it.paths));
        let changes = self.result.changes.iter();
        changes.filter(move |change| !applied.contains(&change.path))
    }

    /// Whether no task or check is about to change the result or the verdict on it.
    fn result_stands(&self) -> bool {
        match self.stage {
            Stage::Finished => true,
            Stage::Accept | Stage::FinalChecks | Stage::Repair | Stage::Summary => {
                self.halt.is_some()
            }
            _ => self.phase() == Phase::Discuss && !self.takes_messages(),
        }
    }

    /// The user has applied some of the result, or thrown it away.
    pub(crate) fn is_settled(&self) -> bool {
        self.result.discarded || !self.result.applies.is_empty()
    }

    /// Changes that were made before their files became off limits.
    pub fn off_limits_changes(&self) -> Vec<String> {
        let guard = self.guard(None).ok();
        let paths = self.unapplied().map(|change| change.path.clone());
        let is_off_limits = |path: &String| guard.as_ref().is_none_or(|it| it.is_off_limits(path));
        paths.filter(is_off_limits).collect()
    }

    /// Those that the conversation has delivered, and `with_unapplied`, those that wait to be applied.
    pub(crate) fn documents(&self, with_unapplied: bool) -> BTreeSet<String> {
        let mut paths = self.conversation.documents.clone();
        let waiting = BTreeSet::from_iter(self.unapplied().map(|change| &change.path));
        let counts = |it: &&FileChange| {
            !waiting.contains(&it.path) || with_unapplied && !self.result.discarded
        };
        for change in self.result.changes.iter().filter(counts) {
            if change.kind == ChangeKind::Deleted {
                paths.remove(&change.path);
            } else if DocumentKind::of(&change.path).is_some() {
                paths.insert(change.path.clone());
            }
        }
        paths
    }

    /// The commit that has this one of [`RunView::documents`](convene_protocol::RunView::documents) as it stands.
    pub fn commit_with(&self, path: &str) -> Option<&CommitId> {
        let span = self.result.span.as_ref()?;
        let is_thrown_away =
            self.result.discarded && self.unapplied().any(|change| change.path == path);
        Some(if is_thrown_away {
            &span.base
        } else {
            &span.head
        })
    }

    /// The apply that an undo takes back.
    pub fn latest_apply(&self) -> Option<&Applied> {
        self.result.applies.last()
    }

    /// Refuses what is off limits. With no `wanted`, it is all that is not yet applied.
    pub fn to_apply(&self, wanted: Option<Vec<String>>, is_superseded: bool) -> Result<ToApply> {
        if is_superseded && self.hands_on_result() {
            return Err(AppError::Superseded.into());
        }
        let is_ready = self.result_state() == ResultState::Ready;
        let result = self.result.span.clone().filter(|_| is_ready);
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
        let id = format!("{}-{}", self.setup.id, self.result.applies_made + 1);
        Ok(ToApply { id, result, paths })
    }

    /// The changes to the user's folder that it has warned of, the latest first.
    /// With `wanted`, only the one that led to that commit. Each belongs to the branch that it happened on.
    pub fn to_take_back(&self, wanted: Option<&CommitId>, now: Option<&str>) -> Result<Vec<Span>> {
        let mut changes = Vec::new();
        for (_, warning) in self.turns.warnings.iter().rev() {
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

    /// The result, once there is one for the user to take.
    pub fn standing_result(&self) -> Result<Span> {
        let stands = [ResultState::Ready, ResultState::Applied].contains(&self.result_state());
        let result = self.result().filter(|_| stands);
        Ok(result.ok_or(AppError::NothingToApply)?.clone())
    }

    /// Whether nothing needs its commits and copies any more.
    pub fn is_spent(&self) -> bool {
        self.result_state() != ResultState::Ready && !self.needs_copy(None)
    }

    /// Empty unless `result` is the run's result now.
    pub fn changes_of(&self, result: &Span) -> &[FileChange] {
        match self.result.span.as_ref() == Some(result) {
            true => &self.result.changes,
            false => &[],
        }
    }
}
