//! Starts processes, and decides what they may see, reach and use.
//!
//! A command runs to its end, within [`Limits`] and behind a [`Proxy`], or on in the [`Background`].
//! A [`Program`] is talked to over its standard streams. A [`VisiblePaths`] says what a sandbox shows of the user's files.
//! `docs/sandbox.md` describes all this for users.

mod background;
mod child;
mod command;
mod forward;
mod isolation;
mod limits;
mod login_shell;
mod network;
mod output;
pub mod places;
mod program;
mod secrets;
mod settings;
mod shared_sandbox;
mod sweeper;
mod toolchains;
pub mod user_env;
mod variables;
mod visible_paths;

pub use background::{Background, End, Progress};
pub use child::Launch;
pub use command::{CommandResult, run};
pub use convene_platform::{process::Ending, restrict::Rules};
pub use forward::{Forward, OwnNetwork};
pub use isolation::{Isolation, Mechanism};
pub use limits::{Limits, Watchdog, written_since};
pub use network::{Proxies, Proxy, is_loopback, registries};
pub use output::{Output, Transcript};
pub use places::is_program;
pub use program::{Located, Program, Running, Started};
pub use secrets::{find_secrets, is_secret};
pub use settings::{Settings, hosts_in};
pub use shared_sandbox::SharedSandbox;
pub use variables::{find_program, has_program, variables};
pub use visible_paths::{Shown, VisiblePaths};
