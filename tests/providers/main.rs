//! The built-in runtime against HTTP servers on loopback, with real worktrees.

// Public, because the other tests use the parts that these do not.
#[cfg(unix)]
#[path = "../support"]
pub mod support {
    pub mod process;
    pub mod real;
    pub mod script;
    pub mod stage;
}

mod compact;
mod context;
mod cost;
mod dialects;
mod failures;
mod fetch;
mod file_tools;
mod formats;
mod host;
mod limits;
#[cfg(unix)]
mod llama;
mod proxies;
#[path = "../support/proxy.rs"]
mod proxy;
mod questions;
mod refusals;
mod resume;
mod sample;
mod search;
mod server;
mod streams;
mod testing;
mod text_calls;
mod tools;
mod tuning;
