//! The strict servers themselves: each takes a right request, and refuses it with one thing wrong.

use axum::{body::Body, http::Request};
use convene_tests::{Exchange, Service};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use serde_json::Value;

use super::KEY;
use crate::desk::*;

/// A request that can be sent as it is, or with a change.
#[derive(Clone)]
struct Probe<'a> {
    server: &'a ModelServer,
    path: &'a str,
    headers: Vec<(&'static str, String)>,
    body: Value,
}

impl<'a> Probe<'a> {
    fn new(server: &'a ModelServer, path: &'a str, body: Value) -> Self {
        Self {
            server,
            path,
            headers: Vec::new(),
            body,
        }
    }

    fn at(&self, path: &'a str) -> Self {
        Self {
            path,
            ..self.clone()
        }
    }

    fn header(&self, name: &'static str, value: &str) -> Self {
        let mut probe = self.clone();
        probe.headers.push((name, value.into()));
        probe
    }

    /// Sets what a JSON pointer leads to. Null removes it.
    fn with(&self, pointer: &str, value: Value) -> Self {
        let mut probe = self.clone();
        let (parent, name) = pointer.rsplit_once('/').expect("a pointer");
        let index = || name.parse::<usize>().expect("an index");
        match (probe.body.pointer_mut(parent), value) {
            (Some(Value::Array(items)), Value::Null) => drop(items.remove(index())),
            (Some(Value::Object(fields)), Value::Null) => drop(fields.remove(name)),
            (Some(Value::Array(items)), value) => items.insert(index(), value),
            (parent, value) => parent.expect("a parent")[name] = value,
        }
        probe
    }

    async fn send(&self) -> (u16, String) {
        let address = self.server.origin() + self.path;
        let mut request = Request::post(address).header("content-type", "application/json");
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let request = request.body(Body::from(self.body.to_string()));
        let client = Client::builder(TokioExecutor::new()).build_http();
        let sent = client.request(request.expect("a request"));
        let (head, body) = sent.await.expect("a reply").into_parts();
        let body = axum::body::to_bytes(Body::new(body), usize::MAX).await;
        let body = String::from_utf8_lossy(&body.expect("a body")).into_owned();
        (head.status.as_u16(), body)
    }

    async fn passes(&self) -> Value {
        let (status, reply) = self.send().await;
        assert_eq!(status, 200, "{reply} to {}", self.body);
        serde_json::from_str(&reply).expect("JSON")
    }

    async fn fails(&self, status: u16, words: &str) {
        let (found, reply) = self.send().await;
        has(&reply, words);
        assert_eq!(found, status, "{reply}");
    }

    /// Each change alone gets a 400 with these words.
    async fn fails_with(&self, changes: &[(&str, Value, &str)]) {
        for (pointer, value, words) in changes {
            self.with(pointer, value.clone()).fails(400, words).await;
        }
    }
}

async fn server(service: Service) -> ModelServer {
    let script = |call: &Call| match call.step {
        0 => Answer::tool("look", json!({"paths": ["a"]})),
        _ => Answer::text("Seen."),
    };
    ModelServer::strict(service, KEY, script).await
}

fn schema() -> Value {
    let paths = json!({"type": "array", "items": {"type": "string"}});
    json!({"type": "object", "properties": {"paths": paths}})
}

fn chat_body() -> Value {
    json!({
        "model": "gpt-5.5", "messages": [{"role": "user", "content": "Look."}],
        "tools": [{"type": "function", "function": {"name": "look", "parameters": schema()}}],
    })
}

#[rustfmt::skip]
async fn chat() -> ModelServer {
    let server = server(Service::OpenAi).await;
    let keyless = Probe::new(&server, "/v1/chat/completions", chat_body());
    keyless.header("x-api-key", KEY).fails(401, "didn't provide an API key").await;
    keyless.header("authorization", "Bearer no").fails(401, "invalid_api_key").await;
    let first = keyless.header("authorization", &format!("Bearer {KEY}"));
    let answer = first.passes().await["choices"][0]["message"].take();
    first.with("/model", json!("gpt-0")).fails(404, "model_not_found").await;
    first.fails_with(&[
        ("/think", json!(true), "Unknown parameter: 'think'"),
        ("/reasoning_effort", json!("low"), "use /v1/responses"),
        ("/reasoning_effort", json!("max"), "does not support 'max'"),
        ("/model", json!("gpt-5.6-sol"), "use /v1/responses"),
        ("/temperature", json!(0.2), "Only the default (1)"),
        ("/max_tokens", json!(99), "max_completion_tokens"),
        ("/tools/0/function/name", json!("a.b"), "does not match pattern"),
        ("/tools/0/function/strict", json!(true), "'additionalProperties' is required"),
        ("/tools/0/function/parameters/properties/paths/items", Value::Null, "missing items"),
        ("/messages/1", answer, "did not have response messages"),
    ]).await;
    let unreasoning = first.with("/reasoning_effort", json!("none"));
    unreasoning.with("/model", json!("gpt-5.6-sol")).with("/temperature", json!(0.2)).passes().await;
    unreasoning.with("/model", json!("gpt-6.3-astra")).fails(400, "does not support 'none'").await;
    server
}

