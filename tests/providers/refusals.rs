//! What providers' codes, reset times and reasons for ending an answer are taken to mean.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use convene_protocol::{Effort, ModelError, ProviderKind};
use serde_json::{Value, json};

use crate::{
    formats::{responses_output, says_ok},
    host::{TestHost, endpoint},
    server::{DONE, Response, Server, delta, event, finish, text},
};

/// The error, and how many requests were made.
async fn failure(kind: ProviderKind, model: &str, response: Response) -> (ModelError, usize) {
    let server = Server::start([response]).await;
    let error = TestHost::default().error(&server.turn(kind, model)).await;
    (error, server.requests().len())
}

fn coded(status: u16, code: &str, message: &str) -> Response {
    Response::json(status, json!({"error": {"code": code, "message": message}}))
}

#[tokio::test]
async fn a_code_or_status_decides_before_the_wording() {
    let throttled = "Allocated quota exceeded. See https://help.example/error-code#token-limit";
    let raw = json!({"error": {"code": "context_length_exceeded", "message": "No"}}).to_string();
    let relayed = json!({"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}});
    let failed =
        json!({"status": "failed", "error": {"code": "insufficient_quota", "message": "No"}});
    let failed = Response::events([event(
        json!({"type": "response.failed", "response": failed}),
    )]);
    for (at, (model, response, expected, attempts)) in [
        ("m", coded(400, "1261", "超长"), "context_full", 1),
        ("m", coded(429, "1113", "余额不足"), "out_of_credit", 1),
        (
            "m",
            coded(400, "Arrearage", "Access denied"),
            "out_of_credit",
            1,
        ),
        (
            "m",
            coded(429, "insufficient_quota", throttled),
            "rate_limited",
            8,
        ),
        (
            "m",
            coded(
                413,
                "rate_limit_exceeded",
                "Request too large (TPM): Limit 8000",
            ),
            "rejected",
            1,
        ),
        (
            "m",
            coded(404, "DeploymentNotFound", "It does not exist"),
            "unknown_model",
            1,
        ),
        (
            "m",
            coded(400, "content_filter", "The prompt names an API key"),
            "declined",
            1,
        ),
        (
            "m",
            coded(401, "", "No usage limit is set for this key"),
            "unauthorized",
            1,
        ),
        (
            "m",
            coded(429, "", "Slow down, or use a smaller context window"),
            "rate_limited",
            8,
        ),
        (
            "m",
            coded(
                429,
                "rate_limit_exceeded",
                "Request too large for m (TPM): Limit 8000",
            ),
            "rejected",
            1,
        ),
        (
            "m",
            coded(400, "tool_use_failed", "Failed to call a function"),
            "unavailable",
            5,
        ),
        (
            "m",
            coded(400, "invalid_prompt", "It was flagged"),
            "declined",
            1,
        ),
        (
            "m",
            Response::new(402, &["Retry-After: 1"], ""),
            "out_of_credit",
            1,
        ),
        ("m", Response::json(400, relayed), "context_full", 1),
        ("gpt-9", failed, "out_of_credit", 1),
    ]
    .into_iter()
    .enumerate()
    {
        let (error, made) = failure(ProviderKind::Openai, model, response).await;
        let seen = (json!(error)["code"].clone(), made);
        assert_eq!(seen, (expected.into(), attempts), "case {at}: {error:?}");
    }
}

#[tokio::test]
async fn a_limit_keeps_the_time_that_it_names() {
    let since_epoch = || {
        SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_secs()
    };
    let start = since_epoch();
    let at = (start / 60 + 90) * 60;
    let wait = at - start;
    let stamp = |zone: u64| {
        let time = UNIX_EPOCH + Duration::from_secs(at + zone * 3600);
        humantime::format_rfc3339_seconds(time)
            .to_string()
            .replace('T', " ")
            .replace('Z', "")
    };
    let utc = stamp(0)[..16].replace(' ', " at ");
    let claude = format!(
        "You have reached your specified API usage limits. You will regain access on {utc} UTC."
    );
    let header = |line: String| Response::new(429, &[&line], "");
    let body = |error: Value| Response::json(429, json!({ "error": error }));
    for (case, response) in [
        header(format!("Retry-After: {wait}")),
        header(format!("Retry-After-Ms: {wait}000")),
        header(format!("X-RateLimit-Reset: {at}000")),
        body(json!({"type": "usage_limit_reached", "resets_at": at})),
        body(json!({"message": "free-models-per-day", "metadata": {"headers": {"X-RateLimit-Reset": format!("{at}000")}}})),
        Response::refusal(429, &format!("Limit on tokens per day. Please try again in {}m{}.0s. Need more?", wait / 60, wait % 60)),
        Response::refusal(400, &claude),
        body(json!({"details": [{"quotaId": "RequestsPerDay"}, {"retryDelay": format!("{wait}s")}]})),
        coded(429, "1308", &format!("Usage limit reached for 5 hour. Your limit will reset at {}", stamp(8))),
        coded(429, "1308", &format!("已达到 5 小时的使用上限。您的限额将在 {} 重置。", stamp(8))),
    ]
    .into_iter()
    .enumerate()
    {
        let (error, made) = failure(ProviderKind::Openai, "m", response).await;
        let named = error.resets_at().map(|millis| millis / 1000);
        // A wait counts from when it is read.
        let range = at - 1..=at + 1 + since_epoch() - start;
        assert!(made == 1 && named.is_some_and(|it| range.contains(&it)), "case {case}: {error:?}");
    }
}

#[tokio::test]
async fn of_several_limits_the_first_to_end_is_waited_for() {
    let late = Server::start([Response::new(429, &["Retry-After: 9000"], "late")]).await;
    let unpaid = Server::start([Response::refusal(402, "Pay")]).await;
    let soon = Server::start([Response::new(429, &["Retry-After: 900"], "soon")]).await;
    let mut turn = late.turn(ProviderKind::Openai, "m");
    turn.models
        .extend([unpaid.url(), soon.url()].map(|url| endpoint(ProviderKind::Openai, &url)));
    let error = TestHost::default().error(&turn).await;
    assert!(matches!(error, ModelError::LimitReached { cause, .. } if cause == "soon"));
}

fn claude_ends(delta: Value) -> Response {
    let message = json!({"id": "m", "role": "assistant", "content": [], "usage": {"input_tokens": 40, "output_tokens": 1}});
    Response::events([
        event(json!({"type": "message_start", "message": message})),
        event(json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": 2}})),
        event(json!({"type": "message_stop"})),
    ])
}

fn gemini_ends(reason: &str, message: Option<&str>) -> Response {
    let content = json!({"role": "model", "parts": [{"text": "half"}]});
    let candidate = json!({"content": content, "finishReason": reason, "finishMessage": message});
    Response::events([event(json!({"candidates": [candidate]}))])
}

fn chat_ends(reason: &str) -> Response {
    Response::events([text("half"), finish(reason), DONE.into()])
}

#[tokio::test]
async fn a_declined_answer_keeps_its_explanation_and_is_bought_once() {
    use ProviderKind::{Anthropic, Gemini, Openai};
    let refusal = json!({"stop_reason": "refusal", "stop_details": {"type": "refusal", "explanation": "It is malware"}});
    for (kind, response, cause, input) in [
        (Anthropic, claude_ends(refusal), "It is malware", Some(40)),
        (
            Gemini,
            gemini_ends("RECITATION", Some("It quotes a book")),
            "It quotes a book",
            None,
        ),
        (Gemini, gemini_ends("SAFETY", None), "SAFETY", None),
        (Openai, chat_ends("sensitive"), "sensitive", None),
        (Openai, chat_ends("content_filter"), "content_filter", None),
    ] {
        let (server, host) = (Server::start([response]).await, TestHost::default());
        let mut turn = server.turn(kind, "m");
        turn.models[0].tuning.efforts = vec![Effort::Max, Effort::High];
        let (model, cause) = ("m".into(), cause.into());
        assert_eq!(
            host.error(&turn).await,
            ModelError::Declined { model, cause }
        );
        assert_eq!(server.requests().len(), 1);
        let usage = host.usage();
        assert_eq!((!usage.estimated).then_some(usage.input), input);
    }
}

#[tokio::test]
async fn openais_refusals_are_no_answers() {
    let error = json!({"code": "misalignment_policy_violation", "message": "Blocked", "misalignment": {"detailed_explanation": "Why"}});
    let failed =
        json!({"type": "response.failed", "response": {"status": "failed", "error": error}});
    let message = json!({"type": "message", "id": "msg_1", "role": "assistant", "content": [{"type": "refusal", "refusal": "Why"}]});
    for (model, response) in [
        ("gpt-9", Response::events([event(failed)])),
        ("gpt-9", responses_output(&[message])),
        (
            "m",
            Response::events([
                delta(json!({"refusal": "Why"})),
                finish("stop"),
                DONE.into(),
            ]),
        ),
    ] {
        let seen = failure(ProviderKind::Openai, model, response).await;
        let (model, cause) = (model.into(), "Why".into());
        assert_eq!(seen, (ModelError::Declined { model, cause }, 1));
    }
}

#[tokio::test]
async fn an_answer_that_ends_at_a_full_context_is_no_answer() {
    let reason = "model_context_window_exceeded";
    for (kind, response) in [
        (ProviderKind::Openai, chat_ends(reason)),
        (
            ProviderKind::Anthropic,
            claude_ends(json!({ "stop_reason": reason })),
        ),
    ] {
        let (error, _) = failure(kind, "m", response).await;
        assert!(matches!(error, ModelError::ContextFull { .. }), "{error:?}");
    }
}

#[tokio::test]
async fn an_answer_that_gemini_would_continue_is_cut_off() {
    let kind = ProviderKind::Gemini;
    let server = Server::start([gemini_ends("CONTINUATION", None), says_ok(kind)]).await;
    let host = TestHost::default();
    assert_eq!(host.text(&server.turn(kind, "m")).await, "ok");
    assert!(server.requests()[1].body.to_string().contains("cut off"));
    assert!(host.retries().is_empty());
}
