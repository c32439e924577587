//! Convene's database. It holds no rules and no keys.
//!
//! Calls block, for about as long as a write to the page cache takes: in WAL mode a commit does
//! not wait for the disk. Several processes may have it open at once, and a call that must wait
//! for one of them hands its thread's other tasks on.

mod access;
mod backups;
mod chats;
mod check;
mod error;
mod excused;
mod files;
mod forks;
mod messages;
mod notes;
mod open;
mod projects;
mod results;
mod roles;
mod roster;
mod runs;
mod search;
mod services;
mod steps;
mod user_state;

use std::{
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use convene_platform::{block_in_place, files::Lock};
use convene_protocol::{AppError, Error, Notice, Result};
use rusqlite::{
    Connection, Params, Row, ToSql, TransactionBehavior, ffi,
    types::{ToSqlOutput, Type},
};
use serde::{Serialize, de::DeserializeOwned};

use error::DatabaseError;
use files::Files;

pub use chats::StoredChat;
pub use forks::{Fork, Position};
pub use messages::Page;
pub use projects::StoredProject;
pub use roster::TeamBundle;
pub use runs::Batch;
pub use search::Found;
pub use steps::Account;

/// The database's `user_version` counts those that have been applied. Only ever add to the end.
const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/01-first.sql"),
    include_str!("../migrations/02-desk.sql"),
    include_str!("../migrations/03-proof.sql"),
    include_str!("../migrations/04-conversations.sql"),
    include_str!("../migrations/05-projects.sql"),
];
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Store {
    db: Mutex<Connection>,
    version: usize,
    files: Files,
    notice: Option<Notice>,
    /// Keeps others from replacing or migrating the database. Last, so that it outlives `db`.
    _in_use: Lock,
}

impl Store {
    /// Data from a newer version is refused, and left untouched. A damaged database is kept aside
    /// and the last good copy takes its place, unless another process has it open.
    pub fn open(path: &Path) -> Result<Self> {
        open::open(path, MIGRATIONS).map_err(|error| error.at(path))
    }

    /// What opening did about a damaged database.
    pub fn notice(&self) -> Option<&Notice> {
        self.notice.as_ref()
    }

    /// Makes the day's copy. It blocks meanwhile, but holds up no other call, and it is cheap when
    /// the copy has been made or is being made.
    pub fn back_up_if_due(&self) -> Result<()> {
        backups::make_daily(&self.files, self.version).map_err(|error| match error {
            DatabaseError::Other(_) => error.at(&self.files.backups()),
            _ => self.failed(error),
        })
    }

    /// Waits until all that is committed is on the disk.
    pub fn sync(&self) -> Result<()> {
        // A full commit syncs the whole log. A checkpoint would wait for readers, such as a backup.
        let sql = format!(
            "PRAGMA synchronous = FULL; PRAGMA user_version = {}",
            self.version
        );
        let db = self.db();
        let synced = db.execute_batch(&sql);
        synced
            .and(db.execute_batch("PRAGMA synchronous = NORMAL"))
            .map_err(|error| self.failed(error))
    }

    fn failed(&self, error: impl Into<DatabaseError>) -> Error {
        match error.into() {
            DatabaseError::Other(cause) => AppError::Database { cause }.into(),
            DatabaseError::Damaged => {
                self.files.suspect();
                DatabaseError::Damaged.at(&self.files.0)
            }
            error => error.at(&self.files.0),
        }
    }

    fn db(&self) -> MutexGuard<'_, Connection> {
        let wait = || self.db.lock().unwrap_or_else(PoisonError::into_inner);
        // A poisoned lock's error holds the guard, so it must be dropped before the wait.
        let free = self.db.try_lock().ok();
        free.unwrap_or_else(|| block_in_place(wait))
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let failed = |error| self.failed(error);
        let db = self.db();
        let mut statement = db.prepare_cached(sql).map_err(failed)?;
        statement
            .query_map(params, read)
            .and_then(Iterator::collect)
            .map_err(failed)
    }

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.into_iter().next())
    }

    /// The values of a query's one column of JSON.
    fn values<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.all(sql, params, |row| json(row, 0))
    }

    fn value<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.values(sql, params)?.into_iter().next())
    }

    /// A query's one column of text.
    fn texts<T: From<String>>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.all(sql, params, |row| id(row, 0))
    }

    fn text<T: From<String>>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.texts(sql, params)?.into_iter().next())
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        self.write(|db| db.execute(sql, params).map(drop))
    }

    /// A write after which what it deleted is in neither the file nor its log. While another
    /// connection reads, the log keeps it until it is next reused.
    fn erase(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> Result<()> {
        self.write(work)?;
        let mut db = self.db();
        let emptied = db
            .busy_timeout(Duration::ZERO)
            .and_then(|()| block_in_place(|| db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")));
        if let Err(error) = emptied {
            tracing::warn!(%error, "what was deleted stays in the database's log for now");
        }
        db.busy_handler(Some(wait_for_writer))
            .map_err(|error| self.failed(error))
    }

    /// All of it or nothing.
    fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let failed = |error| self.failed(error);
        let mut db = self.db();
        let transaction = db
            .transaction_with_behavior(TransactionBehavior::Immediate)
            .map_err(failed)?;
        let value = work(&transaction).map_err(failed)?;
        transaction.commit().map_err(failed)?;
        Ok(value)
    }
}

/// A parameter that is stored as its JSON.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let json = serde_json::to_string(&self.0).map(Into::into);
        json.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
    }
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    let bytes = row.get_ref(column)?.as_bytes().unwrap_or_default();
    serde_json::from_slice(bytes).map_err(|error| {
        if check::is_json(bytes) {
            rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
        } else {
            rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), None)
        }
    })
}

fn id<T: From<String>>(row: &Row, column: usize) -> rusqlite::Result<T> {
    row.get::<_, String>(column).map(T::from)
}

/// SQLite's busy handler, which says whether to try again.
fn wait_for_writer(tries: i32) -> bool {
    const PAUSE: Duration = Duration::from_millis(2);
    block_in_place(|| std::thread::sleep(PAUSE));
    PAUSE * tries.unsigned_abs() < BUSY_TIMEOUT
}
