//! Which API a model is called by, and what is changed when its server refuses that.

use convene_agent::{Progress, Turn};
use convene_builtin::BuiltIn;
use convene_protocol::{Effort, ModelError, ProviderKind};
use convene_translations::words;
use serde_json::{Value, json};

use crate::{
    formats::{anthropic_message, responses_ok, responses_output, says_ok},
    host::{QUICK, TakeTurn, TestHost},
    server::{Request, Response, Server},
};

const CHAT: &str = "/v1/chat/completions";
const RESPONSES: &str = "/v1/responses";
const NO_TOOLS_IN_CHAT: &str = "Function tools with reasoning_effort are not supported for this \
    model in /v1/chat/completions. To use function tools, use /v1/responses.";
const UNBOUND: &str = "messages.1.content.0: Invalid `signature` in `thinking` block. The block \
    is bound to a different conversation.";

/// Takes `count` turns of one session on one runtime, with no warning.
async fn converse(mut turn: Turn, count: usize) -> TestHost {
    let (runtime, host) = (BuiltIn::new(words).with_timing(QUICK), TestHost::default());
    for number in 0..count {
        turn.id = format!("turn-{number}").into();
        let reply = runtime.take_turn(&turn, &host).await;
        assert_eq!(reply.expect("it answers").text, "ok");
    }
    let is_warning = |it: &Progress| matches!(it, Progress::Warning(_));
    assert!(!host.state().progress.iter().any(is_warning));
    host
}

#[tokio::test]
async fn a_models_name_chooses_the_api() {
    for (model, path) in [
        ("gpt-5.4-mini", RESPONSES),
        ("gpt-5.10", RESPONSES),
        ("gpt-7-nova", RESPONSES),
        ("gpt-5.3-codex", RESPONSES),
        ("gpt-5.2", CHAT),
        ("gpt-4o", CHAT),
        ("gpt-35-turbo", CHAT),
        ("gpt-oss-120b", CHAT),
        ("openai/gpt-6-sol", CHAT),
    ] {
        let ok = if path == CHAT {
            Response::says("ok")
        } else {
            responses_ok()
        };
        let server = Server::start([ok]).await;
        converse(server.turn(ProviderKind::Openai, model), 1).await;
        assert_eq!(server.paths(), [path], "{model}");
    }
}

#[tokio::test]
async fn a_model_under_another_name_moves_to_responses_for_good_and_keeps_its_effort() {
    for refusal in [
        Response::refusal(400, NO_TOOLS_IN_CHAT),
        Response::refusal(404, "This model is only supported in v1/responses."),
        Response::refusal(
            400,
            "The chatCompletion operation does not work with the specified model",
        ),
    ] {
        let server = Server::start([refusal, responses_ok()]).await;
        let mut turn = server.turn(ProviderKind::Openai, "production");
        turn.models[0].tuning.efforts = vec![Effort::High];
        converse(turn, 2).await;
        assert_eq!(server.paths(), [CHAT, RESPONSES, RESPONSES]);
        assert_eq!(server.requests()[2].body["reasoning"]["effort"], "high");
    }
}

#[tokio::test]
async fn a_gateway_without_responses_is_called_by_chat() {
    let missing = || Response::new(404, &[], "Not Found");
    for lacking in [
        missing(),
        Response::refusal(500, "not implemented"),
        Response::refusal(400, "Unsupported endpoint"),
        Response::new(200, &["Content-Type: text/html"], "<html>Hi</html>"),
    ] {
        let server = Server::start([lacking, Response::says("ok")]).await;
        converse(server.turn(ProviderKind::Openai, "gpt-6-sol"), 2).await;
        assert_eq!(server.paths(), [RESPONSES, CHAT, CHAT]);
    }

    let refused = || Response::refusal(400, NO_TOOLS_IN_CHAT);
    for (model, responses) in [
        ("gpt-6-sol", [missing(), refused()]),
        ("m", [refused(), missing()]),
    ] {
        let server = Server::start(responses).await;
        let error = TestHost::default()
            .error(&server.turn(ProviderKind::Openai, model))
            .await;
        assert!(
            matches!(&error, ModelError::Rejected { cause, .. } if cause.contains("Function tools")),
            "{error:?}"
        );
        assert_eq!(server.requests().len(), 2);
    }
}

#[tokio::test]
async fn an_outage_of_responses_is_not_taken_for_its_absence() {
    let responses = [
        Response::refusal(503, "Busy"),
        Response::refusal(400, NO_TOOLS_IN_CHAT),
        responses_ok(),
    ];
    let server = Server::start(responses).await;
    converse(server.turn(ProviderKind::Openai, "gpt-6-sol"), 1).await;
    assert_eq!(server.paths(), [RESPONSES, CHAT, RESPONSES]);
}

#[tokio::test]
async fn a_gateway_that_allows_claude_less_output_is_asked_for_less() {
    let kind = ProviderKind::Anthropic;
    let refusal = Response::refusal(400, "max_tokens: 128000 > 32000");
    let server = Server::start([refusal, says_ok(kind)]).await;
    converse(server.turn(kind, "claude-opus-9"), 2).await;
    let limits = server
        .requests()
        .into_iter()
        .map(|it| it.body["max_tokens"].clone());
    assert_eq!(Vec::from_iter(limits), [128_000, 16_384, 16_384]);
}

