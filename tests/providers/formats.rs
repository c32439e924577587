//! Each provider kind's own wire format: a tool call, its result, and what must be sent back.

use convene_agent::Turn;
use convene_builtin::BuiltIn;
use convene_protocol::{ProviderKind, Secret, Usage};
use convene_translations::words;
use serde_json::{Value, json};

use crate::{
    host::{Desk, TestHost, endpoint},
    server::{DONE, Request, Response, Server, delta, event, finish, text},
};

/// Takes a turn that reads `a.txt` and says "ok", then a repair turn. Returns its three requests,
/// and what the first answer cost.
async fn converse(
    kind: ProviderKind,
    model: &str,
    responses: [Response; 2],
) -> ([Request; 3], Usage) {
    let (desk, host) = (Desk::new().await, TestHost::default());
    let server = Server::start(responses).await;
    let mut endpoint = endpoint(kind, &format!("{}/v1/", server.url()));
    endpoint.key = Some(Secret::new("sk-test"));
    endpoint.model = model.into();
    let mut turn = Turn {
        models: vec![endpoint],
        ..desk.turn("")
    };
    let reply = host.take(&turn).await.expect("the turn succeeds");
    assert_eq!((reply.text, host.screen()), ("ok".into(), "ok".into()));
    assert!(reply.tools[0].output.contains("alpha"));

    turn.id = "turn-2".into();
    turn.brief = "[turn: repair T-1]".into();
    turn.schema = Some(schema());
    host.text(&turn).await;
    let usage = host.state().entries[1].usage;
    let requests: [Request; 3] = server.requests().try_into().expect("three requests");
    assert_extends(kind, &requests[0].body, &requests[1].body);
    // Ollama cannot be sent tools that are not to be called, so a repair has the calls as text.
    if kind != ProviderKind::Ollama {
        assert_extends(kind, &requests[1].body, &requests[2].body);
    }
    (requests, usage)
}

/// All that a prompt cache goes by stays as it was. Only Anthropic's marks move, to the new end.
fn assert_extends(kind: ProviderKind, before: &Value, after: &Value) {
    let unmarked = |part: &Value| {
        let mark = r#","cache_control":{"type":"ephemeral"}"#;
        part.to_string().replace(mark, "")
    };
    let (system, messages) = match kind {
        ProviderKind::Gemini => ("systemInstruction", "contents"),
        _ if before.get("input").is_some() => ("instructions", "input"),
        _ => ("system", "messages"),
    };
    let [earlier, later] = [before, after].map(|body| unmarked(&body[messages]));
    let earlier = earlier.strip_suffix(']').expect("a list").to_owned() + ",";
    assert!(later.starts_with(&earlier), "{earlier}\n{later}");
    assert_eq!(before[system], after[system]);
    assert_eq!(before["tools"], after["tools"]);
    if kind == ProviderKind::Anthropic {
        for body in [before, after] {
            let last = |list: &Value| list.as_array().and_then(|it| it.last().cloned());
            let message = last(&body["messages"]).expect("a message");
            for marked in [last(&body["system"]), last(&message["content"])] {
                assert_eq!(
                    marked.expect("a block")["cache_control"]["type"],
                    "ephemeral"
                );
            }
        }
    }
}

#[tokio::test]
async fn each_request_extends_the_last_whatever_ids_the_calls_have() {
    for ids in [
        ["a", "b", "c", "d"],
        ["a", "b", "a", "a"],
        ["", "b", "", ""],
        ["a", "b", "c|1", "c_1"],
    ] {
        let call = |(index, id): (usize, &&str)| {
            let arguments = json!({"path": "a.txt", "lines": index + 1}).to_string();
            let function = json!({"name": "read_file", "arguments": arguments});
            json!({"index": index, "id": id, "type": "function", "function": function})
        };
        let calling = |ids: &[&str]| {
            let calls = Vec::from_iter(ids.iter().enumerate().map(call));
            Response::events([
                delta(json!({"reasoning_content": "Hmm."})),
                text("看 \"a\"]"),
                delta(json!({ "tool_calls": calls })),
                finish("tool_calls"),
                DONE.into(),
            ])
        };
        let server = Server::start([
            calling(&ids[..2]),
            Response::json(503, json!({})),
            calling(&ids[2..3]),
            Response::events([finish("length"), DONE.into()]),
            calling(&ids[3..]),
            Response::says("ok"),
        ])
        .await;
        let (desk, host) = (Desk::new().await, TestHost::default());
        let mut turn = desk.turn(&server.url());
        host.text(&turn).await;
        turn.id = "turn-2".into();
        host.text(&turn).await;

        let mut bodies = Vec::from_iter(server.requests().into_iter().map(|it| it.body));
        assert_eq!(bodies.remove(1), bodies[1], "it is tried again as it was");
        assert_eq!(bodies.len(), 6);
        for pair in bodies.windows(2) {
            assert_extends(ProviderKind::Openai, &pair[0], &pair[1]);
        }
    }
}

