//! Tells a sound database from a damaged one, and changes neither.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, config::DbConfig};
use serde::de::IgnoredAny;

use crate::{
    BUSY_TIMEOUT,
    error::DatabaseError,
    files::{size, suffixed},
};

/// Up to this size, reading all of a database does not slow a start.
const SMALL: u64 = 4 << 20;

/// SQLite checks how pages fit together, but not the text in them.
const JSON_COLUMNS: [(&str, &str); 6] = [
    ("providers", "provider"),
    ("agents", "agent"),
    ("teams", "team"),
    ("events", "event"),
    ("messages", "body"),
    ("steps", "body"),
];

pub struct Inspection {
    pub db: Connection,
    /// The format of its data.
    pub version: usize,
    /// The size of the file and its log.
    bytes: u64,
}

impl Inspection {
    /// Refuses a format above `latest`.
    pub fn begin(path: &Path, latest: usize) -> Result<Self, DatabaseError> {
        // SQLite would take an empty file for a new database, and delete its log. Ours is never
        // empty, since it gets its name only when it is whole.
        let Some(bytes @ 1..) = size(path)? else {
            return Err(DatabaseError::Damaged);
        };
        let log = size(&suffixed(path, "-wal"))?;
        let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, log.is_some())?;
        let version: i64 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        match usize::try_from(version) {
            Ok(0) | Err(_) => Err(DatabaseError::Damaged),
            Ok(version) if version > latest => Err(DatabaseError::Newer),
            Ok(version) => Ok(Self {
                db,
                version,
                bytes: bytes + log.unwrap_or(0),
            }),
        }
    }

    /// Takes about the same time at any size, and so can miss a bad page in a large database.
    pub fn quick(&self) -> Result<(), DatabaseError> {
        let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        let expected: u64 = self.db.query_row(sql, [], |row| row.get(0))?;
        // While there is a log, SQLite does not notice that the file has been cut short.
        if expected <= SMALL || expected > self.bytes {
            return self.full();
        }
        for (table, _) in JSON_COLUMNS {
            let sql = format!("SELECT 1 FROM {table} NOT INDEXED LIMIT 1");
            self.db.prepare(&sql)?.exists([])?;
        }
        Ok(())
    }

    pub fn full(&self) -> Result<(), DatabaseError> {
        let sql = "PRAGMA integrity_check(1)";
        if self.db.query_row(sql, [], |row| row.get::<_, String>(0))? != "ok" {
            return Err(DatabaseError::Damaged);
        }
        for (table, column) in JSON_COLUMNS {
            let mut statement = self.db.prepare(&format!("SELECT {column} FROM {table}"))?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                if !row.get_ref(0)?.as_bytes().is_ok_and(is_json) {
                    return Err(DatabaseError::Damaged);
                }
            }
        }
        Ok(())
    }
}

pub fn is_json(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok())
}
