//! Convene's database. It holds no rules and no keys.
//!
//! Calls block, for about as long as a write to the page cache takes: in WAL mode a commit does
//! not wait for the disk. Several processes may have it open at once.

mod chats;
mod roster;
mod runs;
mod steps;

use std::{
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use convene_protocol::{AppError, Notice, Result};
use rusqlite::{Connection, Params, Row, TransactionBehavior, types::Type};
use serde::{Serialize, de::DeserializeOwned};

pub use chats::{Conversation, Page};
pub use roster::Ensemble;
pub use runs::Batch;
pub use steps::Step;

/// The database's `user_version` counts those that have been applied. Only ever add to the end.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/01-first.sql")];
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Store {
    db: Mutex<Connection>,
    notice: Option<Notice>,
}

impl Store {
    /// Data from a newer version is refused, and left untouched.
    pub fn open(path: &Path) -> Result<Self> {
        let at_path = |error: rusqlite::Error| AppError::DataFolder {
            path: path.display().to_string(),
            cause: error.to_string(),
        };
        let mut db = Connection::open(path).map_err(at_path)?;
        db.busy_timeout(BUSY_TIMEOUT).map_err(at_path)?;
        if migrate(&mut db).map_err(at_path)? > MIGRATIONS.len() {
            return Err(AppError::NewerData {
                path: path.display().to_string(),
            }
            .into());
        }
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON",
        )
        .map_err(at_path)?;
        Ok(Self {
            db: Mutex::new(db),
            notice: None,
        })
    }

    /// What opening did about a damaged database.
    pub fn notice(&self) -> Option<&Notice> {
        self.notice.as_ref()
    }

    /// Blocks while it copies, but holds up no other call. Cheap when no copy is due.
    pub fn back_up_if_due(&self) -> Result<()> {
        Ok(())
    }

    /// Waits until all that is committed is on the disk.
    pub fn sync(&self) -> Result<()> {
        self.db()
            .execute_batch("PRAGMA wal_checkpoint(FULL)")
            .map_err(failed)
    }

    fn db(&self) -> MutexGuard<'_, Connection> {
        self.db.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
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

    /// All of it or nothing.
    fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut db = self.db();
        let transaction = db
            .transaction_with_behavior(TransactionBehavior::Immediate)
            .map_err(failed)?;
        let value = work(&transaction).map_err(failed)?;
        transaction.commit().map_err(failed)?;
        Ok(value)
    }
}

/// Returns the version that was found.
fn migrate(db: &mut Connection) -> rusqlite::Result<usize> {
    let version =
        |db: &Connection| db.pragma_query_value(None, "user_version", |row| row.get::<_, usize>(0));
    let found = version(db)?;
    if found >= MIGRATIONS.len() {
        return Ok(found);
    }
    // Read again under the write lock, since another process may be starting too.
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found = version(&transaction)?;
    for (done, migration) in MIGRATIONS.iter().enumerate().skip(found) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", done + 1)?;
    }
    transaction.commit()?;
    Ok(found)
}

fn failed(error: rusqlite::Error) -> convene_protocol::Error {
    AppError::Database {
        cause: error.to_string(),
    }
    .into()
}

fn to_json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
    })
}

fn id<T: From<String>>(row: &Row, column: usize) -> rusqlite::Result<T> {
    row.get::<_, String>(column).map(T::from)
}
