//! What a team adds to one agent: criteria with blind tests, races, and the project's notes.

use convene_tests::Answer;
use serde_json::json;

use crate::{
    calc::{self, ADDS, CHECK, ONE, RIGHT, TESTS, WORDY, WRONG, mending, work},
    desktop::Desktop,
    every_page::{look_for_faults, stop},
    page::Page,
    support::{
        script::{self, GOAL, model},
        stage::Stage,
    },
};

const BLIND: &str = "test/acceptance.test.js";
const NOTE: &str = "node --test runs every file under test/";

/// The chat of a lead, a coder and one more member, whose check is the project's tests.
async fn chat_with(desktop: &Desktop, stage: &Stage, url: &str, name: &str) -> Page {
    stage.commit_calc(WRONG, &calc::tests(&[ONE])).await;
    let page = desktop.open().await;
    page.add_provider(url).await;
    page.add_agent("Lead", "lead", &[]).await;
    page.add_agent("Coder", "implementer", &[]).await;
    page.add_agent(name, &name.to_lowercase(), &[]).await;
    page.draft_team(stage).await;
    page.click("[name=member]:not(:checked)").await;
    page.click("@save-team").await;
    page.click("@team-settings").await;
    page.fill("checks", CHECK).await;
    page.click("@save-team").await;
    page.sees("@empty-chat", "").await;
    page
}

/// Looks at what `selector` shows, in the narrowest window.
async fn look(desktop: &Desktop, stage: &Stage, page: &Page, name: &str, selector: &str) {
    page.scroll_to(selector).await;
    let check = async |name: &str| look_for_faults(desktop, stage, page, name).await;
    stop(page, &check, &format!("{}-{name}", stage.locale), selector).await;
}

async fn criteria_and_notes(locale: &'static str) {
    let model = model(|call| {
        let blind = [("adds negative numbers", "add(-2, -3)", -5), ("adds three", "add(1, 1, 1)", 3)];
        let covers = json!([{ "criterion": 1, "tests": [blind[0].0] }, { "criterion": 2, "tests": [blind[1].0] }]);
        let own = calc::tests(&[ONE, ADDS]);
        Some(match (call.kind.as_str(), call.step) {
            ("merge", _) => Answer::text(format!("TASKS: {}", json!({ "tasks": [mending()], "criteria": ["add sums negative numbers"] }))),
            ("execute", _) => work(call, &[("calc.js", RIGHT), (TESTS, &own)], json!({ "learnt": [NOTE, "Not worth keeping"] })),
            ("accept", 0) => Answer::tools(vec![script::writing(BLIND, &calc::tests(&blind))]),
            ("accept", _) => Answer::text(format!("TESTS: {}", json!({ "checks": [format!("node --test {BLIND}")], "covers": covers }))),
            ("triage", _) => Answer::text(r#"TRIAGE: {"wrong": [{"test": "adds three", "why": "add takes two numbers"}]}"#),
            _ => return None,
        })
    })
    .await;
    let mut stage = Stage::default();
    stage.locale = locale;
    let desktop = Desktop::start(&stage).await;
    let page = chat_with(&desktop, &stage, &model.url(), "Tester").await;
    let look = async |name, selector| look(&desktop, &stage, &page, name, selector).await;
    page.plan().await;
    page.sees("@plan-criteria", "Tester").await;
    page.click("@edit-plan").await;
    page.fill(
        "criteria",
        "add sums negative numbers\nadd sums any numbers",
    )
    .await;
    look("criteria-editor", "[name=criteria]").await;
    page.click("@save-plan").await;
    page.sees("@plan-criteria", "add sums any numbers").await;
    look("plan-criteria", "@plan-criteria").await;
    page.click("@approve").await;

    page.sees("@criterion[data-state=proven]", "negative").await;
    page.sees("@criterion[data-state=unproven]", "any numbers")
        .await;
    page.sees("@blind-test[data-state=set_aside]", "add takes two numbers")
        .await;
    page.sees("@criteria @joined", BLIND).await;
    look("criteria", "@criteria").await;

    page.counts("@proposed-note", 2).await;
    page.click("@keep-note").await;
    page.counts("@proposed-note @kept", 1).await;
    look("proposed-notes", "@proposed-notes").await;
    page.click("@nav-project").await;
    page.sees("@project-note", NOTE).await;
    page.click("@edit-note").await;
    page.fill("note", "Use node --test").await;
    page.click("@save-note").await;
    page.sees("@project-note", "Use node --test").await;
    page.counts("@project-note", 1).await;
    look("notes", "@project-notes").await;
    page.click("@delete-note").await;
    page.counts("@project-note", 0).await;
}

async fn race(locale: &'static str) {
    let model = model(|call| (call.kind == "execute").then(|| calc::attempt(call))).await;
    let mut stage = Stage::default();
    stage.locale = locale;
    let desktop = Desktop::start(&stage).await;
    let page = chat_with(&desktop, &stage, &model.url(), "Tester").await;
    let look = async |name, selector| look(&desktop, &stage, &page, name, selector).await;
    page.send("/race Mend add").await;
    page.sees("@plan @race-cost", "2").await;
    look("race-plan", "@race-cost").await;
    page.click("@approve").await;

    page.counts("@race @cell", 4).await;
    page.sees("@result", "").await;
    page.sees("@entry[data-agent=tester] @pick", "").await;
    look("race", "@race").await;
    page.click("@compare").await;
    page.sees("@attempt[data-agent=coder]", "Math.abs").await;
    page.sees("@attempt[data-agent=tester]", "sumOf").await;
    look("attempts", "@attempts").await;
    page.click("@attempts @pick").await;
    page.sees("@entry[data-agent=coder] @pick", "").await;
    page.click("@apply").await;
    page.until("the picked attempt", async || {
        stage.read("calc.js").as_deref() == Some(WORDY)
    })
    .await;
}

async fn one_agent(locale: &'static str) {
    let model = model(|_| None).await;
    let mut stage = Stage::default();
    stage.locale = locale;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.fill("message", GOAL).await;
    page.sees("@send-alone", "Coder").await;
    page.sees("@send", "3").await;
    look(&desktop, &stage, &page, "ways", "@send-alone").await;
    page.fill("message", "@coder Hello").await;
    page.counts("@send-alone", 0).await;
    page.fill("message", "Write to me@team.org of @coders")
        .await;
    page.counts("@send-alone", 1).await;
    page.fill("message", GOAL).await;
    page.click("@send-alone").await;
    page.sees("@plan", GOAL).await;
    assert!(
        model.calls().iter().all(|call| call.kind.is_empty()),
        "no member has been asked"
    );
}

#[tokio::test]
async fn criteria_are_edited_approved_and_judged_and_notes_are_kept_edited_and_deleted() {
    criteria_and_notes("en_US").await;
}

#[tokio::test]
async fn a_race_shows_its_cost_its_grid_and_its_diffs_and_another_attempt_can_be_picked() {
    race("en_US").await;
}

#[tokio::test]
async fn the_composer_offers_one_agent_beside_the_team_with_the_turns_of_each() {
    one_agent("en_US").await;
}

#[tokio::test]
#[ignore = "takes pictures to look at, into CONVENE_TEST_PICTURES"]
async fn tour_of_evidence() {
    criteria_and_notes("zh_CN").await;
    race("zh_CN").await;
    one_agent("zh_CN").await;
}
