//! The user's folder, and the private repository that holds its snapshots and every result.

mod apply;
mod branch;
mod checkout;
mod commits;
mod diff;
mod edit;
mod history;
mod hunks;
mod install;
mod journal;
mod lock;
mod lock_files;
mod modes;
mod moves;
mod past;
mod prune;
mod removal;
mod replica;
mod review;
pub(crate) mod scan;
mod start;
mod uncommitted;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use convene_protocol::{CommitId, FolderError};

use self::scan::{Hashes, Scan};
use crate::{
    blocking::{Caller, blocking},
    disk::{self, Disk},
    error::{GitContext, IoContext, Result, if_present},
    merge,
    origin::Origin,
    platform, record,
    repo::{self, Files, Repo},
};

pub use self::{
    commits::PastCommit,
    diff::CLIPPED,
    edit::Edit,
    journal::Applied,
    prune::{Mentions, prune, size_of},
    replica::remove_folder,
};
pub(crate) use self::{history::History, past::MAX_FILE_BYTES};

const EMPTY_FOLDERS: &str = "empty-folders.json";
/// Names the last snapshot, which keeps it from being pruned. The next is written as its changes.
const SNAPSHOT: &str = "snapshot.json";

#[derive(Clone, Debug)]
pub struct Project(Arc<Places>);

#[derive(Debug)]
struct Places {
    home: PathBuf,
    folder: PathBuf,
    private: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Merge {
    Clean(CommitId),
    /// `marked` has everything merged, and conflict markers in the text files among `paths`. Where
    /// there can be no markers (binary files, links, a file against a folder) it has our side.
    Conflict {
        paths: Vec<String>,
        marked: CommitId,
    },
}

impl Project {
    /// `home` is Convene's data folder. Takes back an apply that a crash left half done.
    pub async fn open(home: &Path, folder: &Path) -> Result<Self> {
        let (home, folder) = (home.to_owned(), folder.to_owned());
        blocking(move |caller| {
            let project = Self::at(&home, &folder)?;
            if !project.private("repo").exists() || project.has_journal() {
                project.lock_folder(caller)?;
            }
            Ok(project)
        })
        .await
    }

    fn at(home: &Path, folder: &Path) -> Result<Self> {
        let folder = real_folder(folder)?;
        fs::create_dir_all(home).at(home)?;
        let home = dunce::canonicalize(home).at(home)?;
        let private = private_folder(&home, &folder)?;
        if folder.starts_with(&home) && private.starts_with(&folder) {
            let path = folder.display().to_string();
            return Err(FolderError::DataFolder { path });
        }
        fs::create_dir_all(&private).at(&private)?;
        // Copies must be no easier for others to read than the folder that they came from.
        platform::give_to_owner(&private).at(&private)?;
        Ok(Self(Arc::new(Places {
            home,
            folder,
            private,
        })))
    }

    /// The user's folder as it is now.
    pub async fn snapshot(&self) -> Result<CommitId> {
        self.work(|project, repo, caller| {
            let _lock = project.lock_folder(caller)?;
            let files = project.read_folder(repo, caller)?;
            let record = project.private(SNAPSHOT);
            let last: Option<CommitId> = record::read_or_default(&record);
            // Without a last one that can be read, every folder is written.
            let commit = match last.as_ref().map(|it| (it, repo.files(it))) {
                Some((last, Ok(before))) => {
                    repo.commit_deltas(last, &repo::deltas(&before, &files), &[])?
                }
                _ => repo.commit(&files, &[])?,
            };
            if last.as_ref() != Some(&commit) {
                record::note(&record, &commit)?;
            }
            Ok(commit)
        })
        .await
    }

    /// Names a commit, as in `<run>/result`.
    pub async fn keep(&self, name: &str, commit: &CommitId) -> Result<()> {
        // With an ending that no name has, `a/b` can be kept beside `a/b/c`.
        let name = format!("refs/kept/{}.commit", checked(name)?);
        let commit = repo::oid(commit)?;
        self.work(move |project, repo, caller| {
            let _lock = caller.lock(&project.private("refs.lock"))?;
            // Only a process that was killed can have left git's own lock.
            let stale = repo.0.path().join(format!("{name}.lock"));
            if_present(fs::remove_file(&stale)).at(stale)?;
            repo.0.reference(&name, commit, true, "").map(drop).git()
        })
        .await
    }

    /// Drops a run's names, its leases and the folders that [`Self::checkout`] made for it,
    /// except those that the user has changed.
    pub async fn forget(&self, run: &str) -> Result<()> {
        let run = checked(run)?.to_owned();
        self.release_all(&run).await?;
        self.work(move |project, repo, caller| {
            let refs = caller.lock(&project.private("refs.lock"))?;
            disk::remove_folder(&repo.0.path().join("refs/kept").join(&run))?;
            drop(refs);
            project.remove_untouched_checkouts(&run, caller)
        })
        .await
    }

