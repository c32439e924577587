//! Mentions, threads, commands, attachments and roundtables.

use convene_tests::Answer;
use fantoccini::key::Key;

use crate::{
    desktop::Desktop,
    page::Page,
    support::{
        script::{model, turns},
        stage::Stage,
    },
};

pub async fn holds(page: &Page, text: &str) {
    let typed = async || page.texts("[name=message]").await == [text];
    page.until(&format!("{text:?} in the field"), typed).await;
}

#[tokio::test]
async fn a_completed_mention_asks_one_member_whose_reply_can_be_answered_in_a_thread() {
    let model = model(|_| Some(Answer::text("Tabs, I think."))).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.fill("message", "@").await;
    page.counts("@completion", 3).await;
    page.press("message", "co").await;
    page.counts("@completion", 1).await;
    page.press("message", &Key::Enter.to_string()).await;
    holds(&page, "@coder ").await;
    page.press("message", "tabs or spaces?").await;
    page.click("@send").await;
    page.sees("@reply[data-agent=coder]", "Tabs, I think.")
        .await;
    holds(&page, "").await;
    assert_eq!(model.calls().len(), 1);

    page.click(".entry:has(@reply) > @answer-in-thread").await;
    page.sees("@answering", "Coder: Tabs, I think.").await;
    page.send("Why?").await;
    page.counts(".threaded @reply[data-agent=coder]", 1).await;
    page.counts("@answering", 0).await;
    page.sees("@thread-answers", "2").await;
    page.picture("thread").await;
    page.click("@thread-root").await;
    page.counts("@thread @reply", 2).await;
    assert_eq!(model.calls().len(), 2);
}

#[tokio::test]
async fn a_misspelt_command_keeps_its_file_and_plan_stops_at_the_plan() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.attach(&stage, "notes.txt", "One file will do.").await;
    page.sees("@upload", "notes.txt").await;
    page.fill("message", "/paln it").await;
    page.click("@send").await;
    page.sees("@error", "/paln").await;
    holds(&page, "/paln it").await;
    page.counts("@upload", 1).await;

    page.fill("message", "/").await;
    page.counts("@completion", 9).await;
    page.picture("composer").await;
    page.click("@completion[data-word='/plan']").await;
    holds(&page, "/plan ").await;
    page.press("message", "Add the files").await;
    page.click("@send").await;
    page.sees("@user-message @attachment", "notes.txt").await;
    page.sees("@plan", "Write file A").await;
    page.counts("@upload", 0).await;
    assert_eq!(turns(&model, "discuss", None), 0);
    assert_eq!(turns(&model, "execute", Some("A")), 0);
}

#[tokio::test]
async fn a_roundtable_shows_its_rounds_side_by_side_and_becomes_a_goal() {
    let view = "Tabs, since **everyone** can choose their width.\nPOSITION: {\"changed\": false}";
    let model = model(move |call| (call.kind == "roundtable").then(|| Answer::text(view))).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.add_provider(&model.url()).await;
    for (name, role) in [
        ("Lead", "lead"),
        ("Coder", "implementer"),
        ("Sage", "oracle"),
    ] {
        page.add_agent(name, role, &[]).await;
    }
    page.draft_team(&stage).await;
    page.click("[name=member]:not(:checked)").await;
    page.click("@save-team").await;
    page.fill("message", "/roundtable Tabs or spaces?").await;
    page.click("@table-options").await;
    page.picture("roundtable-options").await;
    page.click("@send").await;

    page.sees("@adopt", "").await;
    page.counts("@table-round[data-round='1'] @view", 2).await;
    page.counts("@table-round[data-round='2'] @view", 2).await;
    page.sees("@table-round[data-round='2'] @view", "Unchanged")
        .await;
    page.picture("roundtable").await;
    let tops = "return [...document.querySelectorAll('[data-round=\"1\"] .view')].map((view) => view.getBoundingClientRect().top)";
    let tops = page.script(tops, Vec::new()).await;
    assert_eq!(tops[0], tops[1]);
    assert!(!page.texts("@log").await.concat().contains("POSITION"));

    page.click("@view[data-agent=sage] @open-turn").await;
    page.sees("@turn @sent", "Tabs or spaces?").await;
    page.click("@turn @close").await;
    page.click("@adopt").await;
    page.sees("@plan", "Write file A").await;
}

#[tokio::test]
async fn talk_between_agents_is_folded_and_a_review_and_a_line_up_have_their_cards() {
    let model = model(|call| {
        let ask = serde_json::json!({"agent": "lead", "question": "Which port?"});
        Some(match (call.kind.as_str(), call.step) {
            ("chat", 0) => Answer::tool("ask_agent", ask),
            ("ask", _) => Answer::text("Port 8080."),
            ("review", _) => Answer::text(
                r#"REVIEW: {"findings": [{"severity": "major", "text": "It panics"}]}"#,
            ),
            ("steer", _) if call.brief.contains("lineUp") => {
                Answer::text(r#"Add one. NEXT: {"lineUp": ["coder", "sage"]}"#)
            }
            _ => return None,
        })
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.add_agent("Sage", "oracle", &[]).await;
    page.click("@nav-team").await;

    page.send("@coder ask the lead").await;
    page.sees("@reply[data-agent=coder]", "Hello").await;
    page.counts("@aside", 2).await;
    page.send("/review README.md").await;
    page.sees("@findings", "It panics").await;
    page.send("Add the files").await;
    page.sees("@line-up", "Sage").await;
    page.picture("asides").await;
    page.click("@confirm-line-up").await;
    page.sees("@plan", "Write file A").await;
    page.sees("@reply[data-agent=sage]", "").await;
}
