//! The ignore rules in force in one folder.

use std::{fs, io, path::Path, rc::Rc};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::IGNORE_FILE;
use crate::{disk, error::if_present, origin::Origin};

pub(super) const MAX_BYTES: u64 = 1 << 20;

/// The weakest come first.
#[derive(Clone, Default)]
pub(super) struct Rules(Vec<Rc<Gitignore>>);

impl Rules {
    /// What the repository says from outside the project's root.
    pub fn of(origin: &Origin) -> Self {
        let mut rules = Self::default();
        for file in origin.exclude_files() {
            rules.add(&origin.root, fs::read(file));
        }
        let mut folder = origin.root.clone();
        for part in origin.prefix.split_terminator('/') {
            rules.add(&folder, fs::read(folder.join(IGNORE_FILE)));
            folder = disk::under(&folder, part);
            // The user chose a folder that the repository disowns, so its rules do not apply.
            if rules.ignore(&folder, true) {
                return Self::default();
            }
        }
        rules
    }

    /// Like git, passes over a file or a line that it cannot use.
    pub fn add(&mut self, folder: &Path, content: io::Result<Vec<u8>>) {
        let warn = |error: &dyn std::error::Error| tracing::warn!(?folder, %error, "ignore rule");
        let Ok(Some(content)) = if_present(content).inspect_err(|error| warn(error)) else {
            return;
        };
        let mut builder = GitignoreBuilder::new(folder);
        for line in String::from_utf8_lossy(&content)
            .trim_start_matches('\u{feff}')
            .lines()
        {
            if let Err(error) = builder.add_line(None, line) {
                warn(&error);
            }
        }
        self.0.extend(
            builder
                .build()
                .inspect_err(|error| warn(error))
                .map(Rc::new),
        );
    }

    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self
            .0
            .iter()
            .rev()
            .map(|rules| rules.matched(path, is_folder));
        verdicts
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }
}
