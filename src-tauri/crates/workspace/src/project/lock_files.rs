//! Keeps lock files in step with a change to the dependencies.

use std::collections::BTreeSet;

use convene_protocol::{CommitId, FolderError};

use super::Project;
use crate::{dependencies, disk, error::Result, worktree::Environment};

impl Project {
    /// `commit` with the tracked lock files as the set-up rewrites them, and the paths of all lock
    /// files that have changed along with their manifests.
    ///
    /// The set-up runs only if a manifest has changed since `base`, on a clean copy that is leased
    /// as `owner` and then released. If it fails, the checks will say so, and nothing is changed.
    pub async fn with_lock_files(
        &self,
        owner: &str,
        base: &CommitId,
        commit: &CommitId,
        environment: &Environment,
    ) -> Result<(CommitId, Vec<String>)> {
        let (from, to) = (base.clone(), commit.clone());
        let deltas = self.work(move |_, repo, _| repo.deltas(&from, &to)).await?;
        let changed = || deltas.iter().map(|delta| &delta.path);
        let manifests = Vec::from_iter(changed().filter(|it| dependencies::is_manifest(it)));
        let is_due = |path: &&String| {
            let folder = disk::join(disk::parent(path), "");
            dependencies::is_lock_file(path) && manifests.iter().any(|it| it.starts_with(&folder))
        };
        let mut paths = BTreeSet::from_iter(changed().filter(is_due).cloned());
        let unchanged = Ok((commit.clone(), Vec::from_iter(paths.clone())));
        if manifests.is_empty() || self.setup_for(commit, environment).await?.is_none() {
            return unchanged;
        }
        let generated = async {
            let worktree = self.clean_worktree(owner, commit, environment).await?;
            worktree.generated().await
        };
        let generated = generated.await;
        self.release(owner).await?;
        let mut deltas = match generated {
            Err(FolderError::SetupFailed { .. }) => return unchanged,
            deltas => deltas?,
        };
        deltas.retain(|delta| {
            delta.from.is_some() && delta.to.is_some() && dependencies::is_lock_file(&delta.path)
        });
        if deltas.is_empty() {
            return unchanged;
        }
        let commit = commit.clone();
        self.work(move |_, repo, _| {
            let locked = repo.commit_deltas(&commit, &deltas, &[&commit])?;
            paths.extend(deltas.into_iter().map(|delta| delta.path));
            Ok((locked, Vec::from_iter(paths)))
        })
        .await
    }
}
