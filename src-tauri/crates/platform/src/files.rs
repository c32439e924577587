//! Permissions, links, locks, renaming and flushing.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::Path,
    thread,
    time::Duration,
};

#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

/// Tries `work` again for two seconds while Windows says that a file is in use. A virus scanner or an
/// indexer opens each new file for a moment, and until it lets go the file cannot be replaced.
pub fn patiently<T>(mut work: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    /// `ERROR_ACCESS_DENIED` and `ERROR_SHARING_VIOLATION`.
    const IN_USE: [Option<i32>; 2] = [Some(5), Some(32)];
    for pause in (0..11).map(|power| Duration::from_millis(1 << power)) {
        match work() {
            Err(error) if cfg!(windows) && IN_USE.contains(&error.raw_os_error()) => {
                crate::block_in_place(|| thread::sleep(pause))
            }
            result => return result,
        }
    }
    work()
}

/// Renames, [`patiently`].
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    patiently(|| fs::rename(&from, &to))
}

/// Turns "no such file" into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Writes `draft` and renames it to `path`, so that a reader finds the old content or the new.
pub fn replace(path: &Path, draft: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    fs::write(draft, bytes).and_then(|()| rename(draft, path))
}

/// [`replace`], after which a power cut leaves the new content.
pub fn replace_durably(path: &Path, draft: &Path, bytes: &[u8]) -> io::Result<()> {
    File::create(draft)
        .and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()))?;
    rename(draft, path)?;
    path.parent().map_or(Ok(()), sync)
}

/// A file that processes lock. The system lets go when its process ends, in whatever way.
pub struct Lock(pub File);

impl Lock {
    /// Makes the file if need be, and does not lock it yet.
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        options.open(path).map(Self)
    }

    /// False if anyone else holds it.
    pub fn take(&self) -> io::Result<bool> {
        match self.0.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn release(&self) {
        // Some systems call it an error when the lock is not held, and closing lets go anyway.
        self.0.unlock().ok();
    }
}

impl Drop for Lock {
    /// Closing is not enough: a child that is just being started has a copy of the handle.
    fn drop(&mut self) {
        self.release();
    }
}
