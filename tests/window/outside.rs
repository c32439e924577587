//! Coding agents and OpenClaw gateways, set up in the window.

use std::fs;

use serde_json::json;

use crate::{
    agents::programs::{OpenClaw, OpenCode},
    desktop::Desktop,
    page::Page,
    support::{
        script::{GOAL, model},
        stage::Stage,
    },
};

pub fn install_config(stage: &Stage, config: impl AsRef<[u8]>) {
    fs::create_dir(stage.home().join(".openclaw")).expect("a folder");
    stage.write("home/.openclaw/openclaw.json", config);
}

async fn find_gateway(page: &Page) {
    page.click("@find-gateway").await;
    page.sees("@token-in-config", "openclaw.json").await;
}

#[tokio::test]
async fn the_real_opencode_is_added_by_its_command_chats_and_is_named_in_a_plan() {
    let model = model(|_| None).await;
    let opencode = OpenCode::new(&model);
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.click("@bring-agent").await;
    page.fill("name", "Coder").await;
    page.choose("role", "implementer").await;
    page.click("@runner[data-runner=acp]").await;
    page.sees("@confined", "runs in the sandbox").await;
    page.counts("@coding-agent", 4).await;
    page.click("@coding-agent[data-preset=codex]").await;
    page.sees("@codex-commands", "commands are denied").await;
    page.click("@coding-agent[data-preset=claude-code]").await;
    page.sees("@sign-in", "claude").await;
    page.sees("[name=variables]", "CLAUDE").await;
    page.picture("coding-agent").await;

    page.fill("command", "'no such program' acp").await;
    page.click("@test-agent").await;
    page.sees("@error", "no such program").await;
    assert_eq!(page.texts("[name=variables]").await, [""]);
    page.fill("command", &opencode.command().join(" ")).await;
    page.click("@test-agent").await;
    page.sees("@test-result", "OpenCode").await;
    page.choose("acp_model", "scripted/other").await;
    page.picture("coding-agent-tested").await;
    page.counts("[name=unconfined_commands]", 0).await;
    page.click("[name=unconfined]").await;
    page.sees("@unconfined", "sandbox does not confine").await;
    page.picture("coding-agent-unconfined").await;
    page.click("@save-agent").await;
    page.sees("@agent-card", "opencode · scripted/other").await;

    page.click("@agent-card").await;
    page.send("Hello").await;
    page.sees("@reply", "Hello from an agent.").await;
    assert_eq!(model.calls()[0].model, "other");
    page.picture("coding-agent-chat").await;

    page.add_provider(&model.url()).await;
    page.add_agent("Lead", "lead", &[]).await;
    page.draft_team(&stage).await;
    page.click("@save-team").await;
    page.sees("@member[data-agent=coder] @seat", "opencode")
        .await;
    page.send(GOAL).await;
    page.click("@converge").await;
    page.sees("@plan @unconfined", "Coder").await;
    page.picture("outside-plan").await;
}

#[tokio::test]
async fn a_gateway_is_found_in_its_config_whose_token_goes_to_no_other_address() {
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.click("@nav-settings").await;
    page.click("@add-gateway").await;
    page.click("@find-gateway").await;
    page.sees("@no-gateway", "no config file").await;

    // It answers, but not as a gateway does.
    let other = model(|_| None).await;
    let address = other.url().replace("http", "ws").replace("/v1", "");
    let (_, port) = address.rsplit_once(':').unwrap();
    let port: u16 = port.parse().unwrap();
    let auth = json!({ "mode": "token", "token": "a-token" });
    let config = json!({ "gateway": { "port": port, "auth": auth } });
    install_config(&stage, config.to_string());
    find_gateway(&page).await;
    page.sees("[name=url]", &address).await;
    page.fill("url", &address.replace("ws", "wss")).await;
    page.sees("[name=key]", "").await;
    page.counts("@token-in-config", 0).await;
    page.sees("@pairing", "openclaw devices approve").await;
    page.picture("gateway-form").await;

    find_gateway(&page).await;
    page.click("@save-gateway").await;
    page.sees("@gateway", &address).await;
    page.sees("@gateway @error", "").await;
    page.click("@delete-gateway").await;
    page.click("@confirm").await;
    page.counts("@gateway", 0).await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn an_agent_of_the_real_gateway_is_added_with_a_click_and_chats() {
    let model = model(|_| None).await;
    let gateway = OpenClaw::own(&model, |_| {}).await;
    let stage = Stage::default();
    install_config(&stage, fs::read(gateway.config()).unwrap());
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.click("@nav-settings").await;
    page.click("@add-gateway").await;
    find_gateway(&page).await;
    page.click("@save-gateway").await;
    page.click("@offered-agent[data-agent=main] @add-offered")
        .await;
    page.sees("@offered-agent @status", "Added").await;
    page.picture("gateway-agents").await;

    page.click("@nav-workspace").await;
    page.sees("@agent-card", "OpenClaw · main").await;
    page.click("@agent-card").await;
    page.send("Hello").await;
    page.sees("@reply", "Hello from an agent.").await;
    page.picture("gateway-chat").await;
}
