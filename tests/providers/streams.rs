//! Chat completions as servers really send them.

use std::time::Duration;

use convene_agent::Progress;
use convene_builtin::{BuiltIn, Timing};
use convene_protocol::{ModelError, ToolState, Usage};
use convene_translations::words;
use serde_json::{Value, json};

use crate::{
    host::{Desk, QUICK, TakeTurn, TestHost, turn},
    server::{DONE, Response, Server, delta, event, finish, text},
};

fn call(index: Option<u32>, id: &str, tool: &str, arguments: &str) -> String {
    let mut call = json!({"id": id, "function": {"name": tool, "arguments": arguments}});
    if let Some(index) = index {
        call["index"] = index.into();
    }
    delta(json!({"tool_calls": [call]}))
}

fn more(index: u32, arguments: &str) -> String {
    delta(json!({"tool_calls": [{"index": index, "function": {"arguments": arguments}}]}))
}

fn last_message(server: &Server, request: usize) -> Value {
    let messages = server.requests()[request].body["messages"].clone();
    let last = messages.as_array().and_then(|messages| messages.last());
    last.expect("a message").clone()
}

#[tokio::test]
async fn two_calls_stay_apart_however_they_are_indexed() {
    let (a, b) = (r#"{"path":"a.txt"}"#, r#"{"path":"b.txt"}"#);
    let read = |index, id, arguments| call(index, id, "read_file", arguments);
    let desk = Desk::new().await;
    for mut events in [
        vec![read(Some(0), "x", a), read(Some(0), "y", b)],
        vec![read(None, "x", a), read(None, "y", b)],
        vec![read(None, "", a), read(None, "", b)],
        vec![read(Some(0), "x", a), read(Some(1), "x", b)],
        vec![
            read(Some(0), "x", &a[..5]),
            read(Some(1), "y", &b[..10]),
            more(0, &a[5..]),
            more(1, &b[10..]),
        ],
    ] {
        events.extend([finish("tool_calls"), DONE.into()]);
        let server = Server::start([Response::events(&events), Response::says("ok")]).await;
        let reply = TestHost::default().take(&desk.turn(&server.url())).await;
        let subjects = Vec::from_iter(reply.unwrap().tools.into_iter().map(|it| it.subject));
        assert_eq!(subjects, ["a.txt", "b.txt"], "{events:?}");

        let sent = &server.requests()[1].body["messages"];
        for (at, content) in ["alpha", "beta"].into_iter().enumerate() {
            let result = &sent[3 + at];
            assert_eq!(result["tool_call_id"], sent[2]["tool_calls"][at]["id"]);
            assert!(result["content"].as_str().unwrap().contains(content));
        }
    }
}

#[tokio::test]
async fn a_call_goes_back_with_the_fields_that_a_server_added_and_a_plain_one_is_stored_once() {
    let desk = Desk::new().await;
    let function = json!({"name": "read_file", "arguments": r#"{"path":"a.txt"}"#});
    let plain = json!({"id": "x", "type": "function", "function": function});
    let mut signed = plain.clone();
    signed["extra_content"] = json!({"google": {"thought_signature": "c2ln"}});
    for (call, is_stored_whole) in [(plain, false), (signed, true)] {
        let mut indexed = call.clone();
        indexed["index"] = 0.into();
        let events = [
            delta(json!({"tool_calls": [indexed]})),
            finish("tool_calls"),
            DONE.into(),
        ];
        let server = Server::start([Response::events(&events), Response::says("ok")]).await;
        let host = TestHost::default();
        host.text(&desk.turn(&server.url())).await;
        assert_eq!(
            server.requests()[1].body["messages"][2]["tool_calls"],
            json!([call])
        );
        let answer = host.state().entries[1].body.clone();
        assert_eq!(answer["parts"][0]["tool"], "read_file");
        assert_eq!(answer["parts"][0].get("native").is_some(), is_stored_whole);
    }
}

#[tokio::test]
async fn a_whole_call_runs_after_stop_or_after_done_alone() {
    let desk = Desk::new().await;
    for end in [finish("stop") + DONE, DONE.into()] {
        let read = call(Some(0), "x", "read_file", r#"{"path":"a.txt"}"#);
        let server = Server::start([Response::events([read, end]), Response::says("ok")]).await;
        let reply = TestHost::default().take(&desk.turn(&server.url())).await;
        let reply = reply.unwrap();
        assert_eq!(
            (&*reply.text, reply.tools[0].state),
            ("ok", ToolState::Done)
        );
    }
}

#[tokio::test]
async fn a_finish_for_tool_calls_with_none_ends_the_turn() {
    for words in ["That is all.", ""] {
        let events = [text(words), finish("tool_calls"), DONE.into()];
        let server = Server::start([Response::events(events)]).await;
        assert_eq!(TestHost::default().text(&turn(&server.url())).await, words);
        assert_eq!(server.requests().len(), 1);
    }
}

#[tokio::test]
async fn cut_off_arguments_write_nothing_and_end_in_a_named_failure() {
    let desk = Desk::new().await;
    let half = call(
        Some(0),
        "x",
        "write_file",
        r#"{"path":"a.txt","content":"hal"#,
    );
    let server = Server::start([Response::events([half, finish("length"), DONE.into()])]).await;
    let error = TestHost::default().error(&desk.turn(&server.url())).await;
    let (model, tool) = ("m".into(), "write_file".into());
    assert_eq!(error, ModelError::BrokenToolCall { model, tool });
    assert_eq!(desk.file("a.txt").unwrap(), "alpha\n");
    assert_eq!(server.requests().len(), 3);
    assert!(last_message(&server, 1).to_string().contains("cut off"));
    // Servers refuse a history whose arguments do not parse.
    let sent = &server.requests()[1].body["messages"][2]["tool_calls"][0];
    serde_json::from_str::<Value>(sent["function"]["arguments"].as_str().unwrap()).unwrap();
}

#[tokio::test]
async fn a_cut_off_answer_is_asked_for_again_a_few_times() {
    let cut = Response::events([text("It beg"), finish("length"), DONE.into()]);
    let server = Server::start([cut.clone(), Response::says("Short.")]).await;
    assert_eq!(
        TestHost::default().text(&turn(&server.url())).await,
        "Short."
    );
    assert!(last_message(&server, 1).to_string().contains("cut off"));

    let server = Server::start([cut]).await;
    let error = TestHost::default().error(&turn(&server.url())).await;
    assert_eq!(error, ModelError::AnswerCutOff { model: "m".into() });
}

#[tokio::test]
async fn an_error_inside_a_stream_is_shown_and_retried_and_its_text_dropped() {
    let busy = event(json!({"error": {"message": "busy"}}));
    let server =
        Server::start([Response::events([text("Half"), busy]), Response::says("ok")]).await;
    let host = TestHost::default();
    assert_eq!(host.text(&turn(&server.url())).await, "ok");
    let (provider, cause) = ("Acme".into(), "busy".into());
    assert_eq!(
        host.retries()[0].0,
        ModelError::Unavailable { provider, cause }
    );
    assert_eq!(host.screen(), "ok");
    assert_eq!(server.requests()[0].body, server.requests()[1].body);
    assert!(host.state().entries[1].usage.total() > 0, "it was paid for");
}

#[tokio::test]
async fn usage_in_a_chunk_of_its_own_is_counted() {
    let usage = event(json!({"choices": [], "usage": {
        "prompt_tokens": 70, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 64},
    }}));
    let events = [text("ok"), finish("stop"), usage, DONE.into()];
    let server = Server::start([Response::events(events)]).await;
    let host = TestHost::default();
    host.text(&turn(&server.url())).await;
    let counted = Usage {
        input: 70,
        cached: 64,
        discount: 58,
        output: 5,
        ..Usage::default()
    };
    assert_eq!(host.usage(), counted);
}

#[tokio::test]
async fn missing_usage_is_estimated_and_marked() {
    let server = Server::start([Response::says(&"word".repeat(50))]).await;
    let host = TestHost::default();
    host.text(&turn(&server.url())).await;
    let usage = host.usage();
    assert!(usage.estimated && usage.input > 0, "{usage:?}");
    assert_eq!(usage.output, 50);
}

#[tokio::test]
async fn characters_survive_one_byte_at_a_time() {
    let desk = Desk::new().await;
    let write = call(
        Some(0),
        "x",
        "write_file",
        r#"{"path":"c.txt","content":"你好🙂"}"#,
    );
    let first = Response::events([text("你好🙂"), write, finish("tool_calls"), DONE.into()]);
    let server = Server::start([first.bytewise(), Response::says("你好🙂").bytewise()]).await;
    let host = TestHost::default();
    assert_eq!(host.text(&desk.turn(&server.url())).await, "你好🙂");
    assert_eq!(host.screen(), "你好🙂");
    assert_eq!(desk.file("c.txt").unwrap(), "你好🙂");
    assert_eq!(
        server.requests()[1].body["messages"][2]["content"],
        "你好🙂"
    );
}

#[tokio::test]
async fn keep_alives_are_ignored() {
    let server = Server::start([Response::events([
        ": ping\n\n".into(),
        text("a"),
        ":\n\n".into(),
        text("b"),
        "data: : keepalive\n\n".into(),
        finish("stop"),
        DONE.into(),
    ])])
    .await;
    assert_eq!(TestHost::default().text(&turn(&server.url())).await, "ab");
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn silence_times_out_and_is_retried() {
    let stalled = Response::events([text("a"), text("b")]).left_open();
    let server = Server::start([stalled]).await;
    let silence = Duration::from_secs(1);
    let runtime = BuiltIn::new(words).with_timing(Timing { silence, ..QUICK });
    let host = TestHost::default();
    let result = runtime.take_turn(&turn(&server.url()), &host).await;
    let silent = ModelError::Silent {
        provider: "Acme".into(),
        seconds: 1,
    };
    assert_eq!(result, Err(silent.clone().into()));
    assert_eq!(host.retries()[0].0, silent);
}

#[tokio::test]
async fn a_stop_during_silence_frees_the_slot() {
    let stalled = Response::events([text("a"), text("b")]).left_open();
    let server = Server::start([stalled, Response::says("ok")]).await;
    let (runtime, host) = (BuiltIn::new(words), TestHost::default());
    let mut turn = turn(&server.url());
    turn.models[0].provider.settings.max_parallel = Some(1);
    tokio::select! {
        result = runtime.take_turn(&turn, &host) => panic!("{result:?}"),
        () = host.until(|progress| *progress == Progress::Text("b".into())) => {}
    }
    assert_eq!(runtime.take_turn(&turn, &host).await.unwrap().text, "ok");
}

#[tokio::test]
async fn a_finished_answer_ends_the_turn_though_the_socket_stays_open() {
    for end in [finish("stop"), DONE.into()] {
        let server = Server::start([Response::events([text("ok"), end]).left_open()]).await;
        let silence = Duration::from_secs(86_400);
        let runtime = BuiltIn::new(words).with_timing(Timing { silence, ..QUICK });
        let (turn, host) = (turn(&server.url()), TestHost::default());
        assert_eq!(runtime.take_turn(&turn, &host).await.unwrap().text, "ok");
        assert_eq!(server.requests().len(), 1);
    }
}

#[tokio::test]
async fn thinking_is_kept_off_the_screen_but_not_out_of_the_reply() {
    for (raw, shown) in [
        (
            " <think>想 </thin k></think>\n\nUse <think> tags.",
            "Use <think> tags.",
        ),
        ("<think>never closed", ""),
        ("<thin", "<thin"),
        ("<b>bold</b>", "<b>bold</b>"),
    ] {
        let mut events = Vec::from_iter(raw.chars().map(|it| text(&it.to_string())));
        events.extend([finish("stop"), DONE.into()]);
        let server = Server::start([Response::events(events)]).await;
        let host = TestHost::default();
        assert_eq!(host.text(&turn(&server.url())).await, raw);
        assert_eq!(host.screen(), shown);
    }
}

#[tokio::test]
async fn a_local_server_has_six_times_as_long_for_its_first_byte() {
    for mute in [Response::hang_up(), Response::events([])] {
        let server = Server::start([mute.left_open()]).await;
        let silence = Duration::from_millis(200);
        let runtime = BuiltIn::new(words).with_timing(Timing { silence, ..QUICK });
        let (turn, host) = (turn(&server.url()), TestHost::default());
        let silent = ModelError::Silent {
            provider: "Acme".into(),
            seconds: (silence * 6).as_secs(),
        };
        assert_eq!(runtime.take_turn(&turn, &host).await, Err(silent.into()));
    }
}

#[tokio::test]
async fn a_stopped_call_is_counted_once_and_the_turn_resumes_as_if_it_was_never_made() {
    let stalled = Response::events([text("12345678"), text("b")]).left_open();
    let server = Server::start([stalled, Response::says("ok")]).await;
    let (turn, host) = (turn(&server.url()), TestHost::default());
    tokio::select! {
        result = host.take(&turn) => panic!("{result:?}"),
        () = host.until(|progress| *progress == Progress::Text("b".into())) => {}
    }
    let lost = host.usage();
    assert!(lost.estimated && lost.output == 3, "{lost:?}");
    assert_eq!(host.text(&turn).await, "ok");
    let [stopped, again] = server.requests().try_into().unwrap();
    assert_eq!(stopped.body, again.body);
    assert!(lost.input > 0 && host.usage().input == 2 * lost.input);
}
