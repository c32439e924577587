//! Projects, each by its folder.

use convene_protocol::{ProjectSettings, Result};
use rusqlite::{Connection, Row};

use crate::{Json, Store, json};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoredProject {
    pub folder: String,
    /// The one that the user has given.
    pub name: Option<String>,
    pub settings: ProjectSettings,
}

impl Store {
    /// All projects, in the order in which they were made.
    pub fn projects(&self) -> Result<Vec<StoredProject>> {
        let sql = "SELECT folder, name, settings FROM projects ORDER BY rowid";
        self.all(sql, [], project)
    }

    /// One that is not stored has no settings.
    pub fn project(&self, folder: &str) -> Result<StoredProject> {
        let sql = "SELECT folder, name, settings FROM projects WHERE folder = ?";
        let stored = self.first(sql, [folder], project)?;
        Ok(stored.unwrap_or_else(|| StoredProject {
            folder: folder.to_owned(),
            ..StoredProject::default()
        }))
    }

    pub fn save_project(&self, project: &StoredProject) -> Result<()> {
        let sql = "INSERT INTO projects VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET name = ?2, settings = ?3";
        let settings = Json(&project.settings);
        self.execute(sql, (&project.folder, &project.name, settings))
    }

    /// The command that the user last ran on a result there.
    pub fn trial_command(&self, folder: &str) -> Result<Option<String>> {
        let sql = "SELECT command FROM trial_commands WHERE folder = ?";
        self.first(sql, [folder], |row| row.get(0))
    }

    pub fn save_trial_command(&self, folder: &str, command: &str) -> Result<()> {
        let sql = "REPLACE INTO trial_commands VALUES (?, ?)";
        self.execute(sql, [folder, command])
    }

    /// Deletes a project with all that the user has allowed and excused for it. It is false, and nothing goes, while a
    /// conversation or a team has the folder.
    pub fn delete_project(&self, folder: &str) -> Result<bool> {
        let in_use = "SELECT 1 FROM chats WHERE folder = ?1 AND version > 0
            UNION ALL SELECT 1 FROM teams WHERE team ->> '$.settings.folder' = ?1";
        self.write(|db| {
            if db.prepare(in_use)?.exists([folder])? {
                return Ok(false);
            }
            db.execute("UPDATE chats SET folder = NULL WHERE folder = ?", [folder])?;
            for table in [
                "projects",
                "project_access",
                "excused_tests",
                "trial_commands",
                "project_notes",
            ] {
                db.execute(&format!("DELETE FROM {table} WHERE folder = ?"), [folder])?;
            }
            Ok(true)
        })
    }
}

/// A folder is a project from when a team or a conversation first has it.
pub(crate) fn note(db: &Connection, folder: Option<&str>) -> rusqlite::Result<()> {
    let sql = "INSERT OR IGNORE INTO projects (folder) SELECT ?1 WHERE ?1 IS NOT NULL";
    db.execute(sql, [folder]).map(drop)
}

fn project(row: &Row) -> rusqlite::Result<StoredProject> {
    Ok(StoredProject {
        folder: row.get(0)?,
        name: row.get(1)?,
        settings: json(row, 2)?,
    })
}
