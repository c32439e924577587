//! Preferences, and mistakes that must cost the user nothing.

use std::fs;

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
    routing::{get, post},
};
use fantoccini::key::Key;
use serde_json::json;
use tokio::net::TcpListener;

use crate::{
    desktop::Desktop,
    page::eventually,
    support::{
        script::{GOAL, model},
        stage::{Stage, program},
    },
};

#[tokio::test]
async fn a_wrong_key_is_named_and_keeps_what_was_typed() {
    // As at OpenRouter, anyone may read the list.
    let list = json!({ "data": [{ "id": "big" }, { "id": "text-embedding" }, { "id": "small" }] });
    let complete = async |headers: HeaderMap| {
        let call = json!({ "id": "c", "function": { "name": "ping", "arguments": "{}" } });
        let choice = json!({ "delta": { "tool_calls": [call] }, "finish_reason": "tool_calls" });
        let events = format!(
            "data: {}\n\ndata: [DONE]\n\n",
            json!({ "choices": [choice] })
        );
        match headers.get("authorization") {
            Some(key) if key == "Bearer sk-right" => {
                Ok(([(CONTENT_TYPE, "text/event-stream")], events))
            }
            _ => Err(StatusCode::UNAUTHORIZED),
        }
    };
    let router = Router::new()
        .route("/v1/models", get(async || Json(list)))
        .route("/v1/chat/completions", post(complete));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());

    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.click("@connect-model").await;
    page.sees("@no-keychain", "").await;
    page.fill("name", "My server").await;
    page.fill("base_url", &url).await;
    page.fill("key", "sk-wrong").await;
    page.click("@test-provider").await;
    page.sees("@provider-form @error", "My server").await;
    page.sees("@provider-form @error", "key").await;
    page.picture("wrong-key").await;
    assert_eq!(
        page.texts("[name=name], [name=base_url], [name=key]").await,
        ["My server", &url, "sk-wrong"]
    );

    page.click("[name=test_model]").await;
    page.counts("@model-option", 2).await;

    page.fill("key", " sk-right ").await;
    page.click("@test-provider").await;
    page.sees("@test-result", "big answered, and called a tool")
        .await;
    page.sees("@test-result", "2 models").await;
    page.picture("provider-tested").await;

    // Escape closes the list, and not the dialog around it.
    page.click("[name=test_model]").await;
    page.counts("@model-option", 2).await;
    page.picture("provider-models").await;
    page.keys(&Key::Escape).await;
    page.counts("@model-option", 0).await;
    for key in [Key::Down, Key::Up, Key::Enter] {
        page.keys(&key).await;
    }
    page.sees("[name=test_model]", "small").await;
    page.click("@test-provider").await;
    page.sees("@test-result", "small answered").await;
}

#[tokio::test]
async fn a_folder_that_has_gone_is_named_and_the_message_is_kept() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;

    fs::rename(&stage.project, stage.path("moved")).unwrap();
    page.fill("message", GOAL).await;
    page.click("@send").await;
    page.sees("@error", "my 项目").await;
    assert_eq!(page.texts("[name=message]").await, [GOAL]);

    fs::rename(stage.path("moved"), &stage.project).unwrap();
    page.click("@send").await;
    page.sees("@converge", "").await;
}

#[tokio::test]
async fn a_member_whose_agent_is_deleted_can_be_removed_in_the_chat() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;

    page.click("@member[data-agent=coder] @show-member").await;
    page.click("@open-agent").await;
    page.click("@delete-agent").await;
    page.click("@confirm").await;
    page.click("@team-card").await;
    page.sees("@gone-member", "coder").await;
    page.click("@remove-member").await;
    page.counts("@gone-member", 0).await;
    page.send(GOAL).await;
    page.sees("@reply[data-agent=lead]", "We agree").await;
}

#[tokio::test]
async fn the_language_follows_the_system_until_one_is_picked_and_outlives_a_damaged_file() {
    let mut stage = Stage::default();
    stage.locale = "zh_CN";
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.sees("h1", "Agents 工作空间").await;
    assert_eq!(page.texts("header button").await, ["新建团队"]);
    page.picture("chinese").await;

    page.click("@nav-settings").await;
    page.choose("theme", "dark").await;
    page.choose("language", "ja").await;
    page.sees("html[lang=ja][data-theme=dark] h1", "設定").await;
    page.picture("japanese-dark").await;
    let backup = stage.path("data/preferences.backup.json");
    eventually("the save", async || {
        fs::read_to_string(&backup).is_ok_and(|text| text.contains("\"ja\""))
    })
    .await;

    stage.write("data/preferences.json", [0; 64]);
    let page = desktop.restart(page, "KILL").await;
    page.sees("html[lang=ja][data-theme=dark] @nav-settings", "設定")
        .await;
    let files = fs::read_dir(stage.path("data"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let kept: Vec<_> = files
        .filter(|path| path.to_string_lossy().contains("preferences.damaged"))
        .collect();
    assert_eq!(fs::read(&kept[0]).unwrap(), [0; 64]);
}

#[tokio::test]
async fn a_data_folder_that_cannot_be_used_is_explained() {
    let stage = Stage::default();
    stage.write("data", "a file where the folder should be");
    let desktop = Desktop::start(&stage).await;
    let mut app = desktop.launch(&stage);
    app.stderr.until("Convene cannot start").await;
    app.stderr
        .until(&stage.path("data").display().to_string())
        .await;
}

#[tokio::test]
async fn the_data_folders_size_is_shown_and_falls_when_it_is_pruned() {
    let stage = Stage::default();
    let store = stage.path("data/projects/gone/repo");
    let mut git = stage.command("git");
    let made = git.args(["init", "-q", "--bare"]).arg(&store).status();
    assert!(made.await.unwrap().success());
    let object = store.join("objects/aa").join("a".repeat(38));
    fs::create_dir(store.join("objects/aa")).unwrap();
    let lost = fs::File::create(&object).unwrap();
    lost.set_len(500 << 20).unwrap();
    // As if the daily pruning had just run.
    fs::create_dir(stage.path("data/locks")).unwrap();
    stage.write("data/locks/pruned", "");
    lost.set_modified(std::time::UNIX_EPOCH).unwrap();

    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.click("@nav-settings").await;
    page.sees("@data-size", "It takes up 50").await;
    page.click("@prune").await;
    page.until("the size to fall", async || {
        let shown = page.texts("@data-size").await.concat();
        shown.ends_with(" MB") && !shown.contains("up 50")
    })
    .await;
    assert!(!object.exists());
    page.picture("data-size").await;
}

#[tokio::test]
async fn with_no_display_the_program_says_so() {
    let stage = Stage::default();
    let mut app = stage.command(program("convene-desktop"));
    let app = app.env("GDK_BACKEND", "x11").env_remove("DISPLAY");
    let ended = app.output().await.unwrap();
    let said = String::from_utf8_lossy(&ended.stderr);
    assert_eq!(ended.status.code(), Some(1), "{said}");
    assert!(said.contains("there is no display"), "{said}");
}
