//! A command's output as it comes, screenshots on a report, and what to set up and install.

use std::fs;

use convene_tests::Answer;
use serde_json::json;

use crate::{
    desktop::Desktop,
    page::eventually,
    support::{
        script::{self, GOAL, model},
        stage::Stage,
    },
};

const PAGE: &str = "<body style='font: 40px sans-serif; background: #e8f0ff'><h1>Shop</h1><button>Buy</button><script>missing()</script>";

#[tokio::test]
async fn output_streams_and_the_report_shows_the_changed_page() {
    let task = json!({
        "id": "A", "title": "Make the page", "agent": "coder", "brief": "Make it.",
        "writes": ["index.html", "requirements.txt"], "checks": ["grep -q Shop index.html"],
    });
    let model = model(move |call| {
        let run = |command: &str| Answer::tool("run_command", json!({ "command": command }));
        Some(match (call.kind.as_str(), call.step) {
            ("merge", _) => Answer::text(format!("TASKS: {}", json!({"tasks": [task], "setup": "make ready"}))),
            ("execute", 0) => run("echo six > requirements.txt; seq 8; echo 'Building <b>'; until [ -e /tmp/go ]; do sleep 0.05; done"),
            ("execute", 1) => Answer::tool("write_file", json!({"path": "index.html", "content": PAGE})),
            ("execute", 2) => Answer::tool("browser", json!({"action": "open", "url": "index.html"})),
            ("execute" | "fix", _) => script::done("The page is there"),
            _ => return None,
        })
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send(GOAL).await;
    page.click("@converge").await;
    page.sees("@plan @plan-setup", "make ready").await;
    page.click("@edit-plan").await;
    page.fill("setup", "touch /tmp/ready").await;
    page.click("@save-plan").await;
    page.sees("@plan @plan-setup", "touch /tmp/ready").await;
    page.picture("plan-setup").await;
    page.click("@approve").await;

    page.sees("@printing", "Building <b>").await;
    page.picture("printing").await;
    let copies = fs::read_dir(stage.path("data/projects")).unwrap().flatten();
    for slot in copies
        .flat_map(|it| fs::read_dir(it.path().join("pool")).unwrap())
        .flatten()
    {
        if slot.path().join("tmp/ready").exists() {
            fs::write(slot.path().join("tmp/go"), "").unwrap();
        }
    }

    page.sees("@report @screenshot", "Console errors: 1").await;
    assert_eq!(page.texts("@screenshot code").await, ["index.html"]);
    page.counts("@printing", 0).await;
    let width = "return document.querySelector('[data-test=screenshot] img').naturalWidth";
    eventually("the picture is shown", async || {
        page.script(width, Vec::new()).await == 1280
    })
    .await;
    page.click("@apply").await;
    page.sees(
        "@result @to-install",
        "python3 -m pip install -r requirements.txt",
    )
    .await;
    page.picture("screenshot").await;
}

#[tokio::test]
async fn the_teams_form_suggests_the_set_up() {
    let (stage, model) = (Stage::default(), model(|_| None).await);
    fs::write(stage.project.join("uv.lock"), "").unwrap();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.click("@team-settings").await;
    page.sees("@suggestion", "uv sync").await;
    page.picture("suggested-setup").await;
    page.click("@suggestion").await;
    page.counts("@suggestion", 0).await;
    page.click("@advanced").await;
    let value = "return document.querySelector('[name=setup]').value";
    assert_eq!(page.script(value, Vec::new()).await, "uv sync");
}
