//! The team's tools, as a coding agent names and calls them.

use convene_agent::{AnyTool, step::Outcome};
use serde_json::{Map, Value};
use tokio::sync::oneshot;

use crate::{gemini, preset::Kind};

/// Agents put it before the name of each tool.
pub const NAME: &str = "convene";

/// One of [`TEAM_TOOLS`].
pub type TeamTool = &'static dyn AnyTool;

pub struct Call {
    pub tool: TeamTool,
    pub arguments: Map<String, Value>,
    pub reply: oneshot::Sender<Outcome>,
}

/// What a team tool is called for this program.
pub fn tool_name(tool: TeamTool, program: Option<Kind>) -> &'static str {
    match (tool.tool_name(), program) {
        ("ask_user", Some(Kind::Gemini)) => gemini::ASK_USER,
        (name, _) => name,
    }
}
