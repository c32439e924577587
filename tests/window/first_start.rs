//! From an empty app to a team that answers, on the workspace page.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use axum::{Json, Router, routing::get};
use serde_json::json;
use tokio::net::TcpListener;

use crate::{
    desktop::Desktop,
    support::{
        script::{GOAL, model},
        stage::Stage,
    },
};

const KEY: &str = "sk-that-is-never-shown-or-sent";

/// The address of a server that lists these models as Ollama does.
pub async fn ollama(models: Arc<Mutex<Vec<&'static str>>>) -> String {
    let tags = async move || {
        let models = models.lock().expect("not poisoned");
        let models = models
            .iter()
            .map(|name| json!({ "name": name, "model": name }));
        Json(json!({ "models": models.collect::<Vec<_>>() }))
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
    let address = listener.local_addr().expect("it is bound").to_string();
    tokio::spawn(axum::serve(listener, Router::new().route("/api/tags", get(tags))).into_future());
    address
}

#[tokio::test]
async fn what_is_found_becomes_a_team_that_answers_in_three_steps() {
    let model = model(|_| None).await;
    let pulled = Arc::<Mutex<Vec<_>>>::default();
    let mut stage = Stage::default();
    stage.variables = vec![
        ("ANTHROPIC_API_KEY", KEY.to_owned()),
        ("OLLAMA_HOST", ollama(pulled.clone()).await),
        ("LMSTUDIO_HOST", format!("127.0.0.1:{}", model.port())),
    ];
    let manifest = json!({ "scripts": { "test": "node --test" } });
    fs::write(stage.project.join("package.json"), manifest.to_string()).unwrap();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;

    page.sees("@source[data-name=Anthropic]", "ANTHROPIC_API_KEY")
        .await;
    page.counts("@source[data-name=OpenAI]", 0).await;
    assert!(!page.texts("body").await.concat().contains(KEY));
    page.sees("@first-team:disabled", "").await;
    page.sees("@model-first", "step 1").await;

    page.click("@source[data-name=Ollama]").await;
    page.sees("@no-models", "Ollama").await;
    pulled.lock().unwrap().extend(["large", "small"]);
    page.click("@look-again").await;
    page.sees("@source[data-name=Ollama]", "2 models").await;
    page.choose("first_model", "small").await;
    page.sees("@first-team:enabled", "").await;

    page.click("@source[data-name='LM Studio']").await;
    page.sees("[name=first_model]", "scripted").await;
    page.pick("@choose-folder", &stage.project).await;
    page.sees("label:has([name=first_check]:checked)", "npm test")
        .await;
    page.click("[name=first_template][value=research]").await;
    page.fill("team_name", "我的团队").await;
    page.picture("first-start").await;
    page.click("@first-team").await;

    page.sees("h1", "我的团队").await;
    page.sees("@empty-chat", "my 项目").await;
    page.send(GOAL).await;
    page.sees("@reply[data-agent=researcher]", "One file should do.")
        .await;
    page.click("@team-settings").await;
    page.sees("[name=checks]", "npm test").await;
    page.click("@nav-settings").await;
    page.sees("@provider", "LM Studio").await;
    page.counts("@provider", 1).await;
    page.click("@nav-workspace").await;
    page.counts("@agent-card", 4).await;
    page.counts("@welcome", 0).await;
}

#[tokio::test]
async fn a_model_that_is_connected_by_hand_is_chosen_and_a_wrong_folder_costs_nothing() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.click("@connect-model").await;
    page.click("@preset[data-preset='llama.cpp']").await;
    page.fill("base_url", &model.url()).await;
    page.click("@save-provider").await;
    page.sees("@source[aria-pressed=true]", "llama.cpp").await;
    page.sees("[name=first_model]", "scripted").await;

    page.fill("folder", &stage.path("absent").display().to_string())
        .await;
    page.click("@first-team").await;
    page.sees(".steps > :last-child @error", "absent").await;
    page.counts("@agent-card", 0).await;

    page.fill("folder", " ").await;
    page.click("@first-team").await;
    page.sees("h1", "Build and review").await;
    page.send(GOAL).await;
    page.sees("@reply[data-agent=lead]", "We agree").await;
}
