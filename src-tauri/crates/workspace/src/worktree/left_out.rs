//! What an agent has put where no commit takes it.

use std::{collections::HashSet, io, time::SystemTime};

use cap_std::fs::Metadata;
use convene_protocol::CommitId;

use super::{LockedTree, Worktree, fill};
use crate::{
    dependencies,
    disk::{self, Found, Kind},
    error::Result,
    likeness::{Likeness, MAX_BYTES, stem},
    repo::{FileEntry, Files},
};

const MAX_NAMED: usize = 20;
/// The most that are looked at of the entries under one ignored path, and of the files that a change adds or deletes.
const MAX_FILES: usize = 5_000;
/// Where builds put their copies of the sources.
const OUTPUT: &[&str] = &["dist", "build", "out", "_site", "public", "site"];
/// Many folders have a file of such a name.
const COMMON_STEMS: &[&str] = &["", "index", "__init__", "mod", "README"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LeftOut {
    /// Ignored paths that now hold a file that the change deletes.
    pub moved: Vec<String>,
    /// Up to 20 others, but for caches, dependencies and what came from the user's folder.
    pub ignored: Vec<String>,
}

impl Worktree {
    /// `commit` is what [`Self::commit`] has just given.
    pub async fn left_out(&self, base: &CommitId, commit: &CommitId) -> Result<LeftOut> {
        let (base, commit) = (base.clone(), commit.clone());
        self.hold(move |held| {
            let (files, lost) = (held.repo()?.files(&commit)?, held.lost(&base, &commit)?);
            let mut left_out = LeftOut::default();
            for path in held.scan(&files).ignored()? {
                if held.state.brought.contains(&path) || dependencies::is_cache(&held.disk, &path) {
                    continue;
                } else if !lost.is_empty() && held.holds_any(&path, &lost, &files)? {
                    left_out.moved.push(path);
                } else if !dependencies::is_dependency(&held.disk.full(&path)) {
                    left_out.ignored.push(path);
                }
            }
            left_out.ignored.truncate(MAX_NAMED);
            Ok(left_out)
        })
        .await
    }
}

impl LockedTree<'_> {
    /// The deleted files that the change has not added under another name.
    fn lost(&self, base: &CommitId, commit: &CommitId) -> Result<Vec<Likeness>> {
        let repo = self.repo()?;
        let (mut deleted, mut added) = (Vec::new(), Vec::new());
        for delta in repo.deltas(base, commit)? {
            match (delta.from, delta.to) {
                (Some(entry), None) => deleted.push((delta.path, entry)),
                (None, Some(entry)) => added.push((delta.path, entry)),
                _ => {}
            }
        }
        let read = |files: Vec<(String, FileEntry)>| -> Result<Vec<Likeness>> {
            let files = files.into_iter().filter(|file| file.1.kind != Kind::Link);
            let likeness = |(path, entry): (String, FileEntry)| {
                self.caller.still_waiting()?;
                Likeness::stored(repo, &path, entry)
            };
            files.take(MAX_FILES).map(likeness).collect()
        };
        let mut lost = read(deleted)?;
        if !lost.is_empty() {
            let added = read(added)?;
            lost.retain(|old| !added.iter().any(|new| old.is_like(new)));
        }
        Ok(lost)
    }

    fn holds_any(&self, root: &str, lost: &[Likeness], kept: &Files) -> Result<bool> {
        let found = self.files_under(root)?;
        let stems: HashSet<_> = found.iter().map(|file| stem(&file.0)).collect();
        let filled = fill::last_complete(&self.slot.folder).and_then(|it| it.modified().ok());
        for (path, metadata) in &found {
            self.caller.still_waiting()?;
            let bytes = self.disk.read(path, MAX_BYTES as u64);
            let bytes = or_nothing(bytes, path);
            let new = Likeness::of(path.clone(), &bytes, metadata.len());
            let born = metadata.created().ok();
            let is_original = born.zip(filled).is_some_and(|(born, filled)| {
                SystemTime::UNIX_EPOCH < born.into_std() && born <= filled
            });
            // A build copies the deleted file's neighbours too.
            let is_built = |old: &Likeness| {
                let is_copied = |other: &String| {
                    disk::parent(other) == disk::parent(&old.path)
                        && stem(other) != stem(&old.path)
                        && !COMMON_STEMS.contains(&stem(other))
                        && stems.contains(stem(other))
                };
                root.split('/').any(|part| OUTPUT.contains(&part)) || kept.keys().any(is_copied)
            };
            let is_moved = |old: &Likeness| {
                old.path != *path && old.is_like(&new) && (is_original || !is_built(old))
            };
            if lost.iter().any(is_moved) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn files_under(&self, root: &str) -> Result<Vec<(String, Metadata)>> {
        let (mut files, mut seen) = (Vec::new(), 0);
        let mut pending = vec![(root.to_owned(), self.disk.look(root)?)];
        while let Some((path, found)) = pending.pop().filter(|_| seen < MAX_FILES) {
            seen += 1;
            match found {
                Found::File(file) if file.is_file() => files.push((path, file)),
                Found::Folder if !dependencies::is_cache(&self.disk, &path) => {
                    let entries = or_nothing(self.disk.list(&path), &path).into_iter();
                    pending.extend(entries.map(|(name, found)| (disk::join(&path, &name), found)));
                }
                _ => {}
            }
        }
        Ok(files)
    }
}

/// An agent may have made an ignored path unreadable, which must not stop the run.
fn or_nothing<T: Default>(read: io::Result<T>, path: &str) -> T {
    let read =
        read.inspect_err(|error| tracing::warn!(%error, path, "not searched for moved files"));
    read.unwrap_or_default()
}
