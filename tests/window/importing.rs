//! Agent files and team files, seen before they are accepted.

use std::fs;

use crate::{
    desktop::Desktop,
    support::{script::model, stage::Stage},
};

#[tokio::test]
async fn agent_files_are_previewed_and_the_chosen_one_gets_a_model() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let agent = |name: &str| {
        let head = format!("name: {name}\ndescription: The {name} at work\ntools: Read, Grep");
        format!("---\n{head}\nhooks: {{}}\n---\nYou are the {name}.\n")
    };
    for folder in [stage.home(), stage.project.clone()] {
        fs::create_dir_all(folder.join(".claude/agents")).unwrap();
    }
    stage.write("home/.claude/agents/auditor.md", agent("auditor"));
    stage.write("my 项目/.claude/agents/critic.md", agent("critic"));
    stage.write("my 项目/.claude/agents/scout.md", agent("scout"));
    stage.write("my 项目/.claude/agents/torn.md", "---\nname: torn\n");
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.add_provider(&model.url()).await;
    page.click("@nav-workspace").await;
    page.click("@import-agents").await;
    page.sees("@found-agents", "The auditor at work").await;

    page.pick("@choose-folder", &stage.project).await;
    page.sees("@refused", "torn.md").await;
    for text in ["The critic at work", "read_file", "hooks"] {
        page.sees("@found-agents", text).await;
    }
    page.click("[name=agent]").await;
    page.sees("[name=model]", "scripted").await;
    page.picture("import-agents").await;
    page.click("@import").await;
    page.sees("@agent-card", "scripted").await;
    page.counts("@agent-card", 1).await;
    page.picture("imported").await;

    page.click("@agent-card").await;
    page.send("Hello").await;
    page.sees("@reply", "Hello from an agent.").await;
    assert!(model.calls()[0].system.contains("You are the scout."));
}

#[tokio::test]
async fn an_exported_team_is_imported_only_as_the_user_saw_it() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.click("@team-settings").await;
    page.fill("checks", "cat A.txt").await;
    page.click("@save-team").await;
    page.click("@team-settings").await;
    let file = stage.path("shared.toml");
    page.pick("@export-team", &file).await;
    page.sees("@exported", "shared.toml").await;

    page.turn_dark_and_chinese().await;
    page.click("@nav-workspace").await;
    page.pick("@import-team", &file).await;
    page.sees("@team-preview @command", "cat A.txt").await;
    let added = "\n[[agents]]\nid = 'guest'\nrole = 'tester'\nacp = ['some-agent', '--acp']\n";
    fs::write(&file, fs::read_to_string(&file).unwrap() + added).unwrap();
    page.click("@accept-team").await;
    page.sees("@team-preview @error", "shared.toml").await;
    page.click("@team-preview @cancel").await;

    page.pick("@import-team", &file).await;
    page.sees("@team-preview @command", "some-agent --acp")
        .await;
    page.sees("@team-preview", &model.url()).await;
    page.picture("import-team-zh").await;
    page.click("@accept-team").await;
    page.counts("@nav-team", 2).await;
}
