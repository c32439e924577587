//! Pasting and dropping, from another application and with the display's own events.

use std::path::Path;

use crate::{
    desktop::Desktop,
    page::Page,
    support::{script::model, stage::Stage},
    together::holds,
};

const PNG: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../src-tauri/icons/128x128.png"
);

async fn paste(desktop: &Desktop, stage: &Stage, page: &Page, how: &str, file: &Path) {
    let _other = desktop.other_app(stage, how, file).await;
    let before = page.texts("@upload").await.len();
    page.click("[name=message]").await;
    desktop.windows(stage, "key ctrl+v").await;
    page.counts("@upload", before + 1).await;
}

#[tokio::test]
async fn a_pasted_image_and_a_copied_file_are_attached_and_the_image_is_not_sent_to_the_blind_unsaid()
 {
    let model = model(|_| None).await;
    let stage = Stage::default();
    stage.write("议事 notes.txt", "Tabs only");
    let desktop = Desktop::managed(&stage, &[]).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    desktop.in_front(&stage, "Convene").await;
    paste(&desktop, &stage, &page, "image", PNG.as_ref()).await;
    paste(
        &desktop,
        &stage,
        &page,
        "file",
        &stage.path("议事 notes.txt"),
    )
    .await;
    assert_eq!(
        page.texts("@upload .clip").await,
        ["image.png", "议事 notes.txt"]
    );
    holds(&page, "").await;

    page.sees("@blind", "Coder").await;
    page.picture("blind").await;
    page.click("@they-see").await;
    page.counts("@blind", 0).await;
    page.send("@coder Look").await;
    page.sees("@reply", "Hello").await;
    let call = model.calls().remove(0);
    assert!(call.images.len() == 1 && call.brief.contains("Tabs only"));

    // Text is pasted as text.
    page.fill("message", "twice").await;
    desktop
        .windows(&stage, "key ctrl+a ctrl+c End ctrl+v")
        .await;
    holds(&page, "twicetwice").await;
    page.counts("@upload", 0).await;
}

#[tokio::test]
async fn a_file_that_is_dropped_on_the_composer_or_the_chat_is_attached_and_a_folder_is_refused() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::managed(&stage, &[]).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    let drop = async |name: &str, selector: &str, outcome: &str| {
        let _other = desktop.other_app(&stage, "drag", &stage.path(name)).await;
        let (x, y) = page.middle(selector).await;
        let window = desktop.shown(&stage, "Convene").await;
        // A source needs to be moved to begin its drag, and a target to answer before the release.
        let over = [20, 10, 0]
            .map(|off| format!("mousemove --window {window} {} {y} sleep 0.3", x - off))
            .join(" ");
        let drag = format!(
            "mousemove 10 880 mousedown 1 sleep 0.2 mousemove 30 870 sleep 0.3 {over} mouseup 1"
        );
        desktop.windows(&stage, &drag).await;
        page.sees(outcome, name).await;
    };
    for (name, place) in [
        ("第一 notes.txt", "[name=message]"),
        ("second.md", "@empty-chat"),
    ] {
        stage.write(name, "Tabs only");
        drop(name, place, "@upload").await;
    }
    drop("home", "[name=message]", "@not-attached").await;
    page.counts("@upload", 2).await;
    holds(&page, "").await;
}
