//! The roles that the user has defined.

use convene_protocol::{Agent, CustomRole, Result};

use crate::{Json, Store, roster::save_agent};

impl Store {
    pub fn roles(&self) -> Result<Vec<CustomRole>> {
        self.values("SELECT role FROM roles ORDER BY name", [])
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
                db.execute("INSERT INTO roles VALUES (?, ?)", (&role.name, Json(role)))?;
            }
            agents.iter().try_for_each(|it| save_agent(db, it, None))
        })
    }
}
