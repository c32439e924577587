//! Finds the files and folders that a change moves, which commits show as deletions and additions.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use convene_protocol::FolderError;

use crate::{
    disk::{self, Disk, Found},
    error::{IoContext, Result},
    likeness::Likeness,
    repo::{Delta, Files, Repo},
};

/// Deleted files of one name or content beyond this many are not told apart.
const MAX_CANDIDATES: usize = 2_000;

#[derive(Default)]
pub(super) struct Moves<'a> {
    /// Where each added file came from.
    pub files: BTreeMap<&'a str, &'a str>,
    /// The new name of each folder that loses all its files, and most of them to a new one.
    pub folders: BTreeMap<&'a str, &'a str>,
}

impl<'a> Moves<'a> {
    /// A file is known by its name, or else by its content. `before` is what `deltas` begin with.
    pub fn find(disk: &Disk, repo: &Repo, before: &Files, deltas: &'a [Delta]) -> Result<Self> {
        let (mut by_name, mut by_content) = (HashMap::new(), HashMap::new());
        for delta in deltas.iter().filter(|delta| delta.to.is_none()) {
            let name = disk::name(&delta.path);
            by_name.entry(name).or_insert_with(Vec::new).push(delta);
            let content = delta.from.map(|entry| entry.blob);
            by_content
                .entry(content)
                .or_insert_with(Vec::new)
                .push(delta);
        }
        let (mut moves, mut alike) = (Self::default(), BTreeSet::new());
        for added in deltas.iter().filter(|delta| delta.from.is_none()) {
            let content = added.to.map(|entry| entry.blob);
            let named = by_name.get(disk::name(&added.path));
            let candidates = named.or(by_content.get(&content)).into_iter().flatten();
            let source = candidates.take(MAX_CANDIDATES).max_by_key(|deleted| {
                let is_same = deleted.from.map(|entry| entry.blob) == content;
                (is_same, parents(&deleted.path, &added.path).count())
            });
            if let Some(source) = source {
                moves.files.insert(&added.path, &source.path);
                if let Some((old, new)) = source.from.zip(added.to)
                    && Likeness::stored(repo, &source.path, old)?.is_like(&Likeness::stored(
                        repo,
                        &added.path,
                        new,
                    )?)
                {
                    alike.insert(&*added.path);
                }
            }
        }

        let mut arrivals = BTreeMap::<&str, BTreeMap<&str, Vec<&str>>>::new();
        for (file, source) in &moves.files {
            for (from, to) in parents(source, file) {
                arrivals
                    .entry(from)
                    .or_default()
                    .entry(to)
                    .or_default()
                    .push(file);
            }
        }
        let going = going(deltas);
        for (from, targets) in arrivals {
            let beneath = before.range(format!("{from}/")..).map(|file| &**file.0);
            let beneath = Vec::from_iter(beneath.take_while(|path| disk::is_within(path, from)));
            // Folders that have nothing to do with each other share names such as `__init__.py`.
            if let Some((to, files)) = targets.into_iter().max_by_key(|target| target.1.len())
                && files.len() * 2 > beneath.len()
                && files.iter().any(|file| alike.contains(file))
                && beneath.iter().all(|path| going.contains(path))
                && !disk::is_within(to, from)
                && matches!(disk.look(to)?, Found::Nothing)
            {
                moves.folders.insert(from, to);
            }
        }
        Ok(moves)
    }

    /// What would stay behind in the moved folders, such as ignored files, and where each belongs.
    pub fn leftovers(&self, disk: &Disk, deltas: &[Delta]) -> Result<Vec<(String, String)>> {
        let going = going(deltas);
        let emptied = BTreeSet::from_iter(going.iter().flat_map(|path| disk::ancestors(path)));
        let mut leftovers = Vec::new();
        for folder in &emptied {
            let above = disk::ancestors(folder).chain([*folder]);
            let Some((from, to)) = above.rev().find_map(|it| self.folders.get_key_value(it)) else {
                continue;
            };
            for (name, found) in disk.list(folder).at(disk.full(folder))? {
                let path = disk::join(folder, &name);
                let target = format!("{to}{}", &path[from.len()..]);
                // Only git can tell the repository around a submodule where that has gone.
                if name == ".git" && !matches!(found, Found::Folder) {
                    return Err(FolderError::MovesSubmodule {
                        from: (*folder).to_owned(),
                        to: disk::parent(&target).to_owned(),
                    });
                }
                if !going.contains(&*path) && !emptied.contains(&*path) {
                    leftovers.push((path, target));
                }
            }
        }
        Ok(leftovers)
    }
}

/// The files that `deltas` delete.
pub(super) fn going(deltas: &[Delta]) -> BTreeSet<&str> {
    let deleted = deltas.iter().filter(|delta| delta.to.is_none());
    deleted.map(|delta| delta.path.as_str()).collect()
}

/// The pairs of folders above two paths, for as far up as the names beneath them agree.
fn parents<'a>(from: &'a str, to: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let up = |&(from, to): &(&'a str, &'a str)| {
        let (from, to) = (from.rsplit_once('/')?, to.rsplit_once('/')?);
        (from.1 == to.1).then_some((from.0, to.0))
    };
    std::iter::successors(Some((from, to)), up).skip(1)
}
