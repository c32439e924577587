//! The user's own repository, where they have one. Everything here only reads it.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use git2::Repository;

use crate::disk;

pub(crate) struct Origin {
    pub repository: Repository,
    /// The top of its work tree.
    pub root: PathBuf,
    /// Where the project lies beneath `root`; empty if it is all of it.
    pub prefix: String,
}

impl Origin {
    /// The repository whose work tree has its top at `root`.
    pub fn at(root: &Path) -> Option<Self> {
        root.join(".git").symlink_metadata().ok()?;
        let repository = Repository::open(root)
            .inspect_err(|error| tracing::warn!(%error, ?root, "taken as a plain folder"));
        Some(Self {
            repository: repository.ok()?,
            root: root.to_owned(),
            prefix: String::new(),
        })
    }

    /// The repository that `folder` is in. One around the data folder has nothing to do with the
    /// projects that Convene keeps there.
    pub fn around(folder: &Path, home: &Path) -> Option<Self> {
        let mut roots = folder.ancestors().take_while(|root| *root != home);
        let origin = roots.find_map(Self::at)?;
        let prefix = disk::slashed(folder.strip_prefix(&origin.root).ok()?);
        Some(Self { prefix, ..origin })
    }

    /// The project's files in the index, from the project's root.
    pub fn tracked(&self) -> BTreeSet<String> {
        let index = self.repository.index().inspect_err(|error| {
            tracing::warn!(%error, root = ?self.root, "only ignore rules decide what is copied");
        });
        let prefix = disk::join(&self.prefix, "");
        let entries = index.iter().flat_map(git2::Index::iter);
        let paths = entries.filter_map(|entry| String::from_utf8(entry.path).ok());
        paths
            .filter_map(|path| path.strip_prefix(&prefix).map(str::to_owned))
            .collect()
    }

    /// The ignore files that belong to the repository and not to a folder, weakest first.
    pub fn exclude_files(&self) -> Vec<PathBuf> {
        let config = self.repository.config();
        let personal = config
            .and_then(|config| config.get_path("core.excludesFile"))
            .ok();
        let personal = personal.or_else(ignore::gitignore::gitconfig_excludes_path);
        let shared = self.repository.commondir().join("info/exclude");
        personal.into_iter().chain([shared]).collect()
    }
}
