//! Compares and writes commits, and opens only the folders in which something changes.

use std::collections::BTreeMap;

use convene_protocol::CommitId;
use git2::{ObjectType, Oid, Signature, Time, TreeEntry};

use super::{Delta, FileEntry, Files, Repo, oid};
use crate::{
    disk::{self, Kind},
    error::{GitContext, Result},
};

const FOLDER_MODE: u32 = 0o040000;

/// What a path from some folder is to hold.
type Edit<'a> = (&'a str, Option<FileEntry>);

/// What one name in a folder stands for: a file, a folder, or with neither, nothing.
#[derive(Clone, Copy, Default, PartialEq)]
struct Item {
    file: Option<FileEntry>,
    folder: Option<Oid>,
}

impl Item {
    fn of(entry: &TreeEntry) -> Self {
        let is = |kind| entry.kind() == Some(kind);
        Self {
            file: is(ObjectType::Blob).then(|| FileEntry::of(entry)),
            folder: is(ObjectType::Tree).then(|| entry.id()),
        }
    }
}

impl FileEntry {
    pub(super) fn of(entry: &TreeEntry) -> Self {
        Self {
            blob: entry.id(),
            kind: Kind::from_mode(entry.filemode() as u32),
        }
    }
}

impl Repo {
    /// The changes from one commit to another, by path.
    pub fn deltas(&self, from: &CommitId, to: &CommitId) -> Result<Vec<Delta>> {
        let roots = [Some(self.tree(from)?.id()), Some(self.tree(to)?.id())];
        let mut deltas = Vec::new();
        self.compare("", roots, &mut deltas)?;
        deltas.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(deltas)
    }

    fn compare(
        &self,
        folder: &str,
        sides: [Option<Oid>; 2],
        deltas: &mut Vec<Delta>,
    ) -> Result<()> {
        let mut names = BTreeMap::<String, [Item; 2]>::new();
        for (side, tree) in sides.into_iter().enumerate() {
            let Some(tree) = tree else { continue };
            for entry in &self.0.find_tree(tree).git()? {
                let name = String::from_utf8_lossy(entry.name_bytes()).into_owned();
                names.entry(name).or_default()[side] = Item::of(&entry);
            }
        }
        for (name, [from, to]) in names.into_iter().filter(|(_, [from, to])| from != to) {
            let path = disk::join(folder, &name);
            if from.folder != to.folder {
                self.compare(&path, [from.folder, to.folder], deltas)?;
            }
            if from.file != to.file {
                let (from, to) = (from.file, to.file);
                deltas.push(Delta { path, from, to });
            }
        }
        Ok(())
    }

    /// The same files and parents always give the same id, so work that is repeated after a crash
    /// agrees with what was logged before it.
    pub fn commit(&self, files: &Files, parents: &[&CommitId]) -> Result<CommitId> {
        let edits = files.iter().map(|(path, it)| (path.as_str(), Some(*it)));
        self.commit_tree(self.edit(None, edits.collect())?, parents)
    }

    /// The same as [`Self::commit`] of the files that `base` has after `deltas`.
    pub fn commit_deltas(
        &self,
        base: &CommitId,
        deltas: &[Delta],
        parents: &[&CommitId],
    ) -> Result<CommitId> {
        let edits = deltas.iter().map(|delta| (delta.path.as_str(), delta.to));
        let tree = self.edit(Some(self.tree(base)?.id()), edits.collect())?;
        self.commit_tree(tree, parents)
    }

    fn commit_tree(&self, tree: Option<Oid>, parents: &[&CommitId]) -> Result<CommitId> {
        let tree = tree.map_or_else(|| self.0.treebuilder(None)?.write(), Ok);
        let tree = self.0.find_tree(tree.git()?).git()?;
        let parents = parents.iter().map(|id| self.0.find_commit(oid(id)?).git());
        let parents = parents.collect::<Result<Vec<_>>>()?;
        let parents: Vec<_> = parents.iter().collect();
        let author = Signature::new("Convene", "convene@localhost", &Time::new(0, 0)).git()?;
        let commit = self.0.commit(None, &author, &author, "", &tree, &parents);
        Ok(commit.git()?.to_string().into())
    }

    /// `None` stands for an empty folder, which git does not hold.
    fn edit(&self, folder: Option<Oid>, edits: Vec<Edit>) -> Result<Option<Oid>> {
        // A file can give way to a folder of its name, and the other way round.
        let mut names = BTreeMap::<&str, (Option<Option<FileEntry>>, Vec<Edit>)>::new();
        for (path, entry) in edits {
            match path.split_once('/') {
                None => names.entry(path).or_default().0 = Some(entry),
                Some((name, rest)) => names.entry(name).or_default().1.push((rest, entry)),
            }
        }
        let before = folder.map(|id| self.0.find_tree(id)).transpose().git()?;
        let mut tree = self.0.treebuilder(before.as_ref()).git()?;
        for (name, (file, beneath)) in names {
            let old = tree.get(name).git()?.map(|entry| Item::of(&entry));
            let mut item = old.unwrap_or_default();
            if !beneath.is_empty() {
                item.folder = self.edit(item.folder, beneath)?;
            }
            let file = file
                .unwrap_or(item.file)
                .map(|it| (it.blob, it.kind.mode()));
            match file.or(item.folder.map(|id| (id, FOLDER_MODE))) {
                Some((id, mode)) => tree.insert(name, id, mode as i32).map(drop).git()?,
                None if old.is_some() => tree.remove(name).git()?,
                None => {}
            }
        }
        (!tree.is_empty()).then(|| tree.write()).transpose().git()
    }
}
