//! Between our stored answers and the client library's messages.

use convene_agent::{
    Message,
    step::{Answer, Call, Content, Part, Source},
};
use rig_core::{
    completion::CompletionResponse,
    message::{
        self as rig, AssistantContent, AssistantMessage, CallId, ImageMediaType, MimeType, Opaque,
        Origin, Reasoning, Text, ToolCall, ToolFunction, ToolName, ToolResult, ToolResultContent,
        UserContent,
    },
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Request, Tokens};

/// The deepest nesting of a tool's arguments. Storing them adds levels, and JSON is read back to a depth of 128 only.
const MAX_DEPTH: usize = 64;
const TOOL_IMAGES: &str =
    "[The images that those tools gave, in order. They are not from the user.]";

pub fn answer(response: &CompletionResponse, request: &Request, cut_off: bool) -> Answer {
    let mut parts: Vec<Part> = response.choice.iter().filter_map(part).collect();
    if response.origin.api.to_string() == "openai.chat" {
        for part in &mut parts {
            part.native.take_if(|item| is_plain_call(item));
        }
    }
    // Arguments that were cut off can still parse, when none of them had arrived.
    if let Some(Content::Call(call)) = parts.last_mut().map(|part| &mut part.content) {
        call.broken |= cut_off;
    }
    let origin = &response.origin;
    let source = Source {
        api: origin.api.to_string(),
        provider: origin.provider.clone(),
        model: origin.model.clone(),
        context: origin.context.map(|context| json!(context)),
        restarts_reasoning: request.without_reasoning,
    };
    Answer {
        parts,
        cut_off,
        source: Some(source),
    }
}

pub fn tokens(response: &CompletionResponse) -> Tokens {
    // No request is free, so a server that reports zero has not counted.
    let counted = |count: Option<u64>| count.filter(|count| *count > 0);
    // Kimi has it beside the other counts.
    let beside = response.raw["usage"]["cached_tokens"].as_u64();
    Tokens {
        input: counted(response.usage.input_tokens),
        cached: response.usage.cached_input_tokens.or(beside).unwrap_or(0),
        output: match counted(response.usage.input_tokens) {
            Some(_) => response.usage.output_tokens,
            None => counted(response.usage.output_tokens),
        },
        written: response.usage.cache_creation_input_tokens.unwrap_or(0),
        cost: None,
    }
}

/// What an OpenAI-compatible server says that it charged. For the other kinds, the library's
/// figure is only a list price of its own.
pub fn charged(response: &CompletionResponse) -> Option<u64> {
    let usage = &response.raw["usage"];
    // With the user's own key behind it, OpenRouter gives only its fee as the cost.
    let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64();
    let upstream = upstream.filter(|_| usage["is_byok"] == true);
    let dollars = response.usage.cost.as_ref()?.total + upstream.unwrap_or(0.0);
    (dollars >= 0.0).then(|| (dollars * 1e6).round() as u64)
}

/// Whether an item of chat completions is a call that has only what the library writes by itself.
/// Kept, it would store the arguments twice, and be hashed several times for each later request.
fn is_plain_call(item: &Value) -> bool {
    let has_only = |object: &Value, known: &[&str]| {
        let fields = object.as_object();
        fields.is_some_and(|it| it.keys().all(|key| known.contains(&key.as_str())))
    };
    has_only(item, &["id", "index", "type", "function"])
        && item.get("type").is_none_or(|kind| kind == "function")
        && has_only(&item["function"], &["name", "arguments"])
}

fn deeper_than(levels: usize, value: &Value) -> bool {
    let deep = |inner| deeper_than(levels - 1, inner);
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(deep),
        Value::Object(fields) => levels == 0 || fields.values().any(deep),
        _ => false,
    }
}

