//! The proof of the user's own changes.

use std::fs;

use crate::{
    calc::{ADDS, MISTAKEN, ONE, RIGHT, TESTS, WRONG, tests},
    desktop::Desktop,
    support::{script::model, stage::Stage},
};

#[tokio::test]
async fn uncommitted_changes_get_a_verdict_with_no_model_and_stay_as_they_are() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    stage.commit_calc(WRONG, &tests(&[ONE])).await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.calc_chat(&stage, &model).await;
    let calls = model.calls().len();
    page.click("@verify-first").await;
    page.sees("@nothing-to-verify", "no uncommitted changes")
        .await;
    page.click("@verification @close").await;

    stage.put_file("calc.js", RIGHT);
    stage.put_file(TESTS, &tests(&[ONE, ADDS]));
    page.reach_back("verify").await;
    page.hold("chat_verify", page.enter()).await;
    page.sees("@verifying", "Running the checks").await;
    page.click("@verification @close").await;
    page.has_focus("@verify").await;
    page.release().await;
    page.click("@verify").await;
    page.sees(
        "@verification @verdict[data-verdict=verified]",
        "1 test fails without this change and passes with it",
    )
    .await;
    page.sees("@verification @proving-tests", ADDS.0).await;
    assert_eq!(
        stage.git("status --porcelain").await,
        format!(" M calc.js\n M {TESTS}")
    );

    stage.git("commit -am Second").await;
    stage.put_file("calc.js", WRONG);
    page.click("@verify-again").await;
    page.sees("@verification @failing-tests", ADDS.0).await;
    stage.put_file(TESTS, &tests(&[ONE, MISTAKEN]));
    page.click("@verify-again").await;
    page.sees(
        "@verdict[data-verdict=failed]",
        "1 existing test was edited",
    )
    .await;
    page.sees("@verification @old", "add(2, 3), 5").await;
    page.sees("@verification @new", "add(2, 3), -1").await;

    fs::remove_dir_all(&stage.project).unwrap();
    page.click("@verify-again").await;
    page.sees("@verification @error", "my 项目").await;
    page.counts("@verification @verdict", 0).await;
    assert_eq!(model.calls().len(), calls);
}
