//! The main job on real input.

use crate::support::{
    real::{self, LONG_PATIENCE, PACKAGE_CHECK, PACKAGE_GOAL, RECIPES},
    script::turns,
    stage::Stage,
};

#[tokio::test]
#[ignore = "needs a published package, which scripts/test-real fetches"]
async fn a_published_packages_tests_catch_the_wrong_edit_and_verify_the_right_one() {
    let model = real::package_model().await;
    let stage = Stage::with_team(&model.url(), "", "");
    let mended = real::unpack_package(&stage).await;

    let ran = stage
        .start_run(&["--yes", "--apply", "--json", PACKAGE_GOAL])
        .end_within(LONG_PATIENCE)
        .await;
    println!("{}", ran.stderr);
    let ran = ran
        .exits(0)
        .tells(&format!("✗ {PACKAGE_CHECK}"))
        .tells(&format!("✓ {PACKAGE_CHECK}"));
    assert_eq!(ran.json()["tasks"][0]["state"], "verified");
    assert_eq!(turns(&model, "fix", Some("T-1")), 1);
    assert_eq!(stage.read(RECIPES).unwrap(), mended);
    assert!(!stage.project.join("more_itertools/__pycache__").exists());
}

#[tokio::test]
#[ignore = "needs llama-server and a model, which scripts/test-real fetches"]
async fn whatever_a_tiny_real_model_says_the_run_ends_in_a_clear_state() {
    let (_server, url) = real::llama_server().await;
    let stage = Stage::with_team(&url, "budget_tokens = 30000", "");

    let ran = stage
        .start_run(&["--yes", "--json", "Add a file hello.txt that says hello"])
        .end_within(LONG_PATIENCE)
        .await;
    println!("{}{}", ran.stderr, ran.stdout);
    let run = ran.json();
    let code = match run["outcome"].as_str().unwrap() {
        "done" | "answered" => 0,
        "incomplete" => 1,
        "waiting" => 3,
        other => panic!("{other} is no outcome"),
    };
    ran.exits(code);
    assert!(run["usage"]["output"].as_u64().unwrap() > 0);
    assert_eq!(stage.read("hello.txt"), None);
    assert_eq!(stage.shown().await["outcome"], run["outcome"]);
}
