//! A turn goes on from its record, and a session's history only grows at the end.

use convene_agent::Turn;
use convene_protocol::{Access, ModelError, StoredStep, Usage};
use convene_tests::{Answer, Gate, ModelServer};
use serde_json::{Value, json};

use crate::{
    host::{Desk, TestHost, host_error, turn},
    tools::{calling, write},
};

fn later(turn: Turn) -> Turn {
    Turn {
        id: "turn-2".into(),
        brief: "[turn: fix T-1]\nAgain.".into(),
        ..turn
    }
}

#[tokio::test]
async fn wherever_the_app_dies_nothing_stored_is_done_twice() {
    let edit = json!({"path": "a.txt", "old": "alpha", "new": "alpha!"});
    let run = json!({"command": "echo x>> runs.txt"});
    let calls = vec![write("c.txt"), ("edit_file", edit), ("run_command", run)];
    // The brief, two answers, three outcomes, and the start of the edit and of the command.
    for stored in 0..8 {
        let (desk, host) = (Desk::new().await, TestHost::default());
        let server = calling(calls.clone()).await;
        let turn = desk.turn(&server.url());
        host.state().dies_after = Some(stored);
        assert_eq!(host.take(&turn).await, Err(host_error()));
        host.state().dies_after = None;
        let reply = host.take(&turn).await.unwrap();

        assert_eq!(desk.file("a.txt").unwrap(), "alpha!\n", "{stored}");
        assert_eq!(desk.file("runs.txt").unwrap().trim(), "x", "{stored}");
        assert_eq!(reply.tools[2].output.contains("interrupted"), stored == 6);
        let lost_an_answer = matches!(stored, 1 | 7);
        assert_eq!(host.take(&turn).await.unwrap(), reply);
        assert_eq!(server.calls().len(), 2 + usize::from(lost_an_answer));
    }
}

#[tokio::test]
async fn a_call_that_awaited_permission_asks_again_by_the_same_name() {
    let (desk, host, gate) = (Desk::new().await, TestHost::default(), Gate::default());
    let run = ("run_command", json!({"command": "echo x> c.txt"}));
    let server = calling(vec![run, write("d.txt")]).await;
    let mut turn = desk.turn(&server.url());
    turn.permissions.commands = Access::Ask;
    turn.permissions.write = Access::Ask;
    host.state().deciding = Some(gate.clone());
    tokio::select! {
        result = host.take(&turn) => panic!("{result:?}"),
        () = gate.reached() => gate.open(),
    }
    host.text(&turn).await;
    let asked = &host.state().asked;
    assert!(
        asked[0] == asked[1] && asked[1].0 != asked[2].0,
        "{asked:?}"
    );
    assert!(desk.file("c.txt").is_some());
}

#[tokio::test]
async fn a_turn_stopped_half_way_leaves_a_history_that_is_accepted_and_can_still_resume() {
    let (desk, host) = (Desk::new().await, TestHost::default());
    let server = ModelServer::start(|call| match (&*call.kind, call.step) {
        ("execute", 0) => Answer::tools(vec![write("c.txt"), write("d.txt")]),
        _ => Answer::text(&call.kind),
    })
    .await;
    let first = desk.turn(&server.url());
    host.state().dies_after = Some(3);
    host.take(&first).await.unwrap_err();
    host.state().dies_after = None;
    assert_eq!(host.text(&later(desk.turn(&server.url()))).await, "fix");
    assert_eq!(host.text(&first).await, "execute");
}

#[tokio::test]
async fn a_failed_turn_and_an_empty_answer_do_not_hinder_the_next() {
    for answer in [Answer::status(400, "no"), Answer::text("")] {
        let server = ModelServer::start(move |call| match &*call.kind {
            "execute" => answer.clone(),
            _ => Answer::text("ok"),
        })
        .await;
        let host = TestHost::default();
        let first = host.take(&turn(&server.url())).await;
        assert_eq!(first.map(|reply| reply.text).unwrap_or_default(), "");
        assert_eq!(host.text(&later(turn(&server.url()))).await, "ok");
    }
}

