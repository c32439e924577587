//! Refuses a folder that is too large, from sizes alone, before any file has been read.

use std::{collections::HashMap, path::Path};

use convene_protocol::FolderError;

use crate::{disk, error::Result};

/// For what is not tracked, which is nearly always build output or data that should be ignored.
const MAX_FILES: u32 = 250_000;
const MAX_GIGABYTES: u32 = 2;
const MAX_TRACKED_FILES: u32 = 1_000_000;
const MAX_TRACKED_GIGABYTES: u32 = 8;

#[derive(Default)]
pub(super) struct Tally {
    sizes: Vec<(String, u64)>,
    bytes: u64,
    tracked_files: u32,
    tracked_bytes: u64,
}

impl Tally {
    /// Ignoring what is tracked does nothing, so its error has other advice.
    pub fn add_tracked(&mut self, root: &Path, bytes: u64) -> Result<()> {
        self.tracked_files += 1;
        self.tracked_bytes = self.tracked_bytes.saturating_add(bytes);
        if self.tracked_files <= MAX_TRACKED_FILES
            && self.tracked_bytes <= u64::from(MAX_TRACKED_GIGABYTES) << 30
        {
            return Ok(());
        }
        Err(FolderError::TooMuchTracked {
            path: root.display().to_string(),
            files: MAX_TRACKED_FILES,
            gigabytes: MAX_TRACKED_GIGABYTES,
        })
    }

    pub fn add(&mut self, root: &Path, path: &str, bytes: u64) -> Result<()> {
        self.sizes.push((path.to_owned(), bytes));
        self.bytes = self.bytes.saturating_add(bytes);
        let exclude = if self.bytes > u64::from(MAX_GIGABYTES) << 30 {
            self.heaviest(|bytes| bytes)
        } else if self.sizes.len() > MAX_FILES as usize {
            self.heaviest(|_| 1)
        } else {
            return Ok(());
        };
        Err(FolderError::TooLarge {
            path: root.display().to_string(),
            files: MAX_FILES,
            gigabytes: MAX_GIGABYTES,
            exclude,
        })
    }

    /// The deepest path that makes up most of the weight, or else the heaviest at the top.
    fn heaviest(&self, weigh: impl Fn(u64) -> u64) -> Vec<String> {
        let mut weights = HashMap::<&str, u64>::new();
        let mut total = 0;
        for (path, bytes) in &self.sizes {
            total += weigh(*bytes);
            for part in disk::ancestors(path).chain([path.as_str()]) {
                *weights.entry(part).or_default() += weigh(*bytes);
            }
        }
        let most = weights
            .iter()
            .filter(|(_, weight)| **weight > total / 4 * 3);
        if let Some((path, _)) = most.max_by_key(|(path, _)| path.len()) {
            return vec![format!("/{path}")];
        }
        let mut top: Vec<_> = weights
            .into_iter()
            .filter(|(path, _)| !path.contains('/'))
            .collect();
        top.sort_by_key(|&(path, weight)| (std::cmp::Reverse(weight), path));
        let least = top.first().map_or(0, |heaviest| heaviest.1 / 10);
        let heavy = top.iter().take(5).filter(|(_, weight)| *weight >= least);
        heavy.map(|(path, _)| format!("/{path}")).collect()
    }
}
