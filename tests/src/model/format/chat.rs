//! OpenAI's chat completions.

use serde_json::{Value, json};

use super::{CREATED, Events, Wire, halves, inline_data, items, text, texts};
use crate::model::{Call, Model, Refusal, Reply};

pub struct Chat;

impl Wire for Chat {
    fn read(&self, body: &Value, call: &mut Call) {
        if body["tool_choice"] != "none" {
            let name = |tool: &Value| text(&tool["function"]["name"]).to_owned();
            call.tools = items(&body["tools"]).iter().map(name).collect();
        }
        for message in items(&body["messages"]) {
            let texts = texts(&message["content"]);
            match text(&message["role"]) {
                "system" | "developer" => call.system += &texts.concat(),
                "assistant" => call.step += 1,
                "tool" => call.tool_results.push(texts.concat()),
                _ => texts.into_iter().for_each(|text| call.hear(text)),
            }
            let image = |part: &Value| inline_data(&part["image_url"]["url"]);
            let parts = items(&message["content"]);
            call.images.extend(parts.iter().filter_map(image));
        }
    }

    fn check_tool_results(&self, body: &Value) -> Result<(), Refusal> {
        let mut open: Vec<&str> = Vec::new();
        for message in items(&body["messages"]) {
            if message["role"] == "tool" {
                let Some(at) = open.iter().position(|id| message["tool_call_id"] == *id) else {
                    let message = "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.";
                    return Err(Refusal::invalid(message).param("messages"));
                };
                open.remove(at);
            } else if open.is_empty() {
                let calls = items(&message["tool_calls"]);
                open.extend(calls.iter().map(|it| text(&it["id"])));
            } else {
                break;
            }
        }
        if open.is_empty() {
            return Ok(());
        }
        let message = format!(
            "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: {}",
            open.join(", ")
        );
        Err(Refusal::invalid(message).param("messages"))
    }

    fn error(&self, refusal: &Refusal) -> Value {
        let kind = match refusal.status.is_server_error() {
            true => "server_error",
            false => "invalid_request_error",
        };
        json!({"error": {
            "message": refusal.message, "type": kind, "param": refusal.param, "code": refusal.code,
        }})
    }

    fn whole(&self, call: &Call, reply: &Reply) -> Value {
        let mut message = json!({"role": "assistant", "content": reply.text});
        if !reply.calls.is_empty() {
            let calls = reply.calls.iter().enumerate();
            message["tool_calls"] = Value::from_iter(calls.map(|(index, (name, arguments))| {
                let function = json!({"name": name, "arguments": arguments.to_string()});
                json!({"id": reply.id("call", index), "type": "function", "function": function})
            }));
        }
        let mut whole = envelope(call, reply, "chat.completion");
        whole["choices"] =
            json!([{"index": 0, "message": message, "finish_reason": reason(reply)}]);
        whole["usage"] = usage(reply);
        whole
    }

    fn events(&self, call: &Call, reply: &Reply) -> Events {
        let mut last = envelope(call, reply, "chat.completion.chunk");
        let empty = last.clone();
        let chunk = move |delta: Value, reason: Option<&str>| {
            let mut chunk = empty.clone();
            chunk["choices"] = json!([{"index": 0, "delta": delta, "finish_reason": reason}]);
            chunk
        };
        let mut after = Vec::new();
        for (index, (name, arguments)) in reply.calls.iter().enumerate() {
            let arguments = arguments.to_string();
            let [first, second] = halves(&arguments);
            let pieces = [
                json!({
                    "index": index, "id": reply.id("call", index), "type": "function",
                    "function": {"name": name, "arguments": first},
                }),
                json!({"index": index, "function": {"arguments": second}}),
            ];
            after.extend(pieces.map(|piece| chunk(json!({"tool_calls": [piece]}), None)));
        }
        last["usage"] = usage(reply);
        after.extend([chunk(json!({}), Some(reason(reply))), last, json!("[DONE]")]);
        Events {
            before: vec![chunk(json!({"role": "assistant", "content": ""}), None)],
            text: Box::new(move |text| chunk(json!({ "content": text }), None)),
            after,
        }
    }

    fn frame(&self, event: Value, _: usize) -> String {
        match event {
            Value::String(end) => format!("data: {end}\n\n"),
            chunk => format!("data: {chunk}\n\n"),
        }
    }
}

fn envelope(call: &Call, reply: &Reply, object: &str) -> Value {
    json!({
        "id": format!("chatcmpl-{}", reply.number), "object": object, "created": CREATED,
        "model": call.model, "choices": [],
    })
}

fn reason(reply: &Reply) -> &'static str {
    match reply.calls.is_empty() {
        true => "stop",
        false => "tool_calls",
    }
}

fn usage(reply: &Reply) -> Value {
    let mut usage = json!({
        "prompt_tokens": reply.input,
        "completion_tokens": reply.output,
        "total_tokens": reply.total(),
        "prompt_tokens_details": {"cached_tokens": reply.cached},
    });
    if let Some(cost) = reply.cost {
        usage["cost"] = json!(cost);
    }
    usage
}

pub fn description(model: &Model) -> Value {
    json!({"id": model.name, "object": "model", "created": CREATED, "owned_by": "system"})
}

pub fn model_list(models: &[Model]) -> Value {
    json!({"object": "list", "data": Value::from_iter(models.iter().map(description))})
}
