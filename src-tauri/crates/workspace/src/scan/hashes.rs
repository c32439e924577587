//! Remembers what files held, so that only those that have changed are read again.

use std::{
    collections::HashMap,
    io,
    path::PathBuf,
    time::{SystemTime, UNIX_EPOCH},
};

use cap_std::fs::Metadata;

use super::{Listing, may_skip};
use crate::{
    blocking::Caller,
    disk::Disk,
    error::{IoContext, Result},
    platform, record,
    repo::{Entry, Files, Repo},
};

/// Clocks of file systems are coarse: a file this fresh could change again and look the same.
const SETTLED_SECONDS: i64 = 3;

type Known = HashMap<String, ((i64, i64, u64), u64, Entry)>;

pub(crate) struct Hashes<'a> {
    repo: &'a Repo,
    disk: &'a Disk,
    file: PathBuf,
    old: Known,
    new: Known,
    settled: i64,
}

impl<'a> Hashes<'a> {
    pub fn load(repo: &'a Repo, disk: &'a Disk, file: PathBuf) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        Self {
            repo,
            disk,
            old: record::read_or_default(&file),
            new: Known::new(),
            file,
            settled: now.map_or(0, |now| now.as_secs() as i64) - SETTLED_SECONDS,
        }
    }

    pub fn entry(&mut self, path: &str, metadata: &Metadata) -> io::Result<Entry> {
        let (mark, size) = (platform::change_mark(metadata), metadata.len());
        let entry = match self.old.get(path) {
            Some(known) if (known.0, known.1) == (mark, size) => known.2,
            _ => self.repo.store(self.disk, path, metadata)?,
        };
        if mark.0 <= self.settled {
            self.new.insert(path.to_owned(), (mark, size, entry));
        }
        Ok(entry)
    }

    /// Stores all of a listing.
    pub fn files(mut self, listing: Listing, is_users: bool, caller: &Caller) -> Result<Files> {
        let mut files = Files::new();
        for (path, metadata) in listing.files {
            caller.still_waiting()?;
            let entry = match self.entry(&path, &metadata) {
                Err(error) if may_skip(&path, &error, is_users) => continue,
                entry => entry.at(self.disk.full(&path))?,
            };
            files.insert(path, entry);
        }
        self.save()?;
        Ok(files)
    }

    pub fn save(self) -> Result<()> {
        if self.new == self.old {
            return Ok(());
        }
        record::write(&self.file, &self.new)
    }
}
