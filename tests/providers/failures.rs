//! Servers that refuse, fail or are not there, and addresses as people type them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use convene_agent::{Progress, Turn};
use convene_builtin::{BuiltIn, Timing};
use convene_protocol::{LiveState, ModelError, ProviderKind, Secret};
use convene_tests::{Answer, Gate, ModelServer};
use convene_translations::words;
use serde_json::{Value, json};
use tokio::net::TcpSocket;

use crate::{
    host::{Desk, QUICK, TakeTurn, TestHost, endpoint, host_error, passes_with, turn},
    server::{Response, Server, event, held_port, text},
};

fn code(error: &ModelError) -> Value {
    json!(error)["code"].clone()
}

#[tokio::test]
async fn it_waits_as_told_and_shows_it() {
    let limited = Response::new(429, &["Retry-After: 1"], "slow down");
    let server = Server::start([limited, Response::says("ok")]).await;
    let host = TestHost::default();
    let now = || {
        SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_millis() as u64
    };
    let start = now();
    assert_eq!(host.text(&turn(&server.url())).await, "ok");
    let (error, at) = host.retries().remove(0);
    let (provider, cause) = ("Acme".into(), "slow down".into());
    assert_eq!(error, ModelError::RateLimited { provider, cause });
    assert!(start + 1000 <= at && at <= now());
}

#[tokio::test]
async fn each_failure_is_named_and_retried_by_its_kind() {
    let typed = |status, kind| Response::json(status, json!({"error": {"type": kind}}));
    let page = |status| Response::new(status, &["Content-Type: text/html"], "<html>Hi</html>");
    let tomorrow = ["Retry-After: Fri, 31 Dec 2100 23:59:59 GMT"];
    for (response, expected, attempts) in [
        (Response::refusal(429, "slow down"), "rate_limited", 8),
        (Response::new(429, &tomorrow, ""), "rate_limited", 1),
        (typed(429, "insufficient_quota"), "out_of_credit", 1),
        (Response::refusal(500, "oops"), "unavailable", 5),
        (Response::hang_up(), "unavailable", 5),
        (Response::hang_up().then_reset(), "unavailable", 5),
        (Response::events([text("a")]), "unavailable", 5),
        (Response::refusal(401, "no"), "unauthorized", 1),
        (
            Response::refusal(400, "API key not valid."),
            "unauthorized",
            1,
        ),
        (Response::refusal(403, "not in your region"), "rejected", 1),
        (Response::refusal(404, "no such model"), "unknown_model", 1),
        (
            Response::refusal(404, "No endpoints for acme-1"),
            "unknown_model",
            1,
        ),
        (Response::refusal(404, "File Not Found"), "wrong_service", 1),
        (page(404), "wrong_service", 1),
        (page(200), "wrong_service", 1),
        (typed(400, "exceed_context_size_error"), "context_full", 1),
        (
            Response::refusal(400, "prompt is too long: 9 > 8"),
            "context_full",
            1,
        ),
    ] {
        let server = Server::start([response]).await;
        let host = TestHost::default();
        let mut turn = turn(&server.url());
        turn.models[0].model = "Acme-1".into();
        let error = host.error(&turn).await;
        assert_eq!(
            (code(&error), server.requests().len()),
            (expected.into(), attempts)
        );
        assert_eq!(json!(error)["args"]["provider"], "Acme");
        assert_eq!(host.retries().len(), attempts - 1);
    }
}

