//! The only code that changes files in the user's folder.
//!
//! The journal is on disk before the first file changes. After the last, one rename makes it the
//! receipt. So a journal that is found means that its deltas must be taken back.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use convene_protocol::{CommitId, FolderError};
use serde::{Deserialize, Serialize};

use super::{Project, key_of};
use crate::{
    disk::{self, Disk, Found},
    error::{IoContext, Result, if_present},
    record,
    repo::{self, Delta, FileEntry, Repo},
};

const JOURNAL: &str = "journal.json";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Direction {
    Apply,
    Undo,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    pub direction: Direction,
    pub applied: Applied,
    #[serde(rename = "steps")]
    pub deltas: Vec<Delta>,
    /// The permissions for each file and folder that is made, on the way there or back. Git keeps none.
    pub modes: BTreeMap<String, u32>,
    /// The user's folder.
    #[serde(default)]
    pub folder: Option<String>,
    /// Stands for the changes that were asked for.
    #[serde(default)]
    pub request: Option<String>,
    /// What no commit holds and goes along with its folder, as from and to.
    #[serde(default)]
    pub moves: Vec<(String, String)>,
    /// The folders above the changes that were there before them.
    #[serde(default)]
    pub found_folders: BTreeSet<String>,
}

/// The folders of the projects that have a journal, which may still be being carried out.
pub(super) fn unfinished(home: &Path) -> Result<Vec<PathBuf>> {
    let projects = home.join("projects");
    let entries = if_present(fs::read_dir(&projects)).at(&projects)?;
    let mut folders = Vec::new();
    for entry in entries.into_iter().flatten() {
        // One that is damaged stops its own project, and no other.
        let file = entry.at(&projects)?.path().join(JOURNAL);
        let journal: Option<Journal> = record::read_or_default(&file);
        folders.extend(journal.and_then(|it| it.folder).map(PathBuf::from));
    }
    Ok(folders)
}

impl Project {
    pub(super) fn has_journal(&self) -> bool {
        self.private(JOURNAL).exists()
    }

    pub(super) fn receipt(&self, id: &str, direction: Direction) -> Result<Option<Journal>> {
        let receipt = record::read::<Journal>(&self.receipt_path(id)?)?;
        Ok(receipt.filter(|receipt| receipt.direction == direction))
    }

    fn receipt_path(&self, id: &str) -> Result<PathBuf> {
        Ok(self
            .private("receipts")
            .join(repo::digest(id.as_bytes())? + ".json"))
    }

    /// A folder that ends up empty is removed, unless it is `spared`.
    pub(super) fn carry_out(
        &self,
        repo: &Repo,
        id: &str,
        mut journal: Journal,
        spared: &BTreeSet<String>,
    ) -> Result<Applied> {
        // Deletions go first, to make room where a file and a folder change places.
        journal.deltas.sort_by_key(|delta| delta.to.is_some());
        let (disk, receipt) = (self.durable_disk()?, self.receipt_path(id)?);
        fs::create_dir_all(self.private("receipts")).at(&receipt)?;
        journal.note_what_is_there(&disk)?;
        repo.sync(
            [&journal.applied.before, &journal.applied.after],
            &journal.deltas,
        )?;
        record::write(&self.private(JOURNAL), &journal)?;

        let writer = Writer {
            repo,
            disk: &disk,
            modes: &journal.modes,
            spared,
        };
        let or_conflict = |was_done: bool, path: &str| match was_done {
            true => Ok(()),
            false => Err(FolderError::Conflict {
                paths: vec![path.to_owned()],
            }),
        };
        let write = || {
            for (from, to) in &journal.moves {
                or_conflict(writer.relocate(from, to)?, to)?;
            }
            for Delta { path, from, to } in &journal.deltas {
                or_conflict(writer.swap(path, *from, *to)?, path)?;
            }
            record::rename(&self.private(JOURNAL), &receipt)
        };
        let done = write();
        if done.is_err() {
            self.recover()?;
        }
        done.map(|()| journal.applied)
    }

