//! Faults of MCP servers and skills.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::VariantNames;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type, VariantNames)]
#[serde(tag = "code", content = "args", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ToolError {
    ServerNotFound { server: String },
}
