//! Search, the command palette and the shortcuts.

use convene_tests::Answer;
use fantoccini::key::Key;
use serde_json::json;

use crate::{
    desktop::Desktop,
    support::{
        script::{GOAL, model},
        stage::Stage,
    },
};

/// What an input method does to the search field: `true` while it is still composing.
const COMPOSE: &str = "
    const [field, text, isComposing] = [document.querySelector('[name=query]'), ...arguments];
    field.value = text;
    field.dispatchEvent(new InputEvent('input', { bubbles: true, isComposing }));
    if (!isComposing) field.dispatchEvent(new CompositionEvent('compositionend', { bubbles: true }));";

#[tokio::test]
async fn words_are_found_in_three_languages_and_a_hit_opens_its_run() {
    let said = "我们需要给接口添加限流。レート制限を追加しましょう。";
    let model = model(move |call| (call.kind == "discuss").then(|| Answer::text(said))).await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.run(&["--yes", GOAL]).await.exits(0);
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;

    page.shortcut("f").await;
    page.has_focus("[name=query]").await;
    page.sees("@no-query", "").await;
    page.keys("wrote").await;
    page.sees("@hit mark", "Wrote").await;
    page.sees("@hit", "Report").await;

    for word in ["限流", "レート制限"] {
        for (text, is_composing) in [("xian", true), (word, false)] {
            page.script(COMPOSE, vec![json!(text), json!(is_composing)])
                .await;
        }
        page.sees("@hit mark", word).await;
    }
    page.sees("@hit", "API team").await;
    page.picture("search").await;
    page.click("@hit").await;
    page.sees("@reply", said).await;
    page.click("@nav-search").await;
    page.sees("@hit mark", "レート制限").await;

    page.hold("search", page.fill("query", "wrote")).await;
    page.fill("query", "zebra").await;
    page.sees("@search-summary", "Nothing holds “zebra”").await;
    page.release().await;
    // The page has had the old reply by the time that one to a later call comes.
    let later = "return window.__TAURI__.core.invoke('roles', { request: {} })";
    page.script(later, Vec::new()).await;
    assert_eq!(page.texts("@hit").await, [""; 0]);
}

#[tokio::test]
async fn more_hits_come_on_demand() {
    let model = model(|_| None).await;
    let members: String = (1..=34)
        .map(|n| {
            format!(
                "[[agents]]\nid = \"tester{n}\"\nrole = \"tester\"\nmodels = [\"local/scripted\"]\n"
            )
        })
        .collect();
    let stage = Stage::with_team(&model.url(), "", &members);
    stage.run(&[GOAL]).await.exits(3);
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.counts("@agent-card", 12).await;
    page.click("@more-agents").await;
    page.counts("@agent-card", 36).await;

    page.click("@nav-search").await;
    page.fill("query", "should do").await;
    page.sees("@search-summary", "The newest 30").await;
    page.click("@more-hits").await;
    page.counts("@hit", 35).await;
    page.counts("@more-hits", 0).await;
    page.has_focus("@hit").await;
}

#[tokio::test]
async fn the_palette_and_the_shortcuts_lead_everywhere_by_keyboard() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.run(&[GOAL]).await.exits(3);
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    let run = async |words: &str, label: &str, keys: &str| {
        page.shortcut("k").await;
        page.has_focus("[name=palette]").await;
        page.keys(words).await;
        page.sees("@palette-entry[aria-selected=true]", label).await;
        page.keys(&format!("{keys}{}", Key::Enter)).await;
        page.counts("@palette", 0).await;
    };

    page.keys(&Key::Tab).await;
    page.has_focus("@skip").await;
    page.keys(&Key::Enter).await;
    page.has_focus("h1").await;

    page.keys(&Key::Tab).await;
    page.has_focus("@add-project").await;
    page.shortcut("/").await;
    page.sees("@shortcuts", "Ctrl Shift N").await;
    page.keys(&Key::Escape).await;
    page.has_focus("@add-project").await;

    run("team api", "API team", "").await;
    page.sees("@team-page", GOAL).await;
    page.has_focus("main, main *").await;
    run("theme", "Light", &Key::Down).await;
    page.sees("html[data-theme=dark] @team-page", "").await;
    run("should do", "Search the chats", "").await;
    page.sees("@hit", "One file should do.").await;

    for (key, title) in [
        ("2", "Needs you"),
        (",", "Settings"),
        ("1", "Agents workspace"),
    ] {
        page.shortcut(key).await;
        page.sees("h1", title).await;
        page.has_focus("h1").await;
    }
    run("language", "English", &Key::Down).await;
    page.sees("h1", "Agents 工作空间").await;
    page.has_focus("h1").await;
}
