//! Folders in which the user tries and edits a result. Once changed, such a folder is never deleted.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use convene_protocol::CommitId;
use serde::{Deserialize, Serialize};

use super::{
    Project, checked,
    scan::{Hashes, Scan},
};
use crate::{
    blocking::Caller,
    dependencies,
    disk::{self, Disk},
    error::{IoContext, Result, if_present},
    record,
    repo::{self, Files, Repo},
};

/// Looking at a folder, or running what is in it, leaves these behind.
const LITTER: &[&str] = &[".DS_Store", "Thumbs.db", "__pycache__"];

/// Which folder an owner has, and what it held before the user's latest edits.
#[derive(Serialize, Deserialize)]
struct Opened {
    place: String,
    at: CommitId,
}

impl Project {
    /// The owner's folder for a result, with the project's dependencies. Asking again brings it to `commit`,
    /// but for the files with edits that have not been taken.
    pub async fn checkout(&self, owner: &str, commit: &CommitId) -> Result<PathBuf> {
        let (owner, commit) = (checked(owner)?.to_owned(), commit.clone());
        self.work(move |project, repo, caller| {
            let _lock = caller.lock(&project.private("results.lock"))?;
            let mut opened = match project.opened(&owner)? {
                Some(opened) => opened,
                None => Opened {
                    place: repo::oid(&commit)?.to_string()[..12].to_owned(),
                    at: commit.clone(),
                },
            };
            let (root, receipt) = project.paths_of(&owner, &opened);
            if !(receipt.exists() && root.exists()) {
                if_present(fs::remove_file(&receipt)).at(&receipt)?;
                disk::remove_folder(&root)?;
                let disk = Disk::create(&root)?;
                for (path, entry) in repo.files(&commit)? {
                    repo.restore(&disk, &path, entry)?;
                }
                let ignored = project.ignored(caller)?;
                for path in dependencies::among(project.folder(), &ignored) {
                    dependencies::copy(project.folder(), &path, &disk, &root, caller)?;
                }
                record::write(&receipt, &fingerprint(&root)?)?;
            } else if opened.at != commit {
                let was_untouched = record::read(&receipt)? == Some(fingerprint(&root)?);
                let disk = Disk::open(&root)?;
                let mut now = project.read_opened(repo, &owner, &opened, caller)?;
                let mut deltas = repo.deltas(&opened.at, &commit)?;
                deltas.sort_by_key(|delta| delta.to.is_some());
                let mut made = Vec::new();
                for delta in deltas {
                    match (now.get(&delta.path).copied(), delta.to) {
                        (there, to) if there == to => {}
                        (there, _) if there != delta.from => continue,
                        (_, None) => disk.remove(&delta.path)?,
                        // What is ignored, or in the way, is the user's too.
                        (None, _)
                            if disk.full(&delta.path).exists()
                                && !disk.remove_if_empty(&delta.path) =>
                        {
                            continue;
                        }
                        (_, Some(_)) if !repo::has_place(&now, &delta.path) => continue,
                        (_, Some(entry)) => repo.restore(&disk, &delta.path, entry)?,
                    }
                    repo::set(&mut now, &delta.path, delta.to);
                    made.push(delta);
                }
                opened.at = repo.commit_deltas(&opened.at, &made, &[])?;
                if was_untouched {
                    record::write(&receipt, &fingerprint(&root)?)?;
                }
            }
            record::write(&project.record_of(&owner), &opened).map(|()| root)
        })
        .await
    }

    /// The owner's folder before the user's latest edits and now, if there is one. They are the same with no edits.
    pub async fn checkout_edits(&self, owner: &str) -> Result<Option<[CommitId; 2]>> {
        let owner = checked(owner)?.to_owned();
        self.work(move |project, repo, caller| {
            let _lock = caller.lock(&project.private("results.lock"))?;
            let Some(opened) = project.opened(&owner)? else {
                return Ok(None);
            };
            let deltas = repo::deltas(
                &repo.files(&opened.at)?,
                &project.read_opened(repo, &owner, &opened, caller)?,
            );
            let now = match deltas.is_empty() {
                true => opened.at.clone(),
                false => repo.commit_deltas(&opened.at, &deltas, &[&opened.at])?,
            };
            Ok(Some([opened.at, now]))
        })
        .await
    }

    /// The edits that led to `now` are in the result.
    pub async fn note_edits_taken(&self, owner: &str, now: &CommitId) -> Result<()> {
        let (owner, at) = (checked(owner)?.to_owned(), now.clone());
        self.work(move |project, _, caller| {
            let _lock = caller.lock(&project.private("results.lock"))?;
            let opened = project.opened(&owner)?;
            opened.map_or(Ok(()), |it| {
                record::write(&project.record_of(&owner), &Opened { at, ..it })
            })
        })
        .await
    }

