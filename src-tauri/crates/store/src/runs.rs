//! Runs and their logs.

use convene_protocol::{AppError, ChatId, MessageBody, Result, RunId, TeamId, Timestamp};
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Json, Store, chats::touch, id};

/// Events, and the messages that tell of them. They are stored together or not at all.
pub struct Batch<'a, E> {
    pub run: &'a RunId,
    pub chat: &'a ChatId,
    /// How many events the log held before. A batch that does not continue it is refused.
    pub after: u64,
    pub events: &'a [E],
    pub messages: &'a [MessageBody],
    pub at: Timestamp,
    /// See [`Store::run_of_key`].
    pub key: Option<&'a str>,
}

const LATEST: &str = "SELECT id FROM runs WHERE chat = ? ORDER BY seq DESC LIMIT 1";

impl Store {
    /// Refused unless `previous` is still the chat's latest run.
    pub fn start_run<E: Serialize>(
        &self,
        batch: &Batch<E>,
        previous: Option<&RunId>,
    ) -> Result<()> {
        self.write(|db| {
            let (run, chat) = (batch.run.as_str(), batch.chat.as_str());
            let latest = db.query_row(LATEST, [chat], |row| id(row, 0)).optional()?;
            if latest.as_ref() != previous {
                return Ok(Err(AppError::Busy.into()));
            }
            db.execute("INSERT INTO runs (id, chat) VALUES (?, ?)", [run, chat])?;
            append(db, batch).map(Ok)
        })?
    }

    pub fn append<E: Serialize>(&self, batch: &Batch<E>) -> Result<()> {
        self.write(|db| continue_log(db, batch))?
    }

    /// Makes `run` its chat's latest again, with the conversation as it is now. `last` is what
    /// the run that has the conversation adds to its own log as it does so.
    pub fn return_to<E: Serialize>(
        &self,
        run: &RunId,
        conversation: &impl Serialize,
        last: Option<&Batch<E>>,
    ) -> Result<()> {
        self.write(|db| {
            if let Some(Err(refused)) = last.map(|it| continue_log(db, it)).transpose()? {
                return Ok(Err(refused));
            }
            let sql = "UPDATE runs SET seq = (SELECT max(seq) + 1 FROM runs) WHERE id = ?";
            db.execute(sql, [run.as_str()])?;
            touch(db, run.as_str())?;
            let sql = "REPLACE INTO conversation_returns VALUES (?, ?, ?)";
            db.execute(sql, (run.as_str(), length(db, run)?, Json(conversation)))?;
            Ok(Ok(()))
        })?
    }

    /// The conversation, if it has come back to the run since its log got to this length.
    pub fn returned_to<C: DeserializeOwned>(&self, run: &RunId, length: u64) -> Result<Option<C>> {
        let sql = "SELECT conversation FROM conversation_returns WHERE run = ? AND length = ?";
        self.value(sql, params![run.as_str(), length])
    }

