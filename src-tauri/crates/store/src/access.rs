//! What the user has allowed and refused each project's commands.

use convene_protocol::{ProjectAccess, Reach, Result};
use rusqlite::params;

use crate::Store;

impl Store {
    pub fn project_access(&self, folder: &str) -> Result<ProjectAccess> {
        let sql = "SELECT json_quote(reach) FROM project_access WHERE folder = ? AND allowed = ? ORDER BY reach";
        let list =
            |allowed: bool| self.all(sql, params![folder, allowed], |row| crate::json(row, 0));
        Ok(ProjectAccess {
            allowed: list(true)?,
            refused: list(false)?,
        })
    }

    /// With no answer, they are forgotten.
    pub fn set_access(&self, folder: &str, reaches: &[Reach], allowed: Option<bool>) -> Result<()> {
        self.write(|db| {
            for reach in reaches.iter().map(Reach::as_str) {
                match allowed {
                    Some(allowed) => db.execute(
                        "REPLACE INTO project_access VALUES (?, ?, ?)",
                        params![folder, reach, allowed],
                    ),
                    None => db.execute(
                        "DELETE FROM project_access WHERE folder = ? AND reach = ?",
                        [folder, reach],
                    ),
                }?;
            }
            Ok(())
        })
    }
}
