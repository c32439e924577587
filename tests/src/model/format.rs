//! The wire formats. Each reads a request into a [`Call`], and writes a [`Reply`] in its own way.

pub(super) mod anthropic;
pub(super) mod chat;
pub(super) mod gemini;
pub(super) mod ollama;
pub(super) mod responses;

use serde_json::Value;

use super::{Call, Refusal, Reply};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    /// OpenAI's chat completions, which many other servers copy.
    #[default]
    Chat,
    /// OpenAI's Responses API.
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

impl Format {
    pub(super) fn wire(self) -> &'static dyn Wire {
        match self {
            Self::Chat => &chat::Chat,
            Self::Responses => &responses::Responses,
            Self::Anthropic => &anthropic::Anthropic,
            Self::Gemini => &gemini::Gemini,
            Self::Ollama => &ollama::Ollama,
        }
    }
}

pub(super) trait Wire: Sync {
    /// Fills in what the body says: the system prompt, the tools and the conversation.
    fn read(&self, body: &Value, call: &mut Call);

    /// Wants each tool call answered, once, before anything else is said.
    fn check_tool_results(&self, body: &Value) -> Result<(), Refusal>;

    fn error(&self, refusal: &Refusal) -> Value;

    fn wants_stream(&self, call: &Call) -> bool {
        call.body["stream"] == true
    }

    /// The reply to a request that wants no stream.
    fn whole(&self, call: &Call, reply: &Reply) -> Value;

    fn events(&self, call: &Call, reply: &Reply) -> Events;

    /// An event as it is sent, given its position in the stream.
    fn frame(&self, event: Value, position: usize) -> String;

    fn content_type(&self) -> &'static str {
        "text/event-stream"
    }
}

/// A stream, apart from the pieces of its text, which come between `before` and `after`.
pub(super) struct Events {
    pub before: Vec<Value>,
    pub text: Box<dyn Fn(&str) -> Value + Send>,
    pub after: Vec<Value>,
}

/// The Unix time at which every reply and model claims to have been made.
const CREATED: u64 = 1_767_225_600;
const CREATED_AT: &str = "2026-01-01T00:00:00Z";

/// A server-sent event that is named for its type.
fn named_event(event: &Value) -> String {
    format!("event: {}\ndata: {event}\n\n", text(&event["type"]))
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Content is one string, or a list of parts of which some have text.
fn texts(content: &Value) -> Vec<&str> {
    match content {
        Value::String(text) => vec![text],
        parts => Vec::from_iter(items(parts).iter().filter_map(|it| it["text"].as_str())),
    }
}

/// The base64 in a `data:` address.
fn inline_data(url: &Value) -> Option<String> {
    Some(text(url).split_once(";base64,")?.1.to_owned())
}

pub(super) fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2))
        .into()
}