#[tokio::test]
async fn each_vendor_fails_in_its_own_words() {
    use ProviderKind::{Anthropic, Gemini, Ollama};
    let events = |all: &[Value]| Response::events(Vec::from_iter(all.iter().cloned().map(event)));
    let lines = |all: &[Value]| {
        let body: String = all.iter().map(|line| format!("{line}\n")).collect();
        Response::new(200, &["Content-Type: application/x-ndjson"], body)
    };
    let page = || Response::new(200, &["Content-Type: text/html"], "<html>Hi</html>\n");
    let claude = || json!({"type": "message_start", "message": {"id": "m", "role": "assistant", "content": [], "usage": {"input_tokens": 1, "output_tokens": 1}}});
    let overloaded =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    let gemini =
        || json!({"candidates": [{"content": {"role": "model", "parts": [{"text": "a"}]}}]});
    let ended = |reason| json!({"candidates": [{"finishReason": reason}]});
    let quota =
        json!({"error": {"code": 429, "message": "Quota", "details": [{"retryDelay": "900s"}]}});
    let blocked = json!({"promptFeedback": {"blockReason": "SAFETY"}});
    let too_long = "The input token count (9) exceeds the maximum number of tokens allowed (8).";
    let ollama =
        || json!({"model": "m", "message": {"role": "assistant", "content": "a"}, "done": false});
    let plain = |status, text| Response::json(status, json!({"error": text}));
    let cases = [
        (Anthropic, events(&[claude()]), "unavailable", 5),
        (Anthropic, events(&[claude(), overloaded]), "unavailable", 5),
        (
            Anthropic,
            Response::refusal(529, "Overloaded"),
            "unavailable",
            5,
        ),
        (
            Anthropic,
            Response::refusal(400, "Your credit balance is too low"),
            "out_of_credit",
            1,
        ),
        (Anthropic, page(), "wrong_service", 1),
        (Gemini, events(&[gemini()]), "unavailable", 5),
        (
            Gemini,
            events(&[ended("MALFORMED_FUNCTION_CALL")]),
            "unavailable",
            5,
        ),
        (Gemini, events(&[gemini(), ended("SAFETY")]), "declined", 1),
        (Gemini, events(&[blocked]), "declined", 1),
        (Gemini, Response::json(429, quota), "limit_reached", 1),
        (Gemini, Response::refusal(400, too_long), "context_full", 1),
        (Gemini, page(), "wrong_service", 1),
        (Ollama, lines(&[ollama()]), "unavailable", 5),
        (
            Ollama,
            lines(&[ollama(), json!({"error": "runner stopped"})]),
            "unavailable",
            5,
        ),
        (
            Ollama,
            plain(404, "model 'm' not found"),
            "unknown_model",
            1,
        ),
        (
            Ollama,
            plain(400, "the input length exceeds the context length"),
            "context_full",
            1,
        ),
        (Ollama, page(), "wrong_service", 1),
    ];
    for (at, (kind, response, expected, attempts)) in cases.into_iter().enumerate() {
        let server = Server::start([response]).await;
        let mut turn = turn("");
        turn.models = vec![endpoint(kind, &server.url())];
        let error = TestHost::default().error(&turn).await;
        let seen = (code(&error), server.requests().len());
        assert_eq!(seen, (expected.into(), attempts), "case {at}: {error:?}");
    }
}

#[tokio::test]
async fn the_next_model_takes_over_for_the_rest_of_the_turn() {
    let desk = Desk::new().await;
    for (status, attempts) in [(500, 5), (401, 1), (404, 1)] {
        let first = Server::start([Response::refusal(status, "no")]).await;
        let second = ModelServer::start(|call| match call.step {
            0 => Answer::tool("list_files", json!({})),
            _ => Answer::text("ok"),
        })
        .await;
        let mut turn = desk.turn(&first.url());
        turn.models
            .push(endpoint(ProviderKind::Openai, &second.url()));
        assert_eq!(TestHost::default().text(&turn).await, "ok");
        assert_eq!(first.requests().len(), attempts);
    }
}

#[tokio::test]
async fn a_dead_server_is_named_with_its_address_but_no_password() {
    // Bound but not listening, so the port is ours and refuses.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let place = socket.local_addr().unwrap();
    let turn = turn(&format!("http://me:secret@{place}"));
    let error = TestHost::default().error(&turn).await;
    let expected = format!("http://{place}/v1");
    assert!(
        matches!(&error, ModelError::Unreachable { address, .. } if *address == expected),
        "{error:?}"
    );
    let listed = BuiltIn::new(words)
        .list_models(&turn.models[0].provider, None)
        .await;
    assert_eq!(listed, Err(error.into()));
}

