//! What keeps a result from being committed or pushed. Each is found before anything has changed.

use convene_flow::shipment::Shipment;
use convene_forge::Forge;
use convene_protocol::{AppError, ForgeError, PullState, Push, Result, ResultState, RunView};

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
        let Self {
            run,
            order,
            earlier,
            ..
        } = self;
        run.require_no_edits().await?;
        if order.message.is_empty() {
            return Err(ForgeError::EmptyMessage.into());
        } else if view.result == ResultState::None {
            return Err(AppError::Superseded.into());
        } else if !view.off_limits_changes.is_empty() {
            return Err(AppError::OffLimits {
                paths: view.off_limits_changes.clone(),
            }
            .into());
        } else if earlier.is_none() {
            run.project.require_new_branch(&order.branch).await?;
        }
        let Some(Push {
            remote,
            base,
            on_branch,
            ..
        }) = &order.push
        else {
            return Ok(());
        };
        if earlier.is_none() {
            // The commits of the branch that the folder is on go with it.
            let now = run.branch();
            driver.read(|run| run.may_apply_on(now.as_deref(), on_branch.as_deref()))??;
        }
        if let Some(pull) = stored
            .and_then(|it| it.pull.as_ref())
            .filter(|it| it.state == PullState::Merged)
            && run
                .paths_in(&run.unshipped(stored, &self.result).await?)
                .await?
                .is_empty()
        {
            return Err(ForgeError::Merged {
                number: pull.number,
            }
            .into());
        }
        let (remotes, branch) = (self.git.remotes().await?, order.branch.clone());
        let refusal = match earlier.as_ref().and_then(Shipment::remote) {
            _ if remotes.is_empty() => ForgeError::NoRemote,
            _ if !remotes.contains(remote) => ForgeError::UnknownRemote {
                remote: remote.clone(),
            },
            _ if base.trim() == branch => ForgeError::SameBranch { branch },
            Some(first) if first != remote => ForgeError::OtherRemote {
                branch,
                remote: first.to_owned(),
            },
            _ => return Ok(()),
        };
        Err(refusal.into())
    }

    /// What a push would publish counts, with the user's own commits and earlier ones of ours.
    pub async fn admit_commit(&self, commit: &str) -> Result<()> {
        let Some(Push {
            remote,
            base,
            with_secrets,
            text,
            ..
        }) = &self.order.push
        else {
            return Ok(());
        };
        let mut published = Vec::from_iter(
            self.git
                .fetch(remote, &format!("refs/heads/{}", self.order.branch))
                .await?,
        );
        let opens_pull = text.is_some() && self.earlier.iter().all(|it| it.pull.is_none());
        if opens_pull && Forge::of(&self.git, remote).await?.is_some() {
            let (remote, branch) = (remote.clone(), base.trim().to_owned());
            match self
                .git
                .fetch(&remote, &format!("refs/heads/{branch}"))
                .await?
            {
                None => return Err(ForgeError::NoBase { remote, branch }.into()),
                Some(tip) if self.git.is_ancestor(commit, &tip).await? => {
                    return Err(ForgeError::NothingToMerge { branch }.into());
                }
                Some(tip) => published.push(tip),
            }
        }
        if *with_secrets {
            return Ok(());
        }
        match self
            .run
            .project
            .unpushed_secrets(commit, remote, published)
            .await?
        {
            paths if paths.is_empty() => Ok(()),
            paths => Err(ForgeError::Secrets { paths }.into()),
        }
    }
}
