//! Opening the database: making it, bringing it up to date, or replacing it when it is damaged.
//!
//! One process opens at a time. A kill at any point leaves files from which the next start goes on.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Mutex,
};

use convene_platform::files::if_present;
use convene_protocol::Notice;
use rusqlite::{Connection, TransactionBehavior};

use crate::{
    BUSY_TIMEOUT, Store, backups,
    check::Inspection,
    error::DatabaseError,
    files::{self, COMPANIONS, Files, suffixed},
};

pub fn open(path: &Path, migrations: &[&str]) -> Result<Store, DatabaseError> {
    let files = Files(path.to_owned());
    let opening = files.lock("opening")?;
    opening.0.lock()?;
    let in_use = files.lock("in-use")?;
    let alone = in_use.take()?;

    if alone && !path.try_exists()? {
        start_afresh(&files, migrations)?;
    }
    let notice = match update(&files, migrations, alone) {
        Ok(()) => None,
        Err(DatabaseError::Damaged) => {
            files.suspect();
            // Whoever has it open would write on into files that had been moved away.
            if !alone {
                return Err(DatabaseError::Damaged);
            }
            Some(replace(&files, migrations)?)
        }
        Err(fault) => return Err(fault),
    };
    files::remove(&files.suspicion())?;

    let mut db = connect(path)?;
    db.busy_handler(Some(crate::wait_for_writer))?;
    db.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON",
    )?;
    in_use.release();
    in_use.0.lock_shared()?;
    Ok(Store {
        db: Mutex::new(db),
        version: migrations.len(),
        files,
        notice,
        _in_use: in_use,
    })
}

fn update(files: &Files, migrations: &[&str], alone: bool) -> Result<(), DatabaseError> {
    let found = Inspection::begin(&files.0, migrations.len())?;
    let outdated = found.version < migrations.len();
    if outdated && !alone {
        return Err(DatabaseError::InUse);
    }
    if outdated || files.suspicion().try_exists()? {
        found.full()?;
    } else {
        found.quick()?;
    }
    if outdated {
        backups::make(files, &found)?;
        drop(found);
        migrate(&files.0, migrations)?;
    }
    Ok(())
}

fn start_afresh(files: &Files, migrations: &[&str]) -> Result<(), DatabaseError> {
    prepare(files, None, migrations)?;
    Ok(files::install(&files.next(), &files.0)?)
}

/// The damaged database stays where it is until its successor is ready.
fn replace(files: &Files, migrations: &[&str]) -> Result<Notice, DatabaseError> {
    let mut date = None;
    for backup in backups::list(files)? {
        match prepare(files, Some(&backup.path), migrations) {
            Ok(()) => {
                date = Some(backup.date);
                break;
            }
            Err(DatabaseError::Damaged) => {
                tracing::warn!(path = ?backup.path, "a backup is damaged too")
            }
            Err(fault) => return Err(fault),
        }
    }
    if date.is_none() {
        prepare(files, None, migrations)?;
    }
    let path = keep_aside(files)?.display().to_string();
    files::install(&files.next(), &files.0)?;
    Ok(match date {
        Some(date) => Notice::DatabaseRestored { path, date },
        None => Notice::DatabaseReset { path },
    })
}

/// Makes the next database, in the latest format, from a backup or from nothing.
fn prepare(files: &Files, backup: Option<&Path>, migrations: &[&str]) -> Result<(), DatabaseError> {
    let next = files.next();
    let make = || -> Result<(), DatabaseError> {
        if let Some(backup) = backup {
            fs::copy(backup, &next)?;
            Inspection::begin(&next, migrations.len())?.full()?;
        }
        migrate(&next, migrations)
    };
    files::remove_database(&next)?;
    make().or_else(|fault| {
        files::remove_database(&next)?;
        Err(fault)
    })
}

/// Moves a database aside with its log, which may hold the latest work. Returns where the database itself is kept.
fn keep_aside(files: &Files) -> Result<PathBuf, DatabaseError> {
    fs::create_dir_all(files.damaged())?;
    let today = backups::today()?;
    let mut number = 1;
    let kept = loop {
        let path = files.damaged().join(format!("{today}-{number}.db"));
        if !path.try_exists()? {
            break path;
        }
        number += 1;
    };
    // A link takes no space, but not every file system has them.
    let keep = |suffix| -> io::Result<()> {
        let (from, to) = (suffixed(&files.0, suffix), suffixed(&kept, suffix));
        fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))
    };
    keep("")?;
    for suffix in COMPANIONS {
        if_present(keep(suffix))?;
    }
    Ok(kept)
}

/// All that are due or none. It leaves everything in the database's own file.
fn migrate(path: &Path, migrations: &[&str]) -> Result<(), DatabaseError> {
    let mut db = connect(path)?;
    // A migration may rebuild a table, and dropping the old one must not cascade.
    db.pragma_update(None, "foreign_keys", false)?;
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let done = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    for migration in migrations.iter().skip(done) {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", migrations.len())?;
    transaction.commit()?;
    // Closing would do this too, but says nothing if the disk is full.
    Ok(db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open(path)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    db.execute_batch("PRAGMA journal_mode = WAL")?;
    Ok(db)
}

#[cfg(test)]
mod tests;
