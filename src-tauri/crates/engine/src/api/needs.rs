//! What waits for the user, wherever it is.

use std::cmp::Reverse;

use convene_flow::{Driver, Run, shipment::Shipment};
use convene_protocol::{
    AppError, Attention, NeedCard, Result,
    command::{GetNeeds, NeedDismiss},
};
use convene_store::StoredChat;

use crate::{Engine, driver::RunDriver};

impl Engine {
    pub async fn needs(&self, _: GetNeeds) -> Result<Vec<NeedCard>> {
        let mut cards = Vec::new();
        let mut chats = self.data.store.open_chats()?;
        for id in self.data.store.followed_chats()? {
            if chats.iter().all(|it| it.id != id) {
                chats.push(self.data.chat(&id)?);
            }
        }
        for chat in chats {
            match self.needs_in(&chat) {
                Ok(more) => cards.extend(more),
                // Its card in the workspace shows the error.
                Err(error) => tracing::warn!(?error, chat = %chat.id, "a run's log cannot be read"),
            }
        }
        cards.sort_by_key(|card| Reverse(card.at));
        Ok(cards)
    }

    fn needs_in(&self, chat: &StoredChat) -> Result<Vec<NeedCard>> {
        let Some(driver) = self.runs.latest_in(&chat.id)? else {
            return Ok(Vec::new());
        };
        let card = |(key, what)| {
            let project = chat
                .folder
                .as_ref()
                .map(|folder| self.data.project(folder))
                .transpose()?;
            Ok(NeedCard {
                key,
                chat: chat.id.clone(),
                place: chat.owner.clone(),
                project: project.map(|it| it.name),
                name: self.data.name_of(&chat.owner)?,
                run: driver.id.clone(),
                title: self.title_of_chat(chat)?,
                at: driver.read(Run::updated_at)?,
                what,
            })
        };
        let of_pull = self
            .data
            .store
            .shipment::<Shipment>(&chat.id)?
            .map(|it| it.attention())
            .unwrap_or_default();
        if driver.standing(|run, _, status| run.is_quiet(&status))? {
            self.data.store.mark_quiet(chat)?;
            self.runs.release(&chat.id);
        }
        self.attention(&driver)?
            .into_iter()
            .chain(of_pull)
            .map(card)
            .collect()
    }

    /// What has been settled meanwhile is off the list already.
    pub async fn need_dismiss(&self, NeedDismiss { run, key }: NeedDismiss) -> Result<()> {
        let waiting = self.attention(&*self.runs.driver(&run)?)?;
        match waiting.iter().find(|(other, _)| *other == key) {
            None => {
                return self
                    .dismiss_on_pull(&self.runs.read(&run, |run| run.setup().chat.clone())?, &key)
                    .await;
            }
            Some((_, what)) if what.can_be_dismissed() => self.data.store.dismiss(&run, &key)?,
            Some(_) => return Err(AppError::NotNow.into()),
        }
        self.data.announce(None);
        Ok(())
    }

    /// Another process asks its own user.
    fn attention(&self, driver: &RunDriver) -> Result<Vec<(String, Attention)>> {
        let mut waiting = driver.standing(|run, driver, status| match driver {
            Driver::Elsewhere => Vec::new(),
            Driver::Here | Driver::Nobody => run.attention(&status),
        })?;
        if !waiting.is_empty() {
            let dismissed = self.data.store.dismissed(&driver.id)?;
            waiting.retain(|(key, _)| !dismissed.contains(key));
        }
        Ok(waiting)
    }
}
