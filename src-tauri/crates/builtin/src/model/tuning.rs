//! What a request holds beside its messages and tools, in each API's words.

use convene_agent::json::merge;
use convene_protocol::Effort;
use serde_json::{Map, Value, json};

use super::{
    Catalog, Request,
    dialect::{Api, Dialect},
};

/// What Ollama is asked for when nobody has chosen. Its own default can be as small as 4,096
/// tokens, and a model's maximum may not fit in memory.
pub const OLLAMA_CONTEXT: u64 = 32_768;

/// Options that are written for chat completions, and where the Responses API has them.
const MOVED: [(&str, &[&str]); 5] = [
    ("response_format", &["text", "format"]),
    ("max_tokens", &["max_output_tokens"]),
    ("max_completion_tokens", &["max_output_tokens"]),
    ("reasoning_effort", &["reasoning", "effort"]),
    ("verbosity", &["text", "verbosity"]),
];
/// Options of chat completions that the Responses API refuses, and has nothing for.
const CHAT_ONLY: [&str; 7] = [
    "frequency_penalty",
    "logit_bias",
    "logprobs",
    "n",
    "presence_penalty",
    "seed",
    "stop",
];

/// The user's options come over all else.
pub fn fields(dialect: Dialect, catalog: Catalog, model: &str, request: &Request) -> Value {
    let effort = |it| effort(dialect.api, catalog, model, it);
    let mut fields = request.effort.map_or(json!({}), effort);
    let mut options = request.options.clone();
    let own = match dialect.api {
        Api::Responses => {
            for_responses(&mut options);
            // Nothing is kept at the provider. Reasoning comes back encrypted, to be stored here.
            json!({"store": false})
        }
        Api::Anthropic if dialect.drops_unbound_thinking => {
            let binding = json!({"prefix_mismatch_behavior": "drop_block"});
            json!({"thinking": {"type": "adaptive", "block_binding": binding}})
        }
        // Left to itself, it drops what does not fit and says nothing.
        Api::Ollama => {
            let size = request.context.unwrap_or(OLLAMA_CONTEXT);
            json!({"num_ctx": size, "truncate": false, "shift": false})
        }
        Api::Chat | Api::Anthropic | Api::Gemini => json!({}),
    };
    merge(&mut fields, own);
    merge(&mut fields, options.into());
    fields
}

fn effort(api: Api, catalog: Catalog, model: &str, effort: Effort) -> Value {
    let level = |highest| match effort {
        Effort::Max => highest,
        _ => <&str>::from(effort),
    };
    let thinking = |config| json!({"generationConfig": {"thinkingConfig": config}});
    match api {
        Api::Chat => json!({"reasoning_effort": level("xhigh")}),
        Api::Responses => {
            let has_max = catalog.entry(model).is_some_and(|it| it.max_effort);
            json!({"reasoning": {"effort": level(if has_max { "max" } else { "xhigh" })}})
        }
        Api::Anthropic => {
            json!({"thinking": {"type": "adaptive"}, "output_config": {"effort": level("max")}})
        }
        Api::Ollama => json!({"think": level("high")}),
        // Levels came with Gemini 3.
        Api::Gemini if model.contains("gemini-2") => {
            let budget = match effort {
                Effort::Low => 1024,
                Effort::Medium => 8192,
                Effort::High => 16_384,
                Effort::Max => 24_576,
            };
            thinking(json!({"thinkingBudget": budget}))
        }
        Api::Gemini => thinking(json!({"thinkingLevel": level("high")})),
    }
}

/// Convene chooses the API, so the user's options have to work on either.
fn for_responses(options: &mut Map<String, Value>) {
    options.retain(|name, _| !CHAT_ONLY.contains(&name.as_str()));
    if let Some(Value::Object(format)) = options.get_mut("response_format")
        && let Some(Value::Object(schema)) = format.remove("json_schema")
    {
        format.extend(schema);
    }
    for (name, path) in MOVED {
        if let (Some(value), [top, within @ ..]) = (options.remove(name), path) {
            let nested = (within.iter().rev()).fold(value, |value, name| json!({*name: value}));
            merge(options.entry(*top).or_insert(Value::Null), nested);
        }
    }
}

/// Changes to a request's body that the client library has no setting for.
#[derive(Clone, Default)]
pub struct Edits {
    /// Fields that the user's options set to null.
    omitted: Vec<String>,
    marks_cache: bool,
}

impl Edits {
    /// `None` if the body stays as it is.
    pub fn of(dialect: Dialect, request: &Request) -> Option<Self> {
        let nulls = request.options.iter().filter(|(_, value)| value.is_null());
        let omitted = Vec::from_iter(nulls.map(|(name, _)| name.clone()));
        let marks_cache = dialect.api == Api::Chat && dialect.marks_cache;
        (marks_cache || !omitted.is_empty()).then_some(Self {
            omitted,
            marks_cache,
        })
    }

    pub fn apply(&self, body: &mut Map<String, Value>) {
        body.retain(|name, _| !self.omitted.contains(name));
        let messages = body.get_mut("messages").and_then(Value::as_array_mut);
        // The mark on the system prompt covers the tools, which come before it.
        if let (true, Some([first, rest @ ..])) =
            (self.marks_cache, messages.map(Vec::as_mut_slice))
        {
            mark_for_cache(first);
            rest.last_mut().into_iter().for_each(mark_for_cache);
        }
    }
}

/// A mark goes on a part of a message, so plain text becomes one.
fn mark_for_cache(message: &mut Value) {
    let Some(content) = message.get_mut("content") else {
        return;
    };
    if content.as_str().is_some_and(|text| !text.is_empty()) {
        *content = json!([{"type": "text", "text": content.take()}]);
    }
    let mut parts = content.as_array_mut().into_iter().flatten();
    if let Some(text) = parts.rfind(|part| part["type"] == "text") {
        text["cache_control"] = json!({"type": "ephemeral"});
    }
}
