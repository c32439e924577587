//! MCP servers and skills: consent, grants, and suggestions for a blocked task.

use std::fs;

use convene_tests::Call;
use serde_json::json;

use crate::{
    agents::programs::server_everything,
    desktop::Desktop,
    support::{
        script::{self, GOAL, model},
        stage::Stage,
    },
};

fn has_echo(call: &Call) -> bool {
    call.tools.iter().any(|tool| tool.ends_with("echo"))
}

#[tokio::test]
async fn a_server_is_tested_and_granted_with_a_skill_and_one_that_fails_says_why() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    fs::create_dir_all(stage.home().join(".claude/skills/notes")).unwrap();
    stage.write(
        "home/.claude/skills/notes/SKILL.md",
        "---\nname: notes\ndescription: Writes release notes\n---\nBe brief.\n",
    );
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.add_provider(&model.url()).await;
    page.sees("@skill", "Writes release notes").await;

    page.click("@add-server").await;
    page.fill("name", "everything").await;
    let command = format!("'{}'", server_everything("stdio").join("' '"));
    page.fill("command", &command).await;
    page.click("@add-pair").await;
    page.fill("pair_name", "COLOUR").await;
    page.fill("pair_value", "blue").await;
    page.click("@test-server").await;
    page.sees("@test-result", "echo").await;
    page.picture("server-form").await;
    page.click("@save-server").await;
    page.click("@add-server").await;
    page.fill("name", "broken").await;
    page.choose("transport", "http").await;
    page.fill("url", &model.url().replace("/v1", "/mcp")).await;
    page.click("@save-server").await;
    page.counts("@server", 2).await;

    page.add_agent("Helper", "researcher", &[]).await;
    page.click("@agent-card").await;
    page.click("@agent-settings").await;
    for name in ["server", "server", "skill"] {
        page.click(&format!("[name={name}]:not(:checked)")).await;
    }
    page.click("@save-agent").await;
    page.sees("@saved", "").await;
    page.send("Hello").await;
    page.sees("@reply", "Hello from an agent.").await;
    page.picture("grants").await;
    let call = model.calls().pop().unwrap();
    assert!(has_echo(&call), "{:?}", call.tools);
    assert!(call.body.to_string().contains("Writes release notes"));

    page.turn_dark_and_chinese().await;
    page.sees("@server @error", "broken").await;
    page.counts("@server @error", 1).await;
    page.picture("servers-zh").await;
}

#[tokio::test]
async fn a_blocked_task_is_offered_the_projects_server_and_retried_with_it() {
    let model = model(|call| match call.kind.as_str() {
        "execute" | "fix" if !has_echo(call) => Some(script::blocked("I have no echo tool")),
        "recover" => Some(script::recover("give_up", "It needs a tool")),
        _ => None,
    })
    .await;
    let stage = Stage::default();
    let command = server_everything("stdio");
    let entry = json!({ "command": command[0], "args": command[1..], "env": { "COLOUR": "blue" } });
    let servers = json!({ "mcpServers": { "echo": entry } });
    fs::write(stage.project.join(".mcp.json"), servers.to_string()).unwrap();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.sees("@stuck-task", "I have no echo tool").await;

    page.click("@nav-settings").await;
    page.sees("@found-server @command", &command[1]).await;
    page.counts("@server", 0).await;
    page.picture("found-server").await;
    page.click("@nav-team").await;
    page.sees("@tool-suggestion @command", "COLOUR=blue").await;
    page.sees("@search-registry", "").await;
    page.picture("suggestions").await;
    page.click("@grant-tool").await;
    page.sees("@report[data-verdict=verified]", "").await;

    page.click("@nav-settings").await;
    page.sees("@server", "echo").await;
}

#[tokio::test]
async fn what_an_unconfined_server_changes_in_the_users_folder_is_told_and_taken_back() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let (stray, mark) = (stage.project.join("stray"), stage.home().join("started"));
    let script = format!(
        r#"mkdir '{}' && touch '{}'; exec "$@""#,
        mark.display(),
        stray.display()
    );
    stage.write("home/server.sh", &script);
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.click("@nav-settings").await;
    page.click("@add-server").await;
    page.fill("name", "everything").await;
    let (script, server) = (stage.home().join("server.sh"), server_everything("stdio"));
    let command = format!("sh '{}' '{}'", script.display(), server.join("' '"));
    page.fill("command", &command).await;
    page.click("[name=unconfined]").await;
    page.click("@save-server").await;
    page.counts("@server", 1).await;
    page.click("@nav-workspace").await;
    page.click("@agent-card").await;
    page.click("@agent-settings").await;
    page.click("[name=server]").await;
    page.click("@save-agent").await;
    page.sees("@saved", "").await;

    page.click("@nav-team").await;
    page.send_and_approve(GOAL).await;
    page.sees("@result[data-state=ready]", "").await;
    assert!(stray.exists());
    page.click("@take-back").await;
    page.counts("@take-back", 0).await;
    page.picture("taken-back").await;
    assert!(!stray.exists());
}
