//! A chat with more messages than the page holds, and with many agents writing at once.

use convene_tests::{Answer, Gate};
use serde_json::json;

use crate::{
    desktop::Desktop,
    page::Page,
    support::{
        script::{model, steer},
        stage::Stage,
    },
};

const ADVISERS: usize = 15;

fn crowd(url: &str) -> Stage {
    let agent =
        |n| format!("[[agents]]\nid = 'a{n}'\nrole = 'oracle'\nmodels = ['local/scripted']\n");
    Stage::with_team(
        url,
        "max_parallel = 16",
        &String::from_iter((1..ADVISERS).map(agent)),
    )
}

async fn is_at_end(page: &Page) -> bool {
    let is_at_end = "
        const log = document.querySelector('[data-test=log]');
        return log.scrollHeight - log.clientHeight - log.scrollTop <= 1";
    page.script(is_at_end, Vec::new()).await == true
}

#[tokio::test]
async fn paging_through_a_long_chat_holds_only_so_many_messages_and_finds_the_way_back() {
    let model = model(|call| (call.kind == "steer").then(|| steer("Noted.", "wait"))).await;
    let stage = crowd(&model.url());
    // Each adds the message, the advisers' replies and the controller's: 323 in all.
    for round in 1..=19 {
        stage
            .run(&["--continue", &format!("Question {round}.")])
            .await
            .exits(0);
    }
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.click("@team-card").await;
    page.counts(".entry", 40).await;
    for held in [140, 240] {
        page.click("@earlier").await;
        page.counts(".entry", held).await;
    }
    page.click("@earlier").await;
    page.sees("@user-message", "Question 1.").await;
    page.counts(".entry", 300).await;
    page.counts("@earlier", 0).await;

    page.click("@later").await;
    page.sees("@user-message", "Question 19.").await;
    page.counts(".entry", 300).await;
    page.click("@earlier").await;
    page.sees("@later", "").await;
    page.click("@latest").await;
    page.counts(".entry", 40).await;
    page.until("the end", async || is_at_end(&page).await).await;

    page.shortcut("f").await;
    page.has_focus("input").await;
    page.keys("Question 17.").await;
    page.counts("@hit", 1).await;
    page.click("@hit").await;
    page.sees("@run-page .marked", "Question 17.").await;
    page.has_focus(".marked").await;
    page.picture("marked").await;
}

#[tokio::test]
async fn a_crowd_shows_its_last_lines_and_the_log_follows_until_the_user_scrolls_up() {
    let long = format!("# The start\n\n{}", "Some more words.\n\n".repeat(200));
    let gate = Gate::default();
    let held = gate.clone();
    let model =
        model(move |call| (call.kind == "discuss").then(|| Answer::text(&long).pausing(&held)))
            .await;
    let stage = crowd(&model.url());
    stage.run(&["@lead hello"]).await.exits(0);
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.click("@team-card").await;
    page.send("Talk it over").await;
    page.counts("@live-turn", ADVISERS).await;
    page.sees("@last-lines", "more words").await;
    page.until("the end", async || is_at_end(&page).await).await;
    page.picture("crowd").await;

    page.click("@last-lines").await;
    page.sees("@live-turn h3", "The start").await;
    page.click("@latest").await;
    page.until("the end", async || is_at_end(&page).await).await;
    page.click("@log").await;
    page.keys(&fantoccini::key::Key::Home.to_string()).await;
    page.sees("@latest", "").await;
    // The key scrolls smoothly, and a log that shrinks meanwhile can end where the view is.
    let top = "return document.querySelector('[data-test=log]').scrollTop";
    page.until("the top", async || {
        page.script(top, Vec::new()).await == json!(0)
    })
    .await;
    gate.open();
    page.sees("@converge", "").await;
    assert!(!is_at_end(&page).await);
    page.click("@latest").await;
    page.until("the end", async || is_at_end(&page).await).await;
    assert_eq!(
        page.script("return document.getAnimations().length", Vec::new())
            .await,
        json!(0)
    );
}
