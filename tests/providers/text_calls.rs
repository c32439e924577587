//! A model that writes its tool call into its answer.

use convene_agent::{Progress, Turn};
use convene_protocol::ModelError;
use convene_tests::{Answer, ModelServer};

use crate::{
    host::{Desk, TestHost, turn},
    tools::write,
};

const CALL: &str = r#"{"name": "write_file", "arguments": {"path": "c.txt", "content": "hi"}}"#;

fn gives_up() -> ModelError {
    ModelError::CallsAsText {
        model: "m".into(),
        tool: "write_file".into(),
    }
}

fn warnings(host: &TestHost) -> usize {
    let warning = Progress::Warning(ModelError::CalledAsText { model: "m".into() }.into());
    let state = host.state();
    state.progress.iter().filter(|it| **it == warning).count()
}

/// Writes the call as text, then makes it, then ends.
async fn learning() -> ModelServer {
    ModelServer::start(|call| match call.step {
        0 => Answer::text(CALL),
        1 => Answer::tools(vec![write("c.txt")]),
        _ => Answer::text("ok"),
    })
    .await
}

/// The answers that are not taken as they are, with `@CALL` in each standing for a call's JSON.
async fn corrected<'a>(answers: &[&'a str], writing_task: bool) -> Vec<&'a str> {
    let server = ModelServer::start(|call| match call.step {
        0 => Answer::text(&call.system),
        _ => Answer::text("corrected"),
    })
    .await;
    let mut corrected = Vec::new();
    for answer in answers {
        let turn = Turn {
            system: answer.replace("@CALL", CALL),
            writing_task,
            ..turn(&server.url())
        };
        if TestHost::default().text(&turn).await == "corrected" {
            corrected.push(*answer);
        }
    }
    corrected
}

#[tokio::test]
async fn each_way_of_writing_a_call_is_noticed() {
    let answers = [
        "@CALL",
        "[@CALL, @CALL]",
        "@CALL\n@CALL",
        "```json\n@CALL\n```",
        "```\n@CALL\n```",
        "<think>For example, a file.</think>\n@CALL",
        "Writing it now: @CALL",
        "I'll create the example file.\n\n```json\n@CALL\n```\n\nThat should do it.",
        "我来写这个文件。\n```json\n@CALL\n```",
        "<tool_call>\n@CALL\n</tool_call>",
        "<tool_call>\n@CALL\n</tool_call>\nThe file is written.",
        "It would be missing. Checking.\n<tool_call>@CALL",
        r#"<tool_call>{"name": "made_up", "arguments": {}}</tool_call>"#,
        "<tool_call>\n<function=read_file>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>",
        "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>",
        r#"Reading it. <function=read_file>{"path": "a"}</function>"#,
        r#"<invoke name="read_file"><parameter name="path">a</parameter></invoke>"#,
        "<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"list_files\">\n</｜DSML｜invoke>",
        r#"<|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path": "a"}"#,
        r#"[TOOL_CALLS]read_file[ARGS]{"path": "a"}"#,
        "<read_file>\n<path>a</path>\n</read_file>",
        r#"<|python_tag|>{"name": "search", "parameters": {"pattern": "a"}}"#,
        r#"{"type": "function", "function": {"name": "read_file", "arguments": "{}"}}"#,
        r#"{"tool_calls": [{"function": {"name": "functions.read_file", "arguments": {}}}]}"#,
        r#"{"tool": "read_file", "path": "a"}"#,
        "{\"name\": \"write_file\", \"arguments\": {\"path\": \"a\", \"content\": \"1\n2\"}}",
        "{'name': 'read_file', 'arguments': {'path': 'a'}}",
        r#"[read_file(path="a")]"#,
    ];
    assert_eq!(corrected(&answers, false).await, answers);
    let in_a_task = ["The file:\n```json\n@CALL\n```"];
    assert_eq!(corrected(&in_a_task, true).await, in_a_task);
    assert_eq!(corrected(&in_a_task, false).await, [""; 0]);
    let explaining = [
        "The line that fails to parse is:\n{\"tool\": \"search\", \"ms\": 12}",
        "Let me show Qwen's format:\n```\n<tool_call>{\"name\": \"get_weather\"}</tool_call>\n```",
    ];
    assert_eq!(corrected(&explaining, false).await, [""; 0]);
}

