//! Sorts what went wrong into an error for the user and what to try next.

use std::time::{Duration, SystemTime};

use convene_protocol::{ModelError, Secret};
use reqwest::header::RETRY_AFTER;
use rig_core::{
    ProviderError, ProviderResponseError,
    completion::{CompletionResponse, FinishReason},
    http_client,
    message::StopReason,
};
use serde_json::Value;

use super::{context, transport::GaveUp};
use crate::{clip, keys::Keys, net};

/// A server that asks for a longer wait has run into a usage limit, which is for the user to see.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub struct Failure {
    pub error: ModelError,
    pub recourse: Recourse,
}

pub enum Recourse {
    NextModel,
    /// `after` is the wait that the server asked for.
    Retry {
        times: u32,
        after: Option<Duration>,
    },
    WithoutTools,
    /// `size` is that of the context, where the server named it.
    Compact {
        size: Option<u64>,
    },
    /// The request had a schema, which may be what was refused.
    Simplify,
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        let times = match error {
            ModelError::RateLimited { .. } => 7,
            ModelError::Unavailable { .. } => 4,
            ModelError::Unreachable { .. } => 2,
            ModelError::Silent { .. } => 1,
            _ => 0,
        };
        let recourse = match times {
            _ if matches!(error, ModelError::ContextFull { .. }) => {
                Recourse::Compact { size: None }
            }
            0 => Recourse::NextModel,
            _ => Recourse::Retry { times, after: None },
        };
        Self { error, recourse }
    }
}

// Providers agree on no codes for these, so they are known by their words.
const CONTEXT_FULL: &[&str] = &[
    "exceed_context_size",
    "context_length_exceeded",
    "context length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "input token count",
    "maximum prompt length",
    "model token limit",
    "request_too_large",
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
    "insufficient_quota",
    "credit balance",
    "insufficient balance",
    "insufficient credits",
    "billing_error",
    "billing_hard_limit",
    "usage limit",
    "spend_limit",
    "spending limit",
    "spending cap",
    "key limit exceeded",
];
const RATE_LIMIT: &[&str] = &["rate_limit_e", "resource_exhausted"];
const DAILY: &[&str] = &["perday", "per day", "per-day"];
const WRONG_KEY: &[&str] = &["api key", "api_key", "api-key"];
const NO_SUCH_MODEL: &[&str] = &["model_not_found", "not a valid model", "model not exist"];
const SCHEMA: &[&str] = &["schema", "grammar", "response_format"];

/// What was called.
pub struct Subject {
    pub provider: String,
    pub address: String,
    /// Empty when listing models.
    pub model: String,
    pub key: Secret,
    /// An error can quote the request, with any key that is in it.
    pub other_keys: Keys,
}

impl Subject {
    /// `constrained` says that the request had a schema.
    pub fn explain(&self, error: &ProviderError, constrained: bool) -> Failure {
        if let Some(response) = error.provider_response() {
            return self.explain_response(response, constrained);
        }
        let error = match error {
            ProviderError::Http(error) => self.explain_transport(error),
            ProviderError::Truncated => self.unavailable("the answer broke off"),
            ProviderError::Request(cause) => self.rejected(&cause.to_string()),
            other if self.model.is_empty() => self.wrong_service(&other.to_string()),
            other => self.unavailable(&other.to_string()),
        };
        error.into()
    }

    /// An answer can arrive whole and still say that it failed.
    pub fn explain_finish(&self, response: &CompletionResponse) -> Option<Failure> {
        let error = match (response.finish_reason(), response.stop()) {
            (Some(FinishReason::ContentFilter), _) => {
                self.rejected("its content filter stopped the answer")
            }
            (_, StopReason::Error(cause) | StopReason::Aborted(cause)) => self.unavailable(&cause),
            (Some(FinishReason::Other(reason)), _)
                if reason.contains("error") || reason.contains("insufficient") =>
            {
                self.unavailable(&format!("the answer ended with “{reason}”"))
            }
            _ => return None,
        };
        Some(error.into())
    }

    pub fn silent(&self, time: Duration) -> ModelError {
        ModelError::Silent {
            provider: self.provider.clone(),
            seconds: time.as_secs(),
        }
    }

    pub fn too_large(&self) -> ModelError {
        match self.model.clone() {
            model if model.is_empty() => self.wrong_service(&GaveUp::TooLarge.to_string()),
            model => ModelError::AnswerTooLarge { model },
        }
    }

    fn explain_transport(&self, error: &http_client::Error) -> ModelError {
        let inner = match error {
            http_client::Error::Instance(inner) => inner,
            http_client::Error::InvalidContentType(_) => {
                return self.wrong_service(&error.to_string());
            }
            _ => return self.unavailable(&error.to_string()),
        };
        match inner.downcast_ref() {
            Some(GaveUp::Silence(time)) => return self.silent(*time),
            Some(GaveUp::TooLarge) => return self.too_large(),
            None => {}
        }
        let cause = net::root_cause(&**inner);
        if !inner.downcast_ref().is_some_and(reqwest::Error::is_connect) {
            return self.unavailable(&cause);
        }
        ModelError::Unreachable {
            provider: self.provider.clone(),
            address: self.address.clone(),
            cause: self.tidy(&cause),
        }
    }

