//! Migration, to a format that exists only here.

use std::{fs, path::PathBuf};

use convene_protocol::Notice;
use rusqlite::Connection;
use tempfile::TempDir;

use super::open;
use crate::{MIGRATIONS, Store, backups, error::DatabaseError, files::Files};

const RENAME: &str = "UPDATE teams SET id = 'migrated'";

fn with(migration: &'static str) -> Vec<&'static str> {
    [MIGRATIONS, &[migration]].concat()
}

/// A database in today's format, with a team that has a chat.
fn old_database() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("convene.db");
    let sql =
        "INSERT INTO teams VALUES ('old', '{}'); INSERT INTO chats (id, team) VALUES ('c', 'old')";
    Store::open(&path).unwrap().db().execute_batch(sql).unwrap();
    (folder, path)
}

fn version_and_team(db: &Connection) -> (usize, String) {
    let sql = "SELECT user_version, id FROM pragma_user_version, teams";
    db.query_row(sql, [], |row| row.try_into()).unwrap()
}

fn old() -> (usize, String) {
    (MIGRATIONS.len(), "old".into())
}

fn migrated() -> (usize, String) {
    (MIGRATIONS.len() + 1, "migrated".into())
}

#[test]
fn a_migration_is_backed_up_first_even_after_the_daily_copy() {
    let (_folder, path) = old_database();
    Store::open(&path).unwrap().back_up_if_due().unwrap();

    for _ in 0..2 {
        let store = open(&path, &with(RENAME)).unwrap();
        assert_eq!(version_and_team(&store.db()), migrated());
        let backups = backups::list(&store.files).unwrap();
        assert_eq!(backups.len(), 2);
        let newest = Connection::open(&backups[0].path).unwrap();
        assert_eq!(version_and_team(&newest), old());
    }
}

#[test]
fn a_migration_that_fails_or_cannot_be_backed_up_changes_nothing() {
    let (_folder, path) = old_database();
    let backups = Files(path.clone()).backups();
    fs::write(&backups, "in the way").unwrap();
    assert!(matches!(
        open(&path, &with(RENAME)),
        Err(DatabaseError::Other(_))
    ));
    fs::remove_file(backups).unwrap();

    let broken = with("UPDATE teams SET id = 'half'; SELECT nothing_of_the_kind()");
    assert!(matches!(open(&path, &broken), Err(DatabaseError::Other(_))));
    assert_eq!(version_and_team(&Store::open(&path).unwrap().db()), old());
}

#[test]
fn a_migration_waits_for_the_older_version_to_be_closed() {
    let (_folder, path) = old_database();
    let older = Store::open(&path).unwrap();
    assert!(matches!(
        open(&path, &with(RENAME)),
        Err(DatabaseError::InUse)
    ));
    assert_eq!(version_and_team(&older.db()), old());
    drop(older);
    open(&path, &with(RENAME)).unwrap();
}

#[test]
fn rebuilding_a_table_keeps_the_rows_that_refer_to_it() {
    let (_folder, path) = old_database();
    let rebuild = "CREATE TABLE new (id TEXT PRIMARY KEY, team TEXT NOT NULL);
        INSERT INTO new SELECT * FROM teams; DROP TABLE teams; ALTER TABLE new RENAME TO teams";
    let store = open(&path, &with(rebuild)).unwrap();
    assert!(
        store
            .current_chat(&convene_protocol::ChatOwner::Team { id: "old".into() })
            .unwrap()
            .is_some()
    );
}

#[test]
fn a_restored_copy_is_migrated() {
    let (_folder, path) = old_database();
    drop(open(&path, &with(RENAME)).unwrap());
    fs::write(&path, "").unwrap();

    let store = open(&path, &with(RENAME)).unwrap();
    let notice = store.notice();
    assert!(matches!(notice, Some(Notice::DatabaseRestored { .. })));
    assert_eq!(version_and_team(&store.db()), migrated());
}

#[test]
fn an_older_version_does_not_restore_over_a_newer_one() {
    let (_folder, path) = old_database();
    let newer = open(&path, &with(RENAME)).unwrap();
    let found = crate::check::Inspection::begin(&path, newer.version).unwrap();
    backups::make(&newer.files, &found).unwrap();
    drop((found, newer));
    fs::write(&path, "damaged").unwrap();

    assert!(matches!(open(&path, MIGRATIONS), Err(DatabaseError::Newer)));
    assert_eq!(fs::read(&path).unwrap(), b"damaged");
}
