//! Answers that are too large, too deep or too slow, and keys that come back.

use std::{fs, time::Duration};

use convene_agent::Progress;
use convene_builtin::{BuiltIn, Timing};
use convene_protocol::{LiveState, ModelError, ProviderKind, Secret};
use convene_tests::{Answer, ModelServer};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    host::{Desk, QUICK, TakeTurn, TestHost, endpoint, passes_with, turn},
    server::{DONE, Response, Server, delta, event, finish, text},
    tools::calling,
};

fn call(arguments: &str) -> String {
    let function = json!({"name": "fetch_url", "arguments": arguments});
    delta(json!({"tool_calls": [{"index": 0, "id": "a", "function": function}]}))
}

#[tokio::test]
async fn an_answer_without_end_is_dropped_and_not_asked_for_again() {
    use ProviderKind::{Anthropic, Ollama, Openai};
    let much = "x".repeat(1 << 16);
    let arguments = json!({"tool_calls": [{"index": 0, "function": {"arguments": much}}]});
    let deep_input = json!({"index": 0, "delta": {"partial_json": "[".repeat(129)}});
    let lines = Response::new(200, &["Content-Type: application/x-ndjson"], "{");
    let events = |start: &str| Response::events([start.to_owned()]);
    let cases = [
        (Openai, events("").then_for_ever(text(&much))),
        (
            Openai,
            events("").then_for_ever(delta(json!({"reasoning_content": much}))),
        ),
        (
            Openai,
            events(&call(r#"{"url":""#)).then_for_ever(delta(arguments)),
        ),
        (Openai, events("data: ").then_for_ever(much.clone())),
        (Openai, events("").then_for_ever(format!("data: {much}\n"))),
        (Openai, events(&call(&"[".repeat(100_000)))),
        (Openai, events("").then_for_ever(call("["))),
        (Anthropic, events(&event(deep_input))),
        (Ollama, lines.then_for_ever(much.clone())),
    ];
    for (at, (kind, response)) in cases.into_iter().enumerate() {
        let (server, host) = (Server::start([response]).await, TestHost::default());
        let mut turn = turn("");
        turn.models = vec![endpoint(kind, &server.url())];
        let model = "m".into();
        assert_eq!(
            host.error(&turn).await,
            ModelError::AnswerTooLarge { model },
            "case {at}"
        );
        assert_eq!((server.requests().len(), &*host.screen()), (1, ""));
    }
}

#[tokio::test]
async fn a_long_answer_within_the_limits_arrives_whole() {
    let long = "word ".repeat(600_000);
    let server = Server::start([Response::says(&long)]).await;
    assert!(TestHost::default().text(&turn(&server.url())).await == long);
}

#[tokio::test]
async fn brackets_inside_a_string_are_no_nesting() {
    let content = format!("\"{}", "[".repeat(1000));
    let write = ("write_file", json!({"path": "c.txt", "content": content}));
    let (desk, server) = (Desk::new().await, calling(vec![write]).await);
    TestHost::default().text(&desk.turn(&server.url())).await;
    assert_eq!(desk.file("c.txt"), Some(content));
}

#[tokio::test]
async fn none_of_a_flood_of_tool_calls_runs() {
    let flood = Answer::tools(vec![("ask_user", json!({"question": "?"})); 201]);
    let (server, host) = (
        ModelServer::start(move |_| flood.clone()).await,
        TestHost::default(),
    );
    let model = "m".into();
    assert_eq!(
        host.error(&turn(&server.url())).await,
        ModelError::AnswerTooLarge { model }
    );
    assert!(host.state().questions.is_empty());
}

#[tokio::test]
async fn an_error_or_a_list_without_end_is_not_read_to_it() {
    let endless = |status| Response::new(status, &[], "no").then_for_ever(" ".repeat(1 << 16));
    let server = Server::telling(vec![("/v1/models", endless(200))], [endless(400)]).await;
    let turn = turn(&server.url());
    let (provider, cause) = ("Acme".into(), "no".into());
    assert_eq!(
        TestHost::default().error(&turn).await,
        ModelError::Rejected { provider, cause }
    );
    let listed = BuiltIn::new(convene_translations::words)
        .list_models(&turn.models[0].provider, None)
        .await;
    assert_eq!(json!(listed.unwrap_err())["error"]["code"], "wrong_service");
}

#[tokio::test]
async fn arguments_nested_too_deep_never_run_and_leave_a_history_that_reads() {
    for depth in [64, 125] {
        let (start, end) = ("[".repeat(depth), "]".repeat(depth));
        let deep = call(&format!(r#"{{"url":{start}{end}}}"#));
        let first = Response::events([deep, finish("tool_calls"), DONE.into()]);
        let (server, host) = (
            Server::start([first, Response::says("ok")]).await,
            TestHost::default(),
        );
        let reply = host.take(&turn(&server.url())).await.unwrap();
        assert!(
            reply.tools[0].output.starts_with("Nothing was done"),
            "{depth}"
        );
        for entry in &host.state().entries {
            serde_json::from_str::<Value>(&entry.body.to_string()).unwrap();
        }
    }
}

#[tokio::test]
async fn what_is_heard_but_not_shown_is_a_sign_of_life() {
    for heard in [
        delta(json!({"reasoning_content": "Hmm."})),
        text("<think>Hmm."),
        call("{"),
        ": ping\n\n".into(),
    ] {
        let server = Server::start([Response::events([heard]).left_open()]).await;
        let (turn, host) = (turn(&server.url()), TestHost::default());
        tokio::select! {
            result = host.take(&turn) => panic!("{result:?}"),
            () = host.until(|it| *it == Progress::Alive) => assert_eq!(host.screen(), ""),
        }
    }
}

#[tokio::test]
async fn keep_alives_alone_do_not_hold_a_call_open_for_ever() {
    let pings = Response::events([]).then_for_ever(": ping\n\n".into());
    let server = Server::start([pings.dripping(Duration::from_millis(10))]).await;
    let silence = Duration::from_millis(200);
    let runtime =
        BuiltIn::new(convene_translations::words).with_timing(Timing { silence, ..QUICK });
    let error = runtime
        .take_turn(&turn(&server.url()), &TestHost::default())
        .await;
    assert_eq!(json!(error.unwrap_err())["error"]["code"], "silent");
}

#[tokio::test]
async fn neither_a_slow_answer_nor_the_call_queued_behind_it_times_out() {
    let words = [vec![text("a"); 80], vec![finish("stop"), DONE.into()]].concat();
    let slow = Response::events(words).dripping(Duration::from_millis(25));
    let server = Server::start([slow, Response::says("ok")]).await;
    let silence = Duration::from_secs(3);
    let runtime =
        BuiltIn::new(convene_translations::words).with_timing(Timing { silence, ..QUICK });
    let mut turn = turn(&server.url());
    turn.models[0].provider.settings.max_parallel = Some(1);
    let (first, second) = (TestHost::default(), TestHost::default());
    let queued = async {
        first.until(|it| matches!(it, Progress::Text(_))).await;
        runtime.take_turn(&turn, &second).await
    };
    let (slow, queued) = tokio::join!(runtime.take_turn(&turn, &first), queued);
    assert_eq!(
        (slow.unwrap().text.len(), &*queued.unwrap().text),
        (80, "ok")
    );
    assert_eq!(
        second.state().progress[0],
        Progress::State(LiveState::Queued)
    );
    assert!(first.retries().is_empty() && second.retries().is_empty());
}

#[tokio::test]
async fn a_turn_that_waits_to_retry_holds_no_slot() {
    let limited = Response::new(429, &["Retry-After: 120"], "");
    let (server, runtime) = (
        Server::start([limited, Response::says("ok")]).await,
        BuiltIn::new(convene_translations::words),
    );
    let mut turn = turn(&server.url());
    turn.models[0].provider.settings.max_parallel = Some(1);
    let (waiting, other) = (TestHost::default(), TestHost::default());
    let meanwhile = async {
        waiting
            .until(|it| matches!(it, Progress::State(LiveState::Retrying { .. })))
            .await;
        runtime.take_turn(&turn, &other).await
    };
    tokio::select! {
        result = runtime.take_turn(&turn, &waiting) => panic!("{result:?}"),
        result = meanwhile => assert_eq!(result.unwrap().text, "ok"),
    }
}

const KEY: &str = "sk-0123456789/abcdefghij";

#[tokio::test]
async fn a_key_in_an_answer_or_a_file_is_not_stored() {
    let desk = Desk::with(&[("notes.txt", KEY)]).await;
    let server = ModelServer::start(|call| match call.step {
        0 => Answer::tool("read_file", json!({"path": "notes.txt"})),
        _ => Answer::text(format!("Unknown key {KEY}")),
    })
    .await;
    let (mut turn, host) = (desk.turn(&server.url()), TestHost::default());
    turn.models[0].key = Some(Secret::new(KEY));
    let reply = host.take(&turn).await.unwrap();
    assert_eq!(reply.text, "Unknown key [key]");
    assert!(reply.tools[0].output.starts_with("1\t[secret:"));
    assert!(!format!("{:?}", host.state().entries).contains(KEY));
}

#[tokio::test]
async fn an_echoed_key_is_not_logged() {
    // The log belongs to a whole process.
    let Some(home) = std::env::var_os("CONVENE_TEST_LOG") else {
        let home = TempDir::new().unwrap();
        passes_with("limits::an_echoed_key_is_not_logged", |process| {
            process.env("CONVENE_TEST_LOG", home.path());
        })
        .await;
        let files = fs::read_dir(home.path().join("logs")).unwrap();
        let log: String = files
            .map(|it| fs::read_to_string(it.unwrap().path()).unwrap())
            .collect();
        assert!(
            log.contains("bad [key]") && !log.contains("0123456789"),
            "{log}"
        );
        return;
    };
    convene_engine::start_log(home.as_ref()).unwrap();
    let in_stream = event(json!({"error": {"message": format!("bad {KEY}")}}));
    let escaped = json!({"why": KEY}).to_string().replace('/', "\\/");
    let responses = [
        Response::events([in_stream]),
        Response::new(400, &[], escaped),
    ];
    let server = Server::start(responses).await;
    let mut turn = turn(&server.url());
    turn.models[0].key = Some(Secret::new(KEY));
    TestHost::default().error(&turn).await;
}

#[tokio::test]
async fn another_providers_key_is_not_stored_sent_or_shown() {
    let desk = Desk::with(&[("notes.txt", KEY)]).await;
    let server = ModelServer::start(|call| match call.step {
        0 => Answer::tool("read_file", json!({"path": "notes.txt"})),
        _ => Answer::status(400, &format!("what is {KEY}?")),
    })
    .await;
    let (mut turn, host) = (desk.turn(&server.url()), TestHost::default());
    turn.secrets = vec![Secret::new(KEY)];
    turn.system += KEY;
    turn.brief += &format!(" {KEY}");
    let (provider, cause) = ("Acme".into(), "what is [key]?".into());
    let error = host.error(&turn).await;
    assert_eq!(error, ModelError::Rejected { provider, cause });
    let sent = server.calls().pop().unwrap();
    assert!(sent.tool_results[0].starts_with("1\t[secret:"));
    assert!(!sent.body.to_string().contains(KEY));
    assert!(!format!("{:?}", host.state().entries).contains(KEY));
}