#[tokio::test]
async fn a_key_is_in_no_error_and_follows_no_redirect() {
    let elsewhere = Server::start([Response::says("ok")]).await;
    let moved = Response::new(307, &[&format!("Location: {}", elsewhere.url())], "");
    let server = Server::start([Response::refusal(400, "what is sk-12345?"), moved]).await;
    let mut turn = turn(&server.url());
    turn.models[0].key = Some(Secret::new("sk-12345"));
    let (provider, cause) = ("Acme".into(), "what is [key]?".into());
    let host = TestHost::default();
    assert_eq!(
        host.error(&turn).await,
        ModelError::Rejected { provider, cause }
    );
    assert_eq!(code(&host.error(&turn).await), "wrong_service");
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn settings_that_cannot_work_are_named_before_any_call() {
    let server = Server::start([Response::says("ok")]).await;
    let host = TestHost::default();
    for address in ["", "ftp://", "not an address"] {
        assert_eq!(code(&host.error(&turn(address)).await), "bad_address");
    }
    let mut turn = turn(&server.url());
    turn.models[0].key = Some(Secret::new("sk-1\n2"));
    assert_eq!(code(&host.error(&turn).await), "bad_key");
    turn.models.clear();
    assert_eq!(host.error(&turn).await, ModelError::NoModel);
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn an_address_connects_as_it_was_typed() {
    let server = Server::start([Response::says("ok")]).await;
    for (typed, base) in [
        ("http://HOST/v1/", "/v1"),
        ("http://HOST", "/v1"),
        (" HOST/ ", "/v1"),
        ("http://HOST/v1/chat/completions", "/v1"),
        ("http://HOST/chat/completions", "/v1"),
        ("http://HOST/api", "/api/v1"),
        ("http://HOST/api/chat/completions", "/api"),
        ("http://HOST/v1beta/openai/", "/v1beta/openai"),
        ("http://HOST/v1/responses", "/v1"),
        ("http://HOST/openai/v1/", "/openai/v1"),
        (
            "http://HOST/openai/responses?api-version=2025-04-01-preview",
            "/openai/v1",
        ),
        (
            "http://HOST/openai/deployments/m/chat/completions?api-version=2024-10-21",
            "/openai/v1",
        ),
    ] {
        let mut turn = turn(&typed.replace("HOST", &format!("127.0.0.1:{}", server.port)));
        turn.models[0].key = Some(Secret::new(" sk-1 \n"));
        TestHost::default().text(&turn).await;
        let request = server.requests().pop().unwrap();
        assert_eq!(request.path, format!("{base}/chat/completions"), "{typed}");
        assert_eq!(request.header("authorization"), Some("Bearer sk-1"));
    }
}

#[tokio::test]
async fn loopback_skips_the_proxy() {
    let proxy = Server::start([Response::refusal(403, "the proxy")]).await;
    passes_with("failures::an_address_connects_as_it_was_typed", |process| {
        process.envs(["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, proxy.url())));
        process.env_remove("NO_PROXY").env_remove("no_proxy");
    })
    .await;
    assert!(proxy.requests().is_empty());
}

#[tokio::test]
async fn a_model_that_refuses_tools_takes_part_without_them() {
    let refused = Response::json(400, json!({"error": "m does not support tools"}));
    let server = Server::start([refused, Response::says("ok")]).await;
    let host = TestHost::default();
    assert_eq!(host.text(&turn(&server.url())).await, "ok");
    assert_eq!(server.requests()[1].body.get("tools"), None);
    let told = Progress::NoTools { model: "m".into() };
    assert!(host.state().progress.contains(&told));
}

#[tokio::test]
async fn a_repair_drops_tools_and_then_its_schema_for_a_server_that_refuses_them() {
    let grammar = Response::refusal(500, "Cannot use custom grammar constraints with tools.");
    let server = Server::start([grammar, Response::refusal(400, "no"), Response::says("{}")]).await;
    let mut turn = turn(&server.url());
    turn.schema = Some(json!({"type": "object", "properties": {"a": {"type": "string"}}}));
    assert_eq!(TestHost::default().text(&turn).await, "{}");
    let has = |key| {
        Vec::from_iter(
            server
                .requests()
                .iter()
                .map(|it| it.body.get(key).is_some()),
        )
    };
    assert_eq!(has("tools"), [true, false, false]);
    assert_eq!(has("response_format"), [true, true, false]);
    assert_eq!(server.requests()[0].body["tool_choice"], "none");
}

#[tokio::test]
async fn a_queued_call_is_shown_so_and_meets_the_budget_that_the_one_before_it_left() {
    let gate = Gate::default();
    let held = gate.clone();
    let server = ModelServer::start(move |_| Answer::text("ok").after(&held)).await;
    let (runtime, host) = (BuiltIn::new(words), TestHost::default());
    host.state().budget = Some(100);
    let mut turns = [turn(&server.url()), turn(&server.url())];
    turns[1].id = "turn-2".into();
    for turn in &mut turns {
        turn.models[0].provider.settings.max_parallel = Some(1);
    }
    let second = async {
        gate.reached().await;
        runtime.take_turn(&turns[1], &host).await
    };
    let open = async {
        host.until(|it| *it == Progress::State(LiveState::Queued))
            .await;
        gate.open();
    };
    let (first, second, ()) = tokio::join!(runtime.take_turn(&turns[0], &host), second, open);
    assert_eq!(
        (first.unwrap().text, second),
        ("ok".into(), Err(host_error()))
    );
    assert_eq!(server.calls().len(), 1);
}

#[tokio::test]
async fn a_usage_limit_is_named_as_one_at_once_in_any_vendors_words() {
    use ProviderKind::{Anthropic, Gemini, Ollama, Openai};
    let daily =
        json!([{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}, {"retryDelay": "9s"}]);
    let daily = Response::json(
        429,
        json!({"error": {"message": "Quota", "details": daily}}),
    );
    let in_stream = Response::events([event(json!({"error": {"code": 402, "message": "Pay"}}))]);
    let (credit, rate) = ("out_of_credit", "rate_limited");
    for (at, (kind, response, expected)) in [
        (
            Anthropic,
            Response::refusal(400, "You have reached your specified API usage limits."),
            credit,
        ),
        (
            Ollama,
            Response::json(
                429,
                json!({"error": "you've reached your weekly usage limit"}),
            ),
            credit,
        ),
        (
            Openai,
            Response::refusal(402, "Insufficient Balance"),
            credit,
        ),
        (
            Openai,
            Response::refusal(403, "Key limit exceeded (total limit)."),
            credit,
        ),
        (
            Openai,
            Response::refusal(403, "Your team has reached its monthly spending limit."),
            credit,
        ),
        (
            Openai,
            Response::refusal(403, "The free quota has been used up."),
            credit,
        ),
        (Openai, in_stream, credit),
        (
            Openai,
            Response::refusal(429, "Rate limit exceeded: free-models-per-day"),
            rate,
        ),
        (
            Openai,
            Response::new(503, &["Retry-After: 3600"], ""),
            "limit_reached",
        ),
        (Gemini, daily, rate),
    ]
    .into_iter()
    .enumerate()
    {
        let server = Server::start([response]).await;
        let mut turn = turn("");
        turn.models = vec![endpoint(kind, &server.url())];
        let error = TestHost::default().error(&turn).await;
        let seen = (code(&error), server.requests().len());
        assert_eq!(seen, (expected.into(), 1), "case {at}: {error:?}");
    }
}

#[tokio::test]
async fn a_usage_limit_is_the_error_whichever_model_met_it() {
    let wrong_key = Server::start([Response::refusal(401, "no")]).await;
    let overloaded = event(json!({"error": {"type": "rate_limit_error", "message": "Slow down"}}));
    for (response, expected) in [
        (Response::refusal(402, "Pay"), "out_of_credit"),
        (Response::events([overloaded]), "rate_limited"),
    ] {
        let limited = Server::start([response]).await;
        for order in [[&limited, &wrong_key], [&wrong_key, &limited]] {
            let mut turn = turn("");
            turn.models = order
                .map(|it| endpoint(ProviderKind::Openai, &it.url()))
                .into();
            assert_eq!(code(&TestHost::default().error(&turn).await), expected);
        }
    }
}

/// A runtime that has had an answer from the turn's provider, whose port now refuses.
async fn outage() -> (BuiltIn, Turn, TcpSocket) {
    let server = Server::on(held_port(0), Response::says("ok"));
    let (runtime, turn) = (BuiltIn::new(words).with_timing(QUICK), turn(&server.url()));
    let reply = runtime.take_turn(&turn, &TestHost::default()).await;
    reply.expect("it answers");
    (runtime, turn, server.stop().await)
}

#[tokio::test]
async fn only_a_provider_that_has_answered_is_waited_for() {
    let (runtime, turn, _port) = outage().await;
    for (runtime, retries) in [(runtime, 11), (BuiltIn::new(words).with_timing(QUICK), 2)] {
        let host = TestHost::default();
        let error = runtime.take_turn(&turn, &host).await.unwrap_err();
        assert_eq!(json!(error)["error"]["code"], "unreachable");
        assert_eq!(host.retries().len(), retries);
    }
}

#[tokio::test]
async fn a_turn_outlasts_a_restart_of_its_server() {
    let ((runtime, turn, port), host) = (outage().await, TestHost::default());
    let restart = async {
        host.until_retries(4).await;
        Server::on(port, Response::says("back"))
    };
    let (reply, _server) = tokio::join!(runtime.take_turn(&turn, &host), restart);
    assert_eq!(reply.unwrap().text, "back");
}

#[tokio::test]
async fn a_fallback_does_not_wait_for_an_outage_to_end() {
    let ((runtime, mut turn, _port), host) = (outage().await, TestHost::default());
    let spare = Server::start([Response::says("spare")]).await;
    turn.models
        .push(endpoint(ProviderKind::Openai, &spare.url()));
    assert_eq!(runtime.take_turn(&turn, &host).await.unwrap().text, "spare");
    // Two retries, and the change of model.
    assert_eq!(host.retries().len(), 3);
}

#[tokio::test]
async fn a_retry_after_of_zero_does_not_shorten_the_backoff() {
    let server = Server::start([Response::new(429, &["Retry-After: 0"], "")]).await;
    let backoff = Duration::from_secs(3600);
    let runtime = BuiltIn::new(words).with_timing(Timing { backoff, ..QUICK });
    let (turn, host) = (turn(&server.url()), TestHost::default());
    let earliest = (SystemTime::now() + backoff).duration_since(UNIX_EPOCH);
    tokio::select! {
        result = runtime.take_turn(&turn, &host) => panic!("{result:?}"),
        () = host.until_retries(1) => {}
    }
    assert!(u128::from(host.retries()[0].1) >= earliest.unwrap().as_millis());
    // No call was in flight at the stop.
    assert_eq!(host.usage().total(), 0);
}
