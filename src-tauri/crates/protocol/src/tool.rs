//! MCP servers and skills, which give built-in agents more tools.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Error, KeySource, Sandbox, ServerId};

/// An MCP server that the user has accepted. No other is ever started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    pub id: ServerId,
    pub settings: ServerSettings,
}

/// An MCP server's settings. It never holds a key: `${KEY}` in a value stands for the one that `key` names, and
/// `${NAME}` for an environment variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ServerSettings {
    pub name: String,
    pub transport: Transport,
    pub key: KeySource,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Transport {
    Stdio {
        /// The program and its arguments. No shell reads them.
        command: Vec<String>,
        variables: BTreeMap<String, String>,
        /// Where it starts. With none, in an empty folder.
        folder: Option<String>,
        /// The user has it run outside the sandbox.
        #[serde(default)]
        unconfined: bool,
    },
    Http {
        url: String,
        headers: BTreeMap<String, String>,
    },
}

impl Transport {
    /// Whether the server runs in this sandbox. A container is started by a daemon outside it.
    pub fn is_confined(&self, sandbox: Sandbox) -> bool {
        let Self::Stdio {
            command,
            unconfined: false,
            ..
        } = self
        else {
            return false;
        };
        let program = command.first().and_then(|it| it.rsplit('/').next());
        sandbox.confines_programs() && !matches!(program, Some("docker" | "podman"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ServerCard {
    pub server: Server,
    /// Why it last failed, if it has not worked since.
    pub failure: Option<Error>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// The path of its `SKILL.md`.
    pub path: String,
}

/// What a project and the home folder hold. Finding it starts nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct FoundTools {
    /// Those of `.mcp.json` that the user has not accepted.
    pub servers: Vec<ServerSettings>,
    pub skills: Vec<Skill>,
    /// Entries and files that cannot be used.
    pub refused: Vec<Error>,
}

/// Something that might unblock an agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToolSuggestion {
    /// Accepted by the user, but not granted to this agent.
    Server {
        server: Server,
    },
    /// In the project's `.mcp.json`.
    Found {
        settings: ServerSettings,
    },
    Skill {
        skill: Skill,
    },
    /// In the official MCP registry.
    Listed {
        settings: ServerSettings,
        description: String,
    },
}
