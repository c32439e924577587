//! Conversations: whose they are, where they work, and how the user has filed them.

use convene_protocol::{ChatFilter, ChatId, ChatOwner, Result};
use rusqlite::{Connection, Params, Row, params};

use crate::{Store, id};

#[derive(Clone, Debug, PartialEq)]
pub struct StoredChat {
    pub id: ChatId,
    pub owner: ChatOwner,
    /// Counted from 1 among its owner's.
    pub number: u32,
    /// Its project's. Before its first run it may have none, and then goes by its team's.
    pub folder: Option<String>,
    /// The one that the user has given.
    pub title: Option<String>,
    pub pinned: bool,
    pub archived: bool,
    /// Grows with each change to its runs, and is 0 before the first.
    pub version: u64,
}

const CHATS: &str =
    "SELECT id, team, agent, number, folder, title, pinned, archived, version FROM chats";
const SHOWN: &str =
    "NOT archived AND NOT EXISTS (SELECT 1 FROM archived_teams WHERE team = chats.team)";

impl Store {
    fn chats_where(
        &self,
        condition: &str,
        rest: &str,
        params: impl Params,
    ) -> Result<Vec<StoredChat>> {
        let sql = format!("{CHATS} WHERE NOT deleted AND {condition} ORDER BY seq DESC {rest}");
        self.all(&sql, params, chat)
    }

    pub fn chat(&self, id: &ChatId) -> Result<Option<StoredChat>> {
        Ok(self.chats_where("id = ?", "", [id.as_str()])?.pop())
    }

    /// The one that the user last began or wrote in, of those that are not archived.
    pub fn current_chat(&self, owner: &ChatOwner) -> Result<Option<StoredChat>> {
        let (column, id) = column_of(owner);
        let condition = format!("{column} = ? AND NOT archived");
        Ok(self.chats_where(&condition, "LIMIT 1", [id])?.pop())
    }

    /// The current one first.
    pub fn chats_of(&self, owner: &ChatOwner) -> Result<Vec<StoredChat>> {
        let (column, id) = column_of(owner);
        self.chats_where(&format!("{column} = ?"), "", [id])
    }

    /// Those in which something was said, by when the user last wrote in them. An archived team's are archived too.
    pub fn chats(
        &self,
        filter: &ChatFilter,
        archived: bool,
        limit: u32,
    ) -> Result<Vec<StoredChat>> {
        let (column, value) = match filter {
            ChatFilter::All => ("''", ""),
            ChatFilter::Project { folder } => ("folder", folder.as_str()),
            ChatFilter::Of { owner } => column_of(owner),
        };
        let condition = format!("{column} = ? AND version > 0 AND ({SHOWN}) <> ?");
        self.chats_where(&condition, "LIMIT ?", params![value, archived, limit])
    }

    /// Those in which something may be at work or waiting, however many others there are.
    pub fn open_chats(&self) -> Result<Vec<StoredChat>> {
        self.chats_where(&format!("version <> quiet_version AND {SHOWN}"), "", [])
    }

    /// The `recent` latest, as many of the `open` ones, and all that are pinned.
    pub fn chats_at_hand(&self, recent: u32, open: u32) -> Result<Vec<StoredChat>> {
        let some = |condition: &str, limit: &str| {
            format!(
                "SELECT * FROM (SELECT seq FROM chats WHERE {condition} AND NOT deleted AND {SHOWN} ORDER BY seq DESC {limit})"
            )
        };
        let lists = [
            some("version > 0", "LIMIT ?1"),
            some("version <> quiet_version", "LIMIT ?2"),
            some("pinned", ""),
        ];
        let condition = format!("seq IN ({})", lists.join(" UNION ALL "));
        self.chats_where(&condition, "", [recent, open])
    }

    /// Takes it off [`Self::open_chats`] until it next changes, which it may have done already.
    pub fn mark_quiet(&self, chat: &StoredChat) -> Result<()> {
        self.change_chat("quiet_version = ?2", (chat.id.as_str(), chat.version))
    }

