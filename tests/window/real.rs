//! The main job on real input.

use crate::{
    desktop::Desktop,
    support::{
        real::{self, BROKEN_TEST, LONG_PATIENCE, PACKAGE_CHECK, PACKAGE_GOAL, RECIPES},
        stage::Stage,
    },
};

#[tokio::test]
#[ignore = "needs a published package, which scripts/test-real fetches"]
async fn a_published_packages_tests_catch_the_wrong_edit_and_verify_the_right_one() {
    let model = real::package_model().await;
    let stage = Stage::default();
    let mended = real::unpack_package(&stage).await;
    let desktop = Desktop::start(&stage).await;
    let mut page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.patience = LONG_PATIENCE;
    page.send_and_approve(PACKAGE_GOAL).await;

    page.sees(
        "@report[data-verdict=sent_back] @check[data-passed=false]",
        BROKEN_TEST,
    )
    .await;
    page.sees(
        "@report[data-verdict=verified] @check[data-passed=true]",
        PACKAGE_CHECK,
    )
    .await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;
    page.picture("real-package").await;
    println!("{}", page.texts("@log").await.concat());
    assert_eq!(stage.read(RECIPES).unwrap(), mended);
}

#[tokio::test]
#[ignore = "needs llama-server and a model, which scripts/test-real fetches"]
async fn a_tiny_real_model_streams_and_whatever_it_says_the_run_ends_in_a_clear_state() {
    let (_server, url) = real::llama_server().await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let mut page = desktop.team_chat(&stage, &url, &[]).await;
    page.patience = LONG_PATIENCE;

    page.send("Add a file hello.txt that says hello").await;
    let streamed = async || {
        !page
            .texts("@live-turn @markdown")
            .await
            .concat()
            .trim()
            .is_empty()
    };
    page.until("text of a turn that is still in flight", streamed)
        .await;
    page.counts("@stop, @live-turn", 0).await;

    // Left to itself it seldom asks to converge, and planning is where nonsense matters.
    if !page.texts("@converge, @converge-now").await.is_empty() {
        page.click("@converge, @converge-now").await;
        // The prompt of a discussion that failed is still there for a moment.
        page.counts("@stop", 1).await;
        page.counts("@stop, @live-turn", 0).await;
        page.sees("@plan, @prompt @try-again, @budget", "").await;
    }
    page.picture("real-model").await;
    println!("{}", page.texts("@log").await.concat());
    let outcome = stage.shown().await["outcome"].take();
    assert!(
        ["answered", "waiting", "incomplete"]
            .iter()
            .any(|clear| outcome == *clear),
        "{outcome}"
    );
    assert_eq!(stage.read("hello.txt"), None);
}
