//! The disk's room, after a command has failed.

use std::{fs, path::Path, time::SystemTime};

use super::{LockedTree, TREE};
use crate::{
    disk::{self, Disk},
    error::{IoContext, Result, if_present, is_full},
};

/// A disk with less room than this counts as full.
const ROOM_BYTES: usize = 1 << 20;
/// A smaller file in the tree may be the agent's work.
const LARGE_BYTES: u64 = 1 << 20;

/// A command that fails on a full disk says nothing about the work, and must not cost a round.
pub(super) fn require_room(folder: &Path) -> Result<()> {
    let probe = folder.join("room");
    let written = fs::write(&probe, vec![1; ROOM_BYTES]);
    if_present(fs::remove_file(&probe)).at(&probe)?;
    match written {
        Err(error) if is_full(&error) => Err(error).at(folder),
        _ => Ok(()),
    }
}

impl LockedTree<'_> {
    /// Deletes what a command that began `then` has filled the disk with.
    pub(super) fn make_room(&self, then: SystemTime) -> Result<()> {
        let slot = Disk::open(&self.slot.folder)?;
        slot.remove("tmp")?;
        for (folder, least) in [("layers", 0), (TREE, LARGE_BYTES)] {
            let written = convene_process::written_since(&slot.full(folder), then);
            for (path, _) in written.filter(|it| it.1 >= least) {
                let inside = path.strip_prefix(&self.slot.folder).unwrap_or(&path);
                slot.remove(&disk::slashed(inside))?;
            }
        }
        Ok(())
    }
}