    /// Brings what `theirs` changed since `base` into `ours`.
    pub async fn merge(
        &self,
        base: &CommitId,
        ours: &CommitId,
        theirs: &CommitId,
    ) -> Result<Merge> {
        let (base, ours, theirs) = (base.clone(), ours.clone(), theirs.clone());
        self.work(move |_, repo, _| {
            let deltas = repo.deltas(&base, &theirs)?;
            if deltas.is_empty() || ours == theirs {
                return Ok(Merge::Clean(ours));
            } else if ours == base {
                return Ok(Merge::Clean(theirs));
            }
            let (taken, conflicts) = merge::trees(repo, repo.files(&ours)?, &deltas)?;
            let commit = repo.commit_deltas(&ours, &taken, &[&ours, &theirs])?;
            Ok(if conflicts.is_empty() {
                Merge::Clean(commit)
            } else {
                let paths = conflicts.into_iter().collect();
                Merge::Conflict {
                    paths,
                    marked: commit,
                }
            })
        })
        .await
    }

    /// The changed files that still hold markers from [`Self::merge`].
    pub async fn conflicted(&self, from: &CommitId, to: &CommitId) -> Result<Vec<String>> {
        let (from, to) = (from.clone(), to.clone());
        self.work(move |_, repo, _| merge::marked(repo, &repo.deltas(&from, &to)?))
            .await
    }

    /// Whether the work at `head` was built on `earlier`.
    pub async fn builds_on(&self, head: &CommitId, earlier: &CommitId) -> Result<bool> {
        let (head, earlier) = (repo::oid(head)?, repo::oid(earlier)?);
        self.work(move |_, repo, _| {
            Ok(head == earlier || repo.0.graph_descendant_of(head, earlier).git()?)
        })
        .await
    }

    /// Waits until no other holder, in any process, runs checks of this project. They may share a
    /// database or a port. The turn lasts as long as the file is open.
    pub async fn turn_to_check(&self) -> Result<std::fs::File> {
        let path = self.private("checks.lock");
        blocking(move |caller| caller.lock(&path)).await
    }

    /// The user's folder, with links resolved.
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    pub(crate) fn home(&self) -> &Path {
        &self.0.home
    }

    pub(crate) fn private(&self, name: &str) -> PathBuf {
        self.0.private.join(name)
    }

    pub(crate) fn repo(&self) -> Result<Repo> {
        Repo::open(&self.private("repo"))
    }

    pub(crate) fn origin(&self) -> Option<Origin> {
        Origin::around(self.folder(), self.home())
    }

    /// What the user's folder has that snapshots leave out.
    pub(crate) fn ignored(&self, caller: &Caller) -> Result<Vec<String>> {
        Scan::folder(self, &self.disk()?, caller).ignored()
    }

    pub(crate) async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self, &Repo, &Caller) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let project = self.clone();
        blocking(move |caller| work(&project, &project.repo()?, caller)).await
    }

    fn disk(&self) -> Result<Disk> {
        Disk::open(&real_folder(self.folder())?)
    }

    /// The user's folders that hold none of the project's files, parents first. No commit can name them.
    pub(crate) fn empty_folders(&self) -> Vec<String> {
        record::read_or_default(&self.private(EMPTY_FOLDERS))
    }

    fn read_folder(&self, repo: &Repo, caller: &Caller) -> Result<Files> {
        let disk = self.disk()?;
        let mut listing = Scan::folder(self, &disk, caller).run()?;
        self.note_secret_files(&listing)?;
        let mut empty = std::mem::take(&mut listing.folders);
        let hashes = Hashes::load(repo, &disk, self.private("hashes.json"));
        let files = hashes.files(listing, true, caller)?;
        empty.retain(|folder| repo::has_place(&files, folder));
        if empty != self.empty_folders() {
            record::note(&self.private(EMPTY_FOLDERS), &empty)?;
        }
        Ok(files)
    }
}

/// The branch that the repository around `folder` is on, or `HEAD` if it is on none. `None` outside a repository.
pub fn branch_of(home: &Path, folder: &Path) -> Option<String> {
    let real = |path| dunce::canonicalize(path).ok();
    Origin::around(&real(folder)?, &real(home)?)?.branch()
}

pub(crate) fn real_folder(folder: &Path) -> Result<PathBuf> {
    if !folder.is_dir() {
        let path = folder.display().to_string();
        return Err(FolderError::Missing { path });
    }
    dunce::canonicalize(folder).at(folder)
}

/// Names become paths.
fn checked(name: &str) -> Result<&str> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    if name
        .split('/')
        .all(|part| !part.is_empty() && part.chars().all(allowed))
    {
        Ok(name)
    } else {
        Err(FolderError::BadName {
            name: name.to_owned(),
        })
    }
}

fn private_folder(home: &Path, real_folder: &Path) -> Result<PathBuf> {
    Ok(home.join("projects").join(key_of(real_folder)?))
}

fn key_of(path: &Path) -> Result<String> {
    repo::digest(path.as_os_str().as_encoded_bytes())
}