#[tokio::test]
async fn an_example_a_report_and_other_json_are_left_alone() {
    let answers = [
        "A call looks like this:\n```json\n@CALL\n```",
        "I'll explain. For example:\n@CALL",
        "Send a call, e.g. @CALL",
        "例如：\n```json\n@CALL\n```",
        "The model sends\n```json\n@CALL\n```\nand the app runs it.",
        "The log has `@CALL`",
        "> @CALL",
        "Qwen writes a call like this:\n```\n<tool_call>\n@CALL\n</tool_call>\n```",
        "Qwen puts a call to write_file in <tool_call> tags.",
        "<tool_call> is the tag for a call to write_file (in Qwen).",
        "@CALL\nREPORT: {\"status\": \"done\", \"result\": []}",
        "I'll note @CALL\n**REPORT:**\n```json\n{\"status\": \"done\"}\n```",
        r#"REPORT: {"status": "done", "evidence": [@CALL]}"#,
        r#"{"status": "done", "evidence": [@CALL]}"#,
        r#"{"name": "search", "version": "1.0.0"}"#,
        r#"{"name": "get_weather", "arguments": {"city": "Oslo"}}"#,
        r#"{"name": "search", "description": "Finds things", "parameters": {}}"#,
        "```python\nsearch(query)\n```",
        "} {\" ` <tool_call",
    ];
    for writing_task in [false, true] {
        assert_eq!(corrected(&answers, writing_task).await, [""; 0]);
    }
}

#[tokio::test]
async fn the_model_is_told_with_its_tools_still_offered_and_so_is_the_user() {
    let (desk, host, server) = (Desk::new().await, TestHost::default(), learning().await);
    assert_eq!(host.text(&desk.turn(&server.url())).await, "ok");
    let calls = server.calls();
    assert!(calls[1].messages[0].contains("tool call as text"));
    assert!(calls[1].tools.contains(&"write_file".to_owned()));
    assert_eq!(desk.file("c.txt").as_deref(), Some("new"));
    assert_eq!(warnings(&host), 1);
}

#[tokio::test]
async fn a_model_that_goes_on_so_fails_its_turn_each_time_it_is_taken() {
    let (desk, host) = (Desk::new().await, TestHost::default());
    let server = ModelServer::start(|_| Answer::text(CALL)).await;
    for calls in [3, 6] {
        assert_eq!(host.error(&desk.turn(&server.url())).await, gives_up());
        assert_eq!(server.calls().len(), calls);
    }
    assert_eq!(desk.file("c.txt"), None);
}

#[tokio::test]
async fn a_real_call_in_between_gives_the_model_its_tries_again() {
    let (desk, host) = (Desk::new().await, TestHost::default());
    let server = ModelServer::start(|call| match call.step {
        2 => Answer::tools(vec![write("c.txt")]),
        5 => Answer::text("ok"),
        _ => Answer::text(CALL),
    })
    .await;
    assert_eq!(host.text(&desk.turn(&server.url())).await, "ok");
}

#[tokio::test]
async fn it_holds_wherever_the_app_dies() {
    // After the text, after the correction, and after the real call.
    for stored in 2..=4 {
        let (desk, host, server) = (Desk::new().await, TestHost::default(), learning().await);
        let turn = desk.turn(&server.url());
        host.state().dies_after = Some(stored);
        host.take(&turn).await.unwrap_err();
        host.state().dies_after = None;
        host.state().messages.push("Go on.".into());
        assert_eq!(host.text(&turn).await, "ok", "{stored}");
        let told = server.calls().pop().unwrap().messages;
        assert!(told.len() == 2 && told[1] == "Go on.", "{told:?}");
        assert_eq!(warnings(&host), 1);
    }
}