fn schema() -> Value {
    let properties = json!({"status": {"type": "string"}});
    json!({"type": "object", "properties": properties, "required": ["status"], "additionalProperties": false})
}

fn usage(input: u64, cached: u64, output: u64) -> Usage {
    let usage = Usage {
        input,
        cached,
        output,
        ..Usage::default()
    };
    usage.discounted(None)
}

fn holds_alpha(result: &Value) -> bool {
    result.to_string().contains("alpha")
}

#[tokio::test]
async fn openai() {
    let function = json!({"name": "read_file", "arguments": r#"{"path":"a.txt"}"#});
    let call = json!({"id": "call_1", "type": "function", "function": function});
    let first = Response::events([
        delta(json!({"reasoning_content": "Hmm."})),
        text("Looking."),
        delta(json!({"tool_calls": [call]})),
        finish("tool_calls"),
        event(json!({"choices": [], "usage": {"prompt_tokens": 30, "completion_tokens": 7}})),
        DONE.into(),
    ]);
    let responses = [first, Response::says("ok")];
    let ([first, second, repair], cost) = converse(ProviderKind::Openai, "m", responses).await;
    assert_eq!(first.path, "/v1/chat/completions");
    assert_eq!(first.header("authorization"), Some("Bearer sk-test"));
    assert_eq!(first.body["stream_options"]["include_usage"], true);
    assert_eq!(first.body["tools"][0]["function"]["name"], "read_file");
    assert_eq!(cost, usage(30, 0, 7));
    assert_eq!(
        second.body["messages"][2],
        json!({"role": "assistant", "content": "Looking.", "reasoning_content": "Hmm.", "tool_calls": [call]})
    );
    assert_eq!(second.body["messages"][3]["tool_call_id"], "call_1");
    assert_eq!(
        repair.body["response_format"]["json_schema"]["schema"],
        schema()
    );
    assert_eq!(repair.body["tools"], first.body["tools"]);
}

/// A whole answer of the Responses API.
pub fn responses_output(output: &[Value]) -> Response {
    let done = |(index, item)| {
        event(json!({"type": "response.output_item.done", "output_index": index, "item": item}))
    };
    let usage = json!({"input_tokens": 30, "input_tokens_details": {"cached_tokens": 20}, "output_tokens": 7});
    let response = json!({"id": "resp_1", "status": "completed", "output": output, "usage": usage});
    let last = event(json!({"type": "response.completed", "response": response}));
    Response::events(Vec::from_iter(
        output.iter().enumerate().map(done).chain([last]),
    ))
}

pub fn responses_ok() -> Response {
    let content = json!([{"type": "output_text", "text": "ok", "annotations": []}]);
    responses_output(&[
        json!({"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}),
    ])
}

#[tokio::test]
async fn openai_responses() {
    let output = [
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VjcmV0"}),
        json!({"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "read_file", "arguments": r#"{"path":"a.txt"}"#}),
    ];
    let responses = [responses_output(&output), responses_ok().left_open()];
    let ([first, second, repair], cost) = converse(ProviderKind::Openai, "gpt-9", responses).await;
    assert_eq!(first.path, "/v1/responses");
    assert_eq!(first.header("authorization"), Some("Bearer sk-test"));
    assert_eq!(first.body["instructions"], "Be brief.");
    assert_eq!(first.body["store"], false);
    assert_eq!(
        first.body["include"],
        json!(["reasoning.encrypted_content"])
    );
    let tool = &first.body["tools"][0];
    assert_eq!(
        (&tool["name"], &tool["strict"]),
        (&json!("read_file"), &json!(false))
    );
    assert_eq!(cost, usage(30, 20, 7));
    let input = &second.body["input"];
    assert_eq!([&input[1], &input[2]], [&output[0], &output[1]]);
    assert!(input[3]["call_id"] == "call_1" && holds_alpha(&input[3]));
    assert_eq!(repair.body["text"]["format"]["schema"], schema());
    assert_eq!(repair.body["tool_choice"], "none");
}

pub fn anthropic_message(blocks: &[(Value, &[Value])], stop: &str) -> Response {
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 5, "output_tokens": 1});
    let message = json!({"id": "msg_1", "role": "assistant", "content": [], "usage": usage});
    let mut events = vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "ping"}),
    ];
    for (index, (block, deltas)) in blocks.iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        let delta = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        events.extend(deltas.iter().map(delta));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 7}}));
    events.push(json!({"type": "message_stop"}));
    let named =
        |data: Value| format!("event: {}\n", data["type"].as_str().expect("a type")) + &event(data);
    Response::events(Vec::from_iter(events.into_iter().map(named)))
}

