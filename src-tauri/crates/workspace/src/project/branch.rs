//! Keeps a result as a branch in the user's repository.

use std::{io::Write, path::Path};

use convene_protocol::{CommitId, FolderError};
use git2::{AttrCheckFlags, AttrValue, Branch, ErrorCode, Index, IndexEntry, IndexTime, Signature};

use super::Project;
use crate::{
    disk::{self, Found, Kind},
    error::{GitContext, IoContext, Result},
    merge::{self, Merged},
    repo::{Entry, Repo, Step},
};

impl Project {
    /// Makes one commit on top of the user's HEAD, with what changed from `base` to `result`.
    /// Their uncommitted work stays out of it, except in a file where the two cannot be told
    /// apart. Their HEAD, index and files are untouched, and no hook runs.
    pub async fn branch(
        &self,
        name: &str,
        message: &str,
        base: &CommitId,
        result: &CommitId,
    ) -> Result<()> {
        let (name, message) = (name.to_owned(), message.to_owned());
        let (base, result) = (base.clone(), result.clone());
        self.work(move |project, repo, _| {
            let path = project.folder().display().to_string();
            let origin = project
                .origin()
                .ok_or(FolderError::NotRepository { path })?;
            if !Branch::name_is_valid(&name).unwrap_or(false) {
                return Err(FolderError::BadName { name });
            }
            let prefix = origin.prefix.clone();
            let theirs = Repo(origin.into_repository()?);
            let reference = format!("refs/heads/{name}");
            // A branch that has no commit yet is still the one that HEAD is on.
            let head = theirs.0.find_reference("HEAD").git()?;
            if theirs.0.find_reference(&reference).is_ok()
                || head.symbolic_target_bytes() == Some(reference.as_bytes())
            {
                return Err(FolderError::BranchExists { name });
            }
            let steps = repo.steps(&base, &result)?;
            let paths = merge::marked(repo, &steps)?;
            if !paths.is_empty() {
                return Err(FolderError::Unresolved { paths });
            }
            let is_repository =
                |folder| disk::under(project.folder(), folder).join(".git").exists();
            if let Some(step) = steps
                .iter()
                .find(|step| disk::ancestors(&step.path).any(is_repository))
            {
                return Err(FolderError::InSubmodule {
                    path: step.path.clone(),
                });
            }

            for step in steps.iter().filter(|step| step.to.is_some()) {
                refuse_filtered(&theirs, &disk::join(&prefix, &step.path))?;
            }

            let parent = match head.resolve() {
                Err(error) if error.code() == ErrorCode::NotFound => None,
                head => Some(head.git()?.peel_to_commit().git()?),
            };
            let mut index = Index::new().git()?;
            if let Some(parent) = &parent {
                index.read_tree(&parent.tree().git()?).git()?;
            }
            for step in &steps {
                let path = disk::join(&prefix, &step.path);
                let import = |side: Option<Entry>| {
                    side.map(|entry| import(repo, &theirs, &path, entry))
                        .transpose()
                };
                let committed = index.get_path(Path::new(&path), 0).map(|entry| Entry {
                    blob: entry.id,
                    kind: Kind::from_mode(entry.mode),
                });
                let imported = Step {
                    path: path.clone(),
                    from: import(step.from)?,
                    to: import(step.to)?,
                };
                let entry = match merge::file(&theirs, committed, &imported)? {
                    Merged::Clean(entry) => entry,
                    Merged::Conflict(_) => import(project.as_applied(repo, step)?)?,
                };
                stage(&mut index, path, entry)?;
            }
            let tree = theirs
                .0
                .find_tree(index.write_tree_to(&theirs.0).git()?)
                .git()?;
            let author = theirs.0.signature();
            let author = author
                .or_else(|_| Signature::now("Convene", "convene@localhost"))
                .git()?;
            let parents: Vec<_> = parent.iter().collect();
            let commit = theirs
                .0
                .commit(None, &author, &author, &message, &tree, &parents)
                .git()?;
            theirs
                .0
                .reference(&reference, commit, false, "branch: Created by Convene")
                .map(drop)
                .git()
        })
        .await
    }

    /// The file as an apply would leave it. The team's own version could take back what the user
    /// has committed since.
    fn as_applied(&self, repo: &Repo, step: &Step) -> Result<Option<Entry>> {
        let (disk, path) = (self.disk()?, &step.path);
        let now = match disk.look(path)? {
            Found::File(metadata) => Some(repo.store(&disk, path, &metadata).at(disk.full(path))?),
            _ => None,
        };
        match merge::file(repo, now, step)? {
            Merged::Clean(entry) => Ok(entry),
            Merged::Conflict(_) => Err(FolderError::Conflict {
                paths: vec![path.clone()],
            }),
        }
    }
}

/// Embedded git runs no filter programs, so what git-crypt would encrypt would go in as it is.
fn refuse_filtered(repo: &Repo, path: &str) -> Result<()> {
    let filter = repo
        .0
        .get_attr_bytes(Path::new(path), "filter", AttrCheckFlags::FILE_THEN_INDEX);
    match AttrValue::from_bytes(filter.git()?) {
        AttrValue::String(filter) => Err(FolderError::Filtered {
            path: path.to_owned(),
            filter: filter.to_owned(),
        }),
        _ => Ok(()),
    }
}

/// Stores a file as `git add` would, with the repository's own line endings.
fn import(ours: &Repo, theirs: &Repo, path: &str, entry: Entry) -> Result<Entry> {
    let filtered_as = (entry.kind != Kind::Link).then_some(Path::new(path));
    let mut writer = theirs.0.blob_writer(filtered_as).git()?;
    writer
        .write_all(ours.blob(entry)?.content())
        .at(theirs.0.path())?;
    let blob = writer.commit().git()?;
    Ok(Entry { blob, ..entry })
}

fn stage(index: &mut Index, path: String, entry: Option<Entry>) -> Result<()> {
    let Some(entry) = entry else {
        return index.remove_path(Path::new(&path)).git();
    };
    let entry = IndexEntry {
        ctime: IndexTime::new(0, 0),
        mtime: IndexTime::new(0, 0),
        dev: 0,
        ino: 0,
        mode: entry.kind.mode(),
        uid: 0,
        gid: 0,
        file_size: 0,
        id: entry.blob,
        flags: 0,
        flags_extended: 0,
        path: path.into_bytes(),
    };
    index.add(&entry).git()
}
