//! Each outcome, with its output and exit code.

use std::fs;

use convene_tests::Answer;
use serde_json::json;

use crate::{
    fixture::only,
    proof::is_repair_plan,
    support::{
        script::{self, GOAL, SUMMARY, model, task, turns},
        stage::Stage,
    },
};

#[tokio::test]
async fn a_goal_is_done_shown_applied_and_undone() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), r#"checks = ["test -f A.txt"]"#, "");

    let ran = stage
        .run(&["--yes", "--json", GOAL])
        .await
        .exits(0)
        .tells("✓ grep -q right A.txt")
        .tells("convene apply");
    let run = ran.json();
    assert_eq!(run["outcome"], "done");
    let task = &run["tasks"][0];
    assert_eq!(
        [&task["id"], &task["agent"], &task["state"]],
        ["A", "coder", "verified"]
    );
    let report = &task["report"];
    assert_eq!(
        [&report["task_id"], &report["agent_id"], &report["status"]],
        ["A", "coder", "done"]
    );
    assert_eq!(report["result"], json!(["Wrote A.txt"]));
    assert_eq!(run["context"]["goal"], GOAL);
    assert_eq!(run["context"]["artifacts"], json!(["A.txt"]));
    crate::fixture::has(&run["answer"], "Says: Wrote A.txt");
    let calls = model.calls().len();
    assert_eq!(
        run["usage"],
        json!({ "input": calls * 100, "output": calls * 10 })
    );
    assert_eq!(stage.read("A.txt"), None);

    let id = run["run"].as_str().unwrap();
    assert_eq!(stage.shown().await, run);
    stage
        .convene(&["show", id])
        .await
        .exits(0)
        .prints("Says: Wrote A.txt")
        .prints("Added A.txt (+1 -0)");

    stage.convene(&["undo"]).await.exits(1);
    stage
        .convene(&["apply", id])
        .await
        .exits(0)
        .tells("Applied 1 file");
    assert_eq!(stage.read("A.txt").unwrap(), "right\n");
    stage.convene(&["apply"]).await.exits(1);

    fs::write(stage.project.join("README.md"), "Edited since.\n").unwrap();
    stage.convene(&["undo"]).await.exits(0);
    assert_eq!(stage.read("A.txt"), None);
    assert_eq!(stage.read("README.md").unwrap(), "Edited since.\n");
    assert_eq!(model.calls().len(), calls);
}

