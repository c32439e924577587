//! A copy for checks: the commit, the dependencies, what the set-up makes, and caches that cannot
//! go stale.

use std::{collections::BTreeSet, sync::Arc};

use convene_protocol::CommitId;

use super::{
    State, TREE, Visit, Worktree,
    fill::{Keep, fill_or_start_over},
    seal::Seal,
};
use crate::{
    blocking::{Caller, blocking},
    disk::Disk,
    error::Result,
    repo::Repo,
    sandbox,
};

impl Worktree {
    pub(crate) fn clean(&self, repo: &Repo, at: &CommitId, caller: &Caller) -> Result<()> {
        let slot = &*self.0;
        let _command = slot.lock("command.lock", caller)?;
        let _tree = slot.lock("tree.lock", caller)?;
        let (files, disk) = (repo.files(at)?, Disk::open(&slot.folder)?);
        let earlier = slot.state();
        let was_visited = earlier.as_ref().is_some_and(|state| state.visit.is_some());
        let earlier = earlier.filter(|state| state.is_clean && !was_visited);
        let mut state = State::new(slot.lease.clone(), at.clone());
        state.install = slot.project.install_for(repo, &files, &slot.environment)?;
        let setup = state.setup(&slot.environment);
        // It stays on record until the tree is clean.
        state.visit = was_visited.then_some(Visit::Discuss);
        slot.save(&state)?;
        disk.force_folder(TREE)?;

        let lasting = sandbox::lasting_caches(earlier.is_some())?;
        let own = earlier.filter(|state| state.lease == slot.lease && state.is_sealed);
        let mut kept = BTreeSet::new();
        if let Some(own) = own
            && let Some(seal) = Seal::read(slot)
            && seal.fits(setup.as_deref(), repo, &repo.deltas(&own.at, at)?, &files)?
            && seal.restore(&disk, &lasting, caller)
        {
            kept = seal.dependencies;
            state.brought = &own.brought & &kept;
            state.is_sealed = setup.is_none();
        } else if !Seal::default().restore(&disk, &lasting, caller) {
            disk.remove("layers")?;
            disk.remove("tmp")?;
        }
        let keep = match was_visited {
            true => Keep::Nothing,
            false => Keep::Sound,
        };
        if !fill_or_start_over(slot, repo, &files, &kept, keep, caller)? {
            state.is_sealed = false;
        }
        (state.visit, state.is_clean) = (None, true);
        state.stamp = Some(String::new());
        slot.save(&state)
    }

    /// Resets the copy, but for what is ignored, if a command has rewritten or deleted a file of the commit. What
    /// commands only add stays.
    pub async fn undo_rewrites(&self) -> Result<()> {
        let at = self.hold(|held| -> Result<_> { Ok(held.state.at.clone()) });
        let at = at.await?;
        let now = self.commit(&at).await?;
        let slot = Arc::clone(&self.0);
        blocking(move |caller| {
            let _command = slot.lock("command.lock", caller)?;
            let mut held = slot.hold(caller)?;
            let deltas = held.repo()?.deltas(&at, &now)?;
            if deltas.iter().all(|delta| delta.from.is_none()) {
                return Ok(());
            }
            let (files, brought) = (held.tracked()?, &held.state.brought);
            fill_or_start_over(&slot, held.repo()?, &files, brought, Keep::Ignored, caller)?;
            held.state.generated.clear();
            (held.state.layers, held.state.is_set_up) = (None, false);
            held.save()
        })
        .await
    }
}
