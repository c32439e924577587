//! Each project's notes.

use convene_protocol::Result;

use crate::Store;

impl Store {
    /// Oldest first.
    pub fn notes(&self, folder: &str) -> Result<Vec<String>> {
        let sql = "SELECT text FROM project_notes WHERE folder = ? ORDER BY rowid";
        self.all(sql, [folder], |row| row.get(0))
    }

    /// An edited note keeps its place. No text is there twice.
    pub fn save_note(&self, folder: &str, old: Option<&str>, text: &str) -> Result<()> {
        self.write(|db| {
            let sql =
                "UPDATE OR REPLACE project_notes SET text = ?3 WHERE folder = ?1 AND text = ?2";
            db.execute(sql, (folder, old, text))?;
            let sql = "INSERT OR IGNORE INTO project_notes VALUES (?, ?)";
            db.execute(sql, [folder, text]).map(drop)
        })
    }

    pub fn delete_note(&self, folder: &str, text: &str) -> Result<()> {
        let sql = "DELETE FROM project_notes WHERE folder = ? AND text = ?";
        self.erase(|db| db.execute(sql, [folder, text]).map(drop))
    }
}