#[rustfmt::skip]
async fn responses() -> ModelServer {
    let server = server(Service::OpenAi).await;
    let body = json!({
        "model": "gpt-6.3-astra", "store": false, "input": [{"role": "user", "content": "Look."}],
        "tools": [{"type": "function", "name": "look", "parameters": schema(), "strict": false}],
    });
    let first = Probe::new(&server, "/v1/responses", body);
    let first = first.header("authorization", &format!("Bearer {KEY}"));
    let output = first.passes().await["output"].take();
    let result = json!({"type": "function_call_output", "call_id": output[1]["call_id"], "output": "a"});
    let second = first.with("/input/1", output[0].clone()).with("/input/2", output[1].clone());
    let second = second.with("/input/3", result);
    second.passes().await;
    second.fails_with(&[
        ("/reasoning_effort", json!("low"), "Unknown parameter: 'reasoning_effort'"),
        ("/input/2/index", json!(0), "Unknown parameter: 'input[2].index'"),
        ("/input/0/content", json!([{"type": "text", "text": "Look."}]), "Invalid value: 'text'"),
        ("/temperature", json!(0.2), "Unsupported parameter: 'temperature'"),
        ("/tools/0/parameters/properties/paths/items", Value::Null, "missing items"),
        ("/input/1", Value::Null, "without its required 'reasoning' item"),
        ("/input/2", Value::Null, "No tool call found"),
        ("/input/3", Value::Null, "No tool output found"),
        ("/input/1/encrypted_content", json!("other"), "invalid_encrypted_content"),
    ]).await;
    first.with("/input/1", output[0].clone()).fails(400, "required following item").await;
    second.with("/input/1", Value::Null).with("/input/1/id", Value::Null).passes().await;
    let bare = second.with("/input/1/encrypted_content", Value::Null);
    bare.fails(404, "Items are not persisted").await;
    bare.with("/store", json!(true)).passes().await;

    let tools = json!([{"type": "namespace", "name": "functions", "tools": [{"type": "custom", "name": "look"}]}]);
    let free_form = first.with("/tools", tools);
    let call = free_form.passes().await["output"][1].take();
    assert_eq!([&call["type"], &call["namespace"]], ["custom_tool_call", "functions"]);
    has(&free_form.with("/stream", json!(true)).send().await.1, "custom_tool_call_input.done");
    server
}

