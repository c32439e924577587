//! The commit that brings a branch up to a result.

use convene_flow::Span;
use convene_protocol::{FolderError, ForgeError, Push, Result};

use super::Shipping;

pub struct BuiltCommit {
    pub commit: String,
    /// It is not the one that it was to go on top of.
    pub is_new: bool,
    pub paths: Vec<String>,
}

impl Shipping<'_> {
    /// Builds the commit, which no branch has yet.
    pub async fn commit(&self) -> Result<BuiltCommit> {
        let (run, git, order) = (&self.run, &self.git, &self.order);
        let onto = self.tip().await?;
        let added = run.unshipped(self.earlier.as_ref(), &self.result).await?;
        let (Span { base, head }, branch) = (&added, order.branch.clone());
        let mut commit = match run
            .project
            .commit(onto.clone(), &order.message, base, head)
            .await
        {
            Err(FolderError::Conflict { paths }) if onto.is_some() => {
                return Err(ForgeError::BranchConflict { branch, paths }.into());
            }
            made => made?,
        };
        let mut is_new = Some(&commit) != onto.as_ref();
        // A branch can be made without the program.
        if convene_process::has_program("git").await {
            // Its message can be changed for as long as nobody else has it.
            is_new |= matches!(&self.earlier, Some(it) if it.pushed.is_none() && it.commit == commit)
                && !self.is_checked_out
                && git.message_of(&commit).await?.as_ref() != Some(&order.message);
            // The user may have applied the result and committed it themselves.
            if is_new && git.commit_of("HEAD").await?.as_ref() != Some(&commit) {
                commit = git.finished(commit, &order.message).await?;
            }
        }
        Ok(BuiltCommit {
            commit,
            is_new,
            paths: run.paths_in(&added).await?,
        })
    }

    /// Whether the user's own branch can be set to `commit`, with nothing lost or changed under them.
    pub async fn may_move_to(&self, commit: &str) -> Result<bool> {
        match &self.local {
            _ if self.is_checked_out => Ok(false),
            Some(local) if self.earlier.iter().any(|it| it.pushed.is_some()) => {
                Ok(self.git.is_ancestor(local, commit).await?)
            }
            _ => Ok(true),
        }
    }

    /// What the commit goes on: the conversation's last one, or what the user or others have made of that.
    /// `None` is the user's HEAD.
    async fn tip(&self) -> Result<Option<String>> {
        let (git, order, earlier) = (&self.git, &self.order, self.earlier.as_ref());
        let pushed = earlier.and_then(|it| it.pushed.as_ref()).map(|it| &it.1);
        let mut tip = earlier.map(|it| it.commit.clone());
        if let (Some(ours), Some(local)) = (&tip, &self.local)
            && (pushed.is_none() || git.is_ancestor(ours, local).await?)
        {
            tip = Some(local.clone());
        }
        let Some(Push { remote, .. }) = &order.push else {
            return Ok(tip);
        };
        let (remote, branch) = (remote.clone(), order.branch.clone());
        match (git.fetch_branch(&remote, &branch).await?, tip) {
            (None, tip) => Ok(tip),
            // It may have been rebased there.
            (Some(theirs), Some(tip))
                if pushed == Some(&tip) || git.is_ancestor(&tip, &theirs).await? =>
            {
                Ok(Some(theirs))
            }
            (Some(_), tip) if pushed.is_some() => Ok(tip),
            (Some(_), _) => Err(ForgeError::RemoteBranchExists { remote, branch }.into()),
        }
    }
}
