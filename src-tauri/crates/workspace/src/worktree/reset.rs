//! Brings a slot to exactly one commit, and touches only the files that differ from it.

use std::{collections::BTreeSet, fs, path::Path};

use convene_protocol::CommitId;

use super::{Slot, State, Visit, Worktree};
use crate::{
    blocking::Caller,
    dependencies,
    disk::{self, Disk, Found},
    error::{IoContext, Result},
    repo::{Entry, Files, Repo},
    scan::{Hashes, IGNORE_FILE, Scan},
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
        let mut state = State {
            lease: slot.lease.clone(),
            stamp: None,
            at: at.clone(),
            brought: own.map(|state| state.brought).unwrap_or_default(),
            generated: Vec::new(),
            layers: None,
            is_set_up: false,
            setting_up: None,
            visit,
            is_admitted: false,
        };
        // Nothing of the last lease may be taken for this one's, even after a crash.
        let disk = Disk::open(&slot.folder)?;
        match keep {
            Keep::Ignored | Keep::Nothing => slot.save(&state)?,
            Keep::BuildCaches => disk.remove("state.json")?,
        }
        if keep != Keep::Ignored {
            disk.remove("layers")?;
            disk.remove("tmp")?;
        }
        // An outside agent could have put a link in the tree's place.
        disk.force_folder("tree")?;
        if let Err(error) = slot.fill(repo, &files, &state.brought, keep, caller) {
            caller.still_waiting()?;
            tracing::warn!(?error, "starting a worktree from nothing");
            disk::remove_folder(&slot.tree)?;
            slot.fill(repo, &files, &state.brought, keep, caller)?;
        }
        state.visit = visit.filter(|_| keep == Keep::Ignored);
        state.stamp = Some(stamp.to_owned());
        slot.save(&state)
    }
}

/// Which of the files outside the commit may stay.
#[derive(Clone, Copy, PartialEq)]
enum Keep {
    Ignored,
    BuildCaches,
    /// An outside agent was here in a turn that may not write.
    Nothing,
}

impl Slot {
    fn fill(
        &self,
        repo: &Repo,
        files: &Files,
        brought: &BTreeSet<String>,
        keep: Keep,
        caller: &Caller,
    ) -> Result<()> {
        let disk = Disk::create(&self.tree)?;
        let mut hashes = self.hashes(repo, &disk);
        // The commit's own rules decide what is ignored, so they come first.
        for (path, entry) in files
            .iter()
            .filter(|(path, _)| disk::name(path) == IGNORE_FILE)
        {
            restore(repo, &disk, &mut hashes, path, *entry)?;
        }
        let scan = Scan::worktree(&self.project, &disk, caller, files);
        let found = scan.for_reset().without(brought.clone()).run()?;
        let extra = found
            .files
            .iter()
            .map(|file| &file.0)
            .filter(|path| !files.contains_key(*path));
        let stale = found.ignored.iter().filter(|path| match keep {
            Keep::Ignored => false,
            Keep::BuildCaches => !dependencies::is_build_cache(&disk, path),
            Keep::Nothing => true,
        });
        for path in extra.chain(stale).chain(&found.foreign) {
            disk.remove(path)?;
        }
        if keep == Keep::Nothing {
            let folders = found.folders.iter().map(String::as_str).chain([""]);
            for folder in folders {
                remove_unlisted(&disk.full(folder))?;
            }
        }
        for folder in found.folders.iter().rev() {
            disk.remove_if_empty(folder);
        }
        for (path, entry) in files {
            caller.still_waiting()?;
            restore(repo, &disk, &mut hashes, path, *entry)?;
        }
        hashes.save()
    }
}

/// A scan passes over names that are not Unicode.
fn remove_unlisted(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder).at(folder)? {
        let entry = entry.at(folder)?;
        let path = entry.path();
        match entry.file_name().to_str() {
            Some(_) => {}
            None if entry.file_type().at(&path)?.is_dir() => disk::remove_folder(&path)?,
            None => fs::remove_file(&path).at(&path)?,
        }
    }
    Ok(())
}

fn restore(repo: &Repo, disk: &Disk, hashes: &mut Hashes, path: &str, entry: Entry) -> Result<()> {
    match disk.look(path)? {
        Found::File(metadata) if hashes.entry(path, &metadata).is_ok_and(|now| now == entry) => {
            return Ok(());
        }
        Found::Nothing => {}
        Found::Beneath(ancestor) => disk.remove(&ancestor)?,
        _ => disk.remove(path)?,
    }
    repo.restore(disk, path, entry)
}
