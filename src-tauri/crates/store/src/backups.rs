//! The last few copies of the database, each checked before it counts.

use convene_platform::files::if_present;
use std::{
    cmp::Reverse,
    fs, io,
    path::{Path, PathBuf},
};

use rusqlite::Connection;

use crate::{
    check::Inspection,
    error::DatabaseError,
    files::{self, Files},
};

const KEPT: usize = 3;

/// Named `NUMBER-DATE.db`. The number gives the order, since a clock can be set back.
pub struct Backup {
    number: u32,
    pub date: String,
    pub path: PathBuf,
}

impl Backup {
    fn at(path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_str()?.strip_suffix(".db")?;
        let (number, date) = name.split_once('-')?;
        let shape = date.replace(|letter: char| letter.is_ascii_digit(), "0");
        let (number, date) = (number.parse().ok()?, date.to_owned());
        (shape == "0000-00-00").then_some(Self { number, date, path })
    }
}

/// Newest first. Other files in the folder are the user's, and are left alone.
pub fn list(files: &Files) -> io::Result<Vec<Backup>> {
    let mut backups = Vec::new();
    for entry in if_present(fs::read_dir(files.backups()))?
        .into_iter()
        .flatten()
    {
        backups.extend(Backup::at(entry?.path()));
    }
    backups.sort_by_key(|backup| Reverse(backup.number));
    Ok(backups)
}

pub fn make_daily(files: &Files, latest: usize) -> Result<(), DatabaseError> {
    let copying = files.lock("copying")?;
    if !copying.take()? {
        return Ok(());
    }
    let today = today()?;
    if list(files)?.first().is_some_and(|last| last.date == today) {
        return Ok(());
    }
    let source = Inspection::begin(&files.0, latest)?;
    // A copy of nothing would use up the day's turn, and push out a copy of something.
    let sql =
        "SELECT 1 FROM providers UNION ALL SELECT 1 FROM agents UNION ALL SELECT 1 FROM teams";
    if source.db.prepare(sql)?.exists([])? {
        make(files, &source)?;
    }
    Ok(())
}

/// The caller sees to it that nobody else is copying.
pub fn make(files: &Files, source: &Inspection) -> Result<(), DatabaseError> {
    let folder = files.backups();
    fs::create_dir_all(&folder)?;
    let partial = folder.join("partial");
    files::remove_database(&partial)?;
    if let Err(fault) = copy(source, &partial) {
        files::remove_database(&partial)?;
        return Err(fault);
    }
    let earlier = list(files)?;
    let last = earlier.first().map_or(0, |last| last.number);
    let name = format!("{}-{}.db", last.saturating_add(1), today()?);
    files::install(&partial, &folder.join(name))?;
    for old in earlier.iter().skip(KEPT - 1) {
        files::remove_database(&old.path)?;
    }
    Ok(())
}

/// One read transaction, so it is consistent and writers go on meanwhile.
fn copy(source: &Inspection, to: &Path) -> Result<(), DatabaseError> {
    let name = to.as_os_str().as_encoded_bytes();
    source.db.execute("VACUUM INTO CAST(? AS TEXT)", [name])?;
    Inspection::begin(to, source.version)?.full()
}

/// Today's date, in the user's time zone.
pub fn today() -> rusqlite::Result<String> {
    let sql = "SELECT date('now', 'localtime')";
    Connection::open_in_memory()?.query_row(sql, [], |row| row.get(0))
}
