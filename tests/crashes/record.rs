//! What the database holds, read from a copy so that the next start finds it as it was left.

use std::{collections::BTreeSet, fs, path::Path};

use rusqlite::{Connection, types::FromSql};
use tempfile::TempDir;

#[derive(Default)]
pub struct Record {
    pub has_run: bool,
    /// The signatures of the stored answers: see [`crate::project::Project::requests`].
    pub answers: BTreeSet<usize>,
    /// The type of each message, sorted.
    pub messages: Vec<String>,
    pub interrupted_commands: usize,
}

impl Record {
    pub fn read(data: &Path) -> Self {
        let copy = TempDir::new().expect("a temporary folder");
        for name in ["convene.db", "convene.db-wal"] {
            if data.join(name).exists() {
                fs::copy(data.join(name), copy.path().join(name)).expect("a copy");
            }
        }
        let path = copy.path().join("convene.db");
        if !path.exists() {
            return Self::default();
        }
        let db = Connection::open(path).expect("a database");
        assert_eq!(column::<String>(&db, "PRAGMA integrity_check"), ["ok"]);
        let answers = "SELECT output - 1 FROM steps WHERE body ->> 'step' = 'answer'";
        let interrupted = format!(
            "SELECT seq FROM steps WHERE body ->> 'text' LIKE '{}%'",
            crate::project::INTERRUPTED
        );
        Self {
            has_run: !column::<String>(&db, "SELECT id FROM runs").is_empty(),
            answers: column(&db, answers).into_iter().collect(),
            messages: column(&db, "SELECT body ->> 'type' FROM messages ORDER BY 1"),
            interrupted_commands: column::<u64>(&db, &interrupted).len(),
        }
    }
}

pub fn column<T: FromSql>(db: &Connection, sql: &str) -> Vec<T> {
    let mut statement = db.prepare(sql).expect("a query");
    let rows = statement.query_map([], |row| row.get(0));
    rows.and_then(Iterator::collect).expect("its rows")
}
