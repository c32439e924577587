//! What waits for the user, wherever it is.

use std::{cmp::Reverse, sync::Arc};

use convene_flow::{Driver, Run};
use convene_protocol::{
    Addressee, AppError, Attention, ChatId, NeedCard, Result,
    command::{GetNeeds, NeedDismiss},
};

use crate::{Engine, driver::RunDriver};

impl Engine {
    pub async fn needs(&self, _: GetNeeds) -> Result<Vec<NeedCard>> {
        let archived = self.data.store.archived_teams()?;
        let mut places = Vec::new();
        for team in self.data.store.teams()? {
            if let Some(current) = self.data.store.conversation(&team.id)?
                && !archived.contains(&team.id)
            {
                places.push((current.chat, Addressee::Team { id: team.id }, team.name));
            }
        }
        for agent in self.data.store.agents()? {
            let chat = ChatId::personal(&agent.id);
            places.push((chat, Addressee::Agent { id: agent.id }, agent.settings.name));
        }
        let mut cards = Vec::new();
        for (chat, place, name) in places {
            let read = |driver: Arc<RunDriver>| Ok((self.attention(&driver)?, driver));
            let (waiting, driver) = match self
                .runs
                .latest_in(&chat)
                .and_then(|it| it.map(read).transpose())
            {
                Ok(Some(found)) => found,
                Ok(None) => continue,
                // Its card in the workspace shows the error.
                Err(error) => {
                    tracing::warn!(?error, %chat, "a run's log cannot be read");
                    continue;
                }
            };
            for (key, what) in waiting {
                let at = driver.read(Run::updated_at)?;
                let goal = self.title_of(&driver.id)?;
                cards.push(NeedCard {
                    key,
                    place: place.clone(),
                    name: name.clone(),
                    run: driver.id.clone(),
                    goal,
                    at,
                    what,
                });
            }
        }
        cards.sort_by_key(|card| Reverse(card.at));
        Ok(cards)
    }

    /// What has been settled meanwhile is off the list already.
    pub async fn need_dismiss(&self, NeedDismiss { run, key }: NeedDismiss) -> Result<()> {
        let waiting = self.attention(&*self.runs.driver(&run)?)?;
        match waiting.iter().find(|(other, _)| *other == key) {
            None => return Ok(()),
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
