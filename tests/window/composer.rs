//! What the composer does beside sending, and what is seen of work as it happens.

use convene_tests::{Answer, Gate};
use fantoccini::key::Key;
use serde_json::json;

use crate::{
    desktop::Desktop,
    support::{
        script::{GOAL, done, model, usual},
        stage::Stage,
    },
    together::holds,
};

#[tokio::test]
async fn it_completes_a_file_switches_the_teams_model_and_answers_the_open_question() {
    let model = model(|call| {
        let questions =
            json!({ "questions": [{ "question": "Which port?", "options": ["80", "8080"] }] });
        (call.kind == "execute").then(|| match call.step {
            0 => Answer::tool("ask_user", questions),
            1 => Answer::tool(
                "write_file",
                json!({ "path": "A.txt", "content": "wrong\n" }),
            ),
            2 => Answer::tool(
                "edit_file",
                json!({ "path": "A.txt", "old": "wrong", "new": "right" }),
            ),
            _ => done("Wrote it"),
        })
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.click("@switch-model").await;
    page.fill("model", "larger").await;
    page.choose("effort", "high").await;
    page.picture("switch-model").await;
    page.click("@save-model").await;
    page.sees("@switch-model", "larger").await;

    page.fill("message", "Follow @read").await;
    page.sees("@completion", "README.md").await;
    page.picture("complete-file").await;
    page.keys(&Key::Enter.to_string()).await;
    holds(&page, "Follow @README.md ").await;
    page.keys(&Key::Enter.to_string()).await;
    page.click("@converge").await;
    page.click("@approve").await;

    page.sees("@answering-question", "Which port?").await;
    page.fill("message", "Take 443").await;
    page.picture("answering").await;
    page.click("@nav-settings").await;
    page.click("@nav-chat").await;
    holds(&page, "Take 443").await;
    page.sees("@answering-question", "Which port?").await;
    page.click("[name=message]").await;
    page.keys(&Key::Enter.to_string()).await;
    page.sees("@result[data-state=ready]", "").await;
    let calls = model.calls();
    assert!(
        calls
            .iter()
            .any(|it| it.tool_results.concat().contains("Take 443"))
    );
    assert_eq!(calls.iter().filter(|it| it.kind == "steer").count(), 1);
    assert!(
        calls
            .iter()
            .all(|it| it.model == "larger" && it.body["reasoning_effort"] == "high")
    );
}

#[tokio::test]
async fn long_opinions_fold_side_by_side_and_the_panel_is_resized_and_closed_for_good() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = model(move |call| match call.kind.as_str() {
        "discuss" => Some(
            Answer::text("The handler answers before it checks the limit.\n\n".repeat(20))
                .pausing(&held),
        ),
        _ => Some(usual(call)),
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.software_team(&model.url()).await;
    page.send(GOAL).await;
    page.sees("@live-turn", "The handler").await;
    // This provider answers one member at a time, and any of them can be first.
    page.until("one of the five to have spoken", async || {
        let members = page.texts("@member").await.concat();
        members.matches("nothing yet").count() == 4
    })
    .await;
    gate.open();
    page.counts("@opinions @unfold-opinion", 4).await;
    page.sees("@converge", "").await;
    let first = ".opinion:nth-child(1)";
    assert_eq!(
        page.middle(first).await.1,
        page.middle(".opinion:nth-child(2)").await.1
    );
    page.picture("opinions").await;

    let width = "return document.querySelector('[data-test=panel]').offsetWidth";
    let before = page.script(width, Vec::new()).await.as_u64().unwrap();
    page.click("@panel-edge").await;
    page.keys(&Key::Left.to_string().repeat(2)).await;
    page.until("a wider panel", async || {
        page.script(width, Vec::new()).await == before + 40
    })
    .await;
    page.click("@toggle-panel").await;
    page.counts("@panel", 0).await;
    let page = desktop.restart(page, "INT").await;
    page.click("@nav-chat").await;
    page.sees("@converge", "").await;
    page.counts("@panel", 0).await;
    page.click("@toggle-panel").await;
    page.until("the same width", async || {
        page.script(width, Vec::new()).await == before + 40
    })
    .await;
}

#[tokio::test]
async fn an_edit_opens_as_its_diff() {
    let edit = json!({ "path": "A.txt", "old": "wrong", "new": "right" });
    let gate = Gate::default();
    let held = gate.clone();
    let model = model(move |call| {
        (call.kind == "execute").then(|| match call.step {
            0 => Answer::tool(
                "write_file",
                json!({ "path": "A.txt", "content": "wrong\n" }),
            ),
            1 => Answer::tool("edit_file", edit.clone()),
            _ => done("Wrote it").after(&held),
        })
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.sees("@live-turn @tools", "2 tool calls").await;
    page.click("@live-turn @tools").await;
    page.click("@live-turn :last-child > @tool").await;
    page.sees("@edit .removed", "wrong").await;
    page.sees("@edit .added", "right").await;
    page.picture("edit").await;
}

#[tokio::test]
async fn a_role_of_the_users_is_defined_in_settings_and_given_to_an_agent() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.add_provider(&model.url()).await;
    page.click("@add-role").await;
    page.fill("name", "Translator").await;
    page.choose("works_as", "writer").await;
    page.fill("prompt", "You translate into Japanese.").await;
    page.picture("role").await;
    page.keys(&Key::Escape.to_string()).await;
    page.click("@keep-editing").await;
    page.click("@save-role").await;
    page.sees("@custom-role", "Translator").await;
    page.add_agent("Aide", "custom:Translator", &[]).await;
    page.sees("@agent-card", "Translator").await;
    page.click("@agent-card").await;
    page.send("Hello").await;
    page.sees("@reply", "Hello").await;
    assert!(
        model
            .calls()
            .pop()
            .unwrap()
            .system
            .starts_with("You translate into Japanese.")
    );
}
