//! The Gemini API.

use serde_json::{Value, json};

use super::{Events, Wire, items, text, texts};
use crate::model::{Call, Model, Refusal, Reply};

pub struct Gemini;

impl Wire for Gemini {
    fn read(&self, body: &Value, call: &mut Call) {
        let named = call.path.split_once("/models/").unwrap_or_default().1;
        call.model = named.split(':').next().unwrap_or_default().to_owned();
        if body["toolConfig"]["functionCallingConfig"]["mode"] != "NONE" {
            let tools = items(&body["tools"]).iter();
            let functions = tools.flat_map(|tool| items(&tool["functionDeclarations"]));
            call.tools = functions.map(|it| text(&it["name"]).to_owned()).collect();
        }
        call.system += &texts(&body["systemInstruction"]["parts"]).concat();
        for turn in turns(body) {
            if is_models(&turn[0]) {
                call.step += 1;
                continue;
            }
            for part in parts(turn) {
                if let Some(text) = part["text"].as_str() {
                    call.hear(text);
                } else if let Some(data) = part["inlineData"]["data"].as_str() {
                    call.images.push(data.to_owned());
                } else if let Some(response) = part.get("functionResponse") {
                    call.tool_results.push(result(&response["response"]));
                }
            }
        }
    }

    fn check_tool_results(&self, body: &Value) -> Result<(), Refusal> {
        let count = |turn, field| parts(turn).filter(|it| it[field].is_object()).count();
        let mut open = 0;
        for turn in turns(body) {
            let responses = count(turn, "functionResponse");
            if open == 0 && responses > 0 {
                return Err(Refusal::invalid(
                    "Please ensure that function response turn comes immediately after a function call turn.",
                ));
            } else if responses != open {
                break;
            }
            open = count(turn, "functionCall");
        }
        match open {
            0 => Ok(()),
            _ => Err(Refusal::invalid(
                "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.",
            )),
        }
    }

    fn error(&self, refusal: &Refusal) -> Value {
        let code = refusal.status.as_u16();
        let status = match code {
            401 => "UNAUTHENTICATED",
            403 => "PERMISSION_DENIED",
            404 => "NOT_FOUND",
            429 => "RESOURCE_EXHAUSTED",
            503 => "UNAVAILABLE",
            504 => "DEADLINE_EXCEEDED",
            500.. => "INTERNAL",
            _ => "INVALID_ARGUMENT",
        };
        let mut error = json!({"code": code, "message": refusal.message, "status": status});
        if let Some(reason) = refusal.code {
            let kind = "type.googleapis.com/google.rpc.ErrorInfo";
            error["details"] =
                json!([{"@type": kind, "reason": reason, "domain": "googleapis.com"}]);
        }
        json!({ "error": error })
    }

    fn wants_stream(&self, call: &Call) -> bool {
        call.path.contains(":streamGenerateContent")
    }

    fn whole(&self, call: &Call, reply: &Reply) -> Value {
        last_chunk(call, reply, &reply.text)
    }

    fn events(&self, call: &Call, reply: &Reply) -> Events {
        let (model, number) = (call.model.clone(), reply.number);
        Events {
            before: Vec::new(),
            text: Box::new(move |text| chunk(&model, number, vec![json!({ "text": text })])),
            after: vec![last_chunk(call, reply, "")],
        }
    }

    fn frame(&self, event: Value, _: usize) -> String {
        format!("data: {event}\r\n\r\n")
    }
}

pub fn is_models(content: &Value) -> bool {
    content["role"] == "model"
}

/// Contents in a row from one side count as one turn.
fn turns(body: &Value) -> impl Iterator<Item = &[Value]> {
    items(&body["contents"]).chunk_by(|one, next| is_models(one) == is_models(next))
}

fn parts(turn: &[Value]) -> impl Iterator<Item = &Value> {
    turn.iter().flat_map(|content| items(&content["parts"]))
}

/// A result has to be an object, so clients put their text under a name of their choice.
fn result(response: &Value) -> String {
    let values = Vec::from_iter(response.as_object().into_iter().flat_map(|it| it.values()));
    match values[..] {
        [Value::String(text)] => text.clone(),
        _ => response.to_string(),
    }
}

fn chunk(model: &str, number: usize, parts: Vec<Value>) -> Value {
    json!({
        "candidates": [{"content": {"role": "model", "parts": parts}, "index": 0}],
        "modelVersion": model, "responseId": format!("response-{number}"),
    })
}

fn last_chunk(call: &Call, reply: &Reply, text: &str) -> Value {
    let mut parts = Vec::new();
    if !text.is_empty() || reply.calls.is_empty() {
        parts.push(json!({ "text": text }));
    }
    for (index, (name, arguments)) in reply.calls.iter().enumerate() {
        let id = reply.id("call", index);
        parts.push(json!({"functionCall": {"id": id, "name": name, "args": arguments}}));
    }
    if let Some(signature) = &reply.signature {
        // On the first call, or else on the last text, even an empty one.
        let at = parts.len() - reply.calls.len().max(1);
        parts[at]["thoughtSignature"] = json!(signature);
    }
    let mut chunk = chunk(&call.model, reply.number, parts);
    chunk["candidates"][0]["finishReason"] = json!("STOP");
    chunk["usageMetadata"] = json!({
        "promptTokenCount": reply.input, "cachedContentTokenCount": reply.cached,
        "candidatesTokenCount": reply.output, "totalTokenCount": reply.total(),
    });
    chunk
}

pub fn description(model: &Model) -> Value {
    json!({
        "name": format!("models/{}", model.name), "displayName": model.name, "version": "001",
        "inputTokenLimit": model.context, "outputTokenLimit": model.output,
        "supportedGenerationMethods": ["generateContent", "countTokens"],
    })
}

pub fn model_list(models: &[Model]) -> Value {
    json!({"models": Value::from_iter(models.iter().map(description))})
}
