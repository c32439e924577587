//! A session's history, as a model is shown it.

use crate::step::{Answer, Call};

pub enum Message<'a> {
    User(&'a str),
    Answer(&'a Answer),
    Result {
        call: &'a Call,
        text: &'a str,
        failed: bool,
    },
}

/// Four bytes make about one token of English or code, and of Chinese or Japanese too, whose
/// characters take three bytes each.
pub fn tokens_in(bytes: usize) -> u64 {
    bytes.div_ceil(4) as u64
}

impl Message<'_> {
    pub fn is_answer(&self) -> bool {
        matches!(self, Self::Answer(_))
    }

    pub fn bytes(&self) -> usize {
        let call = |call: &Call| serde_json::to_vec(&call.arguments).map_or(0, |json| json.len());
        match self {
            Self::User(text) | Self::Result { text, .. } => text.len(),
            Self::Answer(answer) => answer.text().len() + answer.calls().map(call).sum::<usize>(),
        }
    }
}
