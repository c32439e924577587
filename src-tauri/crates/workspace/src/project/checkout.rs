//! Folders in which the user tries a result. Once changed, such a folder is the user's.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use convene_protocol::CommitId;

use super::{Project, checked};
use crate::{
    blocking::Caller,
    dependencies,
    disk::{self, Disk},
    error::{IoContext, Result, if_present},
    record, repo,
};

/// Looking at a folder, or running what is in it, leaves these behind.
const LITTER: &[&str] = &[".DS_Store", "Thumbs.db", "__pycache__"];

impl Project {
    /// A folder of its own in which the user can try a result, with the project's dependencies.
    /// Asking again leaves it as the user has it.
    pub async fn checkout(&self, run: &str, commit: &CommitId) -> Result<PathBuf> {
        let place = self.private("results").join(checked(run)?);
        let place = place.join(&repo::oid(commit)?.to_string()[..12]);
        let commit = commit.clone();
        self.work(move |project, repo, caller| {
            let _lock = caller.lock(&project.private("results.lock"))?;
            let (root, receipt) = project.checkout_paths(&place);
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
            }
            Ok(root)
        })
        .await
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
        remove_if_empty(&folder)
    }

    /// The folder that the user sees, and the file that holds its fingerprint once it is whole.
    fn checkout_paths(&self, place: &Path) -> (PathBuf, PathBuf) {
        let name = self.folder().file_name().unwrap_or("result".as_ref());
        (place.join(name), place.with_extension("json"))
    }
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
