//! What the user has done with a conversation's results: looked at them, and shipped them.

use convene_protocol::{ChatId, Result};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Json, Store};

impl Store {
    pub fn review_progress<T: DeserializeOwned + Default>(&self, chat: &ChatId) -> Result<T> {
        let sql = "SELECT looks FROM looks WHERE chat = ?";
        Ok(self.value(sql, [chat.as_str()])?.unwrap_or_default())
    }

    pub fn save_review_progress(
        &self,
        chat: &ChatId,
        review_progress: &impl Serialize,
    ) -> Result<()> {
        let sql = "REPLACE INTO looks SELECT id, ? FROM chats WHERE id = ? AND NOT deleted";
        self.execute(sql, (Json(review_progress), chat.as_str()))
    }

    pub fn shipment<T: DeserializeOwned>(&self, chat: &ChatId) -> Result<Option<T>> {
        let sql = "SELECT shipment FROM shipments WHERE chat = ?";
        self.value(sql, [chat.as_str()])
    }

    pub fn save_shipment(
        &self,
        chat: &ChatId,
        shipment: &impl Serialize,
        is_followed: bool,
    ) -> Result<()> {
        let sql = "REPLACE INTO shipments SELECT id, ?, ? FROM chats WHERE id = ? AND NOT deleted";
        self.execute(sql, (Json(shipment), is_followed, chat.as_str()))
    }

    /// Gives a shipment to the conversation that takes its own one's place.
    pub fn move_shipment(&self, from: &ChatId, to: &ChatId) -> Result<()> {
        let sql = "UPDATE shipments SET chat = ? WHERE chat = ?";
        self.execute(sql, [to.as_str(), from.as_str()])
    }

    /// The conversations whose pull request is open, but for those that are archived.
    pub fn followed_chats(&self) -> Result<Vec<ChatId>> {
        let sql = "SELECT chat FROM shipments JOIN chats ON chats.id = chat WHERE is_followed AND NOT archived
                   AND NOT EXISTS (SELECT 1 FROM archived_teams WHERE archived_teams.team = chats.team)";
        self.texts(sql, [])
    }
}
