//! What the dependencies held before any check ran.
//!
//! Copying or installing them takes far longer than a quick check. So the next run in a clean copy
//! takes away what the checks have added, and uses the rest again if none of it was touched.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{LockedTree, Slot, TREE};
use crate::{
    blocking::Caller,
    dependencies,
    disk::{self, Disk, Found},
    error::{IoContext, Result},
    platform, record,
    repo::{Delta, Files, Repo},
    sandbox,
};

const FILE: &str = "seal.json";
const LAYERS: &str = "layers";
/// A set-up may compile any other kind of file into the dependencies.
const INTERPRETED: &[&str] = &["py", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Seal {
    /// Their folders in the tree.
    pub dependencies: BTreeSet<String>,
    setup: Option<String>,
    /// By path from the slot.
    marks: HashMap<String, Mark>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Mark {
    File((i64, i64, u64), u64),
    Folder,
    /// In a layer, this is how a deletion looks.
    Special,
}

impl Mark {
    fn of(found: &Found) -> Self {
        match found {
            Found::File(file) => Self::File(platform::change_mark(file), file.len()),
            Found::Folder => Self::Folder,
            _ => Self::Special,
        }
    }
}

impl LockedTree<'_> {
    pub(super) fn seal(&mut self) -> Result<()> {
        if !self.state.is_clean || self.state.is_sealed {
            return Ok(());
        }
        let ignored = self.scan(&self.tracked()?).ignored()?.into_iter();
        let is_dependency = |path: &String| {
            matches!(self.disk.look(path), Ok(Found::Folder))
                && dependencies::is_dependency(&self.disk.full(path))
        };
        let mut seal = Seal {
            dependencies: ignored.filter(is_dependency).collect(),
            setup: self.setup(),
            marks: HashMap::new(),
        };
        let disk = Disk::open(&self.slot.folder)?;
        let lasting = sandbox::lasting_caches(true)?;
        let mut marks = HashMap::new();
        for root in seal.roots() {
            walk(&disk, &root, &lasting, self.caller, |path, found| {
                // The kernel's own scratch folder beside each layer cannot be read.
                let is_scratch =
                    disk::parent(disk::parent(path)) == LAYERS && path.ends_with("/work");
                if !is_scratch {
                    marks.insert(path.to_owned(), Mark::of(found));
                }
                Ok(!is_scratch)
            })?;
        }
        seal.marks = marks;
        record::note(&self.slot.folder.join(FILE), &seal)?;
        self.state.is_sealed = true;
        self.save()
    }
}

impl Seal {
    pub fn read(slot: &Slot) -> Option<Self> {
        record::read_or_default(&slot.folder.join(FILE))
    }

    /// Whether the dependencies would come out the same after `deltas`, which lead to `files`.
    pub fn fits(
        &self,
        setup: Option<&str>,
        repo: &Repo,
        deltas: &[Delta],
        files: &Files,
    ) -> Result<bool> {
        let has_place = |folder: &String| {
            let holds = |folder| files.keys().any(|path| disk::is_within(path, folder));
            holds(disk::parent(folder)) && !holds(folder)
        };
        if self.setup.as_deref() != setup || !self.dependencies.iter().all(has_place) {
            return Ok(false);
        }
        for delta in deltas.iter().filter(|_| self.setup.is_some()) {
            let name = disk::name(&delta.path);
            let extension = name.rsplit('.').next().unwrap_or_default();
            let (Some(old), Some(_)) = (delta.from, delta.to) else {
                return Ok(false);
            };
            let size = repo.blob(old)?.size() as u64;
            let is_copy = |(path, mark): (&String, &Mark)| {
                matches!(mark, Mark::File(_, bytes) if *bytes == size) && disk::name(path) == name
            };
            if !INTERPRETED.contains(&extension)
                || dependencies::is_manifest(name)
                || self.marks.iter().any(is_copy)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Removes all that has been added since, but for `lasting`, and says whether the rest is as it was.
    pub fn restore(&self, slot: &Disk, lasting: &[String], caller: &Caller) -> bool {
        let mut intact = 0;
        let mut visit = |path: &str, found: &Found| {
            let mark = Mark::of(found);
            if self.marks.get(path) == Some(&mark) {
                intact += 1;
            } else if mark != Mark::Folder || !lasting.iter().any(|it| disk::is_within(it, path)) {
                return slot.remove(path).map(|()| false);
            }
            Ok(true)
        };
        let mut roots = self.roots().chain(["tmp".to_owned()]);
        let walked = roots.try_for_each(|root| walk(slot, &root, lasting, caller, &mut visit));
        let walked = walked.inspect_err(|error| tracing::info!(?error, "dependencies start over"));
        walked.is_ok() && intact == self.marks.len()
    }

    fn roots(&self) -> impl Iterator<Item = String> {
        let folders = self.dependencies.iter().map(|path| disk::join(TREE, path));
        folders.chain([LAYERS.to_owned()])
    }
}

/// `visit` says whether to look inside.
fn walk(
    disk: &Disk,
    root: &str,
    skipped: &[String],
    caller: &Caller,
    mut visit: impl FnMut(&str, &Found) -> Result<bool>,
) -> Result<()> {
    let mut pending = vec![(root.to_owned(), disk.look(root)?)];
    while let Some((path, found)) = pending.pop() {
        if matches!(found, Found::Nothing | Found::Beneath(_)) || skipped.contains(&path) {
            continue;
        }
        if visit(&path, &found)? && matches!(found, Found::Folder) {
            caller.still_waiting()?;
            let entries = disk.list(&path).at(disk.full(&path))?.into_iter();
            pending.extend(entries.map(|(name, found)| (disk::join(&path, &name), found)));
        }
    }
    Ok(())
}
