//! OpenClaw gateways and their agents.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Error, GatewayId, KeySource};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Gateway {
    pub id: GatewayId,
    pub settings: GatewaySettings,
}

/// The part of a gateway that the user edits. It never holds the token.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct GatewaySettings {
    pub name: String,
    pub url: String,
    pub token: TokenSource,
    /// The SHA-256 of the one certificate to trust at a `wss://` address, in place of the system's.
    #[serde(default)]
    pub fingerprint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TokenSource {
    /// Read from OpenClaw's own config file at each connection.
    Config {
        path: String,
    },
    Key {
        key: KeySource,
    },
}

/// Which of a gateway's agents takes a member's turns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct GatewayAgent {
    pub gateway: GatewayId,
    /// The gateway's own id for it.
    pub agent: String,
    /// With `commands` allowed, they run without a question, although no sandbox of ours holds them.
    #[serde(default)]
    pub unconfined_commands: bool,
}

/// What a gateway says of itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct GatewayOffer {
    pub version: String,
    pub agents: Vec<OfferedAgent>,
    /// Why its agents can take only read-only tasks.
    pub read_only: Option<Error>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct OfferedAgent {
    pub id: String,
    pub name: String,
    pub model: Option<String>,
}
