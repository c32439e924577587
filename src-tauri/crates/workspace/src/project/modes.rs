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
    platform, record,
    repo::{self, Files, Step},
};

const PRIVATE_PATHS: &str = "private-paths.json";

type Modes = BTreeMap<String, u32>;

impl Project {
    /// Remembers which of the files and folders that `steps` add are private in a copy.
    pub(crate) fn note_private(
        &self,
        copy: &Disk,
        before: &Files,
        steps: &[Step],
        caller: &Caller,
    ) -> Result<()> {
        let mut paths = added(steps);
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

    /// For the files and folders that `steps` add to the user's folder, where the usual ones would be too open.
    pub(super) fn modes_of_new(
        &self,
        disk: &Disk,
        before: &Files,
        steps: &[Step],
        moves: &Moves,
    ) -> Result<Modes> {
        let mut modes: Modes = record::read(&self.private(PRIVATE_PATHS))?.unwrap_or_default();
        let new = added(steps);
        modes.retain(|path, _| new.contains(&**path));
        let mut limit = |path: &str, mode: Option<u32>| {
            if let Some(mode) = mode.filter(|mode| platform::is_private(*mode)) {
                *modes.entry(path.to_owned()).or_insert(mode) &= mode;
            }
        };
        for (from, to) in &moves.folders {
            limit(to, disk.mode(from)?);
        }
        // A file that was both renamed and edited cannot be told from a new one.
        let moved = BTreeSet::from_iter(moves.files.values().copied());
        let mut strictest = None;
        for path in going(steps).difference(&moved) {
            if let Some(mode) = reach(disk, path, "", moves)? {
                strictest = Some(strictest.unwrap_or(mode) & mode);
            }
        }
        let originals: HashMap<_, _> = before.iter().map(|(path, it)| (it.blob, path)).collect();
        for Step { path, to, .. } in steps.iter().filter(|step| step.from.is_none()) {
            let original = to.and_then(|entry| originals.get(&entry.blob));
            let source = moves.files.get(&**path).copied();
            match source.or(original.map(|path| path.as_str())) {
                Some(source) => limit(path, reach(disk, source, path, moves)?),
                None => limit(path, strictest.map(|mode| mode | 0o600)),
            }
        }
        Ok(modes)
    }
}

/// The files that `steps` add, and the folders above them.
fn added(steps: &[Step]) -> BTreeSet<&str> {
    let files = steps.iter().filter(|step| step.from.is_none());
    let paths = files.flat_map(|step| disk::ancestors(&step.path).chain([&*step.path]));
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
