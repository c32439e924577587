//! What waits for the user, wherever it is.

use std::cmp::Reverse;

use convene_flow::{Driver, Run};
use convene_protocol::{
    AppError, Attention, NeedCard, Result,
    command::{GetNeeds, NeedDismiss},
};
use convene_store::StoredChat;

use crate::{Engine, driver::RunDriver};

impl Engine {
    pub async fn needs(&self, _: GetNeeds) -> Result<Vec<NeedCard>> {
        let mut cards = Vec::new();
        let mut chats = self.store().open_chats()?;
        for id in self.store().followed_chats()? {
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
            let project = chat.folder.as_ref().map(|it| self.data.project(it));
            Ok(NeedCard {
                key,
                chat: chat.id.clone(),
                place: chat.owner.clone(),
                project: project.transpose()?.map(|it| it.name),
                name: self.data.name_of(&chat.owner)?,
                run: driver.id.clone(),
                title: self.title_of_chat(chat)?,
                at: driver.read(Run::updated_at)?,
                what,
            })
        };
        let of_pull = self.shipment(&chat.id)?.map(|it| it.attention());
        if driver.standing(|run, _, status| run.is_quiet(&status))? {
            self.store().mark_quiet(chat)?;
            self.runs.release(&chat.id);
        }
        let mut waiting = self.attention(&driver)?;
        waiting.extend(of_pull.unwrap_or_default());
        waiting.into_iter().map(card).collect()
    }

    /// What has been settled meanwhile is off the list already.
    pub async fn need_dismiss(&self, NeedDismiss { run, key }: NeedDismiss) -> Result<()> {
        let driver = self.runs.driver(&run)?;
        let waiting = self.attention(&driver)?;
        match waiting.iter().find(|(other, _)| *other == key) {
            None => return self.dismiss_on_pull(&driver.chat, &key).await,
            Some((_, what)) if what.can_be_dismissed() => self.store().dismiss(&run, &key)?,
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
            let dismissed = self.store().dismissed(&driver.id)?;
            waiting.retain(|(key, _)| !dismissed.contains(key));
        }
        Ok(waiting)
    }
}
