//! A team from a template, its board, and the shortcut that opens it.

use convene_tests::Answer;
use fantoccini::key::Key;
use serde_json::json;

use crate::{
    desktop::Desktop,
    support::{script::model, stage::Stage},
};

#[tokio::test]
async fn a_templates_researcher_writes_to_the_board_and_the_default_team_opens_afresh() {
    let content = "# Limits\n\nA **token bucket** will do: <https://example.com/buckets>";
    let model = model(move |call| {
        let write = json!({"topic": "Rate limits", "content": content});
        (call.step == 0).then(|| Answer::tool("board_write", write))
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.add_provider(&model.url()).await;
    page.click("@nav-workspace").await;
    page.click("@new-team").await;
    page.click("@from-template").await;
    page.choose("template", "research").await;
    page.sees("@template-form [name=model]", "scripted").await;
    page.picture("template").await;
    page.click("@create-from-template").await;
    page.sees("@empty-chat", "").await;

    page.send("/research rate limits").await;
    page.sees("@reply[data-agent=researcher]", "Hello").await;
    page.click("@tab-board").await;
    page.sees("@board-file", "01-researcher-rate-limits.md")
        .await;
    page.picture("board").await;
    page.click("@board-file[data-name^='01-'] @preview").await;
    page.sees("@preview-dialog strong", "token bucket").await;
    page.sees("@preview-dialog @unopened", "").await;
    page.picture("preview").await;
    page.click("@preview-dialog @close").await;

    page.click("@nav-settings").await;
    page.counts("[name=default_team]", 1).await;
    let team = "return document.querySelector('[name=default_team]').options[1].value";
    let team = page.script(team, Vec::new()).await;
    page.choose("default_team", team.as_str().unwrap()).await;
    page.picture("settings-search").await;
    page.press("default_team", &format!("{}n", Key::Control))
        .await;
    page.sees("@empty-chat", "").await;
}
