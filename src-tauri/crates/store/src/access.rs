//! What the user has allowed and refused each project's commands.

use convene_protocol::{ProjectAccess, Reach, Result};

use crate::Store;

impl Store {
    pub fn project_access(&self, folder: &str) -> Result<ProjectAccess> {
        let sql = "SELECT json_quote(reach) FROM project_access WHERE folder = ? AND allowed = ? ORDER BY reach";
        let list = |allowed: bool| self.values(sql, (folder, allowed));
        Ok(ProjectAccess {
            allowed: list(true)?,
            refused: list(false)?,
        })
    }

    /// Stores the user's answer about these reaches, or with none forgets them.
    pub fn set_access(&self, folder: &str, reaches: &[Reach], allowed: Option<bool>) -> Result<()> {
        self.write(|db| {
            for reach in reaches.iter().map(Reach::as_str) {
                let sql = "DELETE FROM project_access WHERE folder = ? AND reach = ?";
                db.execute(sql, [folder, reach])?;
                let sql = "INSERT INTO project_access SELECT ?1, ?2, ?3 WHERE ?3 IS NOT NULL";
                db.execute(sql, (folder, reach, allowed))?;
            }
            Ok(())
        })
    }
}
