//! Tools that a built-in agent gets beside its own, such as those of an MCP server.

use async_trait::async_trait;
use serde_json::{Map, Value};

use crate::team_tools::Returned;

/// A tool as a model is told of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// Unique within a turn, and valid for every provider.
    pub name: String,
    pub description: String,
    pub schema: Value,
}

#[async_trait]
pub trait ExtraTool: Send + Sync {
    fn definition(&self) -> &Definition;

    /// Any other tool needs the user's leave outside the agent's own task.
    fn is_read_only(&self) -> bool;

    /// Returns within a bounded time, and with a bounded text. Dropping the future stops the call.
    async fn call(&self, arguments: &Map<String, Value>) -> Returned;
}
