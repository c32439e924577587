//! The only code that changes files in the user's folder.
//!
//! The journal is on disk before the first file changes. After the last, one rename makes it the
//! receipt. So a journal that is found means that its steps must be taken back.

use std::{collections::BTreeMap, fs, path::PathBuf};

use convene_protocol::FolderError;
use serde::{Deserialize, Serialize};

use super::{Applied, Project};
use crate::{
    disk::{self, Disk, Found},
    error::{IoContext, Result},
    platform, record,
    repo::{self, Entry, Repo, Step},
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
    pub steps: Vec<Step>,
    /// The permissions of deleted files, which git does not keep: a private one comes back private.
    pub modes: BTreeMap<String, u32>,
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

    pub(super) fn carry_out(&self, repo: &Repo, id: &str, mut journal: Journal) -> Result<Applied> {
        // Deletions go first, to make room where a file and a folder change places.
        journal.steps.sort_by_key(|step| step.to.is_some());
        let (disk, receipt) = (self.disk()?.durable(), self.receipt_path(id)?);
        fs::create_dir_all(self.private("receipts")).at(&receipt)?;
        for Step { path, .. } in journal.steps.iter().filter(|step| step.to.is_none()) {
            if let Found::File(metadata) = disk.look(path)? {
                journal
                    .modes
                    .insert(path.clone(), platform::mode(&metadata));
            }
        }
        repo.sync(
            [&journal.applied.before, &journal.applied.after],
            &journal.steps,
        )?;
        record::write(&self.private(JOURNAL), &journal)?;

        let done = journal
            .steps
            .iter()
            .try_for_each(|Step { path, from, to }| {
                let paths = vec![path.clone()];
                swap(
                    repo,
                    &disk,
                    path,
                    *from,
                    *to,
                    journal.modes.get(path).copied(),
                )?
                .then_some(())
                .ok_or(FolderError::Conflict { paths })
            });
        let done = done.and_then(|()| record::rename(&self.private(JOURNAL), &receipt));
        if done.is_err() {
            self.recover()?;
        }
        done.map(|()| journal.applied)
    }

    /// Takes back the steps of a journal that was not finished. A file that the user has edited
    /// since then stays as they have it.
    pub(super) fn recover(&self) -> Result<()> {
        let file = self.private(JOURNAL);
        let Some(journal) = record::read::<Journal>(&file)? else {
            return Ok(());
        };
        let (repo, disk) = (self.repo()?, self.disk()?.durable());
        for Step { path, from, to } in journal.steps.iter().rev() {
            disk.remove(&disk::join(disk::parent(path), disk::PARTIAL))?;
            let mode = journal.modes.get(path).copied();
            if !swap(&repo, &disk, path, *to, *from, mode)? && from.is_none() {
                disk.prune_above(path);
            }
        }
        fs::remove_file(&file).at(file)
    }
}

/// Changes a file only if it is as expected at this moment, and says whether it was.
fn swap(
    repo: &Repo,
    disk: &Disk,
    path: &str,
    from: Option<Entry>,
    to: Option<Entry>,
    mode: Option<u32>,
) -> Result<bool> {
    let now = match disk.look(path)? {
        Found::Nothing => None,
        Found::File(metadata) => Some(repo.store(disk, path, &metadata).at(disk.full(path))?),
        _ => return Ok(false),
    };
    if now != from {
        return Ok(false);
    }
    match to {
        Some(entry) => disk.put_back(path, entry.kind, repo.blob(entry)?.content(), mode)?,
        None => {
            disk.remove(path)?;
            disk.prune_above(path);
        }
    }
    Ok(true)
}
