//! What must be installed for a version of the project, beyond what the user has.

use convene_protocol::{CommitId, Network};

use super::Project;
use crate::{
    dependencies::{Change, Installer, is_lock_file, is_manifest},
    disk::{self, Found, Kind},
    error::{IoContext, Result},
    repo::{FileEntry, Files, Repo},
    worktree::Environment,
};

/// A larger lock file counts as unchanged.
const MAX_BYTES: usize = 16 << 20;

impl Project {
    /// What a copy at `commit` runs last before its first command: the team's set-up, or else what
    /// installs the dependencies that the user does not have.
    pub async fn setup_for(
        &self,
        commit: &CommitId,
        environment: &Environment,
    ) -> Result<Option<String>> {
        let (commit, environment) = (commit.clone(), environment.clone());
        self.work(move |project, repo, _| {
            let install = project.install_for(repo, &repo.files(&commit)?, &environment)?;
            Ok(environment.setup.or(install))
        })
        .await
    }

    pub(crate) fn install_for(
        &self,
        repo: &Repo,
        files: &Files,
        environment: &Environment,
    ) -> Result<Option<String>> {
        if environment.checks_network == Network::Off {
            return Ok(None);
        }
        let (disk, mut changes) = (self.disk()?, Vec::new());
        // A set-up such as `npm ci` must find the lock file as the user has it. So must Cargo.
        let earlier = environment
            .installed_for
            .as_ref()
            .filter(|_| environment.setup.is_none());
        let earlier = earlier.map(|commit| repo.files(commit)).transpose()?;
        for (path, entry) in files.iter().filter(|it| names_dependencies(it.0)) {
            let new = content(repo, Some(*entry))?;
            let old = match disk.look(path)? {
                Found::File(file) if file.is_file() => {
                    disk.read(path, MAX_BYTES as u64).at(disk.full(path))?
                }
                _ => Vec::new(),
            };
            if (old != new || !path.contains('/')) && !new.is_empty() {
                changes.push(Change::new(path, &old, &new));
            }
            if let Some(before) = earlier.as_ref().map(|it| it.get(path).copied())
                && before != Some(*entry)
                && disk::name(path) != "Cargo.toml"
            {
                changes.push(Change::new(path, &content(repo, before)?, &new));
            }
        }
        let installer = Installer {
            folder: self.folder(),
            files,
            is_for_copy: true,
        };
        let needed = installer.command(&changes);
        changes
            .iter_mut()
            .for_each(|it| it.add_uninstalled(self.folder()));
        // The user may do without a package on purpose, so only what the commit changes must install.
        let optional = installer
            .command(&changes)
            .filter(|it| Some(it) != needed.as_ref());
        Ok(match (needed, optional) {
            (Some(needed), Some(optional)) => Some(format!("{needed} && ({optional} || exit 0)")),
            (needed, optional) => needed.or(optional.map(|it| it + " || exit 0")),
        })
    }

    /// What the user must run once their folder has gone from `before` to `after`.
    pub async fn install_after(
        &self,
        before: &CommitId,
        after: &CommitId,
    ) -> Result<Option<String>> {
        let (before, after) = (before.clone(), after.clone());
        self.work(move |project, repo, _| {
            let mut changes = Vec::new();
            for delta in repo.deltas(&before, &after)? {
                if names_dependencies(&delta.path) && delta.to.is_some() {
                    let (old, new) = (content(repo, delta.from)?, content(repo, delta.to)?);
                    changes.push(Change::new(&delta.path, &old, &new));
                }
            }
            if changes.is_empty() {
                return Ok(None);
            }
            let (folder, files) = (project.folder(), &repo.files(&after)?);
            Ok(Installer {
                folder,
                files,
                is_for_copy: false,
            }
            .command(&changes))
        })
        .await
    }
}

fn names_dependencies(path: &str) -> bool {
    is_manifest(path) || is_lock_file(path)
}

fn content(repo: &Repo, entry: Option<FileEntry>) -> Result<Vec<u8>> {
    let blob = entry
        .filter(|it| it.kind != Kind::Link)
        .map(|it| repo.blob(it));
    let blob = blob.transpose()?.filter(|it| it.size() <= MAX_BYTES);
    Ok(blob.map(|it| it.content().to_vec()).unwrap_or_default())
}
