//! A team's earlier runs, and a run as a file.

use std::fs;

use serde_json::{Value, json};

use crate::{
    desktop::Desktop,
    support::{
        script::{GOAL, model},
        stage::Stage,
    },
};

#[tokio::test]
async fn an_earlier_run_is_read_and_exported_and_leads_to_its_conversation() {
    const LATER: &str = "Something else";
    const REPORTED: &str = "Wrote A.txt";
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.click("@runs").await;
    page.sees("@run-list", "Nothing yet").await;
    page.click("@run-list @close").await;
    page.send_and_approve(GOAL).await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;
    page.click("@new-conversation").await;
    page.sees("@empty-chat", "").await;
    page.send(LATER).await;
    page.sees("@converge", "").await;

    let json = stage.path("run.json");
    page.click("@export-run").await;
    page.pick("@export-json", &json).await;
    page.sees("@exported", "run.json").await;
    let current: Value = serde_json::from_slice(&fs::read(json).unwrap()).unwrap();
    assert!(current.to_string().contains(LATER) && !current.to_string().contains(REPORTED));
    page.picture("export").await;
    page.click("@export-dialog @close").await;

    page.click("@runs").await;
    page.sees("li:first-child > @run", "Ready to plan").await;
    for text in [GOAL, "Done", "Applied", "1 of 1"] {
        page.sees("li:last-child > @run", text).await;
    }
    page.picture("runs").await;
    page.click("li:last-child > @run").await;
    page.sees("@run-page @report", REPORTED).await;
    page.counts("@run-page @task-track", 1).await;
    assert_eq!(page.texts("@user-message").await, [GOAL]);
    page.counts("@composer, @answer-in-thread, @undo", 0).await;
    page.picture("run").await;

    let markdown = stage.path("run.md");
    page.click("@export-run").await;
    page.pick("@export-markdown", &markdown).await;
    page.sees("@exported", "run.md").await;
    let earlier = fs::read_to_string(markdown).unwrap();
    assert!(
        earlier.contains(REPORTED) && !earlier.contains(LATER),
        "{earlier}"
    );
    page.click("@export-dialog @close").await;

    page.click("@back-to-chat").await;
    page.sees("@result[data-state=applied]", "").await;
    page.click("@nav-team").await;
    page.sees("@converge", "").await;
    assert_eq!(page.texts("@user-message").await, [LATER]);
}

#[tokio::test]
async fn the_team_page_and_the_run_page_fit_900_pixels_in_japanese() {
    const SPILLS: &str = "
        return [...document.querySelectorAll('header, .tabs, .log, .pane, .dock')]
            .filter((part) => part.scrollWidth > part.clientWidth)
            .map((part) => part.className || part.tagName)";
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.click("@try-sample").await;
    page.click("@converge").await;
    page.sees("@approve", "").await;
    page.click("@nav-settings").await;
    page.choose("theme", "dark").await;
    page.choose("language", "ja").await;
    page.sees("h1", "設定").await;
    let resize = "search --onlyvisible --name ^Convene$ windowsize 900 700";
    desktop.windows(&stage, resize).await;
    let is_narrow = async || page.script("return innerWidth", Vec::new()).await == 900;
    page.until("a narrow window", is_narrow).await;
    let fits = async |name: &str| {
        page.picture(name).await;
        assert_eq!(page.script(SPILLS, Vec::new()).await, json!([]), "{name}");
    };

    page.click("@nav-team").await;
    page.click("@plan @graph").await;
    fits("narrow-plan").await;
    page.click("@approve").await;
    page.sees("@result[data-state=ready]", "").await;
    page.click("@tab-tasks").await;
    page.click("@timeline").await;
    fits("narrow-done").await;
    page.click("@runs").await;
    page.click("@run").await;
    page.sees("@run-page @timeline", "").await;
    fits("narrow-run").await;
}
