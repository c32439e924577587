//! Starts processes, and decides what they may see, reach and use.
//!
//! A command runs to its end, within [`Limits`] and behind a [`Proxy`]. A [`Program`] is talked to
//! over its standard streams. A [`Sight`] says what a sandbox shows of the user's files.
//! `docs/sandbox.md` describes all this for users.

mod child;
mod command;
mod limits;
mod login_shell;
mod network;
mod output;
pub mod places;
mod program;
mod secrets;
mod settings;
mod sight;
mod sweeper;
mod toolchains;
pub mod user_env;
mod variables;

pub use command::{Launch, Ran, run};
pub use convene_platform::process::Ending;
pub use limits::{Limits, Watchdog, written_since};
pub use network::{Proxies, Proxy, is_loopback};
pub use output::{Output, Transcript};
pub use program::{Program, Running};
pub use secrets::{find_secrets, is_secret};
pub use settings::Settings;
pub use sight::Sight;
pub use variables::{find_program, has_program, variables};
