//! Tells whether a file is another one, renamed and perhaps edited.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use crate::{
    disk,
    error::Result,
    repo::{FileEntry, Repo},
};

/// Larger files are told apart by their size and their beginning.
pub(crate) const MAX_BYTES: usize = 256 << 10;

/// Enough of a file to know it again after a few edits.
pub(crate) struct Likeness {
    pub path: String,
    size: u64,
    lines: HashSet<u64>,
}

impl Likeness {
    pub fn stored(repo: &Repo, path: &str, entry: FileEntry) -> Result<Self> {
        let blob = repo.blob(entry)?;
        Ok(Self::of(
            path.to_owned(),
            blob.content(),
            blob.size() as u64,
        ))
    }

    pub fn of(path: String, bytes: &[u8], size: u64) -> Self {
        let lines = bytes[..bytes.len().min(MAX_BYTES)].split(|byte| *byte == b'\n');
        let hash = |line: &[u8]| {
            let mut hasher = DefaultHasher::new();
            line.hash(&mut hasher);
            hasher.finish()
        };
        let lines = lines.map(<[u8]>::trim_ascii).filter(|it| !it.is_empty());
        let lines = lines.map(hash).collect();
        Self { path, size, lines }
    }

    pub fn shares_a_line(&self, other: &Self) -> bool {
        !self.lines.is_disjoint(&other.lines)
    }

    /// Whether half of the lines are the same, as git finds renames. In another language, all must be.
    pub fn is_like(&self, other: &Self) -> bool {
        let sizes = [self.lines.len(), other.lines.len()];
        let (least, most) = (sizes[0].min(sizes[1]), sizes[0].max(sizes[1]));
        if least == 0 || least * 2 < most {
            return false;
        }
        let shared = self.lines.intersection(&other.lines).count();
        if extension(&self.path) == extension(&other.path) {
            shared * 2 >= most
        } else {
            shared == most && self.size == other.size && stem(&self.path) != stem(&other.path)
        }
    }
}

pub(crate) fn stem(path: &str) -> &str {
    disk::name(path).split('.').next().unwrap_or_default()
}

fn extension(path: &str) -> Option<&str> {
    disk::name(path).rsplit_once('.').map(|parts| parts.1)
}