#[tokio::test]
async fn without_json_standard_output_is_the_summary_alone_and_no_key_lacks_words() {
    let plan = script::tasks(&[task("A", &[]), task("B", &[])]);
    let model = model(move |call| (call.kind == "merge").then(|| plan.clone())).await;
    for (locale, plan) in [("en_US", "Plan"), ("zh_CN", "计划"), ("ja_JP", "計画")] {
        let mut stage = Stage::with_team(&model.url(), r#"checks = ["true"]"#, "");
        stage.locale = locale;
        let ran = stage
            .run(&["--yes", "--apply", GOAL])
            .await
            .exits(0)
            .tells(plan);
        assert_eq!(ran.stdout, format!("{SUMMARY}\n"));
        assert!(
            !ran.stderr.contains("cli.") && !ran.stderr.contains("teams."),
            "{}",
            ran.stderr
        );
        assert_eq!(stage.read("A.txt").unwrap(), "right\n");
    }
}

#[tokio::test]
async fn a_question_is_answered_once_and_changes_nothing() {
    let model =
        model(|call| (call.kind == "steer").then(|| script::steer("It is a project.", "wait")))
            .await;
    let stage = Stage::with_team(&model.url(), "", "");

    let asked = stage
        .run(&["--yes", "--apply", "What is this?"])
        .await
        .exits(0);
    assert_eq!(asked.stdout, "It is a project.\n");
    assert!(
        !asked.stderr.contains("It is a project."),
        "{}",
        asked.stderr
    );
    let run = stage.shown().await;
    assert_eq!(
        (&run["outcome"], &run["tasks"]),
        (&json!("answered"), &json!([]))
    );
    assert_eq!(fs::read_dir(&stage.project).unwrap().count(), 1);

    let mentioned = stage.run(&["@coder hello"]).await.exits(0);
    assert_eq!(mentioned.stdout, "Hello from an agent.\n");
}

#[tokio::test]
async fn a_false_done_is_incomplete_and_is_not_applied() {
    let model = model(|call| match call.kind.as_str() {
        "merge" => Some(script::tasks(&[
            task("A", &[]),
            task("B", &["A"]),
            task("C", &[]),
        ])),
        _ if call.task.as_deref() == Some("A") => Some(script::write(call, "wrong\n")),
        _ => None,
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");

    let ran = stage
        .run(&["--yes", "--apply", "--json", GOAL])
        .await
        .exits(1)
        .tells("✗ grep -q right A.txt (exit code 1)");
    let run = ran.json();
    assert_eq!(run["outcome"], "incomplete");
    assert_eq!(
        [0, 1, 2].map(|index| &run["tasks"][index]["state"]),
        ["failed", "skipped", "verified"]
    );
    assert_eq!(run["tasks"][1]["report"], json!(null));
    assert_eq!(turns(&model, "execute", Some("B")), 0);
    assert_eq!((stage.read("A.txt"), stage.read("C.txt")), (None, None));
    stage
        .convene(&["show"])
        .await
        .exits(1)
        .prints("convene resume");
}

#[tokio::test]
async fn a_failed_team_check_is_incomplete() {
    let model = model(|call| is_repair_plan(call).then(|| script::tasks(&[]))).await;
    let stage = Stage::with_team(
        &model.url(),
        r#"checks = ["echo two plus two is five; exit 7"]"#,
        "",
    );
    let ran = stage
        .run(&["--yes", "--apply", "--json", GOAL])
        .await
        .exits(1)
        .tells("(exit code 7)\n    two plus two is five");
    let run = ran.json();
    assert_eq!(only(&run["tasks"])["state"], "verified");
    assert_eq!(run["verdict"], "failed");
    assert_eq!(stage.read("A.txt"), None);
}

#[tokio::test]
async fn an_apply_that_conflicts_changes_nothing_and_says_where() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.run(&["--yes", GOAL]).await.exits(0);
    fs::write(stage.project.join("A.txt"), "mine\n").unwrap();

    stage.convene(&["apply"]).await.exits(1).tells("A.txt");
    let resumed = stage
        .convene(&["resume", "--apply", "--json"])
        .await
        .exits(1)
        .json();
    assert_eq!([&resumed["outcome"], &resumed["result"]], ["done", "ready"]);
    assert_eq!(stage.read("A.txt").unwrap(), "mine\n");
}

#[tokio::test]
async fn a_follow_up_builds_on_the_unapplied_result_and_a_new_run_does_not() {
    let model = model(|call| {
        let mut second = task("B", &[]);
        second["checks"] = json!(["test -f A.txt"]);
        (call.kind == "merge" && call.body.to_string().contains("Now B"))
            .then(|| script::tasks(&[second]))
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.run(&["--yes", GOAL]).await.exits(0);
    stage.run(&["--yes", "Now B"]).await.exits(1);

    stage.run(&["--yes", GOAL]).await.exits(0);
    stage
        .convene(&[
            "run",
            "--team",
            "API team",
            "--continue",
            "--yes",
            "--apply",
            "Now B",
        ])
        .await
        .exits(0);
    assert!(stage.read("A.txt").is_some() && stage.read("B.txt").is_some());
}

#[tokio::test]
async fn dir_takes_the_place_of_the_teams_folder() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), r#"folder = "my 项目""#, "");
    fs::create_dir(stage.path("other")).unwrap();
    stage
        .run(&["--dir", "../other", "--yes", "--apply", GOAL])
        .await
        .exits(0);
    assert!(stage.path("other/A.txt").exists());
    assert_eq!(stage.read("A.txt"), None);
}

#[tokio::test]
async fn a_models_control_characters_never_reach_the_terminal() {
    const LOUD: &str = "a\u{1b}[2Jb\u{7}c\rd\u{9b}e\u{202e}f";
    let model = model(|call| match call.kind.as_str() {
        "discuss" => Some(Answer::text(LOUD)),
        "steer" => Some(script::steer(LOUD, "wait")),
        _ => None,
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");

    let plain = stage
        .run(&["Hello"])
        .await
        .exits(0)
        .prints(r"a\u001b[2Jb\u0007c\u000dd\u009be\u202ef");
    let json = stage.run(&["--json", "Hello"]).await.exits(0);
    assert_eq!(json.json()["answer"], LOUD);
    for text in [plain.stdout, plain.stderr, json.stdout, json.stderr] {
        assert!(
            !text.contains(['\u{1b}', '\u{7}', '\r', '\u{9b}', '\u{202e}']),
            "{text:?}"
        );
    }
}
