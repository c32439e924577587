//! Duplicating, archiving and deleting teams.

use std::fs;

use fantoccini::key::Key;

use crate::{
    desktop::Desktop,
    page::eventually,
    support::{
        script::{GOAL, model},
        stage::Stage,
    },
};

#[tokio::test]
async fn a_team_is_duplicated_archived_restored_and_deleted_after_a_question() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.run(&[GOAL]).await.exits(3);
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    let menu = "@team[data-name='API team'] @team-menu";
    let preferences =
        || fs::read_to_string(stage.path("data/preferences.json")).unwrap_or_default();

    page.click("@nav-team").await;
    page.sees("@team-page", GOAL).await;
    page.click("@nav-settings").await;
    page.counts("[name=default_team]", 1).await;
    let id = "return document.querySelector('[name=default_team]').options[1].value";
    let id = page.script(id, Vec::new()).await;
    let id = id.as_str().unwrap();
    page.choose("default_team", id).await;
    eventually("it to be the active and the default team", async || {
        preferences().matches(id).count() == 2
    })
    .await;

    page.click("@nav-workspace").await;
    page.click(menu).await;
    page.has_focus("@open-settings").await;
    page.picture("team-menu").await;
    page.keys(&format!("{}{}", Key::Down, Key::Enter)).await;
    page.sees("[name=name]", "API team").await;
    page.counts("@nav-team", 2).await;
    page.click("@archive-team").await;
    page.sees("@archived", "Archived (1)").await;
    page.counts("@nav-team", 1).await;
    page.counts("@team-card", 1).await;
    page.click("@archived").await;
    page.sees("@archived-team", "API team").await;
    page.picture("archived").await;
    page.click("@restore-team").await;
    page.counts("@nav-team", 2).await;
    page.counts("@archived", 0).await;

    page.click(menu).await;
    page.click("@delete-team").await;
    page.sees("@confirm-dialog", "Delete “API team”?").await;
    page.picture("delete-team").await;
    page.click("@confirm-dialog @cancel").await;
    page.has_focus(menu).await;
    page.counts("@team-card", 2).await;

    page.click(menu).await;
    page.click("@delete-team").await;
    page.click("@confirm").await;
    page.counts("@team-card", 1).await;
    page.sees("@team-card", "No goal yet").await;
    page.has_focus("h1").await;
    eventually("the preferences to forget it", async || {
        let saved = preferences();
        !saved.is_empty() && !saved.contains(id)
    })
    .await;
    page.click("@nav-search").await;
    page.fill("query", GOAL).await;
    page.sees("@search-summary", "Nothing holds").await;

    page.click("@nav-team").await;
    page.click("@team-settings").await;
    page.click("@delete-team").await;
    page.click("@confirm").await;
    page.sees("@welcome", "").await;
}

#[tokio::test]
async fn a_half_filled_team_and_an_edited_plan_are_not_dropped_unasked() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send(GOAL).await;
    page.click("@converge").await;
    page.click("@edit-plan").await;
    page.fill("title", "Mine").await;
    page.keys(&Key::Escape.to_string()).await;
    page.click("@unsaved @keep-editing").await;
    page.click("@save-plan").await;
    page.sees("@plan-message", "Your edit of the plan").await;

    page.click("@nav-workspace").await;
    page.click("@new-team").await;
    page.fill("name", "Half").await;
    page.click("@nav-needs").await;
    page.click("@confirm-dialog @cancel").await;
    page.sees("[name=name]", "Half").await;
    page.click("@nav-needs").await;
    page.click("@confirm").await;
    page.sees("@need", GOAL).await;

    // The web view's own menu has Back and Reload.
    let menu = "return document.body.dispatchEvent(new MouseEvent('contextmenu', { bubbles: true, cancelable: true }))";
    assert_eq!(page.script(menu, Vec::new()).await, false);
}