    /// Takes back the deltas of a journal that was not finished. A file that the user has edited
    /// since then stays as they have it.
    pub(super) fn recover(&self) -> Result<()> {
        let file = self.private(JOURNAL);
        let Some(journal) = record::read::<Journal>(&file)? else {
            return Ok(());
        };
        let (repo, disk) = (self.repo()?, self.durable_disk()?);
        let writer = Writer {
            repo: &repo,
            disk: &disk,
            modes: &journal.modes,
            spared: &journal.found_folders,
        };
        for Delta { path, from, to } in journal.deltas.iter().rev() {
            disk.remove(&disk.partial(path))?;
            if !writer.swap(path, *to, *from)? && from.is_none() {
                writer.prune_above(path);
            }
        }
        for (from, to) in journal.moves.iter().rev() {
            if !writer.relocate(to, from)? {
                writer.prune_above(to);
            }
        }
        fs::remove_file(&file).at(file)
    }

    fn durable_disk(&self) -> Result<Disk> {
        Ok(self.disk()?.durable(&key_of(&self.0.private)?))
    }
}

impl Journal {
    /// Notes what is on the disk, so that what is removed can come back as it was.
    fn note_what_is_there(&mut self, disk: &Disk) -> Result<()> {
        let moved = self.moves.iter().flat_map(|(from, to)| [from, to]);
        let paths = self.deltas.iter().map(|delta| &delta.path).chain(moved);
        let mut folders = BTreeSet::from_iter(paths.flat_map(|path| disk::ancestors(path)));
        folders.retain(|folder| matches!(disk.look(folder), Ok(Found::Folder)));
        let deleted = self.deltas.iter().filter(|delta| delta.to.is_none());
        for path in deleted.map(|delta| &*delta.path).chain(folders.clone()) {
            let mode = disk.mode(path)?;
            self.modes.extend(mode.map(|mode| (path.to_owned(), mode)));
        }
        self.found_folders = folders.into_iter().map(str::to_owned).collect();
        Ok(())
    }
}

struct Writer<'a> {
    repo: &'a Repo,
    disk: &'a Disk,
    modes: &'a BTreeMap<String, u32>,
    spared: &'a BTreeSet<String>,
}

impl Writer<'_> {
    /// Changes a file only if it is as expected at this moment, and says whether it was.
    fn swap(&self, path: &str, from: Option<FileEntry>, to: Option<FileEntry>) -> Result<bool> {
        let (repo, disk) = (self.repo, self.disk);
        let now = match disk.look(path)? {
            Found::Nothing => None,
            Found::File(metadata) => Some(repo.store(disk, path, &metadata).at(disk.full(path))?),
            _ => return Ok(false),
        };
        if now != from {
            return Ok(false);
        }
        match to {
            Some(entry) => {
                self.make_folders_above(path)?;
                let mode = self.modes.get(path).copied();
                disk.put_back(path, entry.kind, repo.blob(entry)?.content(), mode)?;
            }
            None => {
                disk.remove(path)?;
                self.prune_above(path);
            }
        }
        Ok(true)
    }

    /// Moves a file or folder only if it is there and its new place is free, and says whether it did.
    fn relocate(&self, from: &str, to: &str) -> Result<bool> {
        let is_there = !matches!(self.disk.look(from)?, Found::Nothing | Found::Beneath(_));
        if !is_there || !matches!(self.disk.look(to)?, Found::Nothing) {
            return Ok(false);
        }
        self.make_folders_above(to)?;
        self.disk.rename(from, to)?;
        self.prune_above(from);
        Ok(true)
    }

    fn make_folders_above(&self, path: &str) -> Result<()> {
        for folder in disk::ancestors(path) {
            if matches!(self.disk.look_at_last(folder)?, Found::Nothing) {
                // The name may have been a file's. Whoever could read that can enter the folder.
                let mode = self.modes.get(folder);
                let mode = mode.map(|mode| 0o700 | mode | (mode & 0o044) >> 2);
                self.disk.add_folder(folder, mode)?;
            }
        }
        Ok(())
    }

    /// Removes the folders above `path` that are empty, as git does.
    fn prune_above(&self, path: &str) {
        for folder in disk::ancestors(path).rev() {
            if !self.spared.contains(folder) {
                self.disk.remove_if_empty(folder);
            }
        }
    }
}

/// The user's folder on either side of an apply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Applied {
    pub before: CommitId,
    pub after: CommitId,
}