#[rustfmt::skip]
async fn anthropic() -> ModelServer {
    let server = server(Service::Anthropic).await;
    let body = json!({
        "model": "claude-opus-5-6", "max_tokens": 128_000, "system": "Be brief.",
        "messages": [{"role": "user", "content": "Look."}],
        "tools": [{"name": "look", "input_schema": schema()}],
    });
    let keyless = Probe::new(&server, "/v1/messages", body);
    keyless.fails(401, "x-api-key header is required").await;
    keyless.header("x-api-key", "no").fails(401, "authentication_error").await;
    keyless.header("x-api-key", KEY).fails(400, "anthropic-version").await;
    let first = keyless.header("x-api-key", KEY).header("anthropic-version", "2023-06-01");
    let content = first.passes().await["content"].take();
    let result = json!([{"type": "tool_result", "tool_use_id": content[1]["id"], "content": "a"}]);
    let second = first.with("/messages/1", json!({"role": "assistant", "content": content}));
    let second = second.with("/messages/2", json!({"role": "user", "content": result}));
    let marked = json!({"type": "text", "text": "Look.", "cache_control": {"type": "ephemeral"}});
    let content = second.with("/messages/0/content", json!([marked])).passes().await["content"].take();
    let dropping = json!({"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}});
    let bound = "bound to a different conversation";
    second.fails_with(&[
        ("/stream_options", json!({}), "stream_options: Extra inputs"),
        ("/max_tokens", Value::Null, "max_tokens: Field required"),
        ("/max_tokens", json!(128_001), "128001 > 128000"),
        ("/temperature", json!(0.2), "`temperature` is deprecated"),
        ("/system", json!(vec![marked; 5]), "Found 5"),
        ("/messages/0/content", json!(""), "must be non-empty"),
        ("/messages/2", Value::Null, "without `tool_result` blocks"),
        ("/messages/1/content/0/signature", json!("other"), r#"in `thinking` block""#),
        ("/system", json!("Be long."), bound),
        ("/tools/0/description", json!("Looks."), bound),
        ("/messages/0/content", json!("See."), bound),
        ("/thinking", dropping.clone(), "block_binding: Extra inputs"),
    ]).await;

    let changed = second.with("/system", json!("Be long."));
    changed.with("/model", json!("claude-sonnet-4-6")).passes().await;
    let beta = changed.header("anthropic-beta", "thinking-binding-controls-2026-08-01");
    beta.fails(400, bound).await;
    beta.with("/thinking", dropping).passes().await;
    let third = second.with("/messages/3", json!({"role": "assistant", "content": content}));
    let third = third.with("/messages/4", json!({"role": "user", "content": "Thanks."}));
    third.passes().await;
    third.with("/messages/1/content/0", Value::Null).passes().await;
    server
}

#[rustfmt::skip]
async fn gemini() -> ModelServer {
    let server = server(Service::Gemini).await;
    let body = json!({
        "contents": [{"role": "user", "parts": [{"text": "Look."}]}],
        "tools": [{"functionDeclarations": [{"name": "look", "parameters": schema()}]}],
        "generationConfig": {"thinkingConfig": {"thinkingLevel": "low"}},
    });
    let keyless = Probe::new(&server, "/v1beta/models/gemini-3.8-flash:generateContent", body);
    keyless.fails(403, "PERMISSION_DENIED").await;
    keyless.header("x-goog-api-key", "no").fails(400, "API_KEY_INVALID").await;
    let first = keyless.header("x-goog-api-key", KEY);
    let answer = first.passes().await["candidates"][0]["content"].take();
    let result = json!({"functionResponse": {"name": "look", "response": {"output": "a"}}});
    let second = first.with("/contents/1", answer);
    let second = second.with("/contents/2", json!({"role": "user", "parts": [result]}));
    second.passes().await;
    let signature = "/contents/1/parts/0/thoughtSignature";
    let paths = "/tools/0/functionDeclarations/0/parameters/properties/paths";
    second.fails_with(&[
        ("/generationConfig/effort", json!("low"), "Cannot find field"),
        ("/generationConfig/thinkingConfig/thinkingBudget", json!(1024), "only one of"),
        (&format!("{paths}/items"), Value::Null, "items: missing field"),
        (&format!("{paths}/uniqueItems"), json!(true), "Cannot find field"),
        (signature, Value::Null, "missing a thought_signature"),
        (signature, json!("b3RoZXI="), "Corrupted thought signature"),
        ("/contents/2", Value::Null, "number of function response parts"),
    ]).await;
    let old = second.at("/v1beta/models/gemini-2.5-flash:generateContent");
    old.fails(400, "Thinking level is not supported").await;
    old.with("/generationConfig", Value::Null).with(signature, Value::Null).passes().await;
    server
}

#[rustfmt::skip]
async fn ollama() -> ModelServer {
    let server = server(Service::Ollama).await;
    let first = Probe::new(&server, "/api/chat", chat_body()).with("/stream", json!(false));
    first.fails(404, "not found").await;
    let first = first.with("/model", json!("mistral-small3.2:24b"));
    first.passes().await;
    first.fails_with(&[
        ("/think", json!("high"), "does not support thinking"),
        ("/messages/0/content", json!([{"type": "text", "text": "Look."}]), "cannot unmarshal"),
    ]).await;
    server
}

/// The exchanges of all but Azure, whose own errors no SDK has a type for.
pub async fn all() -> Vec<(Service, Vec<Exchange>)> {
    vec![
        (Service::OpenAi, chat().await.exchanges()),
        (Service::OpenAi, responses().await.exchanges()),
        (Service::Anthropic, anthropic().await.exchanges()),
        (Service::Gemini, gemini().await.exchanges()),
        (Service::Ollama, ollama().await.exchanges()),
    ]
}

#[tokio::test]
async fn each_server_refuses_what_its_service_does() {
    all().await;
}

#[rustfmt::skip]
#[tokio::test]
async fn azure_has_its_own_addresses_and_key_header() {
    let server = server(Service::Azure).await;
    let v1 = Probe::new(&server, "/openai/v1/chat/completions", chat_body());
    let (keyed, bearer) = (v1.header("api-key", KEY), v1.header("authorization", &format!("Bearer {KEY}")));
    v1.fails(401, "invalid subscription key").await;
    keyed.passes().await;
    bearer.passes().await;
    keyed.with("/model", json!("other")).fails(404, "DeploymentNotFound").await;
    keyed.with("/model", json!(Service::DEPLOYMENT)).fails(400, "use /v1/responses").await;

    let versioned = "/openai/deployments/gpt-4.1/chat/completions?api-version=2024-10-21";
    keyed.at(versioned).with("/model", Value::Null).passes().await;
    bearer.at(versioned).fails(401, "Access denied").await;
    for path in ["/openai/deployments/gpt-4.1/chat/completions", "/openai/responses", "/v1/responses"] {
        keyed.at(path).fails(404, "Resource not found").await;
    }
    let body = json!({"model": "gpt-5.5", "input": "Look."});
    let responses = Probe { body, ..keyed };
    responses.at("/openai/responses?api-version=2025-04-01-preview").passes().await;
    responses.at("/openai/responses?api-version=2024-10-21").fails(400, "enabled only for").await;
}
