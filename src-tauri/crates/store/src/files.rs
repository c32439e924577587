//! The files around the database, and the locks by which processes share them.
//!
//! While a connection may be open, only SQLite opens the database itself: on Unix, closing any
//! other handle to it would drop every lock that this process holds on it.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

/// SQLite's own files beside a database.
pub const COMPANIONS: [&str; 3] = ["-wal", "-journal", "-shm"];

/// The database's path, from which the others follow.
pub struct Files(pub PathBuf);

impl Files {
    pub fn backups(&self) -> PathBuf {
        self.0.with_file_name("backups")
    }

    pub fn damaged(&self) -> PathBuf {
        self.0.with_file_name("damaged")
    }

    /// Where a database is made whole before it takes the real name.
    pub fn next(&self) -> PathBuf {
        suffixed(&self.0, "-next")
    }

    /// Exists from the moment that damage is met until the whole database has passed a check.
    pub fn suspicion(&self) -> PathBuf {
        suffixed(&self.0, "-suspect")
    }

    /// Has the next start check the whole database, however large it is.
    pub fn suspect(&self) {
        if let Err(error) = File::create(self.suspicion()) {
            tracing::warn!(%error, "cannot note that the database is damaged");
        }
    }

    pub fn lock(&self, name: &str) -> io::Result<Lock> {
        let folder = self.0.with_file_name("locks");
        fs::create_dir_all(&folder)?;
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        options
            .open(folder.join(format!("database.{name}")))
            .map(Lock)
    }
}

/// The system releases it when its process ends, in whatever way.
pub struct Lock(File);

impl Lock {
    pub fn wait(&self) -> io::Result<()> {
        self.0.lock()
    }

    /// False if anyone else holds it.
    pub fn take(&self) -> io::Result<bool> {
        match self.0.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn share(&self) -> io::Result<()> {
        self.release();
        self.0.lock_shared()
    }

    fn release(&self) {
        // Some systems call it an error when the lock is not held.
        self.0.unlock().ok();
    }
}

impl Drop for Lock {
    /// Closing is not enough: a child that is just being started has a copy of the handle.
    fn drop(&mut self) {
        self.release();
    }
}

pub fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// `None` if the file is not there.
pub fn found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn size(path: &Path) -> io::Result<Option<u64>> {
    Ok(found(fs::metadata(path))?.map(|metadata| metadata.len()))
}

pub fn remove(path: &Path) -> io::Result<()> {
    found(fs::remove_file(path)).map(drop)
}

pub fn remove_database(path: &Path) -> io::Result<()> {
    remove_companions(path)?;
    remove(path)
}

fn remove_companions(path: &Path) -> io::Result<()> {
    COMPANIONS
        .iter()
        .try_for_each(|suffix| remove(&suffixed(path, suffix)))
}

/// Moves a closed database into place, so that after a power cut it is there whole or not at all.
pub fn install(from: &Path, to: &Path) -> io::Result<()> {
    File::options().write(true).open(from)?.sync_all()?;
    // SQLite would play the old database's log into the new one.
    remove_companions(to)?;
    fs::rename(from, to)?;
    // Windows cannot flush a folder.
    if cfg!(unix) {
        File::open(to.with_file_name("."))?.sync_all()?;
    }
    Ok(())
}
