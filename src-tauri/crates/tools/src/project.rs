//! What the tools that work in a copy of the project have in common.

use convene_agent::{Turn, tool::Output};
use convene_protocol::{Access, Result};
use convene_workspace::{ToolError, explain_placeholders};

/// A turn without a copy, as in a personal chat, has none of these tools.
pub fn access(turn: &Turn, permission: Access) -> Access {
    turn.worktree.as_ref().map_or(Access::Deny, |_| permission)
}

/// A refusal is for the model, and a fault of the machine's ends the turn.
pub fn output(result: Result<String, ToolError>) -> Result<Output> {
    Ok(match result {
        Ok(text) => Output::text(explain_placeholders(text)),
        Err(error) => Output::failure(error.refusal()?),
    })
}
