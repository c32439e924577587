//! Brings a slot's tree to exactly one commit, and touches only the files that differ from it.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs,
    path::Path,
};

use cap_std::fs::Metadata;

use super::{HASHES, Slot, TREE};
use crate::{
    blocking::Caller,
    dependencies,
    disk::{self, Disk, Found, Kind},
    error::{IoContext, Result},
    platform,
    project::{
        Project,
        scan::{Hashes, IGNORE_FILE, Scan},
    },
    repo::{FileEntry, Files, Repo},
};

/// Written when every file of the tree is known to be newer than what was built from its forerunner.
const COMPLETE: &str = "complete";

/// Which of the files outside the commit may stay.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keep {
    Ignored,
    BuildCaches,
    /// Only the caches that cannot go stale, and what is named as brought.
    Sound,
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

/// Says whether the tree could be mended, and did not have to be made anew.
pub(super) fn fill_or_start_over(
    slot: &Slot,
    repo: &Repo,
    files: &Files,
    brought: &BTreeSet<String>,
    keep: Keep,
    caller: &Caller,
) -> Result<bool> {
    let fill = || {
        fill(
            &slot.project,
            &slot.folder,
            repo,
            files,
            brought,
            keep,
            caller,
        )
    };
    let Err(error) = fill() else { return Ok(true) };
    caller.still_waiting()?;
    tracing::warn!(?error, "starting a worktree from nothing");
    disk::remove_folder(&slot.tree)?;
    fill().map(|()| false)
}

/// The mark of the slot's first fill, or of its last one for checks.
pub(super) fn last_complete(slot: &Path) -> Option<Metadata> {
    let mark = fs::File::open(slot.join(COMPLETE));
    mark.and_then(|file| Metadata::from_file(&file)).ok()
}

fn fill(
    project: &Project,
    slot: &Path,
    repo: &Repo,
    files: &Files,
    brought: &BTreeSet<String>,
    keep: Keep,
    caller: &Caller,
) -> Result<()> {
    let disk = Disk::create(&slot.join(TREE))?;
    let is_new = disk.list("").is_ok_and(|entries| entries.is_empty());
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
    let mut listed: HashMap<_, _> = found.files.iter().map(|file| (&file.0, &file.1)).collect();
    // For each file of the commit, what is at its path.
    let mut staying = Vec::from_iter(files.keys().map(|path| listed.remove(path)));
    let extra = listed.into_keys();
    let stale = found.ignored.iter().filter(|path| match keep {
        Keep::Ignored => false,
        Keep::BuildCaches => !dependencies::is_build_cache(&disk, path),
        Keep::Sound => !brought.contains(*path) && !dependencies::is_cargo_target(&disk, path),
        Keep::Nothing => true,
    });
    for path in extra.chain(stale).chain(&found.foreign) {
        disk.remove(path)?;
    }
    // Cargo goes by the time that a file claims, and `mv old.rs lib.rs` sets that back.
    let mut targets = found
        .ignored
        .iter()
        .filter(|_| keep == Keep::Sound)
        .collect::<Vec<_>>();
    targets.retain(|path| dependencies::is_cargo_target(&disk, path));
    if !targets.is_empty() {
        let changed = |file: &Metadata| {
            let (seconds, nanoseconds, _) = platform::change_mark(file);
            (seconds, nanoseconds)
        };
        let complete = last_complete(slot).as_ref().map(changed);
        for (path, file) in files.keys().zip(&mut staying) {
            if file
                .take_if(|file| Some(changed(file)) > complete)
                .is_some()
            {
                disk.remove(path)?;
            }
        }
    }
    for target in targets {
        dependencies::prune_cargo_target(&disk, target)?;
    }
    if matches!(keep, Keep::Sound | Keep::Nothing) {
        let folders = found.folders.iter().map(String::as_str).chain([""]);
        for folder in folders {
            remove_unlisted(&disk.full(folder))?;
        }
    }
    let kept = files.keys().zip(&staying).filter(|file| file.1.is_some());
    let occupied: HashSet<_> = kept.map(|file| disk::parent(file.0)).collect();
    for folder in found.folders.iter().rev() {
        if !occupied.contains(folder.as_str()) {
            disk.remove_if_empty(folder);
        }
    }

    let mut real_folder = "";
    for ((path, entry), file) in files.iter().zip(staying) {
        caller.still_waiting()?;
        let is_right = |metadata| hashes.entry(path, metadata).is_ok_and(|now| now == *entry);
        if file.is_some_and(is_right) {
            continue;
        }
        // An outside agent may have left something running that writes here too.
        if matches!(keep, Keep::Ignored | Keep::Nothing) {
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
    for folder in project.empty_folders() {
        let has_parent = matches!(disk.look(disk::parent(&folder))?, Found::Folder);
        if has_parent && matches!(disk.look_at_last(&folder)?, Found::Nothing) {
            disk.add_folder(&folder, None)?;
        }
    }
    if is_new || keep == Keep::Sound {
        fs::write(slot.join(COMPLETE), "\n").at(slot)?;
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

fn restore(
    repo: &Repo,
    disk: &Disk,
    hashes: &mut Hashes,
    path: &str,
    entry: FileEntry,
) -> Result<()> {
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
