//! Typing, streaming, and what a model's text can and cannot do to the page.

use convene_tests::{Answer, Gate};
use fantoccini::key::Key;
use serde_json::json;

use crate::{
    desktop::Desktop,
    page::Page,
    support::{
        script::{GOAL, model, steer},
        stage::Stage,
    },
};

async fn personal_chat(desktop: &Desktop, url: &str) -> Page {
    let page = desktop.open().await;
    page.add_provider(url).await;
    page.add_agent("Helper", "researcher", &[]).await;
    page.click("@agent-card").await;
    page
}

#[tokio::test]
async fn a_reply_streams_outlives_a_reload_and_can_be_stopped_and_resumed() {
    let gate = Gate::default();
    let held = gate.clone();
    let reply =
        "The **first** half comes now 你好🙂, and the other half after a long wait: THE END";
    let model =
        model(move |call| (call.kind == "discuss").then(|| Answer::text(reply).pausing(&held)))
            .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send(GOAL).await;
    page.sees("@live-turn strong", "first").await;

    page.reload().await;
    page.click("@nav-team").await;
    page.sees("@live-turn", "你好🙂").await;
    assert!(!page.texts("@log").await.concat().contains("THE END"));
    page.picture("streaming").await;
    page.click("@stop").await;
    page.counts("@live-turn, @stop", 0).await;

    gate.open();
    page.click("@resume").await;
    page.sees("@reply[data-agent=coder]", "THE END").await;
    page.sees("@converge", "").await;
    page.counts("@reply[data-agent=coder]", 1).await;
}

#[tokio::test]
async fn html_scripts_and_images_in_a_reply_stay_text() {
    let reply = "<img src=x onerror=\"window.ran = true\">\n\n<script>window.ran = true</script>\n\n\
        [a link](javascript:window.ran=true) ![a picture](http://127.0.0.1:1/picture.png) THE END";
    let model = model(move |_| Some(Answer::text(reply))).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = personal_chat(&desktop, &model.url()).await;
    page.send("<b>Hello</b>").await;

    for text in [
        "<img src=x onerror=",
        "<script>",
        "a link",
        "a picture",
        "THE END",
    ] {
        page.sees("@reply", text).await;
    }
    let active = "return document.querySelectorAll('main img, main script, main [href]').length";
    assert_eq!(page.script(active, Vec::new()).await, 0);
    assert_eq!(
        page.script("return window.ran ?? false", Vec::new()).await,
        false
    );
}

#[tokio::test]
async fn the_page_can_open_neither_files_nor_other_schemes() {
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    let file = stage.project.join("README.md").display().to_string();
    let invoke = "return window.__TAURI__.core.invoke(arguments[0], { request: arguments[1] }).catch((refusal) => refusal)";
    for (command, request, code) in [
        (
            "link_open",
            json!({ "url": format!("file://{file}") }),
            "bad_address",
        ),
        ("link_open", json!({ "url": "javascript:1" }), "bad_address"),
        ("folder_open", json!({ "folder": file }), "missing"),
    ] {
        let refusal = page.script(invoke, vec![json!(command), request]).await;
        assert_eq!(refusal["error"]["code"], code, "{refusal}");
    }
}

#[tokio::test]
async fn an_input_methods_enter_does_not_send_and_the_next_one_does() {
    // WebKit ends the composition first, and marks the key that ended it with code 229.
    const CONFIRM_CANDIDATE: &str = "
        const field = document.querySelector('[name=message]');
        const enter = (isComposing) => field.dispatchEvent(new KeyboardEvent('keydown',
            { key: 'Enter', keyCode: 229, isComposing, bubbles: true, cancelable: true }));
        field.dispatchEvent(new CompositionEvent('compositionstart', { bubbles: true }));
        enter(true);
        field.dispatchEvent(new CompositionEvent('compositionend', { data: '你好', bubbles: true }));
        enter(false);";
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = personal_chat(&desktop, &model.url()).await;

    page.fill("message", "你好").await;
    page.script(CONFIRM_CANDIDATE, Vec::new()).await;
    page.press("message", &format!("世界{}", Key::Enter)).await;
    page.sees("@reply", "Hello from an agent.").await;
    assert_eq!(page.texts("@user-message").await, ["你好世界"]);

    // Some input methods mark every key so, and only the first one is theirs.
    page.counts("@live-turn", 0).await;
    page.fill("message", "再见").await;
    page.script(&format!("{CONFIRM_CANDIDATE} enter(false);"), Vec::new())
        .await;
    page.sees("@user-message", "再见").await;
}

/// What keeps it quick: only the latest messages are drawn, and neither streaming nor typing draws
/// any of them again.
#[tokio::test]
async fn in_a_2_mb_chat_with_three_agents_streaming_typing_and_stop_touch_no_old_message() {
    const WATCH: &str = "
        window.touched = 0;
        window.old = [...document.querySelectorAll('[data-test=reply] [data-test=markdown]')];
        const observer = new MutationObserver((changes) => { window.touched += changes.length; });
        for (const text of window.old) {
            observer.observe(text, { subtree: true, childList: true, characterData: true });
        }";
    const TOUCHED: &str =
        "return window.touched + window.old.filter((text) => !text.isConnected).length";
    let words = "some words ".repeat(40);
    let block = format!(
        "| Name | Use |\n|---|---|\n| a | {words} |\n\n```js\nlet a = 1; // {words}\n```\n\n"
    );
    let long = block.repeat(20_000 / block.len() + 1);
    let gate = Gate::default();
    let model = model(move |call| match call.kind.as_str() {
        "discuss" if call.brief.contains("Once more") => Some(Answer::text(&long).pausing(&gate)),
        "discuss" => Some(Answer::text(&long)),
        "steer" => Some(steer(&long, "wait")),
        _ => None,
    })
    .await;
    let more = ["tester", "architect"]
        .map(|id| format!("[[agents]]\nid = '{id}'\nmodels = ['local/scripted']\n"));
    let stage = Stage::with_team(&model.url(), "", &more.concat());
    // Each round adds the message and four replies of 20 kB.
    for _ in 0..25 {
        stage.run(&["--continue", "Compare them"]).await.exits(0);
    }

    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.click("@team-card").await;
    page.sees("@earlier", "").await;
    page.script(WATCH, Vec::new()).await;
    assert_eq!(
        page.script("return window.old.length", Vec::new()).await,
        32
    );

    page.send("Once more").await;
    page.counts("@live-turn:has(table)", 3).await;
    page.fill("message", "Still typing").await;
    page.click("@stop").await;
    page.counts("@live-turn, @stop", 0).await;
    assert_eq!(page.texts("[name=message]").await, ["Still typing"]);
    assert_eq!(page.script(TOUCHED, Vec::new()).await, 0);
}
