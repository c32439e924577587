//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{CREATED_AT, Events, Wire, halves, items, named_event, text, texts};
use crate::model::{Call, Model, Refusal, Reply};

pub struct Anthropic;

impl Wire for Anthropic {
    fn read(&self, body: &Value, call: &mut Call) {
        if body["tool_choice"]["type"] != "none" {
            let name = |tool: &Value| text(&tool["name"]).to_owned();
            call.tools = items(&body["tools"]).iter().map(name).collect();
        }
        call.system += &texts(&body["system"]).concat();
        for (_, role, blocks) in turns(body) {
            call.step += usize::from(role == "assistant");
            for block in blocks {
                match (role, text(&block["type"])) {
                    ("system", "text") => call.system += text(&block["text"]),
                    ("user", "text") => call.hear(text(&block["text"])),
                    ("user", "image") => call.images.push(text(&block["source"]["data"]).into()),
                    ("user", "tool_result") => {
                        call.tool_results.push(texts(&block["content"]).concat());
                    }
                    _ => {}
                }
            }
        }
    }

    fn check_tool_results(&self, body: &Value) -> Result<(), Refusal> {
        let mut open: Vec<String> = Vec::new();
        let mut asked_at = 0;
        for (at, _, blocks) in turns(body) {
            for (index, block) in blocks.iter().enumerate() {
                if block["type"] != "tool_result" {
                    // Results come first in their message.
                    match open.is_empty() {
                        true => continue,
                        false => break,
                    }
                }
                let id = text(&block["tool_use_id"]);
                let Some(found) = open.iter().position(|call| call == id) else {
                    return Err(Refusal::invalid(format!(
                        "messages.{at}.content.{index}: unexpected `tool_use_id` found in `tool_result` blocks: {id}. Each `tool_result` block must have a corresponding `tool_use` block in the previous message."
                    )));
                };
                open.remove(found);
            }
            if !open.is_empty() {
                break;
            }
            let calls = blocks.iter().filter(|block| block["type"] == "tool_use");
            open.extend(calls.map(|block| text(&block["id"]).to_owned()));
            asked_at = at;
        }
        if open.is_empty() {
            return Ok(());
        }
        Err(Refusal::invalid(format!(
            "messages.{asked_at}: `tool_use` ids were found without `tool_result` blocks immediately after: {}. Each `tool_use` block must have a corresponding `tool_result` block in the next message.",
            open.join(", ")
        )))
    }

    fn error(&self, refusal: &Refusal) -> Value {
        let kind = match refusal.status.as_u16() {
            401 => "authentication_error",
            402 => "billing_error",
            403 => "permission_error",
            404 => "not_found_error",
            429 => "rate_limit_error",
            504 => "timeout_error",
            529 => "overloaded_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        let error = json!({"type": kind, "message": refusal.message});
        json!({"type": "error", "error": error, "request_id": "req_0"})
    }

    fn whole(&self, call: &Call, reply: &Reply) -> Value {
        let mut content = Vec::new();
        if let Some(signature) = &reply.signature {
            let thinking = Reply::REASONING;
            content.push(json!({"type": "thinking", "thinking": thinking, "signature": signature}));
        }
        if !reply.text.is_empty() {
            content.push(json!({"type": "text", "text": reply.text}));
        }
        for (index, (name, input)) in reply.calls.iter().enumerate() {
            let id = reply.id("toolu", index);
            content.push(json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        }
        json!({
            "type": "message", "id": format!("msg_{}", reply.number), "role": "assistant",
            "model": call.model, "content": content,
            "stop_reason": if reply.calls.is_empty() { "end_turn" } else { "tool_use" },
            "stop_sequence": null,
            // Unlike the others, it counts cached tokens apart from the input.
            "usage": {
                "input_tokens": reply.input.saturating_sub(reply.cached),
                "cache_creation_input_tokens": 0,
                "cache_read_input_tokens": reply.cached,
                "output_tokens": reply.output,
            },
        })
    }

    fn events(&self, call: &Call, reply: &Reply) -> Events {
        let whole = self.whole(call, reply);
        let mut begun = whole.clone();
        begun["content"] = json!([]);
        begun["stop_reason"] = Value::Null;
        begun["usage"]["output_tokens"] = json!(reply.output.min(1));
        let mut events = vec![
            json!({"type": "message_start", "message": begun}),
            json!({"type": "ping"}),
        ];
        // The text's block, and the place of its pieces among the events.
        let (mut text_index, mut text_at) = (0, events.len());
        for (index, block) in items(&whole["content"]).iter().enumerate() {
            let mut empty = block.clone();
            let deltas = match text(&block["type"]) {
                "text" => {
                    empty["text"] = json!("");
                    (text_index, text_at) = (index, events.len() + 1);
                    Vec::new()
                }
                "thinking" => {
                    (empty["thinking"], empty["signature"]) = (json!(""), json!(""));
                    vec![
                        json!({"type": "thinking_delta", "thinking": block["thinking"]}),
                        json!({"type": "signature_delta", "signature": block["signature"]}),
                    ]
                }
                _ => {
                    empty["input"] = json!({});
                    let piece = |it| json!({"type": "input_json_delta", "partial_json": it});
                    halves(&block["input"].to_string()).map(piece).into()
                }
            };
            let start = "content_block_start";
            events.push(json!({"type": start, "index": index, "content_block": empty}));
            events.extend(deltas.into_iter().map(|it| delta(index, it)));
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let stop = json!({"stop_reason": whole["stop_reason"], "stop_sequence": null});
        events.push(json!({"type": "message_delta", "delta": stop, "usage": whole["usage"]}));
        events.push(json!({"type": "message_stop"}));
        Events {
            after: events.split_off(text_at),
            before: events,
            text: Box::new(move |it| delta(text_index, json!({"type": "text_delta", "text": it}))),
        }
    }

    fn frame(&self, event: Value, _: usize) -> String {
        named_event(&event)
    }
}

fn delta(index: usize, delta: Value) -> Value {
    json!({"type": "content_block_delta", "index": index, "delta": delta})
}

/// Content as a list of blocks, which a string is short for.
pub fn blocks(content: &Value) -> Vec<Value> {
    match content {
        Value::String(text) => vec![json!({"type": "text", "text": text})],
        blocks => items(blocks).to_vec(),
    }
}

/// Messages in a row of one role count as one: its first index, its role and its blocks.
fn turns(body: &Value) -> Vec<(usize, &str, Vec<Value>)> {
    let mut turns: Vec<(usize, &str, Vec<Value>)> = Vec::new();
    for (at, message) in items(&body["messages"]).iter().enumerate() {
        let (role, blocks) = (text(&message["role"]), blocks(&message["content"]));
        match turns.last_mut() {
            Some((_, last, earlier)) if *last == role => earlier.extend(blocks),
            _ => turns.push((at, role, blocks)),
        }
    }
    turns
}

pub fn description(model: &Model) -> Value {
    json!({
        "type": "model", "id": model.name, "display_name": model.name,
        "created_at": CREATED_AT, "lifecycle": "active",
        "max_input_tokens": model.context, "max_tokens": model.output,
    })
}

pub fn model_list(models: &[Model]) -> Value {
    json!({
        "data": Value::from_iter(models.iter().map(description)), "has_more": false,
        "first_id": models.first().map(|it| it.name), "last_id": models.last().map(|it| it.name),
    })
}
