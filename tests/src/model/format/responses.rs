//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{
    CREATED, Events, Wire, chat::Chat, halves, inline_data, items, named_event, text, texts,
};
use crate::model::{Call, Refusal, Reply};

const CALLS: [&str; 3] = ["function_call", "custom_tool_call", "tool_search_call"];
const OUTPUTS: [&str; 3] = [
    "function_call_output",
    "custom_tool_call_output",
    "tool_search_output",
];

pub struct Responses;

impl Wire for Responses {
    fn read(&self, body: &Value, call: &mut Call) {
        if body["tool_choice"] != "none" {
            call.tools = tools(body).iter().map(Tool::full_name).collect();
        }
        call.system += text(&body["instructions"]);
        if let Some(text) = body["input"].as_str() {
            call.hear(text);
        }
        let mut answering = false;
        for item in items(&body["input"]) {
            let (kind, role) = (text(&item["type"]), text(&item["role"]));
            // One answer is several items.
            call.step += usize::from(is_answer(item) && !answering);
            answering = is_answer(item);
            let content = texts(&item["content"]);
            match role {
                "system" | "developer" => call.system += &content.concat(),
                "user" => content.into_iter().for_each(|text| call.hear(text)),
                _ if OUTPUTS.contains(&kind) => {
                    call.tool_results.push(texts(&item["output"]).concat());
                }
                _ => {}
            }
            let image = |part: &Value| inline_data(&part["image_url"]);
            let parts = items(&item["content"]);
            call.images.extend(parts.iter().filter_map(image));
        }
    }

    fn check_tool_results(&self, body: &Value) -> Result<(), Refusal> {
        let refuse = |message: String| Err(Refusal::invalid(message).param("input"));
        let mut open = Vec::new();
        for item in items(&body["input"]) {
            let (kind, id) = (text(&item["type"]), text(&item["call_id"]));
            if CALLS.contains(&kind) {
                open.push(id);
            } else if OUTPUTS.contains(&kind) {
                let Some(at) = open.iter().position(|call| *call == id) else {
                    return refuse(format!(
                        "No tool call found for function call output with call_id {id}."
                    ));
                };
                open.remove(at);
            }
        }
        match open.first() {
            Some(id) => refuse(format!("No tool output found for function call {id}.")),
            None => Ok(()),
        }
    }

    fn error(&self, refusal: &Refusal) -> Value {
        Chat.error(refusal)
    }

    fn whole(&self, call: &Call, reply: &Reply) -> Value {
        let mut whole = begun(call, reply);
        whole["status"] = json!("completed");
        whole["output"] = output(call, reply).into();
        whole["usage"] = json!({
            "input_tokens": reply.input,
            "input_tokens_details": {"cached_tokens": reply.cached, "cache_write_tokens": 0},
            "output_tokens": reply.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.total(),
        });
        if let Some(cost) = reply.cost {
            whole["usage"]["cost"] = json!(cost);
        }
        whole
    }

    fn events(&self, call: &Call, reply: &Reply) -> Events {
        let opening = ["response.created", "response.in_progress"];
        let opening = opening.map(|kind| json!({"type": kind, "response": begun(call, reply)}));
        let mut events = Vec::from(opening);
        for (index, item) in output(call, reply).iter().enumerate() {
            events.extend(item_events(index, item));
        }
        events.push(json!({"type": "response.completed", "response": self.whole(call, reply)}));
        // The text's one delta gives way to its pieces.
        let is_text = |event: &Value| event["type"] == "response.output_text.delta";
        let at = events.iter().position(is_text);
        let delta = at.map(|at| events.remove(at)).unwrap_or_default();
        let after = events.split_off(at.unwrap_or(2));
        Events {
            before: events,
            text: Box::new(move |text| with(&delta, json!({ "delta": text }))),
            after,
        }
    }

    fn frame(&self, mut event: Value, position: usize) -> String {
        event["sequence_number"] = json!(position);
        named_event(&event)
    }
}

/// Whether an item of the input is the model's own.
pub fn is_answer(item: &Value) -> bool {
    let kind = text(&item["type"]);
    item["role"] == "assistant" || kind == "reasoning" || CALLS.contains(&kind)
}

struct Tool<'a> {
    namespace: Option<&'a str>,
    definition: &'a Value,
}

impl Tool<'_> {
    /// A built-in tool has only a type.
    fn name(&self) -> &str {
        let name = self.definition["name"].as_str();
        name.unwrap_or(text(&self.definition["type"]))
    }

    fn full_name(&self) -> String {
        match self.namespace {
            None | Some("functions") => self.name().to_owned(),
            Some(namespace) => format!("{}__{}", namespace.trim_end_matches('_'), self.name()),
        }
    }
}

