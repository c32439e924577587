//! Hands a slot to its lease at one commit, and decides what may stay of its earlier use.

use convene_protocol::CommitId;

use super::{
    State, TREE, Visit, Worktree,
    fill::{Keep, fill_or_start_over},
};
use crate::{
    blocking::Caller,
    disk::{self, Disk},
    error::Result,
    repo::Repo,
};

impl Worktree {
    pub(crate) fn reset(
        &self,
        repo: &Repo,
        at: &CommitId,
        stamp: &str,
        caller: &Caller,
    ) -> Result<()> {
        let slot = &*self.0;
        let is_done = || {
            let is_stamped =
                |state: State| state.lease == slot.lease && state.stamp.as_deref() == Some(stamp);
            slot.state().is_some_and(is_stamped) && slot.tree.is_dir()
        };
        if is_done() {
            if slot.state().is_some_and(|state| state.setting_up.is_some()) {
                let _command = slot.lock("command.lock", caller)?;
                slot.hold(caller)?.end_set_up()?;
            }
            return Ok(());
        }
        let _command = slot.lock("command.lock", caller)?;
        let _tree = slot.lock("tree.lock", caller)?;
        if is_done() {
            return Ok(());
        }

        let files = repo.files(at)?;
        let earlier = slot.state();
        let visit = earlier.as_ref().and_then(|state| state.visit);
        let own = earlier.filter(|state| state.lease == slot.lease);
        let (keep, visit) = match (&own, visit) {
            (Some(_), None | Some(Visit::Write)) => (Keep::Ignored, visit),
            (None, None) => (Keep::BuildCaches, None),
            // It stays on record until the tree is clean.
            (_, Some(_)) => (Keep::Nothing, Some(Visit::Discuss)),
        };
        let own = own.filter(|_| keep == Keep::Ignored);
        // What was brought comes again, with its secrets for the set-up.
        if let (Some(own), Ok(tree)) = (&own, Disk::open(&slot.tree)) {
            let is_spoilt =
                |path: &&String| own.withheld.iter().any(|it| disk::is_within(it, path));
            own.brought
                .iter()
                .filter(is_spoilt)
                .try_for_each(|it| tree.remove(it))?;
        }
        let mut state = State {
            brought: own.map(|state| state.brought).unwrap_or_default(),
            visit,
            install: slot.project.install_for(repo, &files, &slot.environment)?,
            ..State::new(slot.lease.clone(), at.clone())
        };
        // Nothing of the last lease may be taken for this one's, even after a crash.
        let disk = Disk::open(&slot.folder)?;
        match keep {
            Keep::Ignored | Keep::Nothing => slot.save(&state)?,
            Keep::BuildCaches | Keep::Sound => disk.remove("state.json")?,
        }
        if keep != Keep::Ignored {
            disk.remove("layers")?;
            disk.remove("tmp")?;
            disk.remove(super::outputs::FOLDER)?;
        }
        // An outside agent could have put a link in the tree's place.
        disk.force_folder(TREE)?;
        fill_or_start_over(slot, repo, &files, &state.brought, keep, caller)?;
        state.visit = visit.filter(|_| keep == Keep::Ignored);
        state.stamp = Some(stamp.to_owned());
        slot.save(&state)
    }
}
