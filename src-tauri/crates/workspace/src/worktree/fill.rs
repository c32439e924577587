//! Brings a slot's tree to exactly one commit, and touches only the files that differ from it.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::Path,
};

use super::{HASHES, TREE};
use crate::{
    blocking::Caller,
    dependencies,
    disk::{self, Disk, Found},
    error::{IoContext, Result},
    project::Project,
    repo::{Entry, Files, Kind, Repo},
    scan::{Hashes, IGNORE_FILE, Scan},
};

/// Which of the files outside the commit may stay.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keep {
    Ignored,
    BuildCaches,
    /// An outside agent was here in a turn that may not write.
    Nothing,
}

/// Fills a slot that nobody has had yet. Whoever leases it meanwhile waits for that.
pub(crate) fn stock(
    project: &Project,
    slot: &Path,
    repo: &Repo,
    files: &Files,
    caller: &Caller,
) -> Result<()> {
    fs::create_dir_all(slot).at(slot)?;
    let _tree = caller.lock(&slot.join("tree.lock"))?;
    if slot.join(TREE).symlink_metadata().is_ok() {
        return Ok(());
    }
    let nothing = BTreeSet::new();
    fill(
        project,
        slot,
        repo,
        files,
        &nothing,
        Keep::BuildCaches,
        caller,
    )
}

pub(super) fn fill(
    project: &Project,
    slot: &Path,
    repo: &Repo,
    files: &Files,
    brought: &BTreeSet<String>,
    keep: Keep,
    caller: &Caller,
) -> Result<()> {
    let disk = Disk::create(&slot.join(TREE))?;
    let mut hashes = Hashes::load(repo, &disk, slot.join(HASHES));
    // The commit's own rules decide what is ignored, so they come first.
    for (path, entry) in files
        .iter()
        .filter(|(path, _)| disk::name(path) == IGNORE_FILE)
    {
        restore(repo, &disk, &mut hashes, path, *entry)?;
    }
    let scan = Scan::worktree(project, &disk, caller, files);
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
    let listed: HashMap<_, _> = found.files.into_iter().collect();
    let mut real_folder = "";
    for (path, entry) in files {
        caller.still_waiting()?;
        let is_right = |metadata| hashes.entry(path, metadata).is_ok_and(|now| now == *entry);
        if listed.get(path).is_some_and(is_right) {
            continue;
        }
        // An outside agent may have left something running that writes here too.
        if keep != Keep::BuildCaches {
            restore(repo, &disk, &mut hashes, path, *entry)?;
            continue;
        }
        let folder = disk::parent(path);
        if folder != real_folder && !folder.is_empty() {
            disk.force_folder(folder)?;
        }
        real_folder = folder;
        // Nearly all of a new copy takes this short way. The long one tells why it has failed.
        if entry.kind != Kind::Plain || disk.add(path, repo.blob(*entry)?.content()).is_err() {
            restore(repo, &disk, &mut hashes, path, *entry)?;
        }
        hashes.wrote(path, *entry)?;
    }
    hashes.save()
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
