//! A copy of the commits that the user's branches and tags lead to, and of nothing else in their repository.

mod subtrees;

use std::{collections::BTreeMap, fs};

use git2::{Oid, Repository};
use serde::{Deserialize, Serialize};

use super::Project;
use crate::{
    blocking::Caller,
    disk::{self, Disk, Found},
    error::{GitContext, IoContext, Result},
    origin::Origin,
    platform, record, repo,
};

/// A larger history is not copied.
const MAX_BYTES: u64 = 1 << 30;
/// Each new commit adds one, and git slows down with many.
const MAX_PACKS: usize = 50;
/// Says what the copy holds, once it is whole.
const RECORD: &str = "history.json";
/// Not the stash, notes or what other tools keep.
const SHARED: [&str; 3] = ["refs/heads/", "refs/remotes/", "refs/tags/"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Id(#[serde(with = "repo::hex")] pub Oid);

#[derive(Serialize, Deserialize)]
pub(crate) struct History {
    pub head: Id,
    /// By full name.
    pub refs: BTreeMap<String, Id>,
    /// Where a shallow clone ends.
    pub shallow: Option<Vec<u8>>,
    /// For a project within a repository: each commit's tree, with the project's part of it. Git is
    /// told to take one for the other, so commits keep their ids and paths start at the project.
    pub subtrees: BTreeMap<Id, Id>,
}

impl History {
    /// `None` before the first commit, and for a folder that the repository around it does not track.
    fn of(origin: &Origin) -> Result<Option<Self>> {
        let repository = origin.repository()?;
        let Ok(head) = repository.refname_to_id("HEAD") else {
            return Ok(None);
        };
        if origin.project_tree(head)?.is_none() {
            return Ok(None);
        }
        let (odb, mut refs) = (repository.odb().git()?, BTreeMap::new());
        // Git passes over a broken one too.
        for reference in repository.references().git()?.flatten() {
            let name = String::from_utf8_lossy(reference.name_bytes());
            let target = reference.resolve().ok().and_then(|it| it.target());
            if let Some(id) = target.filter(|id| odb.exists(*id))
                && SHARED.iter().any(|it| name.starts_with(it))
            {
                refs.insert(name.into_owned(), Id(id));
            }
        }
        Ok(Some(Self {
            head: Id(head),
            refs,
            shallow: fs::read(repository.commondir().join("shallow")).ok(),
            subtrees: BTreeMap::new(),
        }))
    }

    /// `HEAD` comes first, and tags last.
    fn tips(&self) -> Vec<Oid> {
        let tips = [&self.head].into_iter().chain(self.refs.values());
        tips.map(|it| it.0).collect()
    }

    /// Whether it only adds to `earlier`. A history that was rewritten may have been rid of a secret.
    fn extends(&self, earlier: &Self, repository: &Repository) -> bool {
        let lost = subtrees::commits(repository, &earlier.tips(), &self.tips());
        self.shallow == earlier.shallow && lost.is_ok_and(|mut it| it.next().is_none())
    }
}

impl Project {
    pub(crate) fn copy_history(&self, caller: &Caller) -> Result<Option<History>> {
        let _lock = caller.lock(&self.private("history.lock"))?;
        let copy = Disk::create(&self.private("history"))?;
        let earlier: Option<History> = record::read_or_default(&copy.full(RECORD));
        let earlier = earlier.filter(|_| self.has_past());
        if earlier.is_none() {
            empty(&copy)?;
        }
        let Some(origin) = self.origin() else {
            return Ok(None);
        };
        let Some(mut history) = History::of(&origin)? else {
            return Ok(None);
        };
        let is_same = |it: &History| {
            (it.head, &it.refs, &it.shallow) == (history.head, &history.refs, &history.shallow)
        };
        if earlier.as_ref().is_some_and(is_same) {
            return Ok(earlier);
        }
        let repository = origin.repository()?;
        let source = Disk::open(&repository.commondir().join("objects"))?;
        if size_with_alternates(&source)? > MAX_BYTES {
            return Ok(None);
        }

        let has_room = copy.list("pack").is_ok_and(|it| it.len() < 3 * MAX_PACKS);
        let earlier = earlier.filter(|it| has_room && history.extends(it, repository));
        let (tips, known) = (
            history.tips(),
            earlier.as_ref().map(History::tips).unwrap_or_default(),
        );
        let (objects, incoming) = (source.full(""), self.private("history-incoming"));
        disk::remove_folder(&incoming)?;
        if origin.prefix.is_empty() {
            origin
                .pack(&tips, &known, &objects, &incoming)
                .at(&origin.root)?;
        } else {
            history.subtrees = earlier.map(|it| it.subtrees).unwrap_or_default();
            let Some(wanted) =
                subtrees::add(&origin, &tips, &known, &mut history.subtrees, &incoming)?
            else {
                return Ok(None);
            };
            origin
                .pack_only(&wanted, &objects, &incoming)
                .at(&origin.root)?;
        }
        self.note_past(&origin, &tips, &incoming)?;

        copy.remove(RECORD)?;
        if known.is_empty() {
            empty(&copy)?;
        }
        copy.force_folder("pack")?;
        let packs = Disk::open(&incoming.join("pack"))?;
        // An index comes last, since it is what makes its pack count.
        for (name, _) in packs.list("").at(&incoming)?.into_iter().rev() {
            let place = copy.full(&disk::join("pack", &name));
            platform::rename(packs.full(&name), &place).at(place)?;
        }
        // Windows removes no folder that is open.
        drop(packs);
        disk::remove_folder(&incoming)?;
        record::note(&copy.full(RECORD), &history)?;
        Ok(Some(history))
    }
}

/// The folder itself stays, since sandboxes may have it mounted.
fn empty(folder: &Disk) -> Result<()> {
    let entries = folder.list("").at(folder.full(""))?;
    entries.iter().try_for_each(|entry| folder.remove(&entry.0))
}

/// A clone made with `--reference` or `--shared` borrows from other stores.
fn size_with_alternates(store: &Disk) -> Result<u64> {
    let listed = fs::read_to_string(store.full("info/alternates")).unwrap_or_default();
    let others = listed
        .lines()
        .map(|it| store.full("").join(it))
        .filter(|it| it.join("pack").is_dir());
    others
        .map(|it| size(&Disk::open(&it)?))
        .chain([size(store)])
        .sum()
}

/// The size of the loose objects and the packs.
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
