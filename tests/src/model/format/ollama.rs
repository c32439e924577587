//! Ollama's own API.

use serde_json::{Value, json};

use super::{CREATED_AT, Events, Wire, chat::Chat, items, text};
use crate::model::{Call, Model, Refusal, Reply};

pub struct Ollama;

impl Wire for Ollama {
    fn read(&self, body: &Value, call: &mut Call) {
        // A message has no parts, so a brief may follow other text in it, on a line of its own.
        let mut parted = body.clone();
        for message in parted["messages"].as_array_mut().into_iter().flatten() {
            let content = text(&message["content"]);
            if let Some(at) = content
                .rfind("\n[turn: ")
                .filter(|_| message["role"] == "user")
            {
                let (earlier, brief) = (&content[..at], &content[at + 1..]);
                message["content"] = json!([{ "text": earlier }, { "text": brief }]);
            }
        }
        Chat.read(&parted, call);
        let messages = items(&body["messages"]).iter();
        let images = messages.flat_map(|message| items(&message["images"]));
        call.images = images.map(|image| text(image).to_owned()).collect();
    }

    /// It gives the model whatever messages it gets.
    fn check_tool_results(&self, _: &Value) -> Result<(), Refusal> {
        Ok(())
    }

    fn error(&self, refusal: &Refusal) -> Value {
        json!({"error": refusal.message})
    }

    fn wants_stream(&self, call: &Call) -> bool {
        call.body["stream"] != false
    }

    fn whole(&self, call: &Call, reply: &Reply) -> Value {
        let mut whole = last_chunk(call, reply);
        whole["message"]["content"] = json!(reply.text);
        if reply.signature.is_some() {
            whole["message"]["thinking"] = json!(Reply::REASONING);
        }
        if !reply.calls.is_empty() {
            whole["message"]["tool_calls"] = tool_calls(reply);
        }
        whole
    }

    fn events(&self, call: &Call, reply: &Reply) -> Events {
        let mut after = Vec::new();
        if !reply.calls.is_empty() {
            after.push(chunk(&call.model, "tool_calls", tool_calls(reply)));
        }
        after.push(last_chunk(call, reply));
        let thinking = chunk(&call.model, "thinking", json!(Reply::REASONING));
        let model = call.model.clone();
        Events {
            before: Vec::from_iter(reply.signature.is_some().then_some(thinking)),
            text: Box::new(move |text| chunk(&model, "content", json!(text))),
            after,
        }
    }

    fn frame(&self, event: Value, _: usize) -> String {
        format!("{event}\n")
    }

    fn content_type(&self) -> &'static str {
        "application/x-ndjson"
    }
}

/// With one field of its message set.
fn chunk(model: &str, field: &str, value: Value) -> Value {
    let mut message = json!({"role": "assistant", "content": ""});
    message[field] = value;
    json!({"model": model, "created_at": CREATED_AT, "message": message, "done": false})
}

fn last_chunk(call: &Call, reply: &Reply) -> Value {
    let mut chunk = chunk(&call.model, "content", json!(""));
    chunk["done"] = json!(true);
    chunk["done_reason"] = json!("stop");
    chunk["prompt_eval_count"] = json!(reply.input);
    chunk["eval_count"] = json!(reply.output);
    chunk
}

fn tool_calls(reply: &Reply) -> Value {
    let calls = reply.calls.iter().enumerate();
    Value::from_iter(calls.map(|(index, (name, arguments))| {
        let function = json!({"index": index, "name": name, "arguments": arguments});
        json!({"id": reply.id("call", index), "function": function})
    }))
}

fn details() -> Value {
    json!({"format": "gguf", "family": "llama", "parameter_size": "8B", "quantization_level": "Q4_K_M"})
}

pub fn description(model: &Model) -> Value {
    let mut capabilities = vec!["completion", "tools", "vision"];
    capabilities.extend(model.reasons.then_some("thinking"));
    json!({
        "modified_at": CREATED_AT, "details": details(),
        "model_info": {"general.architecture": "llama", "llama.context_length": model.context},
        "capabilities": capabilities,
    })
}

pub fn model_list(models: &[Model]) -> Value {
    let entry = |model: &Model| {
        json!({
            "name": model.name, "model": model.name, "modified_at": CREATED_AT,
            "size": 5_000_000_000_u64, "digest": "0".repeat(64), "details": details(),
        })
    };
    json!({"models": Value::from_iter(models.iter().map(entry))})
}