/// A whole answer in this kind's format.
pub fn says_ok(kind: ProviderKind) -> Response {
    match kind {
        ProviderKind::Anthropic => {
            anthropic_message(&[(json!({"type": "text", "text": "ok"}), &[])], "end_turn")
        }
        ProviderKind::Gemini => Response::events([event(json!({
            "candidates": [{"content": {"role": "model", "parts": [{"text": "ok"}]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 30, "candidatesTokenCount": 4},
        }))]),
        // Its last line need not end.
        ProviderKind::Ollama => {
            let message = json!({"role": "assistant", "content": "ok"});
            let line =
                json!({"model": "m", "message": message, "done": true, "done_reason": "stop"});
            Response::new(
                200,
                &["Content-Type: application/x-ndjson"],
                line.to_string(),
            )
        }
        _ => Response::says("ok"),
    }
}

#[tokio::test]
async fn anthropic() {
    let thinking = [
        json!({"type": "thinking_delta", "thinking": "Hmm."}),
        json!({"type": "signature_delta", "signature": "c2ln"}),
    ];
    let input = ["{\"path\":", "\"a.txt\"}"]
        .map(|it| json!({"type": "input_json_delta", "partial_json": it}));
    let call = json!({"type": "tool_use", "id": "toolu_1", "name": "read_file", "input": {}});
    let ok = [json!({"type": "text_delta", "text": "ok"})];
    let responses = [
        anthropic_message(
            &[
                (json!({"type": "thinking", "thinking": ""}), &thinking),
                (call, &input),
            ],
            "tool_use",
        ),
        anthropic_message(&[(json!({"type": "text", "text": ""}), &ok)], "end_turn"),
    ];
    let ([first, second, repair], cost) = converse(ProviderKind::Anthropic, "m", responses).await;
    assert_eq!(first.path, "/v1/messages");
    assert_eq!(first.header("x-api-key"), Some("sk-test"));
    assert!(first.header("anthropic-version").is_some());
    assert_eq!(first.body["max_tokens"], 16_384);
    assert_eq!(
        first.body["tools"][0]["input_schema"]["required"],
        json!(["path"])
    );
    assert_eq!(cost, usage(35, 20, 7));
    assert_eq!(
        second.body["messages"][1]["content"],
        json!([
            {"type": "thinking", "thinking": "Hmm.", "signature": "c2ln"},
            {"type": "tool_use", "id": "toolu_1", "name": "read_file", "input": {"path": "a.txt"}},
        ])
    );
    let result = &second.body["messages"][2]["content"][0];
    assert!(result["tool_use_id"] == "toolu_1" && holds_alpha(result));
    assert_eq!(repair.body["output_config"]["format"]["schema"], schema());
    assert_eq!(repair.body["tool_choice"]["type"], "none");
}

#[tokio::test]
async fn gemini() {
    let answer = |part: &Value| {
        Response::events([event(json!({
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 30, "cachedContentTokenCount": 20, "candidatesTokenCount": 4, "thoughtsTokenCount": 3},
        }))])
    };
    let call = json!({"functionCall": {"name": "read_file", "args": {"path": "a.txt"}}, "thoughtSignature": "c2ln"});
    let responses = [answer(&call), answer(&json!({"text": "ok"}))];
    let ([first, second, repair], cost) =
        converse(ProviderKind::Gemini, "gemini-2.5-flash", responses).await;
    assert_eq!(
        first.path,
        "/v1beta/models/gemini-2.5-flash:streamGenerateContent?alt=sse"
    );
    assert_eq!(first.header("x-goog-api-key"), Some("sk-test"));
    assert_eq!(
        first.body["systemInstruction"]["parts"][0]["text"],
        "Be brief."
    );
    assert_eq!(
        first.body["tools"][0]["functionDeclarations"][0]["name"],
        "read_file"
    );
    assert_eq!(Usage { cost: None, ..cost }, usage(30, 20, 7));
    assert_eq!(second.body["contents"][1]["parts"], json!([call]));
    let result = &second.body["contents"][2]["parts"][0]["functionResponse"];
    assert!(result["name"] == "read_file" && holds_alpha(result));
    assert_eq!(
        repair.body["generationConfig"]["responseJsonSchema"],
        schema()
    );
}

#[tokio::test]
async fn ollama() {
    let answer = |message: Value| {
        let first = json!({"model": "m", "message": message, "done": false});
        let last = json!({"model": "m", "done": true, "done_reason": "stop", "prompt_eval_count": 30, "prompt_eval_cached_count": 20, "eval_count": 7});
        Response::new(
            200,
            &["Content-Type: application/x-ndjson"],
            format!("{first}\n{last}\n"),
        )
    };
    let function = json!({"name": "read_file", "arguments": {"path": "a.txt"}});
    let responses = [
        answer(
            json!({"role": "assistant", "thinking": "Hmm.", "tool_calls": [{"function": function}]}),
        ),
        answer(json!({"role": "assistant", "content": "ok"})),
    ];
    let ([first, second, repair], cost) = converse(ProviderKind::Ollama, "m", responses).await;
    assert_eq!(first.path, "/api/chat");
    assert_eq!(first.body["options"]["num_ctx"], 32_768);
    assert_eq!(first.body["truncate"], false);
    assert_eq!(cost, usage(30, 20, 7));
    let messages = &second.body["messages"];
    assert_eq!(messages[2]["thinking"], "Hmm.");
    assert_eq!(messages[2]["tool_calls"][0]["function"], function);
    assert!(messages[3]["tool_name"] == "read_file" && holds_alpha(&messages[3]));
    assert_eq!(
        (&repair.body["format"], repair.body.get("tools")),
        (&schema(), None)
    );
}

#[tokio::test]
async fn each_kind_lists_its_models() {
    let data = json!({"data": [{"id": "b", "display_name": "B"}, {"id": "a", "display_name": "A"}], "has_more": false});
    let tags = json!({"models": [{"name": "b", "model": "b"}, {"name": "a", "model": "a"}]});
    let named = json!({"models": [{"name": "models/b"}, {"name": "models/a"}]});
    for (kind, path, list) in [
        (ProviderKind::Openai, "/v1/models", &data),
        (ProviderKind::Anthropic, "/v1/models", &data),
        (ProviderKind::Gemini, "/v1beta/models?pageSize=1000", &named),
        (ProviderKind::Ollama, "/api/tags", &tags),
    ] {
        let page = Response::new(200, &["Content-Type: text/html"], "<html>Hello</html>");
        let responses = [
            Response::json(200, list.clone()),
            Response::json(401, json!({})),
            page,
        ];
        let server = Server::in_order(responses).await;
        let (runtime, provider) = (BuiltIn::new(words), endpoint(kind, &server.url()).provider);
        let key = Secret::new("sk-test");
        let test = || runtime.list_models(&provider, Some(&key));
        assert_eq!(test().await.unwrap().models, ["a", "b"], "{kind:?}");
        assert_eq!(server.requests()[0].path, path);
        for code in ["unauthorized", "wrong_service"] {
            assert_eq!(
                json!(test().await.unwrap_err())["error"]["code"],
                code,
                "{kind:?}"
            );
        }
    }
}
