//! The files around the database, and the locks by which processes share them.
//!
//! While a connection may be open, only SQLite opens the database itself: on Unix, closing any
//! other handle to it would drop every lock that this process holds on it.

use convene_platform::files::{Lock, if_present};
use std::{
    fs::{self, File},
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

    /// The path at which a database is made whole before it takes the real name.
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
        Lock::open(&folder.join(format!("database.{name}")))
    }
}

pub fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub fn size(path: &Path) -> io::Result<Option<u64>> {
    Ok(if_present(fs::metadata(path))?.map(|metadata| metadata.len()))
}

pub fn remove(path: &Path) -> io::Result<()> {
    if_present(fs::remove_file(path)).map(drop)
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
    convene_platform::files::sync(&to.with_file_name("."))
}