    fn explain_response(&self, response: &ProviderResponseError, constrained: bool) -> Failure {
        let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
        let lowercase = response.body.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lowercase.contains(phrase));
        // An error inside a stream has no status of its own, but may name one.
        let failing = response.status.filter(|status| !status.is_success());
        let status = failing.map(|status| u64::from(status.as_u16()));
        let status = status.or(body["error"]["code"].as_u64()).unwrap_or(500);
        let message = match (message(&body), failing) {
            (Some(message), _) => message.to_owned(),
            (None, Some(status)) if lowercase.trim().is_empty() || says(&["<html"]) => {
                format!("HTTP {status}")
            }
            // Written anew, it spells a key as `tidy` looks for it.
            _ if body.is_object() => body.to_string(),
            _ => response.body.clone(),
        };
        let (provider, model) = (self.provider.clone(), self.model.clone());
        let cause = self.tidy(&message);
        let refused = |recourse| Failure {
            error: self.rejected(&message),
            recourse,
        };
        // A path that the server lacks is a 404 too.
        let about_model = body.is_object() && says(&["model", &model.to_lowercase()]);
        // Further on, an error may quote the request, which can be about limits too.
        let start = clip(&lowercase, 600);
        let begins = |phrases: &[&str]| phrases.iter().any(|phrase| start.contains(phrase));
        let after = retry_after(response, &body);
        // Gemini names a wait of seconds for a quota that lasts the day.
        let for_long = after.is_some_and(|wait| wait > LONGEST_WAIT)
            || status == 429 && says(DAILY) && retry_header(response).is_none();
        let error = match status {
            _ if status == 402 || begins(NO_CREDIT) => ModelError::OutOfCredit { provider, cause },
            403 if begins(&["quota"]) && !begins(WRONG_KEY) => {
                ModelError::OutOfCredit { provider, cause }
            }
            401 => ModelError::Unauthorized { provider },
            _ if for_long => {
                let error = ModelError::RateLimited { provider, cause };
                let recourse = Recourse::NextModel;
                return Failure { error, recourse };
            }
            _ if status == 429 || begins(RATE_LIMIT) => ModelError::RateLimited { provider, cause },
            _ if says(CONTEXT_FULL) => ModelError::ContextFull { provider, model },
            _ if says(NO_TOOLS) => return refused(Recourse::WithoutTools),
            400 | 403 if says(WRONG_KEY) => ModelError::Unauthorized { provider },
            404 if model.is_empty() => self.wrong_service(&message),
            _ if status == 404 || says(NO_SUCH_MODEL) => match about_model {
                true => ModelError::UnknownModel {
                    provider,
                    model,
                    cause,
                },
                false => self.wrong_service(&message),
            },
            _ if constrained && (matches!(status, 400 | 422) || says(SCHEMA)) => {
                return refused(Recourse::Simplify);
            }
            300..400 | 405 => self.wrong_service(&message),
            408 | 409 | 425 => self.unavailable(&message),
            _ if response.refusal || (400..500).contains(&status) => self.rejected(&message),
            _ => self.unavailable(&message),
        };
        let mut failure = Failure::from(error);
        match &mut failure.recourse {
            Recourse::Retry { after: wait, .. } => *wait = after,
            Recourse::Compact { size } => *size = context::named_in(&body, &message),
            _ => {}
        }
        failure
    }

    fn unavailable(&self, cause: &str) -> ModelError {
        ModelError::Unavailable {
            provider: self.provider.clone(),
            cause: self.tidy(cause),
        }
    }

    fn rejected(&self, cause: &str) -> ModelError {
        ModelError::Rejected {
            provider: self.provider.clone(),
            cause: self.tidy(cause),
        }
    }

    fn wrong_service(&self, cause: &str) -> ModelError {
        ModelError::WrongService {
            provider: self.provider.clone(),
            address: self.address.clone(),
            cause: self.tidy(cause),
        }
    }

    /// One short line that fits into a sentence, without the key, which some servers echo.
    fn tidy(&self, cause: &str) -> String {
        let cause = match self.key.expose() {
            // A placeholder such as "x" is no secret, and hiding it would garble the rest.
            key if key.len() < 4 => cause.to_owned(),
            key => cause.replace(key, "[key]"),
        };
        let cause = self.other_keys.blank(&cause);
        let line = convene_protocol::text::one_line(&cause);
        clip(line.trim_end_matches('.'), 400)
    }
}

fn message(body: &Value) -> Option<&str> {
    let places = [
        "/error/message",
        "/0/error/message",
        "/error",
        "/message",
        "/detail",
    ];
    places.iter().find_map(|at| body.pointer(at)?.as_str())
}

/// Seconds or a date in the header; Gemini gives seconds in the body.
fn retry_after(response: &ProviderResponseError, body: &Value) -> Option<Duration> {
    let detail = || {
        let mut details = body["error"]["details"].as_array()?.iter();
        details.find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s'))
    };
    let text = retry_header(response).or_else(detail)?.trim();
    if let Ok(seconds) = text.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = httpdate::parse_http_date(text).ok()?;
    date.duration_since(SystemTime::now()).ok()
}

fn retry_header(response: &ProviderResponseError) -> Option<&str> {
    response.headers.as_ref()?.get(RETRY_AFTER)?.to_str().ok()
}
