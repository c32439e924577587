//! A copy of the commits that lead to the user's `HEAD`, and of nothing else in their repository.

use std::fs;

use git2::Oid;

use super::Project;
use crate::{
    blocking::Caller,
    disk::{self, Disk, Found, Kind},
    error::{IoContext, Result},
};

/// A larger history is not copied.
const MAX_BYTES: u64 = 1 << 30;
/// Each new `HEAD` adds one, and git slows down with many.
const MAX_PACKS: usize = 50;
/// Names the commit up to which the copy is whole.
const TIP: &str = "tip";

pub(crate) struct History {
    pub head: Oid,
    /// Where a shallow clone ends.
    pub shallow: Option<Vec<u8>>,
}

impl Project {
    pub(crate) fn copy_history(&self, caller: &Caller) -> Result<Option<History>> {
        let _lock = caller.lock(&self.private("history.lock"))?;
        let copy = Disk::create(&self.private("history"))?;
        let tip = copy.read(TIP, 64).ok().filter(|_| self.has_past());
        let tip = tip.and_then(|it| Oid::from_str(str::from_utf8(&it).ok()?).ok());
        if tip.is_none() {
            empty(&copy)?;
        }
        // The history of a repository around the project is mostly about other things.
        let Some(origin) = self.origin().filter(|origin| origin.prefix.is_empty()) else {
            return Ok(None);
        };
        let repository = origin.repository()?;
        let Ok(head) = repository.refname_to_id("HEAD") else {
            return Ok(None);
        };
        let source = Disk::open(&repository.commondir().join("objects"))?;
        let shallow = fs::read(repository.commondir().join("shallow")).ok();
        let has_same_end = copy.read("shallow", u64::MAX).ok() == shallow;
        if tip == Some(head) && has_same_end {
            return Ok(Some(History { head, shallow }));
        }
        if size(&source)? > MAX_BYTES || source.full("info/alternates").exists() {
            return Ok(None);
        }

        // A history that was rewritten may have been rid of a secret.
        let has_room = copy.list("pack").is_ok_and(|it| it.len() < 3 * MAX_PACKS);
        let is_extended = |tip: &Oid| repository.graph_descendant_of(head, *tip).unwrap_or(false);
        let known = tip.filter(|_| has_same_end && has_room).filter(is_extended);
        let incoming = self.private("history-incoming");
        disk::remove_folder(&incoming)?;
        let packed = origin.pack(head, known, &source.full(""), &incoming);
        packed.at(&origin.root)?;
        self.note_past(&origin, head, &incoming)?;

        copy.remove(TIP)?;
        if known.is_none() {
            empty(&copy)?;
        }
        copy.force_folder("pack")?;
        let packs = Disk::open(&incoming.join("pack"))?;
        // An index comes last, since it is what makes its pack count.
        for (name, _) in packs.list("").at(&incoming)?.into_iter().rev() {
            let place = copy.full(&disk::join("pack", &name));
            fs::rename(packs.full(&name), &place).at(place)?;
        }
        disk::remove_folder(&incoming)?;
        if let Some(shallow) = &shallow {
            copy.put("shallow", Kind::Plain, shallow)?;
        }
        copy.put(TIP, Kind::Plain, head.to_string().as_bytes())?;
        Ok(Some(History { head, shallow }))
    }
}

/// The folder itself stays, since sandboxes may have it mounted.
fn empty(folder: &Disk) -> Result<()> {
    let entries = folder.list("").at(folder.full(""))?;
    entries.iter().try_for_each(|entry| folder.remove(&entry.0))
}

/// Of the loose objects and the packs.
fn size(store: &Disk) -> Result<u64> {
    let mut bytes = 0;
    for (folder, found) in store.list("").at(store.full(""))? {
        if matches!(found, Found::Folder) {
            for (_, found) in store.list(&folder).at(store.full(&folder))? {
                if let Found::File(file) = found {
                    bytes += file.len();
                }
            }
        }
    }
    Ok(bytes)
}
