//! The failing tests that the user has excused, for each project.

use convene_protocol::Result;

use crate::Store;

impl Store {
    pub fn excused(&self, folder: &str) -> Result<Vec<String>> {
        let sql = "SELECT test FROM excused_tests WHERE folder = ? ORDER BY test";
        self.all(sql, [folder], |row| row.get(0))
    }

    pub fn excuse(&self, folder: &str, tests: &[String], excused: bool) -> Result<()> {
        let sql = match excused {
            true => "INSERT OR IGNORE INTO excused_tests VALUES (?, ?)",
            false => "DELETE FROM excused_tests WHERE folder = ? AND test = ?",
        };
        self.write(|db| {
            let mut tests = tests.iter();
            tests.try_for_each(|test| db.execute(sql, [folder, test]).map(drop))
        })
    }
}
