//! The hold of a proof or a trial on a copy of its project. No run stands behind it that would give the copy back,
//! so a locked file does: the lock ends with the proof or its process, and whoever then finds the
//! file gives the copy back.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use convene_platform::files::create_private;
use convene_protocol::{AppError, FolderError, Result};
use convene_workspace::Project;
use tokio::runtime::Handle;

use crate::{blocking, new_id};

/// In the data folder. Each file is named after its lease, and holds the project's path.
const FOLDER: &str = "verifying";

pub(super) struct Lease {
    home: PathBuf,
    owner: String,
    lock: Option<Lock>,
}

struct Lock(File);

impl Lease {
    pub async fn take(home: &Path, project: &Project) -> Result<Self> {
        let (home, project) = (home.to_owned(), project.folder().display().to_string());
        blocking(move || {
            let (folder, owner) = (home.join(FOLDER), new_id::<String>());
            let take = || {
                let _turn = take_turn(&home)?;
                create_private(&folder)?;
                let mut file = File::create_new(folder.join(&owner))?;
                file.lock()?;
                file.write_all(project.as_bytes())?;
                Ok(Lock(file))
            };
            let lock = take().map_err(|error: io::Error| AppError::data_folder(&folder, error))?;
            let lock = Some(lock);
            Ok(Self { home, owner, lock })
        })
        .await
    }

    pub fn owner(&self) -> &str {
        &self.owner
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        drop(self.lock.take());
        if let Ok(runtime) = Handle::try_current() {
            runtime.spawn(release_abandoned(self.home.clone()));
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing alone would leave it locked while a child that is starting has a copy.
        if let Err(error) = self.0.unlock() {
            tracing::warn!(%error, "a proof's lock is let go by closing it");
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
    let find = move || abandoned(&place).map_err(|error| AppError::data_folder(&place, error));
    let (_turn, leases) = blocking(find).await?;
    for (owner, project) in leases {
        match Project::open(&home, &project).await {
            Err(FolderError::Missing { .. }) => {}
            project => project?.release_all(&owner).await?,
        }
        let file = folder.join(owner);
        fs::remove_file(&file).map_err(|error| AppError::data_folder(&file, error))?;
    }
    Ok(())
}

/// The owner and the project of each file that nobody has locked.
fn abandoned(home: &Path) -> io::Result<(Lock, Vec<(String, PathBuf)>)> {
    let (turn, mut leases) = (take_turn(home)?, Vec::new());
    for entry in fs::read_dir(home.join(FOLDER))? {
        let entry = entry?;
        let file = File::open(entry.path())?;
        match file.try_lock() {
            Ok(()) => {
                let mut project = String::new();
                Lock(file).0.read_to_string(&mut project)?;
                leases.push((entry.file_name().display().to_string(), project.into()));
            }
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    Ok((turn, leases))
}

/// Keeps a file that is about to be locked from being taken for abandoned.
fn take_turn(home: &Path) -> io::Result<Lock> {
    let mut options = File::options();
    let options = options.create(true).truncate(false).write(true);
    let file = options.open(home.join("locks/verifying.lock"))?;
    file.lock()?;
    Ok(Lock(file))
}
