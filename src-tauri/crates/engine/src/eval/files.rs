//! What an evaluation keeps in the data folder.

use std::{
    fs::{self},
    io::{self},
    path::{Path, PathBuf},
};

use convene_eval::{HiddenTests, Place, Record};
use convene_platform::files::{create_private, if_present, replace_durably};
use convene_protocol::{Error, EvalError, EvalId, InDataFolder, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

const FOLDER: &str = "evals";
const RECORD: &str = "eval.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    content: T,
}

/// One evaluation's folder.
pub struct Files(PathBuf);

impl Files {
    pub fn of(home: &Path, id: &EvalId) -> Result<Self> {
        let id = id.as_str();
        match !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric()) {
            true => Ok(Self(home.join(FOLDER).join(id))),
            false => Err(EvalError::NotFound.into()),
        }
    }

    pub fn record(&self) -> Result<Record> {
        read(&self.0.join(RECORD))?.ok_or(EvalError::NotFound.into())
    }

    pub fn save(&self, record: &Record) -> Result<()> {
        write(&self.0.join(RECORD), record)
    }

    pub fn hidden_tests(&self, commit: &str) -> Result<HiddenTests> {
        let path = self.tests_of(commit);
        read(&path)?.ok_or_else(|| damaged(&path, io::Error::from(io::ErrorKind::NotFound)))
    }

    pub fn save_hidden_tests(&self, commit: &str, tests: &HiddenTests) -> Result<()> {
        write(&self.tests_of(commit), tests)
    }

    fn tests_of(&self, commit: &str) -> PathBuf {
        self.0.join("tests").join(format!("{commit}.json"))
    }

    /// All that is needed only until the last attempt has been judged.
    pub fn work(&self) -> PathBuf {
        self.0.join("work")
    }

    /// The replica's path, which ends in the name of the project's `folder`, since some tools go by that.
    pub fn replica(&self, folder: &Path) -> PathBuf {
        let name = folder.file_name().unwrap_or("project".as_ref());
        self.work().join("replica").join(name)
    }

    /// The data folder in which the hidden tests are run.
    pub fn judge(&self) -> PathBuf {
        self.work().join("judge")
    }

    /// The data folder of one attempt.
    pub fn isolated(&self, Place { case, entrant }: Place) -> PathBuf {
        self.work().join(format!("attempt-{case}-{entrant}"))
    }

    /// The record goes last, so that what is cut short can be deleted again.
    pub async fn remove(self) -> Result<()> {
        convene_workspace::remove_folder(self.work()).await?;
        Ok(convene_workspace::remove_folder(self.0).await?)
    }
}

pub fn lock_file(home: &Path, id: &EvalId) -> PathBuf {
    home.join("locks").join(format!("eval-{id}"))
}

/// The newest first. One that cannot be read names no project, and must not hide every project's others.
pub fn records_on(home: &Path, folder: &str) -> Result<Vec<Record>> {
    let all = home.join(FOLDER);
    let entries = if_present(fs::read_dir(&all)).in_data(&all)?;
    let mut records = Vec::new();
    for entry in entries.into_iter().flatten() {
        let entry = entry.in_data(&all)?;
        match read::<Record>(&entry.path().join(RECORD)) {
            Ok(record) => records.extend(record.filter(|it| it.bench.folder == folder)),
            Err(error) => tracing::warn!(?error, "an evaluation is not listed"),
        }
    }
    records.sort_by_key(|it| std::cmp::Reverse(it.created_at));
    Ok(records)
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = if_present(fs::read(path)).in_data(path)? else {
        return Ok(None);
    };
    let stored: Versioned<serde_json::Value> =
        serde_json::from_slice(&bytes).map_err(|error| damaged(path, error))?;
    if stored.version > VERSION {
        let path = path.display().to_string();
        return Err(EvalError::NewerFormat { path }.into());
    }
    serde_json::from_value(stored.content).map_err(|error| damaged(path, error))
}

/// A crash leaves the old file or the new.
fn write(path: &Path, content: &impl Serialize) -> Result<()> {
    let (draft, version) = (path.with_extension("next"), VERSION);
    path.parent().map_or(Ok(()), create_private).in_data(path)?;
    let bytes = serde_json::to_vec(&Versioned { version, content }).in_data(path)?;
    replace_durably(path, &draft, &bytes).in_data(path)
}

fn damaged(path: &Path, cause: impl ToString) -> Error {
    let (path, cause) = (path.display().to_string(), cause.to_string());
    EvalError::Damaged { path, cause }.into()
}
