//! The engine's commands, by what they are about.

mod agents;
mod board;
mod chat;
mod coding_agents;
mod ensembles;
mod export;
mod gateways;
mod import;
mod overview;
mod providers;
mod result;
mod run;
mod search;
mod send;
mod teams;
mod templates;
mod tools;

use std::io;

use convene_protocol::{AppError, Result};

pub use send::Conversation;

fn named(name: &str) -> Result<String> {
    match name.trim() {
        "" => Err(AppError::NameMissing.into()),
        name => Ok(name.to_owned()),
    }
}

fn note_failure(removal: io::Result<()>) {
    match removal {
        Err(error)
            if !matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::DirectoryNotEmpty
            ) =>
        {
            tracing::warn!(%error, "a file that is no longer needed stays behind");
        }
        _ => {}
    }
}
