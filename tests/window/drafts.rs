//! What has been written and not sent, and code that is copied.

use convene_tests::Answer;
use fantoccini::key::Key;

use crate::{
    desktop::Desktop,
    page::Page,
    support::{
        script::{GOAL, ask, model},
        stage::Stage,
    },
    together::holds,
};

/// Waits until the stored draft of the only team has all of `parts`.
async fn stores(page: &Page, parts: &[&str]) {
    const STORED: &str = "
        const call = (command, request) => window.__TAURI__.core.invoke(command, { request });
        return call('workspace', {})
            .then(({ teams }) => call('team_bind', { id: teams[0].team.id }))
            .then(({ chat }) => call('chat_draft', { chat }));";
    page.until("the draft to be stored", async || {
        let stored = page.script(STORED, Vec::new()).await.to_string();
        parts.iter().all(|part| stored.contains(part))
    })
    .await;
}

#[tokio::test]
async fn a_draft_outlives_its_page_and_a_kill_and_goes_once_it_is_sent() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.click("@view-changes").await;
    page.click("@comment-line").await;
    page.fill("comment", "Say more here").await;
    page.click("@close-changes").await;
    page.click(".entry:has(@reply[data-agent=coder]) > @answer-in-thread")
        .await;
    page.attach(&stage, "notes.txt", "Notes").await;
    page.fill("message", "Half a thought").await;
    page.click("@nav-settings").await;
    stores(&page, &["Half a thought", "Say more here", "notes.txt"]).await;

    let page = desktop.restart(page, "KILL").await;
    page.hold("chat_draft", page.click("@nav-team")).await;
    page.fill("message", "and the rest").await;
    page.release().await;
    holds(&page, "Half a thought\nand the rest").await;
    page.sees("@upload", "notes.txt").await;
    page.sees("@answering", "One file should do.").await;
    page.click("@view-changes").await;
    page.sees("[name=comment]", "Say more here").await;
    page.click("@close-changes").await;

    page.click("@send").await;
    page.sees("@user-message @attachment", "notes.txt").await;
    stores(
        &page,
        &[r#""message":"""#, r#""files":[]"#, r#""thread":null"#],
    )
    .await;
}

#[tokio::test]
async fn answers_in_the_making_outlive_a_reload() {
    let model = model(|call| (call.kind == "execute").then(|| ask(call))).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.click("@option [value=XML]").await;
    page.fill("answer_3", "Limiter").await;
    stores(&page, &["Limiter", r#""chosen":[1]"#]).await;

    page.reload().await;
    page.click("@nav-team").await;
    page.sees("[name=answer_3]", "Limiter").await;
    assert_eq!(page.texts("@option :checked").await, ["XML"]);
    page.click("@answer").await;
    page.sees("@answers", "Limiter").await;
    stores(&page, &[r#""answers":[]"#]).await;
}

#[tokio::test]
async fn code_is_coloured_and_copied_as_it_was_written() {
    const CODE: &str = "if (ready) {\n  go(\"<你好>\");\n}";
    let table = "| Name | Size |\n|---|--:|\n| a | 12 |";
    let reply = format!("See https://example.com/a_b.\n\n```js\n{CODE}\n```\n\n{table}");
    let model = model(move |_| Some(Answer::text(&reply))).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send("@coder show me").await;
    page.sees("@reply pre .keyword", "if").await;
    page.sees("@reply thead tr th[style*=right]", "Size").await;
    assert_eq!(
        page.texts("@reply [role=link]").await,
        ["https://example.com/a_b"]
    );

    // The clipboard takes nothing from a script's click.
    page.click("@reply pre").await;
    page.keys(&Key::Tab.to_string()).await;
    page.has_focus("@copy").await;
    page.keys(&Key::Enter.to_string()).await;
    page.picture("code").await;
    page.click("[name=message]").await;
    page.shortcut("v").await;
    holds(&page, CODE).await;
}
