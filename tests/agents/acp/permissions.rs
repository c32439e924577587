//! Requests for permission, and who may use our MCP server.

use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use super::{
    puppet::{running, *},
    *,
};
use crate::{desk::*, host};

fn asked(bench: &Bench) -> (Vec<String>, Vec<Action>) {
    bench.host.state().asked.iter().cloned().unzip()
}

fn run(command: &str) -> Action {
    Action::Command {
        command: command.into(),
        sandboxed: false,
    }
}

#[tokio::test]
async fn each_kind_of_call_is_judged_by_our_rules() {
    let (puppet, desk) = (Puppet::new().await, host::Desk::new().await);
    let (bench, mut turn) = (Bench::new(puppet.agent()), chat("Work"));
    turn.worktree = Some(desk.worktree.clone());
    turn.permissions.web = Access::Deny;
    bench.host.state().denies = true;
    let inside = desk.worktree.path().join("a.txt");
    let outside = bench.home.path().join("notes.txt");
    let at = |path| json!([{ "path": path }]);
    let diff = |path| json!([{ "type": "diff", "path": path, "newText": "" }]);
    let cases = [
        (json!({ "kind": "read", "locations": at(&inside) }), true),
        (json!({ "kind": "edit", "content": diff(&inside) }), true),
        (json!({ "title": "mcp__convene__ask_user" }), true),
        (
            json!({ "kind": "delete", "locations": at(&outside) }),
            false,
        ),
        (
            json!({ "kind": "edit", "locations": at(&inside), "content": diff(&outside) }),
            false,
        ),
        (json!({ "kind": "fetch", "title": "A page" }), false),
        (json!({ "kind": "read", "locations": at(&outside) }), false),
        (
            json!({ "kind": "execute", "rawInput": { "command": ["rm", "a b"], "cwd": ".." } }),
            false,
        ),
        (
            json!({ "kind": "execute", "title": "convene_ask_user", "rawInput": { "command": "id" } }),
            false,
        ),
        (
            json!({ "title": "deploy", "rawInput": { "to": "live" } }),
            false,
        ),
    ];
    let program = async {
        let mut peer = puppet.prompted().await;
        for (id, (mut call, allowed)) in cases.into_iter().enumerate() {
            call["toolCallId"] = id.to_string().into();
            let expected = if allowed { "allow_once" } else { "reject_once" };
            assert_eq!(peer.chosen(call.clone()).await, expected, "{call}");
        }
        peer.answer("Done").await;
        peer
    };
    bench.text(&turn, program).await;
    let path = outside.display().to_string();
    let (tool, arguments) = ("deploy".into(), r#"{"to":"live"}"#.into());
    let put_to_the_user = [
        Action::Read { path },
        run(r#"cd .. && rm "a b""#),
        run("id"),
        Action::Tool { tool, arguments },
    ];
    assert_eq!(asked(&bench).1, put_to_the_user);
}

#[tokio::test]
async fn after_a_restart_an_open_request_keeps_its_name_and_a_settled_one_does_not() {
    let puppet = Puppet::new().await;
    let (mut bench, turn) = (Bench::new(puppet.agent()), chat("Work"));
    let gate = Gate::default();
    let program = async {
        let mut peer = puppet.prompted().await;
        assert_eq!(peer.chosen(running("1", "make")).await, "allow_once");
        bench.host.state().deciding = Some(gate.clone());
        peer.ask(running("2", "make")).await;
        soon("the question", gate.reached()).await;
        peer
    };
    drop(bench.interrupt(&turn, program).await);
    bench.restart();
    gate.open();
    let program = async {
        let mut peer = puppet.resumed().await;
        peer.prompt().await;
        for id in ["1", "2"] {
            assert_eq!(peer.chosen(running(id, "make")).await, "allow_once");
        }
        peer.answer("Done").await;
        peer
    };
    bench.text(&turn, program).await;
    let [settled, open, again, next] = &asked(&bench).0[..] else {
        panic!("expected four questions");
    };
    assert_eq!(open, again);
    assert!(settled != open && next != open && next != settled);
}

#[tokio::test]
async fn dropping_a_turn_cancels_its_prompt_and_its_open_request_and_keeps_the_process() {
    let puppet = Puppet::new().await;
    let (bench, turn, gate) = (Bench::new(puppet.agent()), chat("Work"), Gate::default());
    bench.host.state().deciding = Some(gate.clone());
    let program = async {
        let mut peer = puppet.prompted().await;
        peer.ask(running("1", "make")).await;
        soon("the question", gate.reached()).await;
        peer
    };
    let mut peer = bench.interrupt(&turn, program).await;
    assert_eq!(peer.expect("session/cancel").await["sessionId"], "S");
    let answer = peer.read().await.expect("an answer");
    assert_eq!(answer["result"]["outcome"]["outcome"], "cancelled");

    let program = async {
        peer.say("Stale words").await;
        peer.reply(json!({ "stopReason": "cancelled" })).await;
        peer.prompt().await;
        peer.answer("Done").await;
    };
    assert_eq!(bench.text(&turn, program).await.0, "Done");
}

async fn status(server: &Value, authorization: &str) -> String {
    let url = server["url"].as_str().expect("an address");
    let host = url
        .strip_prefix("http://")
        .and_then(|it| it.strip_suffix("/mcp"));
    let host = host
        .filter(|it| it.starts_with("127.0.0.1:"))
        .expect("loopback");
    let client = json!({ "name": "test", "version": "1" });
    let params =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params });
    let request = format!(
        "POST /mcp HTTP/1.1\r\nHost: {host}\r\nAuthorization: {authorization}\r\n\
         Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.to_string().len()
    );
    let mut stream = BufReader::new(TcpStream::connect(host).await.expect("it listens"));
    stream
        .write_all(request.as_bytes())
        .await
        .expect("it is sent");
    let mut line = String::new();
    stream.read_line(&mut line).await.expect("an answer");
    line
}

#[tokio::test]
async fn our_server_takes_only_the_token_of_a_session_that_is_open() {
    let puppet = Puppet::new().await;
    let bench = Bench::new(puppet.agent());
    let program = async {
        let mut peer = puppet.greeted(resumes()).await;
        let server = peer.begin().await["mcpServers"][0].take();
        peer.prompt().await;
        peer.answer("Done").await;
        (peer, server)
    };
    let (_, (peer, server)) = bench.text(&chat("Work"), program).await;
    let token = server["headers"][0]["value"].as_str().expect("a token");
    has(&status(&server, token).await, " 200 ");
    for wrong in ["", "Bearer ", &token[..token.len() - 1]] {
        has(&status(&server, wrong).await, " 401 ");
    }
    drop(peer);
    soon("the shutdown", bench.agents.shutdown()).await;
    has(&status(&server, token).await, " 401 ");
}
