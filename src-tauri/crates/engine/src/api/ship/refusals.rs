//! What keeps a result from being committed or pushed. Each is found before anything has changed.

use convene_flow::shipment::Shipment;
use convene_forge::Forge;
use convene_protocol::{AppError, ForgeError, PullState, Result, ResultState, RunView};

use super::Shipping;
use crate::driver::RunDriver;

impl Shipping<'_> {
    /// `stored` is what the conversation has shipped last, on any branch.
    pub async fn admit(
        &self,
        driver: &RunDriver,
        view: &RunView,
        stored: Option<&Shipment>,
    ) -> Result<()> {
        let (run, order, earlier) = (&self.run, &self.order, &self.earlier);
        run.require_no_edits().await?;
        if order.message.is_empty() {
            return Err(ForgeError::EmptyMessage.into());
        } else if view.result == ResultState::None {
            return Err(AppError::Superseded.into());
        } else if !view.off_limits_changes.is_empty() {
            let paths = view.off_limits_changes.clone();
            return Err(AppError::OffLimits { paths }.into());
        } else if earlier.is_none() {
            run.project.require_new_branch(&order.branch).await?;
        }
        let Some(push) = &order.push else {
            return Ok(());
        };
        if earlier.is_none() {
            // The commits of the branch that the folder is on go with it.
            let now = run.branch();
            driver.read(|run| run.may_apply_on(now.as_deref(), push.on_branch.as_deref()))??;
        }
        if let Some(pull) = stored.and_then(|it| it.pull.as_ref())
            && pull.state == PullState::Merged
            && !run.has_unshipped(stored, &self.result).await?
        {
            let number = pull.number;
            return Err(ForgeError::Merged { number }.into());
        }
        let remotes = self.git.remotes().await?;
        let (remote, branch) = (push.remote.clone(), order.branch.clone());
        let refusal = match earlier
            .as_ref()
            .and_then(Shipment::remote)
            .map(str::to_owned)
        {
            _ if remotes.is_empty() => ForgeError::NoRemote,
            _ if !remotes.contains(&remote) => ForgeError::UnknownRemote { remote },
            _ if push.base.trim() == branch => ForgeError::SameBranch { branch },
            Some(remote) if remote != push.remote => ForgeError::OtherRemote { branch, remote },
            _ => return Ok(()),
        };
        Err(refusal.into())
    }

    /// What a push would publish counts, with the user's own commits and earlier ones of ours.
    pub async fn admit_commit(&self, commit: &str) -> Result<()> {
        let Some(push) = &self.order.push else {
            return Ok(());
        };
        let (git, remote) = (&self.git, &push.remote);
        let mut published = Vec::from_iter(git.fetch_branch(remote, &self.order.branch).await?);
        let opens_pull = push.text.is_some() && self.earlier.iter().all(|it| it.pull.is_none());
        if opens_pull && Forge::of(&self.git, remote).await?.is_some() {
            let (remote, branch) = (remote.clone(), push.base.trim().to_owned());
            match git.fetch_branch(&remote, &branch).await? {
                None => return Err(ForgeError::NoBase { remote, branch }.into()),
                Some(tip) if self.git.is_ancestor(commit, &tip).await? => {
                    return Err(ForgeError::NothingToMerge { branch }.into());
                }
                Some(tip) => published.push(tip),
            }
        }
        if push.with_secrets {
            return Ok(());
        }
        let project = &self.run.project;
        match project.unpushed_secrets(commit, remote, published).await? {
            paths if paths.is_empty() => Ok(()),
            paths => Err(ForgeError::Secrets { paths }.into()),
        }
    }
}