/// Those of the request, and those that items of its input add.
fn tools(body: &Value) -> Vec<Tool<'_>> {
    let holders = [body].into_iter().chain(items(&body["input"]));
    let mut tools = Vec::new();
    for tool in holders.flat_map(|holder| items(&holder["tools"])) {
        let (namespace, definitions) = match tool["type"] == "namespace" {
            true => (tool["name"].as_str(), items(&tool["tools"])),
            false => (None, std::slice::from_ref(tool)),
        };
        tools.extend(definitions.iter().map(|definition| Tool {
            namespace,
            definition,
        }));
    }
    tools
}

fn begun(call: &Call, reply: &Reply) -> Value {
    json!({
        "id": format!("resp_{}", reply.number), "object": "response", "created_at": CREATED,
        "status": "in_progress", "model": call.model, "output": [], "usage": null,
        "error": null, "incomplete_details": null,
        "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
    })
}

fn output(call: &Call, reply: &Reply) -> Vec<Value> {
    let mut output = Vec::new();
    if let Some(signature) = &reply.signature {
        output.push(json!({
            "type": "reasoning", "id": reply.id("rs", 0), "summary": [], "encrypted_content": signature,
        }));
    }
    if !reply.text.is_empty() {
        output.push(json!({
            "type": "message", "id": reply.id("msg", 0), "role": "assistant", "status": "completed",
            "content": [{"type": "output_text", "text": reply.text, "annotations": []}],
        }));
    }
    let offered = tools(&call.body);
    for (index, (name, arguments)) in reply.calls.iter().enumerate() {
        let tool = offered.iter().find(|tool| tool.full_name() == *name);
        let name = tool.map_or(name.as_str(), Tool::name);
        let mut item = match tool.map(|tool| text(&tool.definition["type"])) {
            Some("custom") => json!({
                "type": "custom_tool_call", "id": reply.id("ctc", index), "name": name,
                "input": arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned),
            }),
            Some("tool_search") => json!({
                "type": "tool_search_call", "id": reply.id("tsc", index), "execution": "client",
                "arguments": arguments, "status": "completed",
            }),
            _ => json!({
                "type": "function_call", "id": reply.id("fc", index), "name": name,
                "arguments": arguments.to_string(), "status": "completed",
            }),
        };
        item["call_id"] = json!(reply.id("call", index));
        if let Some(namespace) = tool.and_then(|tool| tool.namespace) {
            item["namespace"] = json!(namespace);
        }
        output.push(item);
    }
    output
}

/// An item is announced empty, filled in, and then sent whole.
fn item_events(index: usize, item: &Value) -> Vec<Value> {
    let place = json!({"output_index": index, "item_id": item["id"]});
    let in_pieces = |kind: &str, field: &str| {
        let delta = |piece| json!({"type": format!("response.{kind}.delta"), "delta": piece});
        let done = json!({"type": format!("response.{kind}.done"), field: item[field]});
        let [first, second] = halves(text(&item[field])).map(delta);
        vec![first, second, done]
    };
    let (empty, filling) = match text(&item["type"]) {
        "message" => {
            let part = &item["content"][0];
            let events = [
                json!({"type": "response.content_part.added", "part": with(part, json!({"text": ""}))}),
                json!({"type": "response.output_text.delta", "delta": part["text"], "logprobs": []}),
                json!({"type": "response.output_text.done", "text": part["text"], "logprobs": []}),
                json!({"type": "response.content_part.done", "part": part}),
            ];
            let events = events.map(|event| with(&event, json!({"content_index": 0})));
            let empty = json!({"content": [], "status": "in_progress"});
            (empty, events.into())
        }
        "function_call" => (
            json!({"arguments": "", "status": "in_progress"}),
            in_pieces("function_call_arguments", "arguments"),
        ),
        "custom_tool_call" => (
            json!({"input": ""}),
            in_pieces("custom_tool_call_input", "input"),
        ),
        // The SDK warns that it may be incomplete at first.
        "reasoning" => {
            let [begun, _] = halves(text(&item["encrypted_content"]));
            (json!({ "encrypted_content": begun }), Vec::new())
        }
        _ => (json!({}), Vec::new()),
    };
    let whole = |kind, item| json!({"type": kind, "output_index": index, "item": item});
    let mut events = vec![whole("response.output_item.added", with(item, empty))];
    events.extend(filling.into_iter().map(|event| with(&place, event)));
    events.push(whole("response.output_item.done", item.clone()));
    events
}

/// A copy of an object, with these fields set.
fn with(object: &Value, fields: Value) -> Value {
    let mut object = object.clone();
    for (name, value) in fields.as_object().into_iter().flatten() {
        object[name] = value.clone();
    }
    object
}
