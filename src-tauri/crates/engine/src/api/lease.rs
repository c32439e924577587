//! The hold of a proof or a trial on a copy of its project. No run stands behind it that would give the copy back,
//! so a locked file does: the lock ends with the proof or its process, and whoever then finds the
//! file gives the copy back.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use convene_platform::files::{Lock, create_private};
use convene_protocol::{FolderError, InDataFolder, Result};
use convene_workspace::Project;
use tokio::runtime::Handle;

use crate::{blocking, new_id};

/// In the data folder. Each file is named after its lease, and holds the project's path.
const FOLDER: &str = "verifying";

pub(super) struct LeaseFile {
    home: PathBuf,
    owner: String,
    lock: Option<Lock>,
}

impl LeaseFile {
    pub async fn take(home: &Path, project: &Project) -> Result<Self> {
        let (home, project) = (home.to_owned(), project.folder().display().to_string());
        blocking(move || {
            let (folder, owner) = (home.join(FOLDER), new_id::<String>());
            let take = || -> io::Result<_> {
                let _turn = take_turn(&home)?;
                create_private(&folder)?;
                let mut lock = Lock(File::create_new(folder.join(&owner))?);
                lock.0.lock()?;
                lock.0.write_all(project.as_bytes()).map(|()| Some(lock))
            };
            let lock = take().in_data(&folder)?;
            Ok(Self { home, owner, lock })
        })
        .await
    }

    pub fn owner(&self) -> &str {
        &self.owner
    }
}

impl Drop for LeaseFile {
    fn drop(&mut self) {
        drop(self.lock.take());
        if let Ok(runtime) = Handle::try_current() {
            runtime.spawn(release_abandoned(self.home.clone()));
        }
    }
}

/// What fails here is tried again the next time, and is no fault of the work at hand.
pub(super) async fn release_abandoned(home: PathBuf) {
    if let Err(error) = try_release(home).await {
        tracing::warn!(?error, "a proof's copy of its project was not given back");
    }
}

async fn try_release(home: PathBuf) -> Result<()> {
    let (folder, place) = (home.join(FOLDER), home.clone());
    if !fs::read_dir(&folder).is_ok_and(|mut files| files.next().is_some()) {
        return Ok(());
    }
    let find = move || abandoned(&place).in_data(&place);
    let (_turn, leases) = blocking(find).await?;
    for (owner, project) in leases {
        match Project::open(&home, &project).await {
            Err(FolderError::Missing { .. }) => {}
            project => project?.release_all(&owner).await?,
        }
        let file = folder.join(owner);
        fs::remove_file(&file).in_data(&file)?;
    }
    Ok(())
}

/// The owner and the project of each file that nobody has locked.
fn abandoned(home: &Path) -> io::Result<(Lock, Vec<(String, PathBuf)>)> {
    let (turn, mut leases) = (take_turn(home)?, Vec::new());
    for entry in fs::read_dir(home.join(FOLDER))? {
        let entry = entry?;
        let (mut lock, mut project) = (Lock(File::open(entry.path())?), String::new());
        if lock.take()? {
            lock.0.read_to_string(&mut project)?;
            leases.push((entry.file_name().display().to_string(), project.into()));
        }
    }
    Ok((turn, leases))
}

/// Keeps a file that is about to be locked from being taken for abandoned.
fn take_turn(home: &Path) -> io::Result<Lock> {
    let lock = Lock::open(&home.join("locks/verifying.lock"))?;
    lock.0.lock().map(|()| lock)
}
