//! What agents rely on: providers, gateways and MCP servers, each in the order in which they were made.

use convene_protocol::{
    Gateway, GatewayId, Provider, ProviderId, Result, SearchSettings, Server, ServerId, Timestamp,
};
use rusqlite::{Connection, params};

use crate::{Store, json, to_json};

macro_rules! services {
    ($($type:ty, $id:ty: $all:ident, $one:ident, $save:ident, $delete:ident;)*) => {$(
        impl Store {
            pub fn $all(&self) -> Result<Vec<$type>> {
                let sql = concat!("SELECT ", stringify!($one), " FROM ", stringify!($all), " ORDER BY rowid");
                self.all(sql, [], |row| json(row, 0))
            }

            pub fn $one(&self, id: &$id) -> Result<Option<$type>> {
                let sql = concat!("SELECT ", stringify!($one), " FROM ", stringify!($all), " WHERE id = ?");
                self.first(sql, [id.as_str()], |row| json(row, 0))
            }

            pub fn $save(&self, service: &$type) -> Result<()> {
                self.write(|db| $save(db, service, None))
            }

            pub fn $delete(&self, id: &$id) -> Result<()> {
                let sql = concat!("DELETE FROM ", stringify!($all), " WHERE id = ?");
                self.write(|db| db.execute(sql, [id.as_str()]).map(drop))
            }
        }

        pub(crate) fn $save(db: &Connection, service: &$type, owner: Option<&str>) -> rusqlite::Result<()> {
            let sql = concat!(
                "INSERT INTO ", stringify!($all), " (id, owner, ", stringify!($one), ")",
                " VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET ", stringify!($one), " = ?3"
            );
            db.execute(sql, params![service.id.as_str(), owner, to_json(service)?]).map(drop)
        }
    )*};
}

services! {
    Provider, ProviderId: providers, provider, save_provider, delete_provider;
    Gateway, GatewayId: gateways, gateway, save_gateway, delete_gateway;
    Server, ServerId: servers, server, save_server, delete_server;
}

impl Store {
    pub fn note_provider_saved(&self, id: &ProviderId, at: Timestamp) -> Result<()> {
        let sql = "UPDATE providers SET saved_at = ? WHERE id = ?";
        self.write(|db| db.execute(sql, params![at, id.as_str()]).map(drop))
    }

    /// When the user last saved it, or 0.
    pub fn provider_saved_at(&self, id: &ProviderId) -> Result<Timestamp> {
        let sql = "SELECT saved_at FROM providers WHERE id = ?";
        Ok(self
            .first(sql, [id.as_str()], |row| row.get(0))?
            .unwrap_or(0))
    }

    pub fn web_search(&self) -> Result<Option<SearchSettings>> {
        self.first("SELECT settings FROM web_search", [], |row| json(row, 0))
    }

    pub fn save_web_search(&self, settings: Option<&SearchSettings>) -> Result<()> {
        let save = |db: &Connection| match settings {
            Some(it) => db.execute("REPLACE INTO web_search VALUES (1, ?)", [to_json(it)?]),
            None => db.execute("DELETE FROM web_search", []),
        };
        self.write(save).map(drop)
    }
}
