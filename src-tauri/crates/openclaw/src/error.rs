//! What goes wrong with a gateway, and how the user is told.

use convene_protocol::{Error, GatewayError, text::clip};
use serde_json::Value;

use crate::{Target, text};

/// Characters of a gateway's own words in an error.
const QUOTED: usize = 500;

pub type ClientResult<T> = Result<T, ClientError>;

#[derive(Clone, Debug)]
pub enum ClientError {
    /// There is no connection, and another may succeed.
    Lost(String),
    /// The gateway answered that it is starting or stopping.
    NotReady(String),
    /// The gateway answered no.
    Refused(Refusal),
    Fatal(Error),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal(pub Value);

impl ClientError {
    pub fn of_response(frame: &Value) -> Self {
        let refusal = Refusal(frame["error"].clone());
        let error = &refusal.0;
        let passes = error["retryable"] == true || error["retryAfterMs"].is_number();
        match refusal.is_unavailable() && passes {
            true => Self::NotReady(refusal.message().to_owned()),
            false => Self::Refused(refusal),
        }
    }
}

impl From<Error> for ClientError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<GatewayError> for ClientError {
    fn from(error: GatewayError) -> Self {
        Self::Fatal(error.into())
    }
}

impl Refusal {
    pub fn message(&self) -> &str {
        text(&self.0["message"])
    }

    pub fn is_about_a_folder(&self) -> bool {
        let signs = ["cwd", "ENOENT", "ENOTDIR", "EACCES", "EPERM"];
        signs.iter().any(|sign| self.message().contains(sign))
    }

    pub fn is_unavailable(&self) -> bool {
        self.0["code"] == "UNAVAILABLE"
    }

    pub fn is_about_the_agent(&self) -> bool {
        self.message().to_lowercase().contains("unknown agent")
    }

    fn detail(&self, name: &str) -> &str {
        text(&self.0["details"][name])
    }
}

impl Target {
    pub(crate) fn error(&self, fault: ClientError) -> Error {
        match fault {
            ClientError::Lost(cause) | ClientError::NotReady(cause) => GatewayError::Unreachable {
                gateway: self.name.clone(),
                address: self.address(),
                cause: self.quote(&cause),
            }
            .into(),
            ClientError::Refused(refusal) => self.refused(&refusal).into(),
            ClientError::Fatal(error) => error,
        }
    }

    pub(crate) fn refused(&self, refusal: &Refusal) -> GatewayError {
        let gateway = self.name.clone();
        // The user is told to run a command with this in it, so it must be no more than an id.
        let request = refusal.detail("requestId").to_owned();
        let is_id = request.starts_with(|c: char| c.is_ascii_alphanumeric())
            && request
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b == b'-');
        match refusal.detail("code") {
            "PROTOCOL_MISMATCH" => GatewayError::Version { gateway },
            "PAIRING_REQUIRED" if is_id => GatewayError::Pairing { gateway, request },
            "MISSING_SCOPE" => GatewayError::MissingScope {
                gateway,
                scope: self.quote(refusal.detail("missingScope")),
            },
            "AUTH_TOKEN_MISSING"
            | "AUTH_TOKEN_MISMATCH"
            | "AUTH_PASSWORD_MISSING"
            | "AUTH_PASSWORD_MISMATCH"
            | "AUTH_DEVICE_TOKEN_MISMATCH"
            | "AUTH_REQUIRED"
            | "AUTH_UNAUTHORIZED"
            | "DEVICE_IDENTITY_REQUIRED" => GatewayError::Unauthorized { gateway },
            _ => GatewayError::Refused {
                gateway,
                cause: self.quote(refusal.message()),
            },
        }
    }

    pub(crate) fn no_folder(&self, refusal: &Refusal) -> GatewayError {
        GatewayError::NoFolder {
            gateway: self.name.clone(),
            cause: self.quote(refusal.message()),
        }
    }

    pub(crate) fn wrong_service(&self, cause: impl ToString) -> ClientError {
        ClientError::from(GatewayError::WrongService {
            address: self.address(),
            cause: self.quote(&cause.to_string()),
        })
    }

    /// A peer's words, fit for the middle of a sentence. Even a short token goes: it may be a password.
    pub(crate) fn quote(&self, words: &str) -> String {
        let words = match self.token().map(|token| token.expose()) {
            None | Some("") => words.to_owned(),
            Some(token) => words.replace(token, "[key]"),
        };
        clip(words.trim().trim_end_matches('.'), QUOTED)
    }
}
