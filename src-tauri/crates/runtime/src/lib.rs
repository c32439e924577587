//! Takes an agent's turn: calls its models and runs its tools.
//!
//! Each step is recorded before the next begins, and what happens next follows from the record
//! alone, so resuming a turn is the same as taking it.

mod built_in;
mod caller;
mod compact;
mod conversation;
mod extension;
pub mod front_matter;
mod images;
pub mod json;
mod keys;
mod known;
mod meter;
mod model;
pub mod net;
pub mod outside;
mod probe;
mod providers;
pub mod sample;
mod search;
mod session;
mod step;
pub mod team_tools;
mod text_call;
pub mod text_file;
mod think;
mod tools;
mod transcript;
mod turn;
mod wishes;

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use convene_protocol::Timestamp;

pub use built_in::{BuiltIn, Timing};
pub use convene_protocol::text::clip;
pub use extension::{Definition, ExtraTool};
pub use images::{Album, Image};
pub use model::base_url;
pub use search::{Hit, Search};
pub use tools::{Resolver, explain_missed, fetchable_host};
pub use transcript::{recount, transcript};
pub use turn::*;

/// What is behind our locks is whole after each statement, or is read again from the store.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The time when this wait will be over.
fn timestamp_in(wait: Duration) -> Timestamp {
    let since = SystemTime::now().duration_since(UNIX_EPOCH);
    let then = since.unwrap_or_default().saturating_add(wait);
    then.as_millis().try_into().unwrap_or(Timestamp::MAX)
}

/// In hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes);
    let digits = digest.as_ref().iter().map(|byte| format!("{byte:02x}"));
    digits.collect()
}
