//! Keeps two writers out of the user's folder, also where one project lies within another.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use super::{Project, journal, key_of};
use crate::{
    blocking::{Caller, blocking},
    error::{IoContext, Result},
    repo::Repo,
};

/// While this is held, no part of the user's folder is half way through an apply.
pub(super) struct FolderLock {
    _files: Vec<File>,
}

impl Project {
    /// Takes back each apply or undo that a crash left half done. One that fails does not hold up the others.
    pub async fn recover_all(home: &Path) -> Result<()> {
        let home = home.to_owned();
        blocking(move |caller| {
            // A folder that is out of reach for now keeps its journal.
            let folders = journal::unfinished(&home)?.into_iter();
            let recover = |folder: PathBuf| Self::at(&home, &folder)?.lock_own(caller).map(drop);
            let outcomes = Vec::from_iter(folders.filter(|it| it.is_dir()).map(recover));
            outcomes.into_iter().collect()
        })
        .await
    }

    pub(super) fn lock_folder(&self, caller: &Caller) -> Result<FolderLock> {
        for other in journal::unfinished(self.home())? {
            let overlaps = other.starts_with(self.folder()) || self.folder().starts_with(&other);
            if overlaps && other != self.folder() && other.is_dir() {
                Self::at(self.home(), &other)?.lock_own(caller)?;
            }
        }
        self.lock_own(caller)
    }

    /// Shares the lock of each folder above, from the top down, so that only projects that overlap wait for each other.
    fn lock_own(&self, caller: &Caller) -> Result<FolderLock> {
        let locks = self.home().join("folder-locks");
        fs::create_dir_all(&locks).at(&locks)?;
        let above = Vec::from_iter(self.folder().ancestors().skip(1));
        let mut files = Vec::new();
        for folder in above.into_iter().rev() {
            files.push(caller.lock_shared(&locks.join(key_of(folder)?))?);
        }
        files.push(caller.lock(&locks.join(key_of(self.folder())?))?);
        if !self.private("repo").exists() {
            Repo::create(&self.private("repo"))?;
        }
        self.recover()?;
        Ok(FolderLock { _files: files })
    }
}
