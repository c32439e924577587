//! Permissions, which commits do not hold. Nothing that an apply makes is more open than what it came from.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{
    Project,
    moves::{Moves, going},
};
use crate::{
    blocking::Caller,
    disk::{self, Disk},
    error::Result,
    likeness::{Likeness, stem},
    platform, record,
    repo::{self, Delta, Files, Repo},
    secrets,
};

const PRIVATE_PATHS: &str = "private-paths.json";

type Modes = BTreeMap<String, u32>;

impl Project {
    /// Remembers which of the files and folders that `deltas` add are private in a copy.
    pub(crate) fn note_private(
        &self,
        copy: &Disk,
        before: &Files,
        deltas: &[Delta],
        caller: &Caller,
    ) -> Result<()> {
        let mut paths = added(deltas);
        paths.retain(|path| before.contains_key(*path) || repo::has_place(before, path));
        if paths.is_empty() {
            return Ok(());
        }
        let _lock = caller.lock(&self.private("private-paths.lock"))?;
        let known: Modes = record::read(&self.private(PRIVATE_PATHS))?.unwrap_or_default();
        let mut modes = known.clone();
        for path in paths {
            match copy.mode(path)?.filter(|mode| platform::is_private(*mode)) {
                Some(mode) => modes.insert(path.to_owned(), mode),
                None => modes.remove(path),
            };
        }
        match modes == known {
            true => Ok(()),
            false => record::write(&self.private(PRIVATE_PATHS), &modes),
        }
    }

    /// The modes for the files and folders that `deltas` add to the user's folder, where the usual ones would be too
    /// open.
    pub(super) fn modes_of_new(
        &self,
        disk: &Disk,
        repo: &Repo,
        before: &Files,
        deltas: &[Delta],
        moves: &Moves,
    ) -> Result<Modes> {
        let mut modes: Modes = record::read(&self.private(PRIVATE_PATHS))?.unwrap_or_default();
        let new = added(deltas);
        modes.retain(|path, _| new.contains(&**path));
        let mut limit = |path: &str, mode: Option<u32>| {
            if let Some(mode) = mode.filter(|mode| platform::is_private(*mode)) {
                *modes.entry(path.to_owned()).or_insert(mode) &= mode;
            }
        };
        for (from, to) in &moves.folders {
            limit(to, disk.mode(from)?);
        }
        let moved = BTreeSet::from_iter(moves.files.values().copied());
        let mut lost = Vec::new();
        for path in going(deltas).difference(&moved) {
            let mode = reach(disk, path, "", moves)?.filter(|it| platform::is_private(*it));
            if let Some((mode, entry)) = mode.zip(before.get(*path)) {
                lost.push((Likeness::stored(repo, path, *entry)?, mode));
            }
        }
        let originals: HashMap<_, _> = before.iter().map(|(path, it)| (it.blob, path)).collect();
        for Delta { path, to, .. } in deltas.iter().filter(|delta| delta.from.is_none()) {
            let original = to.and_then(|entry| originals.get(&entry.blob));
            let source = moves.files.get(&**path).copied();
            if let Some(source) = source.or(original.map(|path| path.as_str())) {
                limit(path, reach(disk, source, path, moves)?);
            } else if let Some(entry) = to.filter(|_| !lost.is_empty()) {
                // It may be a private file that was both renamed and edited.
                let new = Likeness::stored(repo, path, entry)?;
                for (old, mode) in &lost {
                    if old.shares_a_line(&new)
                        || stem(&old.path) == stem(path)
                        || secrets::is_secret(path)
                    {
                        limit(path, Some(mode | 0o600));
                    }
                }
            }
        }
        Ok(modes)
    }
}

/// The files that `deltas` add, and the folders above them.
fn added(deltas: &[Delta]) -> BTreeSet<&str> {
    let files = deltas.iter().filter(|delta| delta.from.is_none());
    let paths = files.flat_map(|delta| disk::ancestors(&delta.path).chain([&*delta.path]));
    paths.collect()
}

/// A file's permissions, less those of anyone who cannot enter a folder that it leaves on its way to `target`.
fn reach(disk: &Disk, path: &str, target: &str, moves: &Moves) -> Result<Option<u32>> {
    let Some(mut mode) = disk.mode(path)? else {
        return Ok(None);
    };
    for folder in disk::ancestors(path) {
        let now = moves.folders.get(folder).unwrap_or(&folder);
        if let Some(entry) = disk.mode(folder)?.filter(|_| !disk::is_within(target, now)) {
            mode &= 0o700 | ((entry & 0o011) * 0o7);
        }
    }
    Ok(Some(mode))
}
