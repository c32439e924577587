//! Taking a result to a branch, a remote and a pull request. What has succeeded is stored, so asking again goes on from there.

mod draft;

use convene_flow::{
    Run, Span,
    shipment::{OWN_COMMENT, Shipment},
};
use convene_forge::{Forge, Git};
use convene_protocol::{
    AppError, Attention, ChatId, FolderError, ForgeError, Push, Result, ResultState, RunView,
    ShipOrder, ShipView,
    command::{ChatShipment, RunShip},
};

use crate::{
    Engine,
    driver::{RunDriver, RunProject},
    locks::Lockable,
    now,
};

impl Engine {
    pub async fn run_ship(&self, RunShip { run, order }: RunShip) -> Result<ShipView> {
        let driver = self.runs.driver(&run)?;
        let (view, branch, message) = (
            self.runs.view(&driver)?,
            order.branch.trim(),
            order.message.trim(),
        );
        let _held = self.locks.hold(Lockable::Shipment(view.chat.clone())).await;
        let (run, result) = (
            RunProject::open(&driver).await?,
            driver.read(Run::standing_result)??,
        );
        let git = Git::at(run.project.folder());
        run.require_no_edits().await?;
        let (local, is_checked_out) = run.project.branch_tip(branch).await?;
        self.admit(&run, &view, &result, &order).await?;

        let stored: Option<Shipment> = self.data.store.shipment(&view.chat)?;
        let is_ours = |it: &Shipment| {
            it.branch == branch && it.goes_on() && (local.is_some() || it.pushed.is_some())
        };
        let earlier = stored.clone().filter(is_ours);
        if earlier.is_none() {
            run.project.require_new_branch(branch).await?;
        }
        let mut shipment = earlier
            .clone()
            .unwrap_or_else(|| Shipment::on(branch.to_owned()));
        let onto = tip(&git, earlier.as_ref(), local.as_deref(), &order).await?;
        let added = match &earlier {
            Some(earlier) => run.since(&earlier.result, &result).await?,
            None => result.clone(),
        };
        let made = run
            .project
            .commit(onto.clone(), message, &added.base, &added.head)
            .await;
        let mut commit = made.map_err(|error| match error {
            FolderError::Conflict { paths } if onto.is_some() => ForgeError::BranchConflict {
                branch: branch.to_owned(),
                paths,
            }
            .into(),
            error => convene_protocol::Error::from(error),
        })?;
        if convene_process::has_program("git").await {
            let is_new = Some(&commit) != onto.as_ref()
                && git.commit_of("HEAD").await?.as_ref() != Some(&commit);
            // Its message can be changed for as long as nobody else has it.
            let is_reworded = shipment.pushed.is_none()
                && commit == shipment.commit
                && !is_checked_out
                && git.message_of(&commit).await?.as_deref() != Some(message);
            if is_new || is_reworded {
                commit = git.finished(commit, message).await?;
            }
        }
        if shipment.result != result {
            shipment.at = now();
        }
        shipment.paths.extend(run.paths_in(&added).await?);
        shipment.checks = driver.read(Run::standing_checks)?;
        let is_first = shipment.pushed.is_none();
        let may_move =
            !is_checked_out && (is_first || is_behind(&git, local.as_deref(), &commit).await?);
        (shipment.commit, shipment.result) = (commit, result);

        // A later commit is kept only once it is pushed, so that another try can build on what others have pushed meanwhile.
        if let Some(push) = order.push.as_ref().filter(|_| !is_first) {
            push_to(&git, push, &mut shipment).await?;
        }
        if may_move {
            run.project
                .set_branch(branch, local, &shipment.commit)
                .await?;
        }
        let Some(push) = &order.push else {
            // A branch that is only kept here does not take the place of an open pull request.
            if earlier.is_some() || stored.is_none_or(|it| it.open_pull().is_none()) {
                self.save_shipment(&view.chat, &shipment)?;
            }
            return Ok(shipment.view(false));
        };
        self.save_shipment(&view.chat, &shipment)?;
        if is_first {
            push_to(&git, push, &mut shipment).await?;
        }
        self.dismiss_result(&driver)?;
        let described = self.describe(&git, push, message, &mut shipment).await;
        self.save_shipment(&view.chat, &shipment)?;
        described.map(|()| shipment.view(false))
    }

    pub async fn chat_shipment(
        &self,
        ChatShipment { chat }: ChatShipment,
    ) -> Result<Option<ShipView>> {
        let (Some(shipment), Some(driver)) = (
            self.data.store.shipment::<Shipment>(&chat)?,
            self.runs.latest_in(&chat)?,
        ) else {
            return Ok(None);
        };
        let mut is_behind = false;
        if let Some(result) = driver
            .read(Run::standing_result)?
            .ok()
            .filter(|it| *it != shipment.result)
        {
            let run = RunProject::open(&driver).await?;
            is_behind = !run
                .paths_in(&run.since(&shipment.result, &result).await?)
                .await?
                .is_empty();
        }
        Ok(Some(shipment.view(is_behind)))
    }

    pub(super) fn save_shipment(&self, chat: &ChatId, shipment: &Shipment) -> Result<()> {
        self.data
            .store
            .save_shipment(chat, shipment, shipment.open_pull().is_some())?;
        self.data.announce(Some(chat));
        Ok(())
    }

