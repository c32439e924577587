//! The built-in agent: a loop that calls a model and runs the tools that it asks for.
//!
//! The model client library is seen nowhere but in `model`.

mod built_in;
mod caller;
mod compact;
mod images;
mod known;
mod meter;
mod model;
mod optional_parameters;
mod probe;
mod providers;
mod runner;
pub mod sample;
mod text_call;
mod think;
mod toolbox;
mod turn_loop;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use convene_protocol::Timestamp;

pub use self::{
    built_in::{BuiltIn, Timing},
    model::base_url,
    runner::BuiltInRunner,
};

/// The time when this wait will be over.
fn timestamp_in(wait: Duration) -> Timestamp {
    let since = SystemTime::now().duration_since(UNIX_EPOCH);
    let then = since.unwrap_or_default().saturating_add(wait);
    then.as_millis().try_into().unwrap_or(Timestamp::MAX)
}
