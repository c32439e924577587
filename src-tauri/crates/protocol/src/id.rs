//! Identifiers. All are strings, because numbers lose precision on their way through a web view.

use serde::{Deserialize, Serialize};
use specta::Type;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Type)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.to_owned())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }
    )*};
}

ids! {
    /// Unique among all stored agents.
    AgentId,
    /// What a member is called in briefs, task lists and mentions. Unique within one run.
    Handle,
    TeamId,
    ProviderId,
    GatewayId,
    /// An MCP server.
    ServerId,
    /// A team's conversation, or an agent's personal chat.
    ChatId,
    RunId,
    /// Unique within one plan, such as `T-1`.
    TaskId,
    /// Unique among all turns, and each turn's idempotency key.
    TurnId,
    RequestId,
    /// Names one history of one agent.
    SessionKey,
    /// A commit in the project's private repository.
    CommitId,
    EvalId,
}

impl ChatId {
    pub fn personal(agent: &AgentId) -> Self {
        Self(format!("agent:{agent}:main"))
    }
}