    /// The owner's next conversation, which is not stored yet. Its id follows from its number, so
    /// that two callers at once make the same one.
    pub fn next_chat(&self, owner: &ChatOwner) -> Result<StoredChat> {
        let (column, value) = column_of(owner);
        let sql = format!("SELECT coalesce(max(number), 0) + 1 FROM chats WHERE {column} = ?");
        let number = self.first(&sql, [value], |row| row.get(0))?.unwrap_or(1);
        let id = match (owner, number) {
            (ChatOwner::Team { id }, 1) => format!("team:{id}").into(),
            (ChatOwner::Team { id }, _) => format!("team:{id}:{number}").into(),
            (ChatOwner::Agent { id }, 1) => ChatId::personal(id),
            (ChatOwner::Agent { id }, _) => format!("agent:{id}:{number}").into(),
        };
        Ok(StoredChat {
            id,
            owner: owner.clone(),
            number,
            folder: None,
            title: None,
            pinned: false,
            archived: false,
            version: 0,
        })
    }

    /// Makes it if need be, brings it out of the archive, and makes it its owner's current one.
    /// Its folder stays once it has a run.
    pub fn enter_chat(&self, chat: &StoredChat) -> Result<()> {
        self.write(|db| enter(db, chat))
    }

    pub fn rename_chat(&self, chat: &ChatId, title: Option<&str>) -> Result<()> {
        self.change_chat("title = ?2", params![chat.as_str(), title])
    }

    pub fn pin_chat(&self, chat: &ChatId, pinned: bool) -> Result<()> {
        self.change_chat("pinned = ?2", params![chat.as_str(), pinned])
    }

    pub fn archive_chat(&self, chat: &ChatId, archived: bool) -> Result<()> {
        self.change_chat("archived = ?2", params![chat.as_str(), archived])
    }

    fn change_chat(&self, change: &str, params: impl Params) -> Result<()> {
        let sql = format!("UPDATE chats SET {change} WHERE id = ?1 AND NOT deleted");
        self.execute(&sql, params)
    }

    /// Deletes a chat with its runs, their histories and its draft.
    pub fn delete_chat(&self, chat: &ChatId) -> Result<()> {
        self.erase(|db| {
            for table in ["runs", "drafts", "draft_files", "looks", "shipments"] {
                db.execute(&format!("DELETE FROM {table} WHERE chat = ?"), [chat.as_str()])?;
            }
            let sql = "UPDATE chats SET deleted = 1, title = NULL, folder = NULL, pinned = 0, quiet_version = version WHERE id = ?";
            db.execute(sql, [chat.as_str()]).map(drop)
        })
    }
}

pub(crate) fn enter(db: &Connection, chat: &StoredChat) -> rusqlite::Result<()> {
    let (column, owner) = column_of(&chat.owner);
    let sql = format!(
        "INSERT INTO chats (id, {column}, number, folder, title, pinned) VALUES (?, ?, ?, ?, ?, ?)
         ON CONFLICT (id) DO UPDATE SET archived = 0, seq = (SELECT max(seq) + 1 FROM chats),
             folder = iif(version = 0, excluded.folder, folder)"
    );
    let (id, folder) = (chat.id.as_str(), chat.folder.as_deref());
    let values = (id, owner, chat.number, folder, &chat.title, chat.pinned);
    db.execute(&sql, values)?;
    crate::projects::note(db, folder)
}

/// Puts it among [`Store::open_chats`].
pub(crate) fn touch(db: &Connection, run: &str) -> rusqlite::Result<()> {
    let sql =
        "UPDATE chats SET version = version + 1 WHERE id = (SELECT chat FROM runs WHERE id = ?)";
    db.prepare_cached(sql)?.execute([run]).map(drop)
}

fn column_of(owner: &ChatOwner) -> (&'static str, &str) {
    match owner {
        ChatOwner::Team { id } => ("team", id.as_str()),
        ChatOwner::Agent { id } => ("agent", id.as_str()),
    }
}

/// Reads the owner from this column and the next, which are `team` and `agent`.
pub(crate) fn owner(row: &Row, column: usize) -> rusqlite::Result<ChatOwner> {
    Ok(match row.get::<_, Option<String>>(column)? {
        Some(team) => ChatOwner::Team { id: team.into() },
        None => ChatOwner::Agent {
            id: id(row, column + 1)?,
        },
    })
}

fn chat(row: &Row) -> rusqlite::Result<StoredChat> {
    Ok(StoredChat {
        id: id(row, 0)?,
        owner: owner(row, 1)?,
        number: row.get(3)?,
        folder: row.get(4)?,
        title: row.get(5)?,
        pinned: row.get(6)?,
        archived: row.get(7)?,
        version: row.get(8)?,
    })
}