#[tokio::test]
async fn each_request_extends_the_last_and_a_message_arrives_once_at_the_next_step() {
    let (desk, host, gate) = (Desk::new().await, TestHost::default(), Gate::default());
    let held = gate.clone();
    let server = ModelServer::start(move |call| match call.step {
        0 | 1 => Answer::tool("list_files", json!({})).after(&held),
        _ => Answer::text("ok"),
    })
    .await;
    let user = async {
        gate.reached().await;
        host.state().messages.push("Use tabs.".into());
        gate.open();
    };
    let first = desk.turn(&server.url());
    tokio::join!(host.text(&first), user);
    host.state().messages.clear();
    host.text(&later(first)).await;

    let calls = server.calls();
    let heard = Vec::from_iter(calls[..3].iter().map(|call| call.messages.join("|")));
    assert_eq!(heard, ["", "Use tabs.", "Use tabs."]);
    for pair in calls.windows(2) {
        let [before, after] = [0, 1].map(|at| pair[at].body["messages"].as_array().unwrap());
        assert!(after.starts_with(before), "{before:?}\n{after:?}");
        assert_eq!(pair[0].body["tools"], pair[1].body["tools"]);
    }
}

fn stored(steps: Value) -> TestHost {
    let entry = |body: &Value| StoredStep {
        turn: "turn-1".into(),
        usage: Usage::default(),
        context: None,
        body: body.clone(),
    };
    let host = TestHost::default();
    host.state().entries = steps
        .as_array()
        .expect("a list")
        .iter()
        .map(entry)
        .collect();
    host
}

#[tokio::test]
async fn the_first_released_format_still_reads() {
    let source = json!({"api": "openai.chat", "provider": "openai-compatible", "model": "m"});
    let host = stored(json!([
        {"step": "brief", "text": "[turn: execute T-1]"},
        {"step": "lost"},
        {"step": "answer", "parts": [{"type": "text", "text": "I wi"}], "cut_off": true},
        {"step": "answer", "source": source, "parts": [
            {"type": "reasoning", "text": "Hmm.", "redacted": false, "native": {"reasoning": "Hmm."}},
            {"type": "opaque", "native": {}},
            {"type": "call", "id": "x", "tool": "run_command", "arguments": {"command": "ls"}},
            {"type": "call", "id": "y", "tool": "search", "arguments": {}, "broken": true},
        ]},
        {"step": "started"},
        {"step": "outcome", "text": "a.txt", "failed": false},
        {"step": "outcome", "text": "cut off", "failed": true},
        {"step": "message", "text": "Hurry."},
    ]));
    let server = ModelServer::start(|_| Answer::text("ok")).await;
    assert_eq!(host.text(&turn(&server.url())).await, "ok");
    let call = &server.calls()[0];
    assert_eq!(call.tool_results, ["a.txt", "cut off"]);
    assert_eq!(call.messages.last().unwrap(), "Hurry.");
    assert_eq!(call.body["messages"][4]["reasoning"], "Hmm.");
}

#[tokio::test]
async fn stored_notes_still_read() {
    let host = stored(json!([
        {"step": "brief", "text": "[turn: execute T-1]"},
        {"step": "answer", "parts": [{"type": "text", "text": "I wi"}], "cut_off": true},
        {"step": "notes", "text": "Half done."},
    ]));
    let server = ModelServer::start(|_| Answer::text("ok")).await;
    assert_eq!(host.text(&turn(&server.url())).await, "ok");
    let call = &server.calls()[0];
    assert!(call.step == 0 && call.body.to_string().contains("Half done."));
}

#[tokio::test]
async fn a_history_from_a_newer_version_is_refused_untouched() {
    let host = stored(json!([{"step": "teleported"}]));
    let error = host.error(&turn("")).await;
    assert!(
        matches!(error, ModelError::UnreadableHistory { cause } if cause.contains("teleported"))
    );
    assert_eq!(host.state().entries.len(), 1);
}
