//! Taking a result to a branch, a remote and a pull request. What has succeeded is stored, so asking again goes on from there.

mod commit;
mod draft;
mod refusals;
mod text;

use convene_flow::{
    Run, Span,
    shipment::{OWN_COMMENT, Shipment},
};
use convene_forge::{Forge, Git};
use convene_protocol::{
    Attention, ChatId, ForgeError, Push, Result, ShipOrder, ShipView,
    command::{ChatShipment, RunShip},
};

use crate::{
    Engine,
    driver::{RunDriver, RunProject},
    locks::Lockable,
    now,
};

/// One result, and the branch that it is asked to go to.
struct Shipping<'a> {
    run: RunProject<'a>,
    git: Git,
    result: Span,
    order: ShipOrder,
    /// What the conversation has on that branch already.
    earlier: Option<Shipment>,
    /// The commit of the user's branch of that name.
    local: Option<String>,
    is_checked_out: bool,
}

impl Engine {
    pub async fn run_ship(&self, RunShip { run, mut order }: RunShip) -> Result<ShipView> {
        let driver = self.runs.driver(&run)?;
        let view = self.runs.view(&driver)?;
        let _held = self.locks.hold(Lockable::Shipment(view.chat.clone())).await;
        let run = RunProject::open(&driver).await?;
        let result = driver.standing_result()?;
        order.branch = order.branch.trim().to_owned();
        order.message = order.message.trim().to_owned();
        let (local, is_checked_out) = run.project.branch_tip(&order.branch).await?;
        let stored = self.shipment(&view.chat)?;
        let is_ours = |it: &Shipment| {
            it.branch == order.branch && it.goes_on() && (local.is_some() || it.pushed.is_some())
        };
        let shipping = Shipping {
            git: Git::at(run.project.folder()),
            earlier: stored.clone().filter(is_ours),
            run,
            result,
            order,
            local,
            is_checked_out,
        };
        shipping.admit(&driver, &view, stored.as_ref()).await?;

        let (git, order, earlier) = (&shipping.git, &shipping.order, &shipping.earlier);
        let branch = order.branch.clone();
        let mut shipment = earlier.clone().unwrap_or(Shipment::on(branch.clone()));
        let made = shipping.commit().await?;
        if !made.is_new
            && shipment.pushed.is_some()
            && (shipment.pull.is_some() || order.push.is_none())
        {
            // What the user has committed on the branch is theirs to push.
            return self.describe(&view.chat, &shipping, shipment).await;
        }
        shipping.admit_commit(&made.commit).await?;
        let may_move = shipping.may_move_to(&made.commit).await?;
        let (result, checks) = (shipping.result.clone(), driver.read(Run::standing_checks)?);
        shipment.add(made.commit, result, made.paths, checks, now());

        // A commit counts only once a branch has it. A later one is pushed first, so that another try
        // can build on what others have pushed meanwhile.
        let pushes_first = shipment.pushed.is_some() || !may_move;
        match &order.push {
            Some(push) if pushes_first => push_to(git, push, &mut shipment).await?,
            None if !may_move && made.is_new => {
                return Err(ForgeError::BranchInUse { branch }.into());
            }
            _ => {}
        }
        if may_move {
            let (project, local) = (&shipping.run.project, shipping.local.clone());
            project.set_branch(&branch, local, &shipment.commit).await?;
        }
        // A branch that is only kept here does not take the place of an open pull request.
        if order.push.is_some()
            || earlier.is_some()
            || stored.is_none_or(|it| it.open_pull().is_none())
        {
            self.save_shipment(&view.chat, &shipment)?;
        }
        let Some(push) = &order.push else {
            return Ok(shipment.view(false));
        };
        if !pushes_first {
            push_to(git, push, &mut shipment).await?;
        }
        self.dismiss_result(&driver)?;
        self.describe(&view.chat, &shipping, shipment).await
    }

    pub async fn chat_shipment(&self, request: ChatShipment) -> Result<Option<ShipView>> {
        let shipment = self.shipment(&request.chat)?;
        let Some((shipment, driver)) = shipment.zip(self.runs.latest_in(&request.chat)?) else {
            return Ok(None);
        };
        let mut is_behind = false;
        if let Ok(result) = driver.read(Run::standing_result)?
            && result != shipment.result
        {
            let run = RunProject::open(&driver).await?;
            is_behind = run.has_unshipped(Some(&shipment), &result).await?;
        }
        Ok(Some(shipment.view(is_behind)))
    }

    pub(super) fn save_shipment(&self, chat: &ChatId, shipment: &Shipment) -> Result<()> {
        self.store()
            .save_shipment(chat, shipment, shipment.open_pull().is_some())?;
        self.data.announce(Some(chat));
        Ok(())
    }

    /// Opens the pull request, or tells an open one of a new commit. The shipment is stored either way.
    async fn describe(
        &self,
        chat: &ChatId,
        Shipping { git, order, .. }: &Shipping<'_>,
        mut shipment: Shipment,
    ) -> Result<ShipView> {
        let telling = async {
            let Some(push) = &order.push else {
                return Ok(());
            };
            let Some(forge) = Forge::of(git, &push.remote).await? else {
                return Ok(());
            };
            shipment.compare = Some(forge.compare(push.base.trim(), &order.branch));
            let Some(mut text) = push.text.clone().filter(|_| forge.has_tool()) else {
                return Ok(());
            };
            self.keys.secrets()?.redact(&mut text);
            match &shipment.pull {
                Some(_) if shipment.described.as_ref() == Some(&shipment.commit) => {}
                Some(pull) => {
                    let comment = format!("{OWN_COMMENT}\n{text}");
                    forge.comment(pull.number, &comment).await?;
                }
                // The user, or a try whose answer was lost, may have opened it.
                None => {
                    let base = push.base.trim();
                    let title = order.message.lines().next().unwrap_or_default();
                    shipment.pull = Some(match forge.find_pull(&order.branch).await? {
                        Some(pull) => pull,
                        None => forge.open_pull(base, &order.branch, title, &text).await?,
                    });
                }
            }
            shipment.described = Some(shipment.commit.clone());
            Ok(())
        };
        let told: Result<()> = telling.await;
        self.save_shipment(chat, &shipment)?;
        told.map(|()| shipment.view(false))
    }

    /// A result that has been pushed no longer waits for the user.
    fn dismiss_result(&self, driver: &RunDriver) -> Result<()> {
        let mut waiting = driver.standing(|run, _, status| run.attention(&status))?;
        waiting.retain(|(_, what)| matches!(what, Attention::Result { .. }));
        let dismiss = |(key, _): &(String, _)| self.store().dismiss(&driver.id, key);
        waiting.iter().try_for_each(dismiss)
    }
}

async fn push_to(git: &Git, push: &Push, shipment: &mut Shipment) -> Result<()> {
    git.push(&push.remote, &shipment.commit, &shipment.branch)
        .await?;
    shipment.note_push(&push.remote);
    Ok(())
}
