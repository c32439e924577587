//! What the user is warned of, and told to do next.

use std::fs;

use convene_tests::Answer;
use serde_json::json;

use crate::support::{
    process::Process,
    script::{GOAL, model, task},
    stage::{Stage, program},
};

#[tokio::test]
async fn yes_shows_the_checks_before_any_change_and_hints_at_what_a_copy_lacks() {
    let model = model(|_| None).await;
    for (settings, code) in [("", 1), (r#"copy_files = ["dist"]"#, 0)] {
        let settings = format!("checks = [\"test -f dist/built\"]\n{settings}");
        let stage = Stage::with_team(&model.url(), &settings, "");
        fs::create_dir(stage.project.join("dist")).unwrap();
        fs::write(stage.project.join("dist/built"), "").unwrap();
        fs::write(stage.project.join(".gitignore"), "dist\n").unwrap();

        let ran = stage.run(&["--yes", GOAL]).await.exits(code);
        let (before, _) = ran.stderr.split_once("coder (A): working").unwrap();
        let mark = if code == 0 { '✓' } else { '✗' };
        let shown = format!("before any change\n  {mark} test -f dist/built");
        assert!(before.contains(&shown), "{before}");
        for hint in ["“setup”", "“copy_files”"] {
            assert_eq!(before.contains(hint), code == 1, "{before}");
        }
    }
}

#[tokio::test]
async fn a_plan_says_when_there_is_no_sandbox() {
    const WARNING: &str = "There is no sandbox here";
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    let mut command = stage.command(program("convene"));
    command.env("CONVENE_SANDBOX", "none");
    command.args(["run", "--team", "../team.toml", "--yes", GOAL]);
    Process::start(&mut command)
        .end()
        .await
        .exits(0)
        .tells(WARNING);

    let confined = stage.run(&["--yes", GOAL]).await.exits(0);
    assert!(!confined.stderr.contains(WARNING), "{}", confined.stderr);
}

#[tokio::test]
async fn applying_an_incomplete_run_says_that_it_is_incomplete() {
    let model = model(|_| None).await;
    for (check, code) in [("true", 0), ("false", 1)] {
        let stage = Stage::with_team(&model.url(), &format!("checks = [\"{check}\"]"), "");
        stage.run(&["--yes", GOAL]).await.exits(code);
        let applied = stage.convene(&["apply"]).await.exits(0);
        assert_eq!(applied.stderr.contains("is incomplete"), code == 1);
        let shown = stage.convene(&["show"]).await.exits(code);
        assert!(!shown.stdout.contains("convene resume"), "{}", shown.stdout);
    }
}

#[tokio::test]
async fn an_earlier_change_that_is_now_off_limits_calls_for_a_follow_up() {
    let model = model(|call| {
        let plan = json!({ "tasks": [task("B", &[])], "offLimits": ["A.txt"] });
        (call.kind == "merge" && call.body.to_string().contains("Now B"))
            .then(|| Answer::text(format!("TASKS: {plan}")))
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.run(&["--yes", GOAL]).await.exits(0);

    let ran = stage.run(&["--continue", "--yes", "Now B"]).await;
    let ran = ran.exits(1).tells("--continue MESSAGE");
    let shown = stage.convene(&["show"]).await.prints("--continue MESSAGE");
    for text in [ran.stderr, shown.stdout] {
        assert!(
            !text.contains("convene resume") && !text.contains("convene apply"),
            "{text}"
        );
    }
    stage.convene(&["apply"]).await.exits(1).tells("A.txt");
}
