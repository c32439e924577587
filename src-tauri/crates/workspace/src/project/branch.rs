//! Keeps a result as a branch in the user's repository.

use std::{collections::BTreeSet, io::Write, path::Path};

use convene_protocol::{CommitId, FolderError};
use git2::{
    AttrCheckFlags, AttrValue, Branch, ErrorCode, Index, IndexEntry, IndexTime, Oid, Repository,
    Signature,
};

use super::{Project, diff::change_of};
use crate::{
    disk::{self, Found, Kind},
    error::{GitContext, IoContext, Result},
    merge::{self, Merged},
    repo::{self, Delta, FileEntry, Repo},
    secrets::{Redactor, SecretPolicy},
};

/// The latest, of those that a push would publish.
const SCANNED_COMMITS: usize = 200;

impl Project {
    /// The commit of one of the user's branches, and whether a work tree of theirs is on it. It refuses a name that no branch can have.
    pub async fn branch_tip(&self, name: &str) -> Result<(Option<String>, bool)> {
        let name = name.to_owned();
        self.work(move |project, _, _| {
            let theirs = project.their_repository()?.1.0;
            let reference = format!("refs/heads/{name}");
            if !Branch::name_is_valid(&name).unwrap_or(false) {
                return Err(FolderError::BadName { name });
            }
            let mut trees = vec![Repository::open(theirs.commondir()).git()?];
            for linked in theirs
                .worktrees()
                .git()?
                .iter_bytes()
                .flat_map(str::from_utf8)
            {
                // One whose folder is gone is on no branch.
                trees.extend(
                    theirs
                        .find_worktree(linked)
                        .and_then(|it| Repository::open_from_worktree(&it)),
                );
            }
            // A branch that has no commit yet is still the one that HEAD is on.
            let is_on = |tree: &Repository| {
                tree.find_reference("HEAD")
                    .is_ok_and(|it| it.symbolic_target_bytes() == Some(reference.as_bytes()))
            };
            Ok((
                theirs
                    .refname_to_id(&reference)
                    .ok()
                    .map(|it| it.to_string()),
                trees.iter().any(is_on),
            ))
        })
        .await
    }

    pub async fn require_new_branch(&self, name: &str) -> Result<()> {
        match self.branch_tip(name).await? {
            (None, false) => Ok(()),
            _ => Err(FolderError::BranchExists {
                name: name.to_owned(),
            }),
        }
    }

    /// Makes a branch, or moves one that is still at `from`. No hook runs.
    pub async fn set_branch(&self, name: &str, from: Option<String>, commit: &str) -> Result<()> {
        let (reference, commit) = (format!("refs/heads/{name}"), Oid::from_str(commit).git()?);
        self.work(move |project, _, _| {
            let (theirs, reason) = (project.their_repository()?.1.0, "branch: Set by Convene");
            match from {
                Some(from) => theirs.reference_matching(
                    &reference,
                    commit,
                    true,
                    Oid::from_str(&from).git()?,
                    reason,
                ),
                None => theirs.reference(&reference, commit, false, reason),
            }
            .map(drop)
            .git()
        })
        .await
    }

    /// Whether the user's HEAD has this commit in its history.
    pub async fn head_has(&self, commit: &str) -> Result<bool> {
        let commit = Oid::from_str(commit).git()?;
        self.work(move |project, _, _| {
            let head_has = |theirs: Repo| {
                let head = theirs.0.refname_to_id("HEAD").ok()?;
                Some(head == commit || theirs.0.graph_descendant_of(head, commit).ok()?)
            };
            // A repository or a commit that is gone has nothing.
            Ok(project
                .their_repository()
                .ok()
                .and_then(|it| head_has(it.1))
                .unwrap_or(false))
        })
        .await
    }

    /// The files to which a commit adds what looks like a secret, among those that lead to `commit` and that the remote
    /// lacks. `published` are commits that it is known to have, beyond its branches as they were last fetched.
    pub async fn unpushed_secrets(
        &self,
        commit: &str,
        remote: &str,
        published: Vec<String>,
    ) -> Result<Vec<String>> {
        let (commit, remote) = (Oid::from_str(commit).git()?, remote.to_owned());
        self.work(move |project, _, caller| {
            let theirs = project.their_repository()?.1;
            let redactor = Redactor::of(project, &SecretPolicy::default())?;
            let mut walk = theirs.0.revwalk().git()?;
            walk.push(commit)
                .and_then(|()| walk.hide_glob(&format!("refs/remotes/{remote}/*")))
                .git()?;
            for known in published {
                walk.hide(Oid::from_str(&known).git()?).git()?;
            }
            let mut paths = BTreeSet::new();
            for id in walk.take(SCANNED_COMMITS) {
                let commit = theirs.0.find_commit(id.git()?).git()?;
                let name = |id: Oid| CommitId::from(id.to_string());
                let deltas = match Vec::from_iter(commit.parent_ids())[..] {
                    [] => repo::deltas(&Default::default(), &theirs.files(&name(commit.id()))?),
                    [parent] => theirs.deltas(&name(parent), &name(commit.id()))?,
                    // What a merge brings is in the commits that it merges.
                    _ => Vec::new(),
                };
                for delta in deltas {
                    caller.still_waiting()?;
                    paths.extend(
                        change_of(&theirs, &delta, &redactor)?
                            .adds_secret
                            .then_some(delta.path),
                    );
                }
            }
            Ok(paths.into_iter().collect())
        })
        .await
    }

