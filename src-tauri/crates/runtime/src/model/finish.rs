//! What each provider's reason for ending an answer means.

use rig_core::{
    completion::{CompletionResponse, FinishReason},
    message::StopReason,
};

pub enum Finish {
    Whole,
    /// At the limit of one answer.
    CutOff,
    ContextFull,
    /// For its content, with the provider's explanation.
    Declined(String),
    Failed(String),
}

/// Where each format has the reason. A gateway passes on its upstream's in the first place.
const REASONS: [&str; 5] = [
    "/choices/0/native_finish_reason",
    "/choices/0/finish_reason",
    "/stop_reason",
    "/candidates/0/finishReason",
    "/incomplete_details/reason",
];
const EXPLANATIONS: [&str; 3] = [
    "/stop_details/explanation",
    "/candidates/0/finishMessage",
    "/choices/0/message/refusal",
];

impl Finish {
    pub fn of(response: &CompletionResponse) -> Self {
        let first = |places: &[&str]| {
            let text = |at: &&str| response.raw.pointer(at)?.as_str();
            places.iter().filter_map(text).find(|it| !it.is_empty())
        };
        let reason = first(&REASONS).unwrap_or_default();
        let explained = |cause: &str| first(&EXPLANATIONS).unwrap_or(cause).to_owned();
        let said = reason.to_lowercase();
        match (said.as_str(), response.finish_reason(), response.stop()) {
            ("model_context_window_exceeded", ..) => Self::ContextFull,
            ("continuation", ..) | (_, Some(FinishReason::Length), _) => Self::CutOff,
            ("sensitive" | "recitation" | "refusal", ..)
            | (_, Some(FinishReason::ContentFilter), _) => Self::Declined(explained(reason)),
            (.., StopReason::Error(cause) | StopReason::Aborted(cause)) => {
                Self::Failed(explained(&cause))
            }
            (_, Some(FinishReason::Other(reason)), _)
                if reason.contains("error") || reason.contains("insufficient") =>
            {
                Self::Failed(format!("the answer ended with “{reason}”"))
            }
            _ => Self::Whole,
        }
    }
}
