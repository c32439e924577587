//! What all agents have in common, whatever runs them.
//!
//! The engine is the [`Host`] of a [`Turn`], which a [`Runner`] takes. A runner records each step
//! before it begins the next, and what happens next follows from that record alone, so resuming a
//! turn is the same as taking it. An agent acts through [`Tool`]s.

mod diff;
mod host;
mod journal;
pub mod json;
mod keys;
mod message;
pub mod net;
mod policy;
mod runner;
pub mod session;
pub mod step;
pub mod tool;
mod transcript;
mod turn;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::{
    diff::diff,
    host::{Host, Progress},
    journal::Journal,
    keys::Keys,
    message::{Message, tokens_in},
    policy::Policy,
    runner::{Leftovers, Reply, Runner},
    tool::{AnyTool, Definition, Tool},
    transcript::{recount, transcript},
    turn::{Endpoint, Image, ImageStore, Tuning, Turn},
};

/// What is behind our locks is whole after each statement, or is read again from the store.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The SHA-256 digest, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes);
    let digits = digest.as_ref().iter().map(|byte| format!("{byte:02x}"));
    digits.collect()
}
