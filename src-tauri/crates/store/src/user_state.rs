//! What the user has put aside: drafts, archived teams and dismissed needs.

use std::collections::HashSet;

use convene_protocol::{ChatDraft, ChatId, Result, RunId, TeamId, Upload, Writing};
use rusqlite::{ToSql, params};

use crate::{Json, Store};

impl Store {
    pub fn draft(&self, chat: &ChatId) -> Result<ChatDraft> {
        let chat = [chat.as_str()];
        let writing = self.value("SELECT writing FROM drafts WHERE chat = ?", chat)?;
        let files = self.value("SELECT files FROM draft_files WHERE chat = ?", chat)?;
        Ok(ChatDraft {
            writing: writing.unwrap_or_default(),
            files: files.unwrap_or_default(),
        })
    }

    /// Saves a draft, and with no `files` keeps those that are stored. A chat that has been deleted meanwhile needs no
    /// draft.
    pub fn save_draft(
        &self,
        chat: &ChatId,
        writing: &Writing,
        files: Option<&[Upload]>,
    ) -> Result<()> {
        self.write(|db| {
            let save = |table: &str, value: &dyn ToSql| {
                let sql = format!("REPLACE INTO {table} SELECT id, ?2 FROM chats WHERE id = ?1");
                db.execute(&sql, params![chat.as_str(), value]).map(drop)
            };
            save("drafts", &Json(writing))?;
            files.map_or(Ok(()), |files| save("draft_files", &Json(files)))
        })
    }

    pub fn archived_teams(&self) -> Result<HashSet<TeamId>> {
        let teams = self.texts("SELECT team FROM archived_teams", [])?;
        Ok(teams.into_iter().collect())
    }

    pub fn archive_team(&self, team: &TeamId, archived: bool) -> Result<()> {
        let sql = match archived {
            true => "INSERT OR IGNORE INTO archived_teams VALUES (?)",
            false => "DELETE FROM archived_teams WHERE team = ?",
        };
        self.execute(sql, [team.as_str()])
    }

    pub fn dismissed(&self, run: &RunId) -> Result<Vec<String>> {
        let sql = "SELECT key FROM dismissed WHERE run = ?";
        self.all(sql, [run.as_str()], |row| row.get(0))
    }

    pub fn dismiss(&self, run: &RunId, key: &str) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO dismissed VALUES (?, ?)";
        self.execute(sql, [run.as_str(), key])
    }
}
