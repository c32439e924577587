//! Coding agents, OpenClaw and MCP servers, against the real programs.
#![cfg(unix)]

// Public, because the other tests use the parts that these do not.
#[path = "../engine/desk.rs"]
pub mod desk;
#[path = "../providers/host.rs"]
pub mod host;
pub mod programs;
#[path = "../support"]
pub mod support {
    pub mod process;
    pub mod script;
    pub mod stage;
}

mod acp;
mod conformance;
mod mcp;
mod mixed;
mod openclaw;
