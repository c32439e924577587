//! A reply that reaches the page after the engine has moved on, as on a slow machine.

use convene_tests::{Answer, Gate};
use fantoccini::key::Key;

use crate::{
    desktop::Desktop,
    support::{
        script::{GOAL, model},
        stage::Stage,
    },
};

#[tokio::test]
async fn a_turn_that_begins_while_the_chat_is_being_read_goes_on_streaming() {
    let (start, end) = (Gate::default(), Gate::default());
    let held = start.clone();
    let model = model(move |call| {
        let reply = Answer::text("First words, and after them a long wait for all the others.");
        (call.kind == "discuss").then(|| reply.after(&held).pausing(&end))
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.click("@nav-workspace").await;
    page.sees("@workspace", "").await;

    page.hold("chat_view", page.click("@nav-team")).await;
    page.fill("message", GOAL).await;
    page.press("message", &Key::Enter.to_string()).await;
    page.sees("@live-turn", "Coder").await;
    page.sees("@live-turn @open-turn:disabled", "").await;
    page.release().await;
    page.sees("@live-turn @open-turn:enabled", "").await;
    page.sees("@user-message", GOAL).await;

    start.open();
    page.sees("@live-turn", "First words").await;
}

#[tokio::test]
async fn a_form_that_is_opened_again_at_once_starts_from_what_was_saved() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;

    page.hold("workspace", page.send(GOAL)).await;
    page.click("@team-settings").await;
    page.fill("name", "Renamed").await;
    page.click("@save-team").await;
    page.click("@team-settings").await;
    page.sees("[name=name]", "Renamed").await;
}
