//! Work on disk: off the async runtime, and under a lock that other processes see too.

use std::{
    fs::File,
    io,
    path::Path,
    sync::{Arc, Weak},
};

use convene_protocol::FolderError;

use crate::error::{IoContext, Result};

/// Whoever awaits a piece of blocking work.
pub(crate) struct Caller(Weak<()>);

impl Caller {
    /// Fails once the caller's future has been dropped.
    pub fn still_waiting(&self) -> Result<()> {
        self.0.upgrade().map(drop).ok_or(FolderError::Released)
    }

    /// Waits for the lock. Work that was dropped meanwhile does not begin, so it cannot undo the
    /// work of someone who asked later. The lock lasts as long as the file is open.
    pub fn lock(&self, path: &Path) -> Result<File> {
        self.wait_for(path, File::lock)
    }

    /// The same for a lock that others may share, which keeps [`Self::lock`] waiting.
    pub fn lock_shared(&self, path: &Path) -> Result<File> {
        self.wait_for(path, File::lock_shared)
    }

    fn wait_for(&self, path: &Path, lock: fn(&File) -> io::Result<()>) -> Result<File> {
        let mut options = File::options();
        let file = options.create(true).truncate(false).write(true).open(path);
        let file = file.at(path)?;
        lock(&file).at(path)?;
        self.still_waiting()?;
        Ok(file)
    }
}

pub(crate) async fn blocking<T, E>(
    work: impl FnOnce(&Caller) -> Result<T, E> + Send + 'static,
) -> Result<T, E>
where
    T: Send + 'static,
    E: From<FolderError> + Send + 'static,
{
    let waiting = Arc::new(());
    let caller = Caller(Arc::downgrade(&waiting));
    joined(tokio::task::spawn_blocking(move || work(&caller)).await)?
}

/// Passes on a task's panic. A task is only ever cancelled by the runtime shutting down.
fn joined<T>(result: Result<T, tokio::task::JoinError>) -> Result<T> {
    result.map_err(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => FolderError::Released,
    })
}
