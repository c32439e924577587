//! From an empty app to a team that answers, on the workspace page.

use std::{
    env, fs,
    sync::{Arc, Mutex},
};

use axum::{Json, Router, routing::get};
use serde_json::json;
use tokio::net::TcpListener;

use crate::{
    agents::programs::OpenCode,
    desktop::Desktop,
    outside::install_config,
    page::Page,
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

impl Page {
    /// On a busy machine a server can answer later than the app waits for it.
    pub async fn finds(&self, name: &str, text: &str) {
        let source = format!("@source[data-name='{name}']");
        self.until(&format!("{name} with {text:?}"), async || {
            let is_found = self.texts(&source).await.concat().contains(text);
            if !is_found {
                self.click("@look-again").await;
            }
            is_found
        })
        .await;
    }
}

#[tokio::test]
async fn what_is_found_becomes_a_team_that_answers_in_three_steps() {
    let model = model(|_| None).await;
    let pulled = Arc::<Mutex<Vec<_>>>::default();
    let mut stage = Stage::default();
    stage.variables = vec![
        ("ANTHROPIC_API_KEY", KEY.to_owned()),
        ("AZURE_OPENAI_API_KEY", KEY.to_owned()),
        ("AZURE_OPENAI_ENDPOINT", String::new()),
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
    page.counts("@source[data-name='Azure OpenAI']", 0).await;
    assert!(!page.texts("body").await.concat().contains(KEY));
    page.sees("@first-team:disabled", "").await;
    page.sees("@model-first", "step 1").await;

    page.finds("Ollama", "0 models").await;
    page.click("@source[data-name=Ollama]").await;
    page.sees("@no-models", "Ollama").await;
    pulled.lock().unwrap().extend(["large", "small"]);
    page.click("@look-again").await;
    page.finds("Ollama", "2 models").await;
    page.sees("[name=first_model]", "large").await;
    page.fill("first_model", "SM").await;
    page.counts("@model-option", 1).await;
    page.picture("model-search").await;
    page.click("@model-option").await;
    page.sees("[name=first_model]", "small").await;
    page.counts("@model-option", 0).await;
    page.sees("@first-team:enabled", "").await;

    page.finds("LM Studio", "1 model").await;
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

#[tokio::test]
async fn a_gateway_and_the_real_opencode_are_found_and_only_started_once_picked() {
    let model = model(|_| None).await;
    let opencode = OpenCode::new(&model);
    let mut stage = Stage::default();
    let path = format!("{}:{}", opencode.bin().display(), env::var("PATH").unwrap());
    stage.variables = vec![("PATH", path)];
    std::fs::create_dir_all(stage.path("xdg/config/opencode")).unwrap();
    stage.write(
        "xdg/config/opencode/opencode.json",
        std::fs::read(opencode.config()).unwrap(),
    );
    // It answers, but not as a gateway does.
    let auth = json!({ "mode": "token", "token": "a-token" });
    let config = json!({ "gateway": { "port": model.port(), "auth": auth } });
    install_config(&stage, config.to_string());
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;

    page.click("@source[data-name=OpenClaw]").await;
    page.sees("@welcome @error", "").await;
    page.sees("@add-gateway", "").await;
    page.sees("@first-team:disabled", "").await;
    assert!(!stage.path("data/programs").exists());

    page.click("@source[data-name=OpenCode]").await;
    page.sees("@confined", "runs in the sandbox").await;
    page.choose("first_model", "scripted/other").await;
    page.picture("first-start-opencode").await;
    page.click("[name=first_template][value=solo]").await;
    page.click("@first-team").await;
    page.sees("@empty-chat", "").await;
    page.click("@nav-workspace").await;
    page.sees("@agent-card", "OpenCode · scripted/other").await;
    page.click("@agent-card").await;
    page.send("Hello").await;
    page.sees("@reply", "Hello from an agent.").await;
}
