//! Reading through all messages.
//!
//! There is no index: a scan finds part of a word, a path or a phrase in any script, and keeps no
//! second copy of anything.

use convene_protocol::{ChatId, ChatOwner, Message, Result};
use rusqlite::{Connection, OpenFlags, Row};

use crate::{
    BUSY_TIMEOUT, Store,
    messages::{LAST_SEQ, message},
};

/// A message, and whose chat it is in.
pub struct Found {
    pub message: Message,
    pub chat: ChatId,
    pub place: ChatOwner,
    pub name: String,
}

const SCAN: &str = "
    SELECT messages.seq, run, at, body, chats.team, chats.agent,
           coalesce(teams.team ->> 'name', agents.agent ->> '$.settings.name'), chats.id
           FROM messages CROSS JOIN chats ON chats.id = chat
    LEFT JOIN teams ON teams.id = chats.team LEFT JOIN agents ON agents.id = chats.agent
    WHERE messages.seq < ? ORDER BY messages.seq DESC";

impl Store {
    /// A connection of its own, for a long scan.
    pub(crate) fn reader(&self) -> rusqlite::Result<Connection> {
        let db = Connection::open_with_flags(&self.files.0, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        db.busy_timeout(BUSY_TIMEOUT).map(|()| db)
    }

    /// What `pick` makes of the newest messages below `before`, until it has made `limit`. Only those
    /// whose JSON `may_match` are parsed, and shown to it.
    ///
    /// It blocks for as long as that takes, but holds up no other call.
    pub fn search<T>(
        &self,
        may_match: impl Fn(&str) -> bool,
        before: Option<u64>,
        limit: usize,
        mut pick: impl FnMut(Found) -> Option<T>,
    ) -> Result<Vec<T>> {
        let mut scan = || {
            let db = self.reader()?;
            let mut statement = db.prepare(SCAN)?;
            let bound = before.map_or(LAST_SEQ, |seq| seq.min(LAST_SEQ));
            let rows =
                statement.query_map([bound], |row| match may_match(row.get_ref(3)?.as_str()?) {
                    true => found(row).map(&mut pick),
                    false => Ok(None),
                })?;
            let picked = rows.filter_map(Result::transpose);
            picked.take(limit).collect::<rusqlite::Result<_>>()
        };
        scan().map_err(|error| self.failed(error))
    }
}

fn found(row: &Row) -> rusqlite::Result<Found> {
    Ok(Found {
        message: message(row)?,
        chat: crate::id(row, 7)?,
        place: crate::chats::owner(row, 4)?,
        name: row.get(6)?,
    })
}
