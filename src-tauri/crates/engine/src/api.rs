//! The engine's commands, by what they are about.

mod access;
mod agents;
mod attachments;
mod board;
mod bundles;
mod chat;
mod coding_agents;
mod conversations;
mod data;
mod deleting;
mod diffs;
mod discovery;
mod documents;
mod drafts;
mod eval;
mod export;
mod gateways;
mod going_back;
mod history;
mod import;
mod issues;
mod lease;
mod needs;
mod notes;
mod opening;
mod overview;
mod projects;
mod providers;
mod pulls;
mod result;
mod revising;
mod roles;
mod run;
mod search;
mod send;
mod setup;
mod ship;
mod teams;
mod templates;
mod tools;
mod trial;
mod verify;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use convene_platform::files;
use convene_protocol::{AppError, Error, FileError, Result};

use crate::{blocking, new_id, note_failure};

pub use send::Outgoing;
pub(crate) use trial::Trials;
pub use verify::{Case, Difference, Inputs, Judged, Verify};

fn named(name: &str) -> Result<String> {
    match name.trim() {
        "" => Err(AppError::NameMissing.into()),
        name => Ok(name.to_owned()),
    }
}

/// `name`, or else the first of `name 2`, `name 3` and so on that is not taken.
fn free_name(name: &str, taken: &[String]) -> String {
    let numbered = (2..).map(|number| format!("{name} {number}"));
    let mut names = [name.to_owned()].into_iter().chain(numbered);
    names.find(|name| !taken.contains(name)).unwrap_or_default()
}

/// A file that was there stays whole if this fails.
async fn write_file(path: PathBuf, text: impl AsRef<[u8]> + Send + 'static) -> Result<()> {
    blocking(move || {
        let draft = path.with_file_name(format!(".{}.next", new_id::<String>()));
        files::replace(&path, &draft, text).map_err(|error| {
            note_failure(fs::remove_file(&draft));
            unwritable(&path, &error)
        })
    })
    .await
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    let (path, cause) = (path.display().to_string(), error.to_string());
    FileError::Unwritable { path, cause }.into()
}