fn part(block: &AssistantContent) -> Option<Part> {
    let mut native = block.native_item().cloned();
    let content = match block {
        AssistantContent::Text(text) => Content::Text {
            text: text.text.clone(),
        },
        AssistantContent::Reasoning(reasoning) => Content::Reasoning {
            text: reasoning.text.clone(),
            redacted: reasoning.redacted,
        },
        AssistantContent::ToolCall(call) => {
            let arguments = &call.function.arguments;
            let too_deep = arguments.values().any(|it| deeper_than(MAX_DEPTH - 1, it));
            native = native.filter(|_| !too_deep);
            // Some servers leave a token of the model's own after the name.
            let name = call.function.name.to_string();
            Content::Call(Call {
                id: call.id.to_string(),
                tool: name.split_once("<|").map_or(&*name, |it| it.0).to_owned(),
                arguments: if too_deep {
                    Map::new()
                } else {
                    arguments.clone()
                },
                broken: too_deep || call.function.invalid_arguments.is_some(),
            })
        }
        AssistantContent::Opaque(opaque) if opaque.replay => {
            native = Some(opaque.item.clone());
            Content::Opaque
        }
        _ => return None,
    };
    let native = native.filter(|it| !deeper_than(MAX_DEPTH + 8, it));
    Some(Part { content, native })
}

pub fn messages(request: &Request) -> Vec<rig::Message> {
    let restarts = |message: &Message| match message {
        Message::Answer(answer) => answer.source.iter().any(|it| it.restarts_reasoning),
        _ => false,
    };
    let reasoning_from = match request.without_reasoning {
        true => request.messages.len(),
        false => request.messages.iter().rposition(restarts).unwrap_or(0),
    };
    let mut messages = Vec::new();
    for (at, ours) in request.messages.iter().enumerate() {
        messages.extend(message(ours, at >= reasoning_from));
        let images = request.images.iter().filter(|(place, _)| *place == at);
        let images = Vec::from_iter(images.map(|(_, image)| {
            let kind = ImageMediaType::from_mime_type(image.media_type);
            UserContent::image_base64(image.base64.clone(), kind, None)
        }));
        // Chat completions and Ollama take no image within a tool's result.
        if matches!(ours, Message::Result { .. }) && !images.is_empty() {
            messages.push(rig::Message::user(TOOL_IMAGES));
        }
        if let Some(rig::Message::User { content }) = messages.last_mut() {
            content.extend(images);
        }
    }
    messages
}

/// `None` for a message with nothing in it, which providers refuse.
fn message(message: &Message, with_reasoning: bool) -> Option<rig::Message> {
    Some(match *message {
        Message::User(text) if text.trim().is_empty() => return None,
        Message::User(text) => rig::Message::user(text),
        Message::Answer(answer) => {
            let is_said =
                |part: &&Part| matches!(part.content, Content::Text { .. } | Content::Call(_));
            let is_sent = |part: &&Part| with_reasoning || is_said(part);
            let content = Vec::from_iter(answer.parts.iter().filter(is_sent).filter_map(block));
            if content.is_empty() {
                return None;
            }
            // With no origin, the library leaves out the signatures on the other parts too.
            let source = answer.source.as_ref().filter(|_| with_reasoning);
            rig::Message::Assistant(AssistantMessage::new(content).with_origin(source.map(origin)))
        }
        Message::Result { call, text, failed } => rig::Message::User {
            content: vec![UserContent::ToolResult(ToolResult {
                call: CallId::from_wire(&call.id),
                name: ToolName::new(&call.tool).ok()?,
                content: vec![ToolResultContent::Text(Text::new(text))],
                is_error: failed,
            })],
        },
    })
}

fn block(part: &Part) -> Option<AssistantContent> {
    let block = match &part.content {
        Content::Text { text } => AssistantContent::Text(Text::new(text)),
        Content::Reasoning { text, redacted } => AssistantContent::Reasoning(Reasoning {
            redacted: *redacted,
            ..Reasoning::new(text)
        }),
        Content::Call(call) => {
            let name = ToolName::new(&call.tool).ok()?;
            let function = ToolFunction::new(name, call.arguments.clone().into());
            AssistantContent::ToolCall(ToolCall::from_wire(&call.id, function))
        }
        Content::Opaque => AssistantContent::Opaque(Opaque {
            item: part.native.clone()?,
            replay: true,
        }),
    };
    Some(match &part.native {
        Some(item) => block.with_native(item.clone()),
        None => block,
    })
}

fn origin(source: &Source) -> Origin {
    // Without a context that it can read, the library leaves out the reasoning bound to it.
    let context = source.context.as_ref();
    Origin {
        context: context.and_then(|context| Deserialize::deserialize(context).ok()),
        ..Origin::new(source.api.clone(), &source.provider, &source.model)
    }
}
