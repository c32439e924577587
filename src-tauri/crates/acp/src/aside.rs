//! What a program says for itself during a prompt, as against what its model says.

use std::time::Duration;

use serde_json::Value;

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

/// The message in a provider's error, which programs pass on as its JSON body, at times twice wrapped.
pub fn provider_message(text: &str) -> String {
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    match body["error"]["message"].as_str() {
        Some(message) => provider_message(message),
        None => text.trim().to_owned(),
    }
}
