//! What an agent is offered, what its calls return, and when the user is asked.

use super::*;

const TOGGLE: &str = "mcp__demo__toggle-subscriber-updates";

#[tokio::test]
async fn a_stdio_servers_results_come_back_as_bounded_text() {
    let desk = desk().await;
    grant(&desk, demo(&desk)).await;
    let calls = [
        echo("你好"),
        ("mcp__demo__get-sum", json!({"a": "two"})),
        ("mcp__demo__get-tiny-image", json!({})),
        ("mcp__demo__get-resource-links", json!({"count": 1})),
        (
            "mcp__demo__get-resource-reference",
            json!({"resourceType": "Blob"}),
        ),
        ("mcp__demo__nothing", json!({})),
    ];
    let returned = results(&desk, &calls).await;
    assert_eq!(returned[0], "Echo: 你好");
    has(&returned[1], "Invalid arguments");
    has(&returned[2], "[An image (image/png), ");
    has(&returned[3], "[A link to ");
    has(&returned[4], "[A binary resource (demo://");
    has(&returned[5], "Refused: mcp__demo__nothing is not available");
    assert_eq!(failures(&desk).await, [None]);

    desk.edit_agent("coder", |agent| agent.tuning.sees_images = Some(true))
        .await;
    results(&desk, &calls[2..3]).await;
    let shown = desk.calls("chat").pop().unwrap().images;
    assert!(shown.len() == 1 && shown[0].starts_with("iVBORw0KGgo"));

    let long = "long ".repeat(4000);
    let variables = [("A", &*long), ("B", &long), ("C", &long)];
    grant(&desk, stdio("big", server_everything("stdio"), &variables)).await;
    let returned = results(&desk, &[("mcp__big__get-env", json!({}))]).await;
    assert!(returned[0].len() < 41_000);
    has(&returned[0], "more bytes were left out");
}

#[tokio::test]
async fn an_http_server_works_until_it_goes_and_then_fails_only_the_call() {
    let desk = desk().await;
    let (server, url) = http_demo(&desk).await;
    let settings = http("demo", &url, &[("Accept", "application/json")]);
    let tools = test(&desk, settings.clone(), None)
        .await
        .expect("it answers");
    assert!(tools.contains(&"get-sum".to_owned()), "{tools:?}");
    grant(&desk, settings).await;
    assert_eq!(results(&desk, &[echo("hi")]).await, ["Echo: hi"]);

    server.signal("KILL");
    server.end().await;
    has(
        &results(&desk, &[echo("hi")]).await[0],
        "The MCP server demo failed",
    );
    let failures = failures(&desk).await;
    assert!(matches!(
        failures[..],
        [Some(Error::Tool(ToolError::ServerFailed { .. }))]
    ));
}

#[tokio::test]
async fn only_a_granted_agent_gets_the_tools_and_namesakes_stay_apart() {
    let desk = desk().await;
    grant(
        &desk,
        stdio("demo", server_everything("stdio"), &[("WHO", "first")]),
    )
    .await;
    grant(
        &desk,
        stdio("demo", server_everything("stdio"), &[("WHO", "second")]),
    )
    .await;
    desk.ask("@lead CALLS []").await;
    assert_eq!(offered(&desk), [""; 0]);

    results(&desk, &[]).await;
    let tools = offered(&desk);
    assert!(tools[..tools.len() / 2].is_sorted());
    let namesakes = tools
        .iter()
        .filter(|it| it.starts_with("mcp__demo__get-env"));
    let calls: Vec<_> = namesakes.map(|tool| (&**tool, json!({}))).collect();
    let returned = results(&desk, &calls).await;
    has(&returned[0], r#""WHO": "first""#);
    has(&returned[1], r#""WHO": "second""#);
    assert_eq!(offered(&desk), tools);
}

#[tokio::test]
async fn outside_its_task_an_agent_asks_before_a_tool_that_may_change_things() {
    let desk = desk().await;
    grant(&desk, demo(&desk)).await;
    let calls = [(TOGGLE, json!({"b": 1, "a": 2})), (TOGGLE, json!({}))];
    let view = desk.ask(&calling(&calls)).await;
    let action = Action::Tool {
        tool: TOGGLE.into(),
        arguments: r#"{"a":2,"b":1}"#.into(),
    };
    assert_eq!(view.requests[0].action, action);
    let view = desk.answer(&view, Decision::Deny).await;
    ends(&desk.answer(&view, Decision::Once).await, Outcome::Answered);
    let returned = desk.tool_results("chat");
    has(&returned[0], "The user did not allow this");
    // Had the first call run, this one would have stopped it.
    has(&returned[1], "Started");
}

#[tokio::test]
async fn a_read_only_task_asks_too() {
    let toggle = |call: &Call| works_on(call, "A").then(|| using(call, &[(TOGGLE, json!({}))]));
    let mut desk = Desk::planning(&[scoped("A", &[], &[])], toggle).await;
    reopen_with(&mut desk, |_| ()).await;
    grant(&desk, demo(&desk)).await;
    assert_eq!(desk.work().await.status.need, Some(Need::Permission));
}

#[tokio::test]
async fn a_task_needs_no_leave_but_its_review_does() {
    let mut desk = Desk::new(|call| match (call.kind.as_str(), call.step) {
        ("execute", _) => Some(using(
            call,
            &[(TOGGLE, json!({})), writing("A.txt", "right")],
        )),
        ("review", 0) => Some(Answer::tool(TOGGLE, json!({}))),
        _ => None,
    })
    .await;
    reopen_with(&mut desk, |_| ()).await;
    desk.hire("Critic", Role::Reviewer).await;
    let server = grant(&desk, demo(&desk)).await;
    desk.edit_agent("critic", |it| it.servers.push(server.id))
        .await;
    let view = desk.work().await;
    has(&desk.tool_results("execute")[0], "Started");
    assert_eq!(view.requests[0].agent.as_str(), "critic");
    ends(&desk.answer(&view, Decision::Once).await, Outcome::Done);
    // Two agents, one server.
    has(&desk.tool_results("review")[0], "Stopped");
    assert_eq!(started(&desk).len(), 1);
}

#[tokio::test]
async fn a_local_only_team_gets_no_remote_server() {
    let mut desk = desk().await;
    desk.set(|settings| settings.local_only = true).await;
    let (_server, url) = http_demo(&desk).await;
    grant(&desk, http("demo", &url, &[])).await;
    // It lacks a variable, so nothing could be sent there even if the rule failed.
    let needs = [("X-Region", "${CONVENE_TEST_UNSET}")];
    grant(&desk, http("far", "https://far.invalid/mcp", &needs)).await;
    assert_eq!(results(&desk, &[echo("hi")]).await, ["Echo: hi"]);
    let server = "far".into();
    assert_eq!(
        warnings(&desk).await,
        [ToolError::ServerNotLocal { server }.into()]
    );
}
