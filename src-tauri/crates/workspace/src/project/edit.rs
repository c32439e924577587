//! Commits that are made from other commits, with no copy on disk.

use std::{
    collections::{
        HashMap,
        hash_map::Entry::{Occupied, Vacant},
    },
    path::Path,
};

use convene_protocol::{CommitId, FolderError};
use git2::{ErrorCode, ObjectType};

use super::Project;
use crate::{
    disk::{self, Kind},
    error::{GitContext, Result},
    repo::{self, FileEntry, Files},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// A file that is there keeps its mode.
    Write { path: String, bytes: Vec<u8> },
    /// Makes the path as it is in `from`, even if nothing is there.
    Take { path: String, from: CommitId },
}

impl Project {
    /// `base` after `edits`, in their order; `base` itself if nothing differs.
    pub async fn edit(&self, base: &CommitId, edits: Vec<Edit>) -> Result<CommitId> {
        let base = base.clone();
        self.work(move |_, repo, _| {
            let before = repo.files(&base)?;
            let mut files = before.clone();
            let mut sources = HashMap::new();
            for edit in edits {
                let (Edit::Write { path, .. } | Edit::Take { path, .. }) = &edit;
                require_inside(path)?;
                let new = match &edit {
                    Edit::Write { bytes, .. } => {
                        let blob = repo.0.blob(bytes).git()?;
                        let kind = files.get(path).map_or(Kind::Plain, |file| file.kind);
                        Files::from([(path.clone(), FileEntry { blob, kind })])
                    }
                    Edit::Take { from, .. } => {
                        let source = match sources.entry(repo::oid(from)?) {
                            Occupied(known) => known.into_mut(),
                            Vacant(place) => place.insert(repo.files(from)?),
                        };
                        within(source, path)
                    }
                };
                replace(&mut files, path, new);
            }
            let deltas = repo::deltas(&before, &files);
            if deltas.is_empty() {
                return Ok(base);
            }
            repo.commit_deltas(&base, &deltas, &[&base])
        })
        .await
    }

    /// Git's hash of the commit's files.
    pub async fn tree_id(&self, commit: &CommitId) -> Result<String> {
        let commit = commit.clone();
        self.work(move |_, repo, _| Ok(repo.tree(&commit)?.id().to_string()))
            .await
    }

    /// Each file's text as it is. `None` for one that is absent, a link, larger than `max_bytes`,
    /// or not plain UTF-8.
    pub async fn texts(
        &self,
        commit: &CommitId,
        paths: Vec<String>,
        max_bytes: usize,
    ) -> Result<Vec<Option<String>>> {
        let commit = commit.clone();
        self.work(move |_, repo, caller| {
            let (tree, objects) = (repo.tree(&commit)?, repo.0.odb().git()?);
            let text = |path: &String| {
                caller.still_waiting()?;
                if require_inside(path).is_err() {
                    return Ok(None);
                }
                let item = match tree.get_path(Path::new(path)) {
                    Err(error) if error.code() == ErrorCode::NotFound => return Ok(None),
                    item => item.git()?,
                };
                if item.kind() != Some(ObjectType::Blob)
                    || Kind::from_mode(item.filemode() as u32) == Kind::Link
                    || objects.read_header(item.id()).git()?.0 > max_bytes
                {
                    return Ok(None);
                }
                let blob = repo.0.find_blob(item.id()).git()?;
                let text = str::from_utf8(blob.content()).ok();
                Ok(text.filter(|text| !text.contains('\0')).map(str::to_owned))
            };
            paths.iter().map(text).collect()
        })
        .await
    }
}

fn require_inside(path: &str) -> Result<()> {
    let is_bad =
        |part: &str| matches!(part, "" | "." | "..") || part.contains('\0') || disk::is_git(part);
    if path.split('/').any(is_bad) {
        let name = path.to_owned();
        return Err(FolderError::BadName { name });
    }
    Ok(())
}

/// The file at `path`, or those beneath it.
fn within(files: &Files, path: &str) -> Files {
    let beneath = files.range(format!("{path}/")..);
    let beneath = beneath.take_while(|file| disk::is_within(file.0, path));
    let found = files.get_key_value(path).into_iter().chain(beneath);
    found.map(|(path, entry)| (path.clone(), *entry)).collect()
}

fn replace(files: &mut Files, path: &str, new: Files) {
    for old in within(files, path).keys() {
        files.remove(old);
    }
    if !new.is_empty() {
        for folder in disk::ancestors(path) {
            files.remove(folder);
        }
    }
    files.extend(new);
}
