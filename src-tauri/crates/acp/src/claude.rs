//! What is particular to Claude Code.

use std::time::Duration;

use agent_client_protocol::{
    JsonRpcNotification,
    v1::schema::{Meta, SessionId},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::aside::Retry;

/// The options that each new session is opened with.
pub fn session_meta() -> Meta {
    let ours = json!({
        // A suggestion is a model call with the whole history, which nobody reads or counts.
        "options": { "promptSuggestions": false },
        // Otherwise it retries in silence, a refused key for three minutes.
        "emitRawSDKMessages": [{ "type": "system", "subtype": "api_retry" }],
    });
    Meta::from_iter([("claudeCode".to_owned(), ours)])
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonRpcNotification)]
#[notification(method = "_claude/sdkMessage")]
#[serde(rename_all = "camelCase")]
pub struct SdkMessage {
    pub session_id: SessionId,
    message: Value,
}

impl SdkMessage {
    pub fn retry(&self) -> Option<Retry> {
        let message = &self.message;
        let (status, error) = (message["error_status"].as_u64(), message["error"].as_str()?);
        (message["subtype"] == "api_retry").then(|| Retry {
            cause: status.map_or(error.to_owned(), |status| format!("{status} {error}")),
            wait: Duration::from_millis(message["retry_delay_ms"].as_f64().unwrap_or(0.0) as u64),
            refuses_key: status == Some(401),
        })
    }
}
