//! The roles that the user has defined.

use convene_protocol::{Agent, CustomRole, Result};
use rusqlite::params;

use crate::{Store, json, roster::save_agent, to_json};

impl Store {
    pub fn roles(&self) -> Result<Vec<CustomRole>> {
        self.all("SELECT role FROM roles ORDER BY name", [], |row| {
            json(row, 0)
        })
    }

    /// Puts `role` in the place of the one called `name`, together with the agents that this changes.
    pub fn replace_role(
        &self,
        name: Option<&str>,
        role: Option<&CustomRole>,
        agents: &[Agent],
    ) -> Result<()> {
        self.write(|db| {
            db.execute("DELETE FROM roles WHERE name = ?", [name])?;
            if let Some(role) = role {
                db.execute(
                    "INSERT INTO roles VALUES (?, ?)",
                    params![role.name, to_json(role)?],
                )?;
            }
            agents
                .iter()
                .try_for_each(|agent| save_agent(db, agent, None))
        })
    }
}
