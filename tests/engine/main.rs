//! The engine through its own API, with real git, commands and SQLite, and a scripted model server.
#![cfg(unix)]

// Public, because the other tests use the parts that these do not.
#[path = "../support"]
pub mod support {
    pub mod calc;
    pub mod process;
    pub mod requests;
    pub mod script;
    pub mod stage;
    pub mod thrift;
}

mod acceptance;
mod boards;
mod boundaries;
mod causes;
mod claims;
mod conversation;
mod cost;
mod deliverables;
mod desk;
mod effort;
mod everyday;
mod folder;
mod following_up;
mod going_back;
mod health;
mod keys;
mod looking_back;
mod models;
mod notes;
mod overview;
mod permissions;
mod race;
mod recovery;
mod resuming;
mod revising;
mod roles;
mod roster;
mod sample;
mod secrets;
mod side_by_side;
mod together;
mod updates;
mod wire_formats;
