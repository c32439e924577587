//! Closing the window, during a run and otherwise, and the size at which it opens again.

use std::fs;

use convene_tests::{Gate, ModelServer};
use serde_json::{Value, json};

use crate::{
    bus::Bus,
    desktop::Desktop,
    page::{Page, eventually},
    support::{
        process::soon,
        script::{GOAL, model, usual},
        stage::Stage,
    },
};

const WINDOW: &str = "Convene";
const QUESTION: &str = "Agents are still at work";

/// The question's buttons, which share its lower edge in this order.
#[derive(Clone, Copy)]
enum Button {
    Keep,
    Stop,
    Cancel,
}

/// Its discussion waits at the gate.
async fn held_model() -> (ModelServer, Gate) {
    let gate = Gate::default();
    let held = gate.clone();
    let model = model(move |call| (call.kind == "discuss").then(|| usual(call).after(&held)));
    (model.await, gate)
}

async fn at_work(desktop: &Desktop, stage: &Stage, model: &ModelServer, gate: &Gate) -> Page {
    let page = desktop.team_chat(stage, &model.url(), &[]).await;
    page.send(GOAL).await;
    soon("a turn to begin", gate.reached()).await;
    page
}

async fn close(desktop: &Desktop, stage: &Stage) {
    desktop.in_front(stage, WINDOW).await;
    desktop.windows(stage, "key alt+F4").await;
}

async fn answer(desktop: &Desktop, stage: &Stage, button: Button) {
    let question = desktop.in_front(stage, QUESTION).await;
    eventually("the question to be answered", async || {
        if let Some([width, height]) = size(desktop, stage, &question).await {
            let (x, y) = (width * (2 * button as u32 + 1) / 6, height - 12);
            let click = format!("mousemove --window {question} {x} {y} click 1");
            desktop.windows(stage, &click).await;
        }
        desktop.shown(stage, QUESTION).await.is_empty()
    })
    .await;
}

/// `None` if that window has gone.
async fn size(desktop: &Desktop, stage: &Stage, window: &str) -> Option<[u32; 2]> {
    let told = desktop
        .windows(stage, &format!("getwindowgeometry {window}"))
        .await;
    let (width, height) = told.split_once("Geometry: ")?.1.split_once('x')?;
    Some([width.parse().ok()?, height.parse().ok()?])
}

#[tokio::test]
async fn closing_during_a_run_can_be_cancelled_or_keep_it_working_in_the_tray() {
    let (model, gate) = held_model().await;
    let stage = Stage::default();
    let bus = Bus::start(&stage).await;
    let desktop = Desktop::managed(&stage, &[bus.variable()]).await;
    let page = at_work(&desktop, &stage, &model, &gate).await;

    close(&desktop, &stage).await;
    answer(&desktop, &stage, Button::Cancel).await;
    desktop.in_front(&stage, WINDOW).await;
    assert!(!bus.shows_icon().await);

    let to_the_tray = async || {
        close(&desktop, &stage).await;
        answer(&desktop, &stage, Button::Keep).await;
        desktop.away(&stage, &page).await;
        eventually("the tray icon", async || bus.shows_icon().await).await;
    };
    to_the_tray().await;
    eventually("Open", async || bus.choose("Open Convene").await).await;
    desktop.in_front(&stage, WINDOW).await;
    eventually("the icon to go", async || !bus.shows_icon().await).await;

    to_the_tray().await;
    gate.open();
    bus.notified("needs you").await;
    eventually("Quit", async || bus.choose("Quit Convene").await).await;
    let page = desktop.reopen(page).await;
    page.click("@nav-team").await;
    page.sees("@converge", "").await;
}

#[tokio::test]
async fn stopping_ends_the_turn_and_the_app_and_leaves_the_run_to_resume() {
    let (model, gate) = held_model().await;
    let stage = Stage::default();
    let desktop = Desktop::managed(&stage, &[]).await;
    let page = at_work(&desktop, &stage, &model, &gate).await;

    close(&desktop, &stage).await;
    answer(&desktop, &stage, Button::Stop).await;
    soon("the turn to end", gate.abandoned()).await;
    desktop.ended(page).await;

    gate.open();
    stage.convene(&["resume", "--yes"]).await.exits(0);
    assert_eq!(stage.shown().await["outcome"], "done");
}

#[tokio::test]
async fn with_no_tray_library_or_notification_service_work_goes_on_and_a_launch_brings_the_window_back()
 {
    let (model, gate) = held_model().await;
    let stage = Stage::default();
    let libraries = stage.path("libraries");
    fs::create_dir(&libraries).unwrap();
    for name in ["libayatana-appindicator3.so.1", "libappindicator3.so.1"] {
        fs::write(libraries.join(name), "not a library").unwrap();
    }
    let variables = [("LD_LIBRARY_PATH", libraries.to_str().unwrap())];
    let desktop = Desktop::managed(&stage, &variables).await;
    let page = at_work(&desktop, &stage, &model, &gate).await;

    close(&desktop, &stage).await;
    answer(&desktop, &stage, Button::Keep).await;
    desktop.away(&stage, &page).await;
    gate.open();
    eventually("both to be logged", async || {
        let files = fs::read_dir(stage.path("data/logs")).unwrap();
        let log: String = files
            .map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
            .collect();
        log.contains("no tray icon") && log.contains("showed no notification")
    })
    .await;

    desktop.launch(&stage).end().await.exits(0);
    desktop.in_front(&stage, WINDOW).await;
    page.sees("@converge", "").await;
}

#[tokio::test]
async fn the_window_opens_at_its_last_size_and_maximised_if_it_was() {
    let stage = Stage::default();
    fs::create_dir_all(stage.path("data/window")).unwrap();
    stage.write("data/window/size.json", r#"{"width": 10"#);
    let desktop = Desktop::managed(&stage, &[]).await;
    let measures = async |page: &Page, script: &str, expected: Value| {
        page.until(&format!("{script} to be {expected}"), async || {
            page.script(&format!("return {script}"), Vec::new()).await == expected
        })
        .await;
    };
    let (size, is_full) = ("[innerWidth, innerHeight]", "innerWidth === screen.width");

    let page = desktop.open().await;
    measures(&page, size, json!([1280, 800])).await;
    let window = desktop.in_front(&stage, WINDOW).await;
    desktop
        .windows(&stage, &format!("windowsize {window} 1000 640"))
        .await;
    measures(&page, size, json!([1000, 640])).await;

    // With nothing at work, it asks nothing.
    close(&desktop, &stage).await;
    let page = desktop.reopen(page).await;
    measures(&page, size, json!([1000, 640])).await;
    desktop.in_front(&stage, WINDOW).await;
    desktop.windows(&stage, "key alt+F10").await;
    measures(&page, is_full, json!(true)).await;

    let page = desktop.restart(page, "INT").await;
    measures(&page, is_full, json!(true)).await;
    desktop.in_front(&stage, WINDOW).await;
    desktop.windows(&stage, "key alt+F10").await;
    measures(&page, size, json!([1000, 640])).await;
}
