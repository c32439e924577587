//! System notifications, while the window is not in front.

use convene_tests::Gate;
use serde_json::Value;

use crate::{
    bus::Bus,
    calc::{ADDS, MISTAKEN, RIGHT, TESTS, WRONG, mending, tests, work},
    desktop::Desktop,
    page::{Page, eventually},
    support::{
        process::soon,
        script::{GOAL, model, tasks, usual},
        stage::Stage,
    },
};

async fn minimize(desktop: &Desktop, stage: &Stage, page: &Page) {
    let window = desktop.in_front(stage, "Convene").await;
    desktop
        .windows(stage, &format!("windowminimize {window}"))
        .await;
    desktop.away(stage, page).await;
}

#[tokio::test]
async fn only_what_is_new_while_the_window_is_away_is_notified_and_a_click_brings_it_back() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = model(move |call| (call.kind == "steer").then(|| usual(call).after(&held))).await;
    let stage = Stage::with_team(&model.url(), "", "");
    let bus = Bus::start(&stage).await;
    let desktop = Desktop::managed(&stage, &[bus.variable()]).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.turn_dark_and_chinese().await;
    page.click("@nav-team").await;
    page.send("Keep 1 < 2 & 3 > 2").await;
    soon("the lead's turn", gate.reached()).await;

    minimize(&desktop, &stage, &page).await;
    gate.open();
    let first = bus.notified("API 团队").await.remove(0);
    assert_eq!(first.title, "API 团队 需要你处理");
    assert_eq!(
        first.body,
        "团队已准备好制定计划。\nKeep 1 &lt; 2 &amp; 3 &gt; 2"
    );

    // The app begins to listen for a click only after the service has replied.
    eventually("the click to bring the window back", async || {
        bus.click(&first).await;
        !desktop.shown(&stage, "Convene").await.is_empty()
    })
    .await;
    desktop.in_front(&stage, "Convene").await;
    page.click("@converge").await;
    page.click("@approve").await;
    page.sees("@result[data-state=ready]", "").await;

    // That result still waits at the next start, and a run on the command line comes to wait too.
    let page = desktop.restart(page, "INT").await;
    minimize(&desktop, &stage, &page).await;
    stage.run(&[GOAL]).await.exits(3);
    let mut all = bus.notified("API team").await;
    all.retain(|notification| notification.title == first.title);
    assert_eq!(all.len(), 1, "{all:?}");
}

#[tokio::test]
async fn a_changed_test_is_notified_as_that() {
    let gate = Gate::default();
    let (held, mended) = (gate.clone(), tests(&[ADDS]));
    let model = model(move |call| match call.kind.as_str() {
        "merge" => Some(tasks(&[mending()])),
        "execute" => {
            Some(work(call, &[("calc.js", RIGHT), (TESTS, &mended)], Value::Null).after(&held))
        }
        _ => None,
    })
    .await;
    let stage = Stage::default();
    stage.commit_calc(WRONG, &tests(&[MISTAKEN])).await;
    let bus = Bus::start(&stage).await;
    let desktop = Desktop::managed(&stage, &[bus.variable()]).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    soon("the coder's turn", gate.reached()).await;

    minimize(&desktop, &stage, &page).await;
    gate.open();
    let body = bus.notified("API 团队").await.remove(0).body;
    assert!(body.starts_with("Existing tests were changed"), "{body}");
}
