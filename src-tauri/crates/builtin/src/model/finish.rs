//! What each provider's reason for ending an answer means.

use rig_core::{
    completion::{CompletionResponse, FinishReason},
    message::StopReason,
};
use serde_json::Value;

/// How an answer ended, in more detail than the library's `FinishReason` gives.
pub enum AnswerEnd {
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
const EXPLANATIONS: [&str; 2] = ["/stop_details/explanation", "/candidates/0/finishMessage"];

impl AnswerEnd {
    pub fn of(response: &CompletionResponse) -> Self {
        if let Some(refusal) = refusal(&response.raw) {
            return Self::Declined(refusal.to_owned());
        }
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

/// OpenAI's models decline in a field of its own, and then end as usual.
fn refusal(reply: &Value) -> Option<&str> {
    let items = reply["output"].as_array().into_iter().flatten();
    let parts = items.filter_map(|item| item["content"].as_array());
    let places = parts.flatten().chain([&reply["choices"][0]["message"]]);
    let mut refusals = places.filter_map(|place| place["refusal"].as_str());
    refusals.find(|text| !text.is_empty())
}
