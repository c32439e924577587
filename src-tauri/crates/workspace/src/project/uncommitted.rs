//! What the user has changed since their last commit, or since another revision.
//!
//! A snapshot holds the bytes on disk, and a commit what git made of them. So the commit is first
//! brought into the private repository as a checkout of it would look.

use std::{path::Path, time::UNIX_EPOCH};

use convene_protocol::{CommitId, FolderError};
use git2::{
    AttrCheckFlags, AttrValue, Commit, ErrorCode, Index, IndexEntryExtendedFlag, ObjectType, Oid,
    Repository, Tree, TreeWalkMode, TreeWalkResult,
};

use super::{Project, diff::MAX_TEXT_BYTES};
use crate::{
    blocking::Caller,
    disk::{self, Kind},
    error::{GitContext, Result},
    origin::Origin,
    repo::{FileEntry, Files, Repo},
    secrets::Redactor,
};

impl Project {
    /// Like [`Self::patch`], from the user's `HEAD` to `snapshot`: staged, unstaged and untracked.
    pub async fn uncommitted(
        &self,
        snapshot: &CommitId,
        max_bytes: usize,
        redactor: &Redactor,
    ) -> Result<String> {
        let head = self.revision("HEAD", snapshot).await;
        let head = head.map_err(|error| match error {
            FolderError::NoHistory { path } => FolderError::NothingToCompare { path },
            other => other,
        });
        self.patch(&head?, snapshot, max_bytes, redactor).await
    }

    /// One of the user's git revisions, to compare `snapshot` with. For any but `HEAD`, it is the
    /// commit at which `HEAD` parted from it, as a pull request is compared.
    pub async fn revision(&self, reference: &str, snapshot: &CommitId) -> Result<CommitId> {
        let (reference, now) = (reference.to_owned(), snapshot.clone());
        self.work(move |project, repo, caller| {
            let path = project.folder().display().to_string();
            let origin = project.origin().ok_or(FolderError::NoHistory { path })?;
            let mut import = Import {
                repo,
                caller,
                now: repo.files(&now)?,
                files: Files::new(),
            };
            if let Some(commit) = base(origin.repository()?, &reference)? {
                import.tree(&origin, &commit.tree().git()?, "")?;
            }
            repo.commit(&import.files, &[])
        })
        .await
    }

    /// The commit at which `head` parted from `base`, and `head` itself. Both are the user's git revisions.
    pub async fn revisions(
        &self,
        base: &str,
        head: &str,
        snapshot: &CommitId,
    ) -> Result<[CommitId; 2]> {
        let (names, now) = ([base, head].map(str::to_owned), snapshot.clone());
        self.work(move |project, repo, caller| {
            let path = project.folder().display().to_string();
            let origin = project.origin().ok_or(FolderError::NoHistory { path })?;
            let theirs = origin.repository()?;
            let head = named(theirs, &names[1])?;
            let [base, head] = [parting(theirs, Some(&head), &names[0])?, head].map(|commit| {
                let mut import = Import {
                    repo,
                    caller,
                    now: repo.files(&now)?,
                    files: Files::new(),
                };
                import.tree(&origin, &commit.tree().git()?, "")?;
                repo.commit(&import.files, &[])
            });
            Ok([base?, head?])
        })
        .await
    }

    /// The hash of the user's commit that [`Self::revision`] takes, if their repository has any.
    pub async fn revision_id(&self, reference: &str) -> Result<Option<String>> {
        let reference = reference.to_owned();
        self.work(move |project, _, _| {
            let path = project.folder().display().to_string();
            let origin = project.origin().ok_or(FolderError::NoHistory { path })?;
            let commit = base(origin.repository()?, &reference)?;
            Ok(commit.map(|commit| commit.id().to_string()))
        })
        .await
    }

    /// The project before its first commit.
    pub async fn empty(&self) -> Result<CommitId> {
        self.work(|_, repo, _| repo.commit(&Files::new(), &[]))
            .await
    }
}

/// `None` stands for the `HEAD` of a repository without commits.
fn base<'a>(repository: &'a Repository, reference: &str) -> Result<Option<Commit<'a>>> {
    let head = match repository.head() {
        Err(error) if error.code() == ErrorCode::UnbornBranch => None,
        head => Some(head.git()?.peel_to_commit().git()?),
    };
    if reference == "HEAD" {
        return Ok(head);
    }
    parting(repository, head.as_ref(), reference).map(Some)
}

fn named<'a>(repository: &'a Repository, reference: &str) -> Result<Commit<'a>> {
    let (name, found) = (reference.to_owned(), repository.revparse_single(reference));
    found
        .and_then(|object| object.peel_to_commit())
        .map_err(|_| match repository.is_shallow() {
            true => FolderError::ShallowClone { name },
            false => FolderError::UnknownRevision { name },
        })
}

fn parting<'a>(
    repository: &'a Repository,
    head: Option<&Commit>,
    reference: &str,
) -> Result<Commit<'a>> {
    let (name, named) = (reference.to_owned(), named(repository, reference)?);
    match head.map(|head| repository.merge_base(head.id(), named.id())) {
        Some(Ok(base)) => repository.find_commit(base).git(),
        Some(Err(error)) if error.code() != ErrorCode::NotFound => Err(error).git(),
        _ if repository.is_shallow() => Err(FolderError::ShallowClone { name }),
        _ => Err(FolderError::UnrelatedRevision { name }),
    }
}