    fn read_opened(
        &self,
        repo: &Repo,
        owner: &str,
        opened: &Opened,
        caller: &Caller,
    ) -> Result<Files> {
        let disk = Disk::open(&self.paths_of(owner, opened).0)?;
        let mut listing = Scan::worktree(self, &disk, caller, &repo.files(&opened.at)?).run()?;
        listing
            .files
            .retain(|(path, _)| !is_litter(disk::name(path)));
        let mut files = Hashes::load(
            repo,
            &disk,
            self.private(&format!("opened-{owner}.hashes.json")),
        )
        .files(listing, false, caller)?;
        files.extend(
            repo.files(&opened.at)?
                .into_iter()
                .filter(|(path, _)| is_litter(disk::name(path))),
        );
        Ok(files)
    }

    /// `None` also where the user has deleted the folder, which deletes nothing from the result.
    fn opened(&self, owner: &str) -> Result<Option<Opened>> {
        let is_there = |opened: &Opened| {
            <[_; 2]>::from(self.paths_of(owner, opened))
                .iter()
                .all(|it| it.exists())
        };
        Ok(record::read(&self.record_of(owner))?.filter(is_there))
    }

    /// The file in which pruning looks for commits that are in use.
    fn record_of(&self, owner: &str) -> PathBuf {
        self.private(&format!("opened-{owner}.json"))
    }

    fn paths_of(&self, owner: &str, opened: &Opened) -> (PathBuf, PathBuf) {
        self.checkout_paths(&self.private("results").join(owner).join(&opened.place))
    }

    pub(super) fn remove_untouched_checkouts(&self, run: &str, caller: &Caller) -> Result<()> {
        let _lock = caller.lock(&self.private("results.lock"))?;
        let folder = self.private("results").join(run);
        let Some(entries) = if_present(fs::read_dir(&folder)).at(&folder)? else {
            return Ok(());
        };
        for entry in entries {
            let place = entry.at(&folder)?.path();
            if !place.is_dir() {
                continue;
            }
            let (root, receipt) = self.checkout_paths(&place);
            // With no receipt it was never whole, so the user has not seen it. When in doubt it stays.
            let untouched = record::read::<String>(&receipt).is_ok_and(|made| {
                made.is_none_or(|made| fingerprint(&root).is_ok_and(|now| now == made))
            });
            if untouched {
                if_present(fs::remove_file(&receipt)).at(&receipt)?;
                disk::remove_folder(&root)?;
                remove_if_empty(&place)?;
            }
        }
        if self.opened(run)?.is_none() {
            for file in [
                self.record_of(run),
                self.record_of(run).with_extension("hashes.json"),
            ] {
                if_present(fs::remove_file(&file)).at(&file)?;
            }
        }
        remove_if_empty(&folder)
    }

    /// The folder that the user sees, and the file that holds its fingerprint once it is whole.
    fn checkout_paths(&self, place: &Path) -> (PathBuf, PathBuf) {
        let name = self.folder().file_name().unwrap_or("result".as_ref());
        (place.join(name), place.with_extension("json"))
    }
}

/// Whether a file is litter, which includes an editor's swap and backup files.
fn is_litter(name: &str) -> bool {
    LITTER.contains(&name)
        || name.ends_with('~')
        || name.starts_with(".#")
        || name.starts_with('.') && name.ends_with(".swp")
}

/// Differs once anything is added, removed or written, even if it is ignored or a dependency.
fn fingerprint(root: &Path) -> Result<String> {
    let mut found = Vec::new();
    let mut pending = vec![PathBuf::new()];
    while let Some(folder) = pending.pop() {
        let full = root.join(&folder);
        for entry in fs::read_dir(&full).at(&full)? {
            let entry = entry.at(&full)?;
            let name = entry.file_name();
            if LITTER.iter().any(|litter| name == *litter) {
                continue;
            }
            let (path, metadata) = (folder.join(name), entry.metadata().at(entry.path())?);
            if metadata.is_dir() {
                found.push(format!("{path:?}"));
                pending.push(path);
            } else {
                let written = metadata.modified().at(entry.path())?;
                found.push(format!("{path:?} {} {written:?}", metadata.len()));
            }
        }
    }
    found.sort();
    repo::digest(found.join("\n").as_bytes())
}

fn remove_if_empty(folder: &Path) -> Result<()> {
    match fs::remove_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => Ok(()),
        removed => removed.at(folder),
    }
}
