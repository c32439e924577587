//! Remembers what files held, so that only those that have changed are read again.

use std::{
    collections::HashMap,
    fs::File,
    io,
    path::PathBuf,
    time::{SystemTime, UNIX_EPOCH},
};

use cap_std::fs::Metadata;

use super::{Listing, may_skip};
use crate::{
    blocking::Caller,
    disk::{Disk, Found},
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
    written: Known,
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
            written: Known::new(),
            file,
            settled: now.map_or(0, |now| now.as_secs() as i64) - SETTLED_SECONDS,
        }
    }

    pub fn entry(&mut self, path: &str, metadata: &Metadata) -> io::Result<Entry> {
        let (mark, size) = (platform::change_mark(metadata), metadata.len());
        let known = self.old.get(path).filter(|it| (it.0, it.1) == (mark, size));
        let entry = match known {
            Some(known) => known.2,
            None => self.repo.store(self.disk, path, metadata)?,
        };
        if known.is_some() || mark.0 <= self.settled {
            self.new.insert(path.to_owned(), (mark, size, entry));
        }
        Ok(entry)
    }

    /// Notes a file that we have just written, where nothing else writes until [`Self::save`].
    pub fn wrote(&mut self, path: &str, entry: Entry) -> Result<()> {
        // On Windows a file keeps its mark when it is moved over another, and many of these share one.
        if !cfg!(windows)
            && let Found::File(metadata) = self.disk.look_at_last(path)?
        {
            let known = (platform::change_mark(&metadata), metadata.len(), entry);
            self.written.insert(path.to_owned(), known);
        }
        Ok(())
    }

    /// Stores all of a listing.
    pub fn files(mut self, listing: Listing, is_users: bool, caller: &Caller) -> Result<Files> {
        let mut files = Vec::with_capacity(listing.files.len());
        for (path, metadata) in listing.files {
            caller.still_waiting()?;
            let entry = match self.entry(&path, &metadata) {
                Err(error) if may_skip(&path, &error, is_users) => continue,
                entry => entry.at(self.disk.full(&path))?,
            };
            files.push((path, entry));
        }
        self.save()?;
        Ok(Files::from_iter(files))
    }

    pub fn save(mut self) -> Result<()> {
        if !self.written.is_empty() {
            // Once the file system's own clock has moved past a file, any change to it shows.
            let clock = self.file.with_extension("clock");
            let now = File::create(&clock).and_then(|file| Metadata::from_file(&file));
            let now = platform::change_mark(&now.at(&clock)?);
            (self.written).retain(|_, (mark, ..)| (mark.0, mark.1) < (now.0, now.1));
            self.new.extend(self.written);
        }
        if self.new == self.old {
            return Ok(());
        }
        record::note(&self.file, &self.new)
    }
}