    /// The user's repository, with where the project lies in it.
    fn their_repository(&self) -> Result<(String, Repo)> {
        let path = self.folder().display().to_string();
        let origin = self.origin().ok_or(FolderError::NotRepository { path })?;
        Ok((origin.prefix.clone(), Repo(origin.into_repository()?)))
    }

    /// A commit in the user's repository with what changed from `base` to `result`, on top of `onto` or else their HEAD.
    /// That is given back if it has the changes already. Their uncommitted work stays out, except in a file where the
    /// two cannot be told apart. No name moves, their index and files are untouched, and no hook runs.
    pub async fn commit(
        &self,
        onto: Option<String>,
        message: &str,
        base: &CommitId,
        result: &CommitId,
    ) -> Result<String> {
        let message = format!("{}\n", message.trim());
        let base = base.clone();
        let result = result.clone();
        self.work(move |project, repo, _| {
            let (prefix, theirs) = project.their_repository()?;
            let deltas = repo.deltas(&base, &result)?;
            let paths = merge::marked(repo, &deltas)?;
            if !paths.is_empty() {
                return Err(FolderError::Unresolved { paths });
            }
            let is_repository =
                |folder| disk::under(project.folder(), folder).join(".git").exists();
            if let Some(delta) = deltas
                .iter()
                .find(|delta| disk::ancestors(&delta.path).any(is_repository))
            {
                return Err(FolderError::InSubmodule {
                    path: delta.path.clone(),
                });
            }

            for delta in deltas.iter().filter(|delta| delta.to.is_some()) {
                refuse_filtered(&theirs, &disk::join(&prefix, &delta.path))?;
            }

            let parent = match theirs.0.revparse_single(onto.as_deref().unwrap_or("HEAD")) {
                Err(error)
                    if onto.is_none()
                        && matches!(
                            error.code(),
                            ErrorCode::NotFound | ErrorCode::UnbornBranch
                        ) =>
                {
                    None
                }
                found => Some(found.git()?.peel_to_commit().git()?),
            };
            let mut index = Index::new().git()?;
            if let Some(parent) = &parent {
                index.read_tree(&parent.tree().git()?).git()?;
            }
            for delta in &deltas {
                let path = disk::join(&prefix, &delta.path);
                let import = |side: Option<FileEntry>| {
                    side.map(|entry| import(repo, &theirs, &path, entry))
                        .transpose()
                };
                let committed = index.get_path(Path::new(&path), 0).map(|entry| FileEntry {
                    blob: entry.id,
                    kind: Kind::from_mode(entry.mode),
                });
                let imported = Delta {
                    path: path.clone(),
                    from: import(delta.from)?,
                    to: import(delta.to)?,
                };
                let entry = match merge::file(&theirs, committed, &imported)? {
                    Merged::Clean(entry) => entry,
                    Merged::Conflict(_) if onto.is_some() => {
                        return Err(FolderError::Conflict {
                            paths: vec![delta.path.clone()],
                        });
                    }
                    Merged::Conflict(_) => import(project.as_applied(repo, delta)?)?,
                };
                stage(&mut index, path, entry)?;
            }
            let tree = theirs
                .0
                .find_tree(index.write_tree_to(&theirs.0).git()?)
                .git()?;
            if let Some(parent) = parent.as_ref().filter(|it| it.tree_id() == tree.id()) {
                return Ok(parent.id().to_string());
            }
            let author = theirs.0.signature();
            let author = author
                .or_else(|_| Signature::now("Convene", "convene@localhost"))
                .git()?;
            let parents: Vec<_> = parent.iter().collect();
            let commit = theirs
                .0
                .commit(None, &author, &author, &message, &tree, &parents)
                .git()?;
            Ok(commit.to_string())
        })
        .await
    }

    /// The file as an apply would leave it. The team's own version could take back what the user
    /// has committed since.
    fn as_applied(&self, repo: &Repo, delta: &Delta) -> Result<Option<FileEntry>> {
        let (disk, path) = (self.disk()?, &delta.path);
        let now = match disk.look(path)? {
            Found::File(metadata) => Some(repo.store(&disk, path, &metadata).at(disk.full(path))?),
            _ => None,
        };
        match merge::file(repo, now, delta)? {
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
fn import(ours: &Repo, theirs: &Repo, path: &str, entry: FileEntry) -> Result<FileEntry> {
    let filtered_as = (entry.kind != Kind::Link).then_some(Path::new(path));
    let mut writer = theirs.0.blob_writer(filtered_as).git()?;
    writer
        .write_all(ours.blob(entry)?.content())
        .at(theirs.0.path())?;
    let blob = writer.commit().git()?;
    Ok(FileEntry { blob, ..entry })
}

fn stage(index: &mut Index, path: String, entry: Option<FileEntry>) -> Result<()> {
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