    /// Shows `look` the JSON of every run's events. It blocks for as long as that takes, but holds up no other call.
    pub fn each_event(&self, mut look: impl FnMut(&[u8])) -> Result<()> {
        let mut scan = || -> rusqlite::Result<()> {
            let db = self.reader()?;
            let mut statement = db.prepare("SELECT event FROM events")?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                look(row.get_ref(0)?.as_bytes()?);
            }
            Ok(())
        };
        scan().map_err(|error| self.failed(error))
    }

    /// The log past its first `skip` events.
    pub fn events<E: DeserializeOwned>(&self, run: &RunId, skip: u64) -> Result<Vec<E>> {
        let sql = "SELECT event FROM events WHERE run = ? AND place >= ? ORDER BY place";
        self.values(sql, params![run.as_str(), skip])
    }

    pub fn latest_run(&self, chat: &ChatId) -> Result<Option<RunId>> {
        self.text(LATEST, [chat.as_str()])
    }

    /// Whether it is no longer the latest run of its chat.
    pub fn is_superseded(&self, run: &RunId) -> Result<bool> {
        let sql = "SELECT id FROM runs WHERE chat = (SELECT chat FROM runs WHERE id = ?)
                   ORDER BY seq DESC LIMIT 1";
        let latest: Option<RunId> = self.text(sql, [run.as_str()])?;
        Ok(latest.as_ref() != Some(run))
    }

    /// The latest run of any team. Personal chats do not count.
    pub fn latest_team_run(&self) -> Result<Option<RunId>> {
        let sql = "SELECT runs.id FROM runs JOIN chats ON chats.id = chat WHERE team IS NOT NULL ORDER BY runs.seq DESC LIMIT 1";
        self.text(sql, [])
    }

    /// Each folder that has been worked on, with its latest run. The latest of all comes last.
    pub fn latest_run_by_folder(&self) -> Result<Vec<(String, RunId)>> {
        let sql =
            "SELECT event ->> '$.event.setup.settings.folder' AS folder, id, max(seq) AS latest
                   FROM runs JOIN events ON run = id AND place = 0
                   WHERE folder IS NOT NULL GROUP BY folder ORDER BY latest";
        self.all(sql, [], |row| Ok((row.get(0)?, id(row, 1)?)))
    }

    /// Oldest first.
    pub fn runs_of_chat(&self, chat: &ChatId) -> Result<Vec<RunId>> {
        let sql = "SELECT id FROM runs WHERE chat = ? ORDER BY seq";
        self.texts(sql, [chat.as_str()])
    }

    /// Whether any run works on this folder.
    pub fn has_runs_in(&self, folder: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM runs JOIN events ON run = id AND place = 0
                   WHERE event ->> '$.event.setup.settings.folder' = ? LIMIT 1";
        Ok(self.first(sql, [folder], |_| Ok(()))?.is_some())
    }

    /// The one that began last comes first.
    pub fn runs_of_team(&self, team: &TeamId) -> Result<Vec<RunId>> {
        let sql = "SELECT runs.id FROM runs JOIN chats ON chats.id = chat WHERE team = ?
                   ORDER BY (SELECT min(seq) FROM messages WHERE run = runs.id) DESC";
        self.texts(sql, [team.as_str()])
    }

    /// The run that took the message sent with this key.
    pub fn run_of_key(&self, chat: &ChatId, key: &str) -> Result<Option<RunId>> {
        let sql = "SELECT run FROM sent WHERE chat = ? AND key = ?";
        self.text(sql, [chat.as_str(), key])
    }
}

fn length(db: &Connection, run: &RunId) -> rusqlite::Result<u64> {
    let sql = "SELECT coalesce(max(place) + 1, 0) FROM events WHERE run = ?";
    (db.prepare_cached(sql)?).query_row([run.as_str()], |row| row.get(0))
}

fn continue_log<E: Serialize>(db: &Connection, batch: &Batch<E>) -> rusqlite::Result<Result<()>> {
    match length(db, batch.run)? == batch.after {
        true => append(db, batch).map(Ok),
        false => Ok(Err(AppError::Busy.into())),
    }
}

pub(crate) fn append<E: Serialize>(db: &Connection, batch: &Batch<E>) -> rusqlite::Result<()> {
    let (run, chat) = (batch.run.as_str(), batch.chat.as_str());
    let mut insert = db.prepare_cached("INSERT INTO events VALUES (?, ?, ?)")?;
    for (event, place) in batch.events.iter().zip(batch.after..) {
        insert.execute(params![run, place, Json(event)])?;
    }
    let mut insert = db.prepare_cached("INSERT INTO messages (chat, run, speaker, at, body, place) VALUES (?1, ?2, ?4 ->> '$.speaker.id', ?3, ?4, ?5)")?;
    for message in batch.messages {
        insert.execute(params![chat, run, batch.at, Json(message), batch.after])?;
    }
    if let Some(key) = batch.key {
        db.execute("INSERT INTO sent VALUES (?, ?, ?)", [chat, key, run])?;
    }
    touch(db, run)
}
