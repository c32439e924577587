//! The types that the engine shares with the window and the CLI.
//!
//! Nothing here does I/O, and all of it builds for wasm. Many of these types are stored, so a
//! field that is added needs a default, and none may be renamed.

#[macro_use]
mod coded;

mod acceptance;
mod access;
mod acp;
mod agent;
mod attention;
mod board;
mod change;
mod chat;
mod check;
pub mod command;
mod compose;
mod conversation;
mod diff;
mod discovery;
mod document;
mod error;
mod eval;
mod evidence;
mod gateway;
mod history;
mod id;
mod import;
mod mention;
mod notice;
mod overview;
mod plan;
mod preferences;
mod project;
mod proof;
mod provider;
mod race;
mod request;
mod roundtable;
mod rule_file;
mod run;
mod search;
mod ship;
mod team;
mod team_settings;
pub mod text;
mod tool;
mod trial;
mod turn;
mod usage;

pub use acceptance::*;
pub use access::*;
pub use acp::*;
pub use agent::*;
pub use attention::*;
pub use board::*;
pub use change::*;
pub use chat::*;
pub use check::*;
pub use compose::*;
pub use conversation::*;
pub use diff::*;
pub use discovery::*;
pub use document::*;
pub use error::*;
pub use eval::*;
pub use evidence::*;
pub use gateway::*;
pub use history::*;
pub use id::*;
pub use import::*;
pub use mention::*;
pub use notice::*;
pub use overview::*;
pub use plan::*;
pub use preferences::*;
pub use project::*;
pub use proof::*;
pub use provider::*;
pub use race::*;
pub use request::*;
pub use roundtable::*;
pub use rule_file::*;
pub use run::*;
pub use search::*;
pub use ship::*;
pub use team::*;
pub use team_settings::*;
pub use tool::*;
pub use trial::*;
pub use turn::*;
pub use usage::*;

/// Milliseconds since the Unix epoch.
pub type Timestamp = u64;

/// A length as these types hold it, since 64-bit sizes do not cross to a web view.
pub fn count(length: usize) -> u32 {
    length.try_into().unwrap_or(u32::MAX)
}
