//! What agents rely on: providers, gateways and MCP servers, each in the order in which they were made.

use convene_protocol::{
    Gateway, GatewayId, Provider, ProviderId, Result, SearchSettings, Server, ServerId, Timestamp,
};
use rusqlite::{Connection, params};

use crate::{Json, Store};

macro_rules! services {
    ($($type:ty, $id:ty: $all:ident, $one:ident, $save:ident, $delete:ident;)*) => {$(
        impl Store {
            pub fn $all(&self) -> Result<Vec<$type>> {
                let sql = concat!("SELECT ", stringify!($one), " FROM ", stringify!($all), " ORDER BY rowid");
                self.values(sql, [])
            }

            pub fn $one(&self, id: &$id) -> Result<Option<$type>> {
                let sql = concat!("SELECT ", stringify!($one), " FROM ", stringify!($all), " WHERE id = ?");
                self.value(sql, [id.as_str()])
            }

            pub fn $save(&self, service: &$type) -> Result<()> {
                self.write(|db| $save(db, service, None))
            }

            pub fn $delete(&self, id: &$id) -> Result<()> {
                let sql = concat!("DELETE FROM ", stringify!($all), " WHERE id = ?");
                self.execute(sql, [id.as_str()])
            }
        }

        pub(crate) fn $save(db: &Connection, service: &$type, owner: Option<&str>) -> rusqlite::Result<()> {
            let sql = concat!(
                "INSERT INTO ", stringify!($all), " (id, owner, ", stringify!($one), ")",
                " VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET ", stringify!($one), " = ?3"
            );
            db.execute(sql, params![service.id.as_str(), owner, Json(service)]).map(drop)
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
        self.execute(sql, params![at, id.as_str()])
    }

    /// The time at which the user last saved a provider, or 0.
    pub fn provider_saved_at(&self, id: &ProviderId) -> Result<Timestamp> {
        let sql = "SELECT saved_at FROM providers WHERE id = ?";
        let saved_at = self.first(sql, [id.as_str()], |row| row.get(0))?;
        Ok(saved_at.unwrap_or(0))
    }

    pub fn web_search(&self) -> Result<Option<SearchSettings>> {
        self.value("SELECT settings FROM web_search", [])
    }

    pub fn save_web_search(&self, settings: Option<&SearchSettings>) -> Result<()> {
        match settings {
            Some(it) => self.execute("REPLACE INTO web_search VALUES (1, ?)", [Json(it)]),
            None => self.execute("DELETE FROM web_search", []),
        }
    }
}