#[tokio::test]
async fn a_server_that_refuses_stream_options_gets_none() {
    let detail = json!([{"type": "extra_forbidden", "loc": ["body", "stream_options"], "msg": "Extra inputs are not permitted"}]);
    let refusal = Response::json(
        422,
        json!({"object": "error", "message": {"detail": detail}}),
    );
    let server = Server::start([refusal, Response::says("ok")]).await;
    converse(server.turn(ProviderKind::Openai, "m"), 2).await;
    let asks = |it: Request| it.body.get("stream_options").is_some();
    assert_eq!(
        Vec::from_iter(server.requests().into_iter().map(asks)),
        [true, false, false]
    );
}

fn cache_marks(request: &Request) -> Vec<bool> {
    let messages = request.body["messages"].as_array().expect("messages");
    let is_marked = |message: &Value| message["content"][0]["cache_control"]["type"] == "ephemeral";
    messages.iter().map(is_marked).collect()
}

#[tokio::test]
async fn claude_in_chat_completions_is_marked_for_the_cache() {
    for (model, marks) in [
        ("anthropic/claude-sonnet-5.5", [true, false, false, true]),
        ("deepseek/deepseek-v4-pro", [false; 4]),
    ] {
        let server = Server::start([Response::says("ok")]).await;
        converse(server.turn(ProviderKind::Openai, model), 2).await;
        assert_eq!(cache_marks(&server.requests()[1]), marks);
    }
    let refusal = Response::refusal(400, "Unknown parameter: 'cache_control'");
    let server = Server::start([refusal, Response::says("ok")]).await;
    converse(server.turn(ProviderKind::Openai, "claude-sonnet-5-5"), 1).await;
    assert_eq!(cache_marks(&server.requests()[1]), [false; 2]);
}

fn claude_thinks(signature: &str) -> Response {
    let thinking = json!({"type": "thinking", "thinking": "Hmm.", "signature": signature});
    let text = json!({"type": "text", "text": "ok"});
    anthropic_message(&[(thinking, &[]), (text, &[])], "end_turn")
}

fn holds(request: &Request, text: &str) -> bool {
    request.body.to_string().contains(text)
}

#[tokio::test]
async fn claude_is_asked_to_drop_thinking_that_no_longer_fits() {
    let kind = ProviderKind::Anthropic;
    let server = Server::start([
        claude_thinks("first"),
        Response::refusal(400, UNBOUND),
        says_ok(kind),
    ])
    .await;
    converse(server.turn(kind, "claude-opus-9"), 3).await;
    let requests = server.requests();
    assert_eq!(requests.len(), 4);
    for request in &requests[2..] {
        let binding = &request.body["thinking"]["block_binding"];
        assert_eq!(binding["prefix_mismatch_behavior"], "drop_block");
        assert_eq!(
            request.header("anthropic-beta"),
            Some("thinking-binding-controls-2026-08-01")
        );
        assert!(holds(request, "first"));
    }
}

#[tokio::test]
async fn reasoning_that_is_refused_all_the_same_is_never_sent_again() {
    let openai_thinks = |secret| {
        let content = json!([{"type": "output_text", "text": "ok", "annotations": []}]);
        responses_output(&[
            json!({"type": "reasoning", "id": format!("rs_{secret}"), "summary": [], "encrypted_content": secret}),
            json!({"type": "message", "id": format!("msg_{secret}"), "role": "assistant", "content": content}),
        ])
    };
    let unbound = || Response::refusal(400, UNBOUND);
    let no_beta = Response::refusal(
        400,
        "thinking.block_binding: Extra inputs are not permitted",
    );
    let unreadable = Response::json(
        400,
        json!({"error": {"code": "invalid_encrypted_content", "message": "No"}}),
    );
    let (claude, gpt) = (
        (ProviderKind::Anthropic, "claude-opus-9"),
        (ProviderKind::Openai, "gpt-9"),
    );
    for ((kind, model), responses) in [
        (
            claude,
            vec![
                claude_thinks("stale"),
                unbound(),
                unbound(),
                claude_thinks("fresh"),
            ],
        ),
        (
            claude,
            vec![
                claude_thinks("stale"),
                unbound(),
                no_beta,
                claude_thinks("fresh"),
            ],
        ),
        (
            gpt,
            vec![openai_thinks("stale"), unreadable, openai_thinks("fresh")],
        ),
    ] {
        let count = responses.len();
        let server = Server::start(responses).await;
        let mut turn = server.turn(kind, model);
        turn.models[0].tuning.efforts = vec![Effort::High];
        let host = converse(turn, 2).await;
        // With a new runtime, as after a restart.
        let mut later = server.turn(kind, model);
        later.id = "later".into();
        host.text(&later).await;
        let requests = server.requests();
        let [retried, next] = [count - 1, count].map(|at| &requests[at]);
        assert!(
            !holds(retried, "stale") && holds(retried, "high"),
            "{}",
            retried.body
        );
        assert!(
            !holds(next, "stale") && holds(next, "fresh"),
            "{}",
            next.body
        );
    }
}

#[tokio::test]
async fn arguments_without_end_are_refused_in_the_responses_api() {
    let deep = "[".repeat(10_000);
    let call =
        json!({"type": "function_call", "call_id": "c", "name": "read_file", "arguments": deep});
    let piece = json!({"type": "response.function_call_arguments.delta", "output_index": 0, "delta": "[[["});
    let endless = Response::events([]).then_for_ever(crate::server::event(piece));
    for response in [responses_output(&[call]), endless] {
        let server = Server::start([response]).await;
        let error = TestHost::default()
            .error(&server.turn(ProviderKind::Openai, "gpt-9"))
            .await;
        assert_eq!(
            error,
            ModelError::AnswerTooLarge {
                model: "gpt-9".into()
            }
        );
    }
}
