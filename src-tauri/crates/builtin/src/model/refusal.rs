//! A provider's error reply, and what kind of error it is.
//!
//! A code decides first, then the status. The wording only tells apart what shares a status, or
//! stands in where a server gives neither.

use convene_protocol::text::clip;
use reqwest::{StatusCode, header::HeaderMap};
use rig_core::ProviderResponseError;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    WrongKey,
    NoCredit,
    RateLimit,
    ContextFull,
    /// Larger than the server or the account takes in one request.
    TooLarge,
    NoTools,
    NoSuchModel,
    Declined,
    /// Reasoning from an earlier answer is no longer accepted.
    StaleReasoning,
    WrongService,
    Outage,
    /// Something in the request is wrong, and nothing says what.
    BadRequest,
    Other,
}

/// In lower case. The numbers are GLM's.
const CODES: &[(Kind, &[&str])] = &[
    (
        Kind::WrongKey,
        &["invalid_api_key", "api_key_invalid", "authentication_error"],
    ),
    (
        Kind::NoCredit,
        &[
            "insufficient_quota",
            "billing_error",
            "billing_hard_limit_reached",
            "usage_limit_reached",
            "exceeded_current_quota_error",
            "arrearage",
            "1113",
            "1308",
            "1310",
        ],
    ),
    (
        Kind::ContextFull,
        &[
            "context_length_exceeded",
            "exceed_context_size_error",
            "request_too_large",
            "1261",
        ],
    ),
    (
        Kind::NoSuchModel,
        &["model_not_found", "deploymentnotfound", "1211"],
    ),
    (
        Kind::Declined,
        &[
            "content_filter",
            "content_policy_violation",
            "invalid_prompt",
            "bio_policy",
            "cyber_policy",
            "misalignment_policy_violation",
            "data_inspection_failed",
            "1301",
        ],
    ),
    // Groq's 400 for a call that the model wrote badly, and may write well the next time.
    (Kind::Outage, &["tool_use_failed"]),
    (Kind::StaleReasoning, &["invalid_encrypted_content"]),
];
/// An error inside a stream has no status of its own. These codes stand for one.
const STATUSES: [(&str, u16); 5] = [
    ("data_residency_mismatch", 403),
    ("rate_limit_error", 429),
    ("rate_limit_exceeded", 429),
    ("resource_exhausted", 429),
    ("invalid_request_error", 400),
];

const CONTEXT_FULL: &[&str] = &[
    "context_length_exceeded",
    "context length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "prompt too long",
    "input token count",
    "input length",
    "maximum prompt length",
    "model token limit",
];
const NO_TOOLS: &[&str] = &[
    "does not support tools",
    "does not support function calling",
    "function calling is not enabled",
    "support tool use",
    "tools param requires",
    "enable-auto-tool-choice",
];
const NO_CREDIT: &[&str] = &[
    "credit balance",
    "insufficient balance",
    "insufficient credits",
    "usage limit",
    "spend_limit",
    "spending limit",
    "spending cap",
    "key limit exceeded",
];
const WRONG_KEY: &[&str] = &["api key", "api_key", "api-key"];
const NO_SUCH_MODEL: &[&str] = &["not a valid model", "model not exist", "invalid model"];
const RESPONSES: &[&str] = &[
    "/responses",
    "responses api",
    "not a chat model",
    "chatcompletion operation does not work",
];

pub struct Refusal<'a> {
    pub status: u16,
    pub headers: Option<&'a HeaderMap>,
    pub body: Value,
    /// For the user.
    pub message: String,
    codes: Vec<String>,
    /// The start of the body, in lower case. Further on, an error may quote the request.
    start: String,
    /// A filter has stopped the prompt, in a reply that is otherwise a success.
    is_blocked: bool,
}

impl<'a> Refusal<'a> {
    pub fn read(response: &'a ProviderResponseError) -> Self {
        let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
        // OpenRouter passes on what the model's own host said.
        let upstream = body["error"]["metadata"]["raw"].as_str();
        let inner = upstream.map(|raw| serde_json::from_str(raw).unwrap_or(Value::from(raw)));
        let errors = Vec::from_iter(inner.iter().chain([&body]).map(error_in));
        let codes = Vec::from_iter(errors.iter().flat_map(|error| codes(error)));

        let failing = response.status.filter(|status| !status.is_success());
        let named = || {
            let number = |code: &String| code.parse().ok().filter(|it| (400..600).contains(it));
            let known = |code: &String| Some(STATUSES.iter().find(|it| it.0 == code)?.1);
            (codes.iter().find_map(number)).or_else(|| codes.iter().find_map(known))
        };
        let status = failing.map(|it| it.as_u16()).or_else(named).unwrap_or(500);
        let message = match errors.iter().find_map(|error| message(error)) {
            Some(message) => message.to_owned(),
            None => unexplained(&response.body, &body, failing),
        };
        let start = [&message, &response.body].map(|text| clip(text, 600));
        Self {
            status,
            headers: response.headers.as_ref(),
            start: start.join("\n").to_lowercase(),
            is_blocked: response.refusal,
            body,
            message,
            codes,
        }
    }

