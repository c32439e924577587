//! What a program says for itself during a prompt, as against what its model says.

use std::time::Duration;

use agent_client_protocol::v1::schema::{NoticeSeverity, SessionUpdate};
use serde_json::Value;

use crate::{codex, gemini, preset::Kind, tool::text_of};

pub enum Aside {
    /// For the user.
    Warning(String),
    /// Of no use to the user, such as a change of mode.
    Remark,
    /// Message text that no model's message holds: an error's, or an older adapter's notice.
    Words(String),
    /// The prompt has failed, although it will end as if it had not.
    Failure,
    Retry(Retry),
    /// The answer so far is void, and is asked for again.
    Restart,
}

/// A model call has failed, and the program will make it again.
pub struct Retry {
    pub cause: String,
    pub wait: Duration,
    /// The provider has refused the key or the sign-in.
    pub refuses_key: bool,
}

impl Aside {
    pub fn of(update: &SessionUpdate, kind: Option<Kind>) -> Option<Self> {
        match (update, kind) {
            (SessionUpdate::Notice(notice), _) => Some(match notice.severity {
                NoticeSeverity::Warning | NoticeSeverity::Error => {
                    Self::Warning(match &notice.description {
                        Some(description) => format!("{}: {description}", notice.title),
                        None => notice.title.clone(),
                    })
                }
                _ => Self::Remark,
            }),
            (SessionUpdate::AgentMessageChunk(chunk), Some(Kind::ClaudeCode | Kind::Codex))
                if chunk.message_id.is_none() =>
            {
                Some(Self::Words(text_of(&chunk.content).to_owned()))
            }
            (_, Some(Kind::Codex)) => codex::aside(update),
            (_, Some(Kind::Gemini)) => gemini::aside(update),
            _ => None,
        }
    }
}

/// The message in a provider's error, which programs pass on as its JSON body, at times twice wrapped.
pub fn provider_message(text: &str) -> String {
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    match body["error"]["message"].as_str() {
        Some(message) => provider_message(message),
        None => text.trim().to_owned(),
    }
}
