//! What commands may reach outside the sandbox is asked in the chat, and listed in the team's settings.

use std::net::TcpListener;

use serde_json::json;

use crate::{
    desktop::Desktop,
    support::{
        script::{self, GOAL, model, task},
        stage::Stage,
    },
};

#[tokio::test]
async fn a_local_service_is_allowed_in_the_chat_and_forgotten_in_the_settings() {
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = service.local_addr().unwrap().port();
    let mut task = task("A", &[]);
    task["checks"] = json!([format!(
        "grep -q right A.txt && bash -c ': </dev/tcp/127.0.0.1/{port}'"
    )]);
    let model =
        model(move |call| (call.kind == "merge").then(|| script::tasks(&[task.clone()]))).await;
    let (stage, name) = (Stage::default(), format!("localhost:{port}"));
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.sees("@access", &name).await;
    page.picture("access").await;
    page.click("@allow-access").await;
    page.sees("@result[data-state=ready]", "").await;

    page.click("@chat-project").await;
    page.sees("@reach", &name).await;
    page.fill("reach", "two words").await;
    page.click("@add-reach").await;
    page.sees("@project-access", "neither a host").await;
    page.fill("reach", "example.test").await;
    page.click("@add-reach").await;
    page.counts("@reach", 2).await;
    page.picture("project-access").await;
    page.click("@forget-reach").await;
    page.counts("@reach", 1).await;
    let listed = stage.convene(&["allow"]).await.prints(&name);
    assert!(!listed.stdout.contains("example.test"));
}