struct Import<'a> {
    repo: &'a Repo,
    caller: &'a Caller,
    now: Files,
    files: Files,
}

impl Import<'_> {
    /// `place` is where in the project the origin's prefix lies.
    fn tree(&mut self, origin: &Origin, tree: &Tree, place: &str) -> Result<()> {
        let mut items = Vec::new();
        let walked = tree.walk(TreeWalkMode::PreOrder, |folder, item| {
            if let Ok(name) = str::from_utf8(item.name_bytes()) {
                items.push((format!("{folder}{name}"), item.to_owned()));
            }
            TreeWalkResult::Ok
        });
        walked.git()?;
        let index = origin.repository()?.index().git()?;
        let prefix = disk::join(&origin.prefix, "");
        let config = origin.repository()?.config().git()?;
        let heeds = |setting| cfg!(unix) && config.get_bool(setting).unwrap_or(true);
        let has_modes = heeds("core.fileMode") && heeds("core.symlinks");
        for (theirs, item) in items {
            self.caller.still_waiting()?;
            let Some(path) = theirs
                .strip_prefix(&prefix)
                .map(|path| disk::join(place, path))
            else {
                continue;
            };
            let now = self.now.get(&path).copied();
            match item.kind() {
                Some(ObjectType::Commit) => self.submodule(origin, &theirs, item.id(), &path)?,
                Some(ObjectType::Blob) if now.is_some() || !is_sparse(&index, &theirs) => {
                    let blob = match now {
                        Some(now) if now.blob == item.id() => now.blob,
                        _ => self.blob(origin, &index, &theirs, item.id(), now)?,
                    };
                    let kind = now.filter(|_| !has_modes).map(|now| now.kind);
                    let kind = kind.unwrap_or(Kind::from_mode(item.filemode() as u32));
                    self.files.insert(path, FileEntry { blob, kind });
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn submodule(&mut self, outer: &Origin, theirs: &str, commit: Oid, path: &str) -> Result<()> {
        if let Some(origin) = Origin::at(&disk::under(&outer.root, theirs))
            && let Ok(repository) = origin.repository()
            && let Ok(commit) = repository.find_commit(commit)
        {
            return self.tree(&origin, &commit.tree().git()?, path);
        }
        // There is nothing to compare it with.
        let inside = self.now.iter().filter(|file| disk::is_within(file.0, path));
        self.files
            .extend(inside.map(|(path, entry)| (path.clone(), *entry)));
        Ok(())
    }

    /// The committed version of a file whose bytes on disk are others.
    fn blob(
        &self,
        origin: &Origin,
        index: &Index,
        path: &str,
        id: Oid,
        now: Option<FileEntry>,
    ) -> Result<Oid> {
        let (theirs, ours) = (origin.repository()?, &self.repo.0);
        let filter =
            theirs.get_attr_bytes(Path::new(path), "filter", AttrCheckFlags::FILE_THEN_INDEX);
        let is_filtered = matches!(AttrValue::from_bytes(filter.git()?), AttrValue::String(_));
        let size = |odb: git2::Odb, id| odb.read_header(id).map(|header| header.0).git();
        let now_size = now.map_or(Ok(0), |now| size(ours.odb().git()?, now.blob))?;
        if is_filtered || size(theirs.odb().git()?, id)?.max(now_size) > MAX_TEXT_BYTES {
            return match now {
                Some(now) if is_untouched(origin, index, path, id) => Ok(now.blob),
                // It shows as a binary file that differs.
                _ => ours.blob(format!("\0{id}").as_bytes()).git(),
            };
        }
        let committed = theirs.find_blob(id).git()?;
        let old = committed.content();
        let new = now.map(|now| self.repo.blob(now)).transpose()?;
        match new {
            Some(new) if has_crlf(new.content()) && !has_crlf(old) && !old.contains(&0) => {
                let lines = || old.split(|byte| *byte == b'\n');
                let on_disk = new.content().split(|byte| *byte == b'\n');
                if lines().eq(on_disk.map(|line| line.strip_suffix(b"\r").unwrap_or(line))) {
                    return Ok(new.id());
                }
                ours.blob(&lines().collect::<Vec<_>>().join(&b"\r\n"[..]))
                    .git()
            }
            _ => ours.blob(old).git(),
        }
    }
}

fn has_crlf(text: &[u8]) -> bool {
    text.windows(2).any(|pair| pair == b"\r\n")
}

/// Whether a sparse checkout has left it off the disk.
fn is_sparse(index: &Index, path: &str) -> bool {
    index.get_path(Path::new(path), 0).is_some_and(|entry| {
        IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_skip_worktree()
    })
}

/// By size and time, as git judges it without running a filter.
fn is_untouched(origin: &Origin, index: &Index, path: &str, committed: Oid) -> bool {
    let on_disk = disk::under(&origin.root, path)
        .metadata()
        .ok()
        .and_then(|file| {
            let changed = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
            Some((file.len() as u32, changed.as_secs() as i32))
        });
    index.get_path(Path::new(path), 0).is_some_and(|entry| {
        entry.id == committed && on_disk == Some((entry.file_size, entry.mtime.seconds()))
    })
}
