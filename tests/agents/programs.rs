//! The real programs that `scripts/setup.sh` installs, each with a home folder of its own and the
//! scripted model behind it.

mod coding_agent;
mod offline;
mod openclaw;
mod opencode;
mod relay;
mod started;

use std::{env, path::PathBuf};

pub use coding_agent::RealAgent;
pub use offline::offline;
pub use openclaw::OpenClaw;
pub use opencode::OpenCode;
pub use relay::Relay;
pub use started::{Started, processes_with, signal_all};

fn installed(path: &str) -> String {
    let home = PathBuf::from(env::var_os("HOME").expect("a home folder"));
    let path = home.join(".cache/convene/agents").join(path);
    assert!(path.exists(), "no {path:?}; run scripts/test-agents");
    path.display().to_string()
}

/// The command of the published MCP server. `transport` is `stdio`, `streamableHttp` or `sse`.
pub fn server_everything(transport: &str) -> Vec<String> {
    let script = "everything/node_modules/@modelcontextprotocol/server-everything/dist/index.js";
    vec![installed("bin/node"), installed(script), transport.into()]
}