    /// `model` is empty when listing models.
    pub fn kind(&self, model: &str) -> Kind {
        let has = |(_, codes): &&(Kind, &[&str])| codes.iter().any(|code| self.has_code(code));
        let coded = CODES.iter().find(has).map(|(kind, _)| *kind);
        // A path that the server lacks is a 404 too.
        let names_model = self.body.is_object() && self.says(&["model", &model.to_lowercase()]);
        match (coded, self.status) {
            _ if self.is_blocked => Kind::Declined,
            // DashScope has OpenAI's code for no credit on its limit of tokens a minute.
            (Some(Kind::NoCredit), 429) if self.says(&["#token-limit"]) => Kind::RateLimit,
            (Some(kind), _) => kind,
            (_, 401) => Kind::WrongKey,
            (_, 402) => Kind::NoCredit,
            (_, 413) => Kind::TooLarge,
            // For OpenAI's limit of tokens a minute, which no wait would cure.
            (_, 429) if self.says(&["request too large"]) => Kind::TooLarge,
            _ if self.says(NO_CREDIT) => Kind::NoCredit,
            (_, 429) => Kind::RateLimit,
            (_, 403) if self.says(&["quota"]) && !self.says(WRONG_KEY) => Kind::NoCredit,
            _ if self.says(CONTEXT_FULL) => Kind::ContextFull,
            _ if self.says(NO_TOOLS) => Kind::NoTools,
            _ if self.is_about_stored_reasoning() => Kind::StaleReasoning,
            (_, 400 | 403) if self.says(WRONG_KEY) => Kind::WrongKey,
            (_, 404) if model.is_empty() || !names_model => Kind::WrongService,
            (_, 404) => Kind::NoSuchModel,
            _ if self.says(NO_SUCH_MODEL) => Kind::NoSuchModel,
            (_, 300..400 | 405) => Kind::WrongService,
            (_, 400 | 422) => Kind::BadRequest,
            (_, 408 | 409 | 425 | 500..) => Kind::Outage,
            _ => Kind::Other,
        }
    }

    pub fn has_code(&self, code: &str) -> bool {
        self.codes.iter().any(|own| own == code)
    }

    /// `phrases` are in lower case.
    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.start.contains(phrase))
    }

    /// Whether it refuses this field of the request.
    pub fn names(&self, field: &str) -> bool {
        matches!(self.status, 400 | 422) && self.says(&[field])
    }

    pub fn asks_for_responses(&self) -> bool {
        matches!(self.status, 400 | 404) && self.says(RESPONSES)
    }

    pub fn lacks_endpoint(&self) -> bool {
        let is_refused = self.names("responses api") || self.names("/responses");
        is_refused || matches!(self.status, 404 | 405 | 501)
    }

    pub fn is_about_stored_reasoning(&self) -> bool {
        let is_signed = self.says(&["signature", "cannot be modified"]);
        let is_about_it = is_signed && self.says(&["thinking", "thought"])
            || self.says(&["encrypted content", "encrypted_content", "'reasoning' item"]);
        self.status == 400 && is_about_it
    }
}

/// Vendors put the error's own fields at different depths.
fn error_in(body: &Value) -> &Value {
    let places = ["/error", "/0/error", "/response/error"];
    let found = places.iter().find_map(|at| body.pointer(at));
    // Beside an `error` that is a mere name, the message is at the top.
    found
        .filter(|error| error.is_object() || message(body).is_none())
        .unwrap_or(body)
}

fn codes(error: &Value) -> impl Iterator<Item = String> {
    let places = ["/code", "/type", "/status", "/details/0/reason"];
    places
        .into_iter()
        .filter_map(|at| match error.pointer(at)? {
            Value::String(code) => Some(code.to_lowercase()),
            Value::Number(code) => Some(code.to_string()),
            _ => None,
        })
}

fn message(error: &Value) -> Option<&str> {
    let places = [
        "",
        "/misalignment/detailed_explanation",
        "/message",
        "/detail",
    ];
    places.iter().find_map(|at| error.pointer(at)?.as_str())
}

fn unexplained(text: &str, body: &Value, status: Option<StatusCode>) -> String {
    match status {
        Some(status) if text.trim().is_empty() || text.to_lowercase().contains("<html") => {
            format!("HTTP {status}")
        }
        // Written anew, it spells a key as redaction looks for it.
        _ if body.is_object() => body.to_string(),
        _ => text.to_owned(),
    }
}
