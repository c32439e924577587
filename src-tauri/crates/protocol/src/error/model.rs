//! Why a model gave no answer.

use crate::Timestamp;

coded! {
    /// `provider` is the name that the user gave it. `cause` is the server's or the system's own words.
    pub enum ModelError {
        NoModel,
        /// This and the next two are warnings: the call worked without what was refused.
        EffortRefused {
            cause: String,
        },
        TemperatureRefused {
            cause: String,
        },
        ImagesRefused {
            cause: String,
        },
        BadAddress {
            provider: String,
        },
        /// The key cannot be sent in a header.
        BadKey {
            provider: String,
        },
        Unreachable {
            provider: String,
            address: String,
            cause: String,
        },
        /// Something answers at the address, but not as this kind of provider does.
        WrongService {
            provider: String,
            address: String,
            cause: String,
        },
        Unauthorized {
            provider: String,
        },
        UnknownModel {
            provider: String,
            model: String,
            cause: String,
        },
        RateLimited {
            provider: String,
            cause: String,
        },
        OutOfCredit {
            provider: String,
            cause: String,
        },
        /// A rate or usage limit whose end the provider has named.
        LimitReached {
            provider: String,
            cause: String,
            resets_at: Timestamp,
        },
        /// The server failed, or the connection broke.
        Unavailable {
            provider: String,
            cause: String,
        },
        Silent {
            provider: String,
            seconds: u64,
        },
        Rejected {
            provider: String,
            cause: String,
        },
        /// The model, or a filter before it, would not answer for reasons of content.
        Declined {
            model: String,
            cause: String,
        },
        ContextFull {
            provider: String,
            model: String,
        },
        AnswerCutOff {
            model: String,
        },
        /// It went beyond a limit that no real answer comes near.
        AnswerTooLarge {
            model: String,
        },
        /// Its calls were cut off or malformed, several times in a row.
        BrokenToolCall {
            model: String,
            tool: String,
        },
        /// It wrote its calls as text, several times in a row.
        CallsAsText {
            model: String,
            tool: String,
        },
        /// A warning: it wrote a call as text, and went on properly once it was told.
        CalledAsText {
            model: String,
        },
        RepeatedCall {
            model: String,
            tool: String,
        },
        TooManySteps {
            model: String,
            steps: u32,
        },
        UnreadableHistory {
            cause: String,
        },
    }
}

impl ModelError {
    /// Whether waiting or paying cures it.
    pub fn is_limit(&self) -> bool {
        matches!(
            self,
            Self::RateLimited { .. } | Self::OutOfCredit { .. } | Self::LimitReached { .. }
        )
    }

    pub fn resets_at(&self) -> Option<Timestamp> {
        match self {
            Self::LimitReached { resets_at, .. } => Some(*resets_at),
            _ => None,
        }
    }
}