    async fn admit(
        &self,
        run: &RunProject<'_>,
        view: &RunView,
        result: &Span,
        order: &ShipOrder,
    ) -> Result<()> {
        if order.message.trim().is_empty() {
            return Err(ForgeError::EmptyMessage.into());
        } else if view.result == ResultState::None {
            return Err(AppError::Superseded.into());
        } else if !view.off_limits_changes.is_empty() {
            return Err(AppError::OffLimits {
                paths: view.off_limits_changes.clone(),
            }
            .into());
        }
        let Some(Push {
            remote,
            base,
            with_secrets,
            ..
        }) = &order.push
        else {
            return Ok(());
        };
        let (remotes, paths) = (
            Git::at(run.project.folder()).remotes().await?,
            secrets_in(run, result).await?,
        );
        Err(match () {
            () if remotes.is_empty() => ForgeError::NoRemote,
            () if !remotes.contains(remote) => ForgeError::UnknownRemote {
                remote: remote.clone(),
            },
            () if base.trim() == order.branch.trim() => ForgeError::SameBranch {
                branch: base.clone(),
            },
            () if !with_secrets && !paths.is_empty() => ForgeError::Secrets { paths },
            () => return Ok(()),
        }
        .into())
    }

    /// Opens the pull request, or tells an open one of a new commit.
    async fn describe(
        &self,
        git: &Git,
        push: &Push,
        message: &str,
        shipment: &mut Shipment,
    ) -> Result<()> {
        let Some(forge) = Forge::of(git, &push.remote).await? else {
            return Ok(());
        };
        let base = push.base.trim();
        shipment.compare = Some(forge.compare(base, &shipment.branch));
        let Some(mut text) = push.text.clone().filter(|_| forge.has_tool()) else {
            return Ok(());
        };
        self.keys.secrets()?.redact(&mut text);
        if shipment.pull.is_none() {
            // The user, or a try whose answer was lost, may have opened it.
            let title = message.lines().next().unwrap_or_default();
            shipment.pull = Some(match forge.find_pull(&shipment.branch).await? {
                Some(pull) => pull,
                None => {
                    forge
                        .open_pull(base, &shipment.branch, title, &text)
                        .await?
                }
            });
        } else if let Some(pull) = &shipment.pull
            && shipment.described.as_ref() != Some(&shipment.commit)
        {
            forge
                .comment(pull.number, &format!("{OWN_COMMENT}\n{text}"))
                .await?;
        }
        shipment.described = Some(shipment.commit.clone());
        Ok(())
    }

    /// A result that has been pushed no longer waits for the user.
    fn dismiss_result(&self, driver: &RunDriver) -> Result<()> {
        let waiting = driver.standing(|run, _, status| run.attention(&status))?;
        let mut results = waiting
            .iter()
            .filter(|(_, what)| matches!(what, Attention::Result { .. }));
        results.try_for_each(|(key, _)| self.data.store.dismiss(&driver.id, key))
    }
}

async fn secrets_in(run: &RunProject<'_>, Span { base, head }: &Span) -> Result<Vec<String>> {
    Ok(run
        .project
        .changes(base, head)
        .await?
        .into_iter()
        .filter(|it| it.adds_secret)
        .map(|it| it.path)
        .collect())
}

/// What the next commit goes on: the conversation's last one, or what the user or others have made of that.
/// `None` is the user's HEAD.
async fn tip(
    git: &Git,
    earlier: Option<&Shipment>,
    local: Option<&str>,
    order: &ShipOrder,
) -> Result<Option<String>> {
    let (branch, mut tip) = (order.branch.trim(), earlier.map(|it| it.commit.clone()));
    let pushed = earlier.and_then(|it| it.pushed.as_ref()).map(|it| &it.1);
    if let (Some(ours), Some(local)) = (&tip, local)
        && (pushed.is_none() || git.is_ancestor(ours, local).await?)
    {
        tip = Some(local.to_owned());
    }
    let Some(Push { remote, .. }) = &order.push else {
        return Ok(tip);
    };
    match (
        git.fetch(remote, &format!("refs/heads/{branch}")).await?,
        tip,
    ) {
        (None, tip) => Ok(tip),
        // It may have been rebased there.
        (Some(theirs), Some(tip))
            if pushed == Some(&tip) || git.is_ancestor(&tip, &theirs).await? =>
        {
            Ok(Some(theirs))
        }
        (Some(_), tip) if pushed.is_some() => Ok(tip),
        (Some(_), _) => Err(ForgeError::RemoteBranchExists {
            remote: remote.clone(),
            branch: branch.to_owned(),
        }
        .into()),
    }
}

/// Whether the user's own branch can be moved to `commit` with nothing lost.
async fn is_behind(git: &Git, local: Option<&str>, commit: &str) -> Result<bool> {
    match local {
        Some(local) => Ok(git.is_ancestor(local, commit).await?),
        None => Ok(true),
    }
}

async fn push_to(git: &Git, push: &Push, shipment: &mut Shipment) -> Result<()> {
    git.push(&push.remote, &shipment.commit, &shipment.branch)
        .await?;
    shipment.note_push(&push.remote);
    Ok(())
}
