//! Sorts what went wrong into an error for the user and what to try next.

use std::time::Duration;

use convene_agent::{Keys, net};
use convene_protocol::{ModelError, Secret, text::clip};
use rig_core::{ProviderError, http_client};

use super::{
    Tokens,
    finish::AnswerEnd,
    lookup,
    refusal::{Kind, Refusal},
    reset::{LONGEST_WAIT, Reset},
    transport::AbortReason,
};

pub struct Failure {
    pub error: ModelError,
    pub next_step: NextStep,
    /// The cost of an answer that arrived whole, and is of no use.
    pub tokens: Option<Box<Tokens>>,
}

pub enum NextStep {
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
    /// The reasoning of earlier answers is to be left out.
    WithoutReasoning,
    /// The request is refused for a reason that is not known, which may be its length.
    Guess,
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
        let next_step = match times {
            _ if matches!(error, ModelError::ContextFull { .. }) => {
                NextStep::Compact { size: None }
            }
            0 => NextStep::NextModel,
            _ => NextStep::Retry { times, after: None },
        };
        Self::new(error, next_step)
    }
}

impl Failure {
    pub fn new(error: ModelError, next_step: NextStep) -> Self {
        Self {
            error,
            next_step,
            tokens: None,
        }
    }
}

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
            return self.explain_refusal(&Refusal::read(response), constrained);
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
    pub fn explain_finish(&self, finish: AnswerEnd) -> Option<ModelError> {
        match finish {
            AnswerEnd::Whole | AnswerEnd::CutOff => None,
            AnswerEnd::ContextFull => Some(self.context_full()),
            AnswerEnd::Declined(cause) => Some(self.declined(&cause)),
            AnswerEnd::Failed(cause) => Some(self.unavailable(&cause)),
        }
    }

    pub fn silent(&self, time: Duration) -> ModelError {
        ModelError::Silent {
            provider: self.provider.clone(),
            seconds: time.as_secs(),
        }
    }

    pub fn too_large(&self) -> ModelError {
        match self.model.clone() {
            model if model.is_empty() => self.wrong_service(&AbortReason::TooLarge.to_string()),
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
            Some(AbortReason::Silence(time)) => return self.silent(*time),
            Some(AbortReason::TooLarge) => return self.too_large(),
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

    fn explain_refusal(&self, refusal: &Refusal, constrained: bool) -> Failure {
        let (message, kind) = (&refusal.message, refusal.kind(&self.model));
        let (provider, cause) = (self.provider.clone(), self.tidy(message));
        let rejected = |next_step| Failure::new(self.rejected(message), next_step);
        let compact = || NextStep::Compact {
            size: lookup::size_named_in(refusal),
        };
        let may_be_schema = kind == Kind::BadRequest || refusal.says(SCHEMA);
        match kind {
            Kind::BadRequest | Kind::Outage | Kind::Other if constrained && may_be_schema => {
                rejected(NextStep::Simplify)
            }
            Kind::NoCredit | Kind::RateLimit | Kind::Outage => {
                self.explain_limit(kind, cause, Reset::of(refusal))
            }
            Kind::WrongKey => ModelError::Unauthorized { provider }.into(),
            Kind::ContextFull => Failure::new(self.context_full(), compact()),
            Kind::TooLarge => rejected(compact()),
            Kind::NoTools => rejected(NextStep::WithoutTools),
            Kind::StaleReasoning => rejected(NextStep::WithoutReasoning),
            Kind::BadRequest => rejected(NextStep::Guess),
            Kind::Other => rejected(NextStep::NextModel),
            Kind::Declined => self.declined(message).into(),
            Kind::WrongService => self.wrong_service(message).into(),
            Kind::NoSuchModel => Failure::from(ModelError::UnknownModel {
                provider,
                model: self.model.clone(),
                cause,
            }),
        }
    }

    /// The failure for one of the kinds that time can cure.
    fn explain_limit(&self, kind: Kind, cause: String, reset: Reset) -> Failure {
        let provider = self.provider.clone();
        let error = match (kind, reset) {
            (_, Reset::After(wait))
                if wait > LONGEST_WAIT || kind == Kind::NoCredit && !wait.is_zero() =>
            {
                ModelError::LimitReached {
                    provider,
                    cause,
                    resets_at: crate::timestamp_in(wait),
                }
            }
            (Kind::NoCredit, _) => ModelError::OutOfCredit { provider, cause },
            (_, Reset::Later) => {
                let error = ModelError::RateLimited { provider, cause };
                return Failure::new(error, NextStep::NextModel);
            }
            (Kind::RateLimit, _) => ModelError::RateLimited { provider, cause },
            _ => ModelError::Unavailable { provider, cause },
        };
        let mut failure = Failure::from(error);
        if let (NextStep::Retry { after, .. }, Reset::After(wait)) = (&mut failure.next_step, reset)
        {
            *after = Some(wait);
        }
        failure
    }

    fn context_full(&self) -> ModelError {
        ModelError::ContextFull {
            provider: self.provider.clone(),
            model: self.model.clone(),
        }
    }

    fn declined(&self, cause: &str) -> ModelError {
        ModelError::Declined {
            model: self.model.clone(),
            cause: self.tidy(cause),
        }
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
        let cause = self.other_keys.redact(&cause);
        let line = convene_protocol::text::one_line(&cause);
        clip(line.trim_end_matches('.'), 400)
    }
}
