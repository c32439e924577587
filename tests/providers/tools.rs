//! The tool loop: what is offered, what is asked, and when a turn is ended.

use std::collections::BTreeSet;

use convene_builtin::BuiltIn;
use convene_protocol::{Access, Action, ModelError, Sandbox, ToolState};
use convene_tests::{Answer, Gate, ModelServer};
use convene_translations::words;
use serde_json::{Value, json};

use crate::host::{Desk, TakeTurn, TestHost, everything, turn};

/// Makes these calls in one answer, then says "ok".
pub async fn calling(calls: Vec<(&'static str, Value)>) -> ModelServer {
    ModelServer::start(move |call| match call.step {
        0 => Answer::tools(calls.clone()),
        _ => Answer::text("ok"),
    })
    .await
}

pub fn write(path: &str) -> (&'static str, Value) {
    ("write_file", json!({"path": path, "content": "new"}))
}

#[tokio::test]
async fn each_tool_does_its_work_and_a_failure_goes_back_to_the_model() {
    let desk = Desk::with(&[("a.txt", "one\ntwo\nthree\n")]).await;
    let (done, failed) = (ToolState::Done, ToolState::Failed);
    let cases = [
        (
            (
                "read_file",
                json!({"path": "a.txt", "first_line": "2", "lines": 1}),
            ),
            done,
            "two",
        ),
        (
            ("list_files", json!({"path": "", "glob": null})),
            done,
            "a.txt",
        ),
        (("search", json!({"pattern": "t.o"})), done, "two"),
        (write("c.txt"), done, "c.txt"),
        (
            (
                "edit_file",
                json!({"path": "a.txt", "old": "two\n", "new": ""}),
            ),
            done,
            "a.txt",
        ),
        (
            ("run_command", json!({"command": "echo hello"})),
            done,
            "hello",
        ),
        (
            ("run_command", json!({"command": "exit 3"})),
            failed,
            "Exit code 3",
        ),
        (write("src/legacy/x.js"), failed, "off limits"),
        (
            ("write_file", json!({"path": "a.txt"})),
            failed,
            "`content`",
        ),
        (
            ("read_file", json!({"path": "a.txt", "lines": -1})),
            failed,
            "`lines`",
        ),
        (("teleport", json!({})), failed, "read_file"),
    ];
    let server = calling(cases.iter().map(|case| case.0.clone()).collect()).await;
    let reply = TestHost::default().take(&desk.turn(&server.url())).await;
    let (tools, results) = (reply.unwrap().tools, &server.calls()[1].tool_results);
    for (at, (call, state, words)) in cases.iter().enumerate() {
        assert_eq!(tools[at].state, *state, "{call:?}: {}", results[at]);
        assert!(results[at].contains(words), "{call:?}: {}", results[at]);
    }
    assert!(!results[0].contains("three"));
    assert_eq!(desk.file("a.txt").unwrap(), "one\nthree\n");
    assert_eq!(desk.file("c.txt").unwrap(), "new");
    assert_eq!(desk.file("src/legacy/x.js"), None);
    assert!(server.calls()[0].body["tools"].to_string().len() <= 4000);
}

#[tokio::test]
async fn a_denied_tool_is_not_offered_and_is_refused_all_the_same() {
    let (desk, server) = (Desk::new().await, calling(vec![write("a.txt")]).await);
    let mut reader = desk.turn(&server.url());
    reader.permissions = everything(Access::Deny);
    reader.permissions.read = Access::Allow;
    let personal = turn(&server.url());
    for (turn, offered) in [
        (reader, &["read_file", "list_files", "search"][..]),
        (personal, &["fetch_url", "web_search", "ask_user"]),
    ] {
        TestHost::default().text(&turn).await;
        let call = server.calls().pop().unwrap();
        assert_eq!(call.tools, offered);
        assert!(call.tool_results[0].starts_with("Refused"));
    }
    assert_eq!(desk.file("a.txt").unwrap(), "alpha\n");
}

#[tokio::test]
async fn no_tool_runs_in_a_repair_turn() {
    let (desk, server) = (Desk::new().await, calling(vec![write("a.txt")]).await);
    let mut turn = desk.turn(&server.url());
    turn.schema = Some(json!({"type": "object"}));
    assert_eq!(TestHost::default().text(&turn).await, "ok");
    assert_eq!(desk.file("a.txt").unwrap(), "alpha\n");
}

#[tokio::test]
async fn the_user_decides_on_each_action_that_is_set_to_ask() {
    let command = "echo ran> d.txt";
    let run = ("run_command", json!({"command": command}));
    let server = calling(vec![("list_files", json!({})), write("c.txt"), run]).await;
    let sandboxed = convene_workspace::sandbox().await != Sandbox::None;
    let actions = [
        Action::Read { path: ".".into() },
        Action::Write {
            path: "c.txt".into(),
        },
        Action::Command {
            command: command.into(),
            sandboxed,
        },
    ];
    for (access, denies, asked) in [
        (Access::Ask, false, &actions[..]),
        (Access::Ask, true, &actions[..]),
        (
            Access::Allow,
            false,
            if sandboxed { &[] } else { &actions[2..] },
        ),
    ] {
        let (desk, host) = (Desk::new().await, TestHost::default());
        host.state().denies = denies;
        let mut turn = desk.turn(&server.url());
        turn.permissions = everything(access);
        host.text(&turn).await;
        assert_eq!(
            Vec::from_iter(host.state().asked.iter().map(|it| it.1.clone())),
            asked
        );
        assert_eq!(
            ["c.txt", "d.txt"].map(|path| desk.file(path).is_none()),
            [denies; 2]
        );
    }
}

#[tokio::test]
async fn a_turn_that_waits_for_the_user_holds_no_slot() {
    let (desk, server) = (Desk::new().await, calling(vec![write("c.txt")]).await);
    let (runtime, gate) = (BuiltIn::new(words), Gate::default());
    let (waiting, other) = (TestHost::default(), TestHost::default());
    waiting.state().deciding = Some(gate.clone());
    let mut turn = desk.turn(&server.url());
    turn.permissions.write = Access::Ask;
    turn.models[0].provider.settings.max_parallel = Some(1);
    let meanwhile = async {
        gate.reached().await;
        runtime.take_turn(&turn, &other).await
    };
    tokio::select! {
        result = runtime.take_turn(&turn, &waiting) => panic!("{result:?}"),
        result = meanwhile => assert_eq!(result.unwrap().text, "ok"),
    }
}

#[tokio::test]
async fn the_same_calls_again_and_again_end_the_turn_after_a_warning() {
    let desk = Desk::new().await;
    for (cycle, calls) in [(1, 5), (2, 10)] {
        let server = ModelServer::start(move |call| {
            let path = ["a.txt", "b.txt"][call.step % cycle];
            Answer::tool("read_file", json!({"path": path}))
        })
        .await;
        let error = TestHost::default().error(&desk.turn(&server.url())).await;
        let (model, tool) = ("m".into(), "read_file".into());
        assert_eq!(error, ModelError::RepeatedCall { model, tool });
        assert_eq!(server.calls().len(), calls);
        let warned = server.calls().pop().unwrap().tool_results.pop().unwrap();
        assert!(warned.contains("same call"));
    }
}

#[tokio::test]
async fn a_call_repeated_between_new_ones_goes_on_until_the_step_limit_and_can_resume() {
    let (desk, host) = (Desk::new().await, TestHost::default());
    let server = ModelServer::start(|call| match call.step {
        200 => Answer::text("ok"),
        step if step % 2 == 0 => Answer::tool("read_file", json!({"path": "a.txt"})),
        step => Answer::tool("read_file", json!({"path": "a.txt", "lines": step})),
    })
    .await;
    let turn = desk.turn(&server.url());
    let (model, steps) = ("m".into(), 200);
    assert_eq!(
        host.error(&turn).await,
        ModelError::TooManySteps { model, steps }
    );
    assert_eq!(host.text(&turn).await, "ok");
}

#[test]
fn each_tool_has_a_label() {
    let words = convene_translations::words(convene_protocol::Language::En);
    let labels = (words.entries()).filter_map(|(key, _)| key.strip_prefix("tools."));
    let tools = convene_tools::StandardTools::default();
    assert_eq!(
        BTreeSet::from_iter(labels),
        tools.iter().map(|it| it.tool_name()).collect()
    );
}

#[tokio::test]
async fn an_argument_that_a_tool_does_not_have_is_refused_by_name() {
    let append = json!({"path": "a.txt", "content": "more", "append": true});
    let model = calling(vec![("write_file", append)]).await;
    let desk = Desk::new().await;
    TestHost::default().text(&desk.turn(&model.url())).await;
    assert_eq!(
        model.calls()[1].tool_results,
        ["Nothing was done: write_file has no argument `append`. It takes: path, content."]
    );
    assert_eq!(desk.file("a.txt").unwrap(), "alpha\n");
}
