//! Keeps lock files in step with a change to the dependencies.

use convene_protocol::{CommitId, FolderError};

use super::Project;
use crate::{dependencies, error::Result, worktree::Environment};

impl Project {
    /// `commit` with the tracked lock files as the set-up rewrites them, and their paths.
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
        let unchanged = Ok((commit.clone(), Vec::new()));
        if environment.setup.is_none() {
            return unchanged;
        }
        let (from, to) = (base.clone(), commit.clone());
        let steps = self.work(move |_, repo, _| repo.steps(&from, &to)).await?;
        if !(steps.iter()).any(|step| dependencies::is_manifest(&step.path)) {
            return unchanged;
        }
        let generated = async {
            let worktree = self.clean_worktree(owner, commit, environment).await?;
            worktree.generated().await
        };
        let generated = generated.await;
        self.release(owner).await?;
        let mut steps = match generated {
            Err(FolderError::SetupFailed { .. }) => return unchanged,
            steps => steps?,
        };
        steps.retain(|step| {
            step.from.is_some() && step.to.is_some() && dependencies::is_lock_file(&step.path)
        });
        if steps.is_empty() {
            return unchanged;
        }
        let commit = commit.clone();
        self.work(move |_, repo, _| {
            let locked = repo.commit_steps(&commit, &steps, &[&commit])?;
            Ok((locked, steps.into_iter().map(|step| step.path).collect()))
        })
        .await
    }
}
