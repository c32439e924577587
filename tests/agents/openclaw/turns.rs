//! What a gateway is sent, and what it is allowed.

use std::fs;

use super::*;

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn it_lists_its_agents_and_tells_a_wrong_token_from_a_wrong_agent() {
    let desk = Desk::new(|_| None).await;
    let gateway = OpenClaw::shared(&desk.model).await;
    let offer = test(&desk, at(&gateway.url()), OpenClaw::TOKEN).await;
    let offer = offer.expect("it connects");
    let agent = &offer.agents[0];
    assert_eq!((offer.agents.len(), offer.read_only), (1, None));
    assert_eq!(agent.id, OpenClaw::AGENT);
    assert_eq!(agent.model.as_deref(), Some("scripted/openclaw"));

    let gateway_name = "Home".to_owned();
    refused(
        test(&desk, at(&gateway.url()), "wrong").await,
        GatewayError::Unauthorized {
            gateway: gateway_name,
        },
    );

    join(&desk, gateway.settings(), "nobody").await;
    let view = desk.ask("@coder Hello").await;
    ends(&view, Outcome::Incomplete);
    let history = format!("{:?}", desk.history(&view.chat).await);
    has(&history, "UnknownAgent");
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_writing_run_is_no_admin_and_leaves_nothing_of_the_gateways() {
    let desk =
        Desk::new(|call| works_on(call, "A").then(|| run_command(call, "echo right | tee A.txt")));
    let desk = desk.await;
    desk.sh("echo 'How to build' > BOOTSTRAP.md");
    let (gateway, _relay) = join_shared(&desk).await;
    let config = fs::read(gateway.config()).unwrap();

    let view = desk.answer(&desk.work().await, Decision::Once).await;
    ends(&view, Outcome::Done);
    assert_eq!(paths(&view.changes), ["A.txt"]);
    assert_eq!(faults(&view.tasks[0]), []);
    assert_eq!(fs::read(gateway.config()).unwrap(), config);
    assert!(!is_stored(&desk, OpenClaw::TOKEN));

    let offers = |kind, tool: &str| desk.calls(kind)[0].tools.iter().any(|it| it == tool);
    assert!(offers("execute", "write") && !offers("discuss", "write"));
    assert!(!offers("execute", "openclaw"));
    let system = &desk.calls("execute")[0].system;
    assert!(!system.contains("\n- openclaw"), "{system}");
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn an_agent_that_must_ask_to_write_asks_once_for_its_copy() {
    let desk = Desk::new(|_| None).await;
    let _held = join_shared(&desk).await;
    let ask = |coder: &mut AgentSettings| coder.permissions.write = Access::Ask;
    desk.edit_agent("coder", ask).await;
    let view = desk.work().await;
    assert_eq!(view.requests[0].action, Action::Write { path: ".".into() });
    assert!(desk.calls("execute").is_empty());
    ends(&desk.answer(&view, Decision::Once).await, Outcome::Done);
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_message_sent_during_a_task_is_delivered_as_text() {
    let gate = Gate::default();
    let held = gate.clone();
    let desk = Desk::new(move |call| {
        (works_on(call, "A") && call.step == 0).then(|| write(call, "right\n").after(&held))
    });
    let desk = desk.await;
    let _held = join_shared(&desk).await;
    let run = desk.start().await;
    soon("the task to begin", gate.reached()).await;
    desk.send("@coder /new walrus").await.expect("it is sent");
    gate.open();
    ends(&desk.wait(&run).await, Outcome::Done);

    let calls = desk.calls("execute");
    assert_eq!(calls.len(), 3);
    has(&calls[2].messages.concat(), "/new walrus");
    assert_eq!(calls[2].tool_results.len(), 1, "its history is kept");
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_personal_chat_has_a_session_of_its_own_and_takes_no_commands() {
    let desk = Desk::new(|_| None).await;
    let _held = join_shared(&desk).await;
    let agent = desk.member("coder").await.id;
    for message in ["Think of a walrus", "/new"] {
        let run = desk.agent_run(AgentRun {
            agent: agent.clone(),
            message: message.into(),
            key: message.into(),
        });
        let view = desk.wait(&run.await.expect("it is sent")).await;
        ends(&view, Outcome::Answered);
    }
    let call = desk.calls("chat").remove(1);
    has(&call.brief, "/new");
    has(&call.body.to_string(), "Think of a walrus");
    has(&call.body.to_string(), "agent:main:convene-");
    assert!(!call.tools.contains(&"write".to_owned()));
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn an_agent_that_moves_to_a_gateway_is_told_what_was_said() {
    let desk = Desk::new(|_| None).await;
    ends(
        &desk.ask("@coder Think of a walrus").await,
        Outcome::Answered,
    );
    let _held = join_shared(&desk).await;
    for message in ["@coder And now?", "@coder And then?"] {
        ends(&desk.ask(message).await, Outcome::Answered);
    }
    let sent = desk.calls("chat").remove(2).body.to_string();
    assert_eq!(sent.matches("Your conversation so far").count(), 1);
    has(&sent, "Think of a walrus");
}
