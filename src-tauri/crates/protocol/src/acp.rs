//! Installed coding agents, which speak the Agent Client Protocol.

use serde::{Deserialize, Serialize};
use specta::Type;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct AcpAgent {
    /// The program and its arguments. No shell reads them.
    pub command: Vec<String>,
    /// `None` leaves the choice to the program.
    pub model: Option<String>,
    /// `None` is the mode in which the program asks before it acts, where we know of one.
    pub mode: Option<String>,
    /// Environment variables that it inherits although they look like credentials.
    pub variables: Vec<String>,
    /// The user has it run outside the sandbox.
    pub unconfined: bool,
    /// With `commands` allowed, they run without a question even where no sandbox of ours holds them.
    pub unconfined_commands: bool,
}

/// A well-known coding agent, as this machine has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct CodingAgent {
    pub id: String,
    pub name: String,
    /// What a new agent of this kind begins with.
    pub agent: AcpAgent,
    pub presence: Presence,
    /// The command that `coding_agent_install` runs.
    pub install: String,
    /// The command with which the user signs in.
    pub sign_in: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Ready,
    /// The user has the program, but not the adapter through which it speaks ACP.
    AdapterMissing,
    Missing,
}

/// What a coding agent says of itself when it is started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AcpOffer {
    pub name: String,
    pub version: String,
    pub models: Vec<AcpChoice>,
    pub modes: Vec<AcpChoice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AcpChoice {
    pub value: String,
    pub name: String,
}
