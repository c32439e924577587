//! What can be wrong with the database's files.

use std::{io, path::Path};

use convene_protocol::{AppError, Error};
use rusqlite::ErrorCode;

#[derive(Debug)]
pub enum DatabaseError {
    /// Only what is wrong with the bytes themselves. A restore would not mend a full disk or a
    /// missing permission, and would lose work.
    Damaged,
    Newer,
    /// A migration is due, and an older version has the database open.
    InUse,
    Other(String),
}

impl DatabaseError {
    pub fn at(self, path: &Path) -> Error {
        let path = path.display().to_string();
        match self {
            Self::Damaged => AppError::DatabaseDamaged { path },
            Self::Newer => AppError::NewerData { path },
            Self::InUse => AppError::DataInUse { path },
            Self::Other(cause) => AppError::DataFolder { path, cause },
        }
        .into()
    }
}

impl From<rusqlite::Error> for DatabaseError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<io::Error> for DatabaseError {
    fn from(error: io::Error) -> Self {
        Self::Other(error.to_string())
    }
}
