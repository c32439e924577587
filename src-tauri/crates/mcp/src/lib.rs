//! MCP servers for built-in agents.
//!
//! Only [`Servers`] starts anything, and only what it is handed. Finding and suggesting just read.

mod arguments;
mod connection;
mod credential;
mod launch;
mod pool;
mod project;
mod registry;
mod result;
mod schema;
mod settings;
mod suggest;
mod template;
mod tool;

pub use launch::{Launch, is_remote};
pub use pool::{Limits, ServerLease, Servers};
pub use project::{FoundServer, project_servers};
pub use registry::{OFFICIAL_REGISTRY, search_registry};
pub use settings::check;
pub use suggest::{MOST_SUGGESTIONS, Need};
pub use template::KEY;
pub use tool::server_tools;

type Result<T, E = convene_protocol::ToolError> = std::result::Result<T, E>;
