//! The engine through its own API, with real git, commands and SQLite, and a scripted model server.
#![cfg(unix)]

// Public, because the other tests use the parts that these do not.
#[path = "../support"]
pub mod support {
    pub mod process;
    pub mod requests;
    pub mod script;
    pub mod stage;
}

mod boards;
mod boundaries;
mod claims;
mod conversation;
mod cost;
mod desk;
mod effort;
mod everyday;
mod folder;
mod following_up;
mod health;
mod keys;
mod looking_back;
mod models;
mod overview;
mod permissions;
mod recovery;
mod resuming;
mod roster;
mod sample;
mod secrets;
mod together;
mod updates;
mod wire_formats;
