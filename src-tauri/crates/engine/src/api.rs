//! The engine's commands, by what they are about.

mod agents;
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
mod teams;
mod tools;

use convene_protocol::{AppError, Result};

pub use chat::Conversation;

fn named(name: &str) -> Result<String> {
    match name.trim() {
        "" => Err(AppError::NameMissing.into()),
        name => Ok(name.to_owned()),
    }
}
