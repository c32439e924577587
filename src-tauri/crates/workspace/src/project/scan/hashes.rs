//! Remembers what files held, so that only those that have changed are read again.

use std::{
    collections::HashMap,
    fs::File,
    io,
    path::PathBuf,
    time::{SystemTime, UNIX_EPOCH},
};

use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

use super::{Listing, may_skip};
use crate::{
    blocking::Caller,
    disk::{Disk, Found},
    error::{IoContext, Result},
    platform, record,
    repo::{FileEntry, Files, Repo},
};

/// Clocks of file systems are coarse: a file this fresh could change again and look the same.
const SETTLED_SECONDS: i64 = 3;

/// A file's change mark and size, and what it held then.
type Version = ((i64, i64, u64), u64, FileEntry);

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Known {
    version: Version,
    /// Only what has been seen since the record was read is written back.
    #[serde(skip)]
    is_seen: bool,
}

pub(crate) struct Hashes<'a> {
    repo: &'a Repo,
    disk: &'a Disk,
    file: PathBuf,
    known: HashMap<String, Known>,
    has_changed: bool,
    written: HashMap<String, Version>,
    settled: i64,
}

impl<'a> Hashes<'a> {
    pub fn load(repo: &'a Repo, disk: &'a Disk, file: PathBuf) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        Self {
            repo,
            disk,
            known: record::read_or_default(&file),
            has_changed: false,
            written: HashMap::new(),
            file,
            settled: now.map_or(0, |now| now.as_secs() as i64) - SETTLED_SECONDS,
        }
    }

    pub fn entry(&mut self, path: &str, metadata: &Metadata) -> io::Result<FileEntry> {
        let (mark, size) = (platform::change_mark(metadata), metadata.len());
        if let Some(Known { version, is_seen }) = self.known.get_mut(path)
            && (version.0, version.1) == (mark, size)
        {
            *is_seen = true;
            return Ok(version.2);
        }
        let entry = self.repo.store(self.disk, path, metadata)?;
        if mark.0 <= self.settled {
            self.learn(path.to_owned(), (mark, size, entry));
        }
        Ok(entry)
    }

    fn learn(&mut self, path: String, version: Version) {
        let is_seen = true;
        self.known.insert(path, Known { version, is_seen });
        self.has_changed = true;
    }

    /// Notes a file that we have just written, where nothing else writes until [`Self::save`].
    pub fn wrote(&mut self, path: &str, entry: FileEntry) -> Result<()> {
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
            match self.entry(&path, &metadata) {
                Ok(entry) => files.push((path, entry)),
                Err(error) if may_skip(&path, &error, is_users) => {}
                Err(error) => return Err(error).at(self.disk.full(&path)),
            }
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
            for (path, version @ (mark, ..)) in std::mem::take(&mut self.written) {
                if (mark.0, mark.1) < (now.0, now.1) {
                    self.learn(path, version);
                }
            }
        }
        if !self.has_changed && self.known.values().all(|it| it.is_seen) {
            return Ok(());
        }
        self.known.retain(|_, it| it.is_seen);
        record::note(&self.file, &self.known)
    }
}
