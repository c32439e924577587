//! Agent files and team files, as the user sees them before accepting them.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{AgentSettings, Error, TeamSettings};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AgentFiles {
    pub agents: Vec<FoundAgent>,
    /// Files that could not be understood, each by name and line.
    pub refused: Vec<Error>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct FoundAgent {
    pub id: String,
    pub description: String,
    /// In our names.
    pub tools: Vec<String>,
    /// Those of `tools` that the file does not list, but that share a permission with one it does.
    pub added: Vec<String>,
    pub path: String,
    /// What the file says that Convene does not take over, such as `hooks`.
    pub left_out: Vec<String>,
    /// What the agent is made with. It has no model unless one of the user's is plainly meant.
    pub settings: AgentSettings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct TeamPreview {
    pub name: String,
    pub settings: TeamSettings,
    pub agents: Vec<AgentSettings>,
    /// Every command that the file would have Convene run, after the variables that it is given.
    pub commands: Vec<String>,
    /// Every address that it would have Convene call, each with the variable whose value goes there.
    pub addresses: Vec<(String, Option<String>)>,
    /// The names of the agents and servers that would run outside this machine's sandbox.
    pub unconfined: Vec<String>,
    /// Names what the user saw, so that a file which changes meanwhile is not accepted.
    pub digest: String,
}
