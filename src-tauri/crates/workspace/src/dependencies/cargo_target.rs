//! Cargo's build folder, the one cache in a tree that checks may keep.

use super::{CACHE_MARK, has};
use crate::{
    disk::{self, Disk, Found},
    error::{IoContext, Result},
};

const RUSTC_INFO: &str = ".rustc_info.json";

/// Maven's folder of the same name keeps the classes of sources that have gone.
pub(crate) fn is_cargo_target(disk: &Disk, path: &str) -> bool {
    let tag = || disk.read(&disk::join(path, CACHE_MARK), 1 << 10);
    matches!(disk.look(path), Ok(Found::Folder))
        && (has(disk, path, RUSTC_INFO)
            || tag().is_ok_and(|tag| String::from_utf8_lossy(&tag).contains("created by cargo")))
}

/// Whether a folder with an entry of this name is one such as `target/debug`.
pub(crate) fn marks_cargo_profile(name: &str) -> bool {
    matches!(name, ".cargo-lock" | ".fingerprint")
}

/// Leaves only what Cargo checks before it uses it. A build links its programs into place again.
pub(crate) fn prune_cargo_target(disk: &Disk, target: &str) -> Result<()> {
    let (mut pending, mut folders) = (vec![target.to_owned()], Vec::new());
    while let Some(folder) = pending.pop() {
        let entries = disk.list(&folder).at(disk.full(&folder))?;
        let is_profile = entries.iter().any(|entry| marks_cargo_profile(&entry.0));
        for (name, found) in entries {
            let path = disk::join(&folder, &name);
            match found {
                Found::Folder if is_profile => {}
                Found::Folder => pending.push(path),
                _ if marks_cargo_profile(&name) || name == CACHE_MARK || name == RUSTC_INFO => {}
                _ => disk.remove(&path)?,
            }
        }
        folders.push(folder);
    }
    for folder in folders.iter().rev() {
        disk.remove_if_empty(folder);
    }
    Ok(())
}
