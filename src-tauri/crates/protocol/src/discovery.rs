//! What a first start finds on the machine.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{CodingAgent, GatewaySettings, ProviderSettings};

/// Something that can run agents, with the settings that would connect it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Find {
    /// A provider's key is in the environment. The provider has not been contacted.
    Key { provider: ProviderSettings },
    /// A model server on loopback has answered, perhaps with no models.
    Server {
        provider: ProviderSettings,
        models: Vec<String>,
    },
    /// It is installed, perhaps without its adapter.
    CodingAgent { agent: CodingAgent },
    /// OpenClaw's config file names it. The gateway has not been contacted.
    Gateway { gateway: GatewaySettings },
    /// OpenClaw's config file is there, and cannot be used.
    Unreadable { error: crate::Error },
}
