//! Mentions, commands and attachments.

use std::fs;

use convene_tests::Answer;
use serde_json::json;

use crate::support::{
    script::{self, SUMMARY, model, turns},
    stage::Stage,
};

const ORACLE: &str = "[[agents]]\nid = 'oracle'\nmodels = ['local/scripted']";

#[tokio::test]
async fn each_member_that_is_mentioned_answers_under_its_name() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    let one = stage.run(&["@coder hello"]).await.exits(0);
    assert_eq!(one.stdout, "Hello from an agent.\n");
    let all = stage.run(&["@team hello"]).await.exits(0);
    all.prints("lead:\n  Hello").prints("coder:\n  Hello");
    assert_eq!(model.calls().len(), 3);
}

#[tokio::test]
async fn a_plan_that_was_asked_for_waits_until_it_is_resumed() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    let ran = stage.run(&["--yes", "--json", "/plan Add the files"]).await;
    assert_eq!(
        ran.exits(3).tells("Write file A").json()["need"],
        "approval"
    );
    assert_eq!(turns(&model, "execute", Some("A")), 0);
    stage
        .convene(&["resume", "--yes"])
        .await
        .exits(0)
        .prints("Says: Wrote A.txt");
}

#[tokio::test]
async fn implement_is_one_task_and_its_report_is_the_answer() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "checks = ['test -f T-1.txt']", "");
    let ran = stage
        .run(&["--yes", "--apply", "/implement Add a file"])
        .await;
    ran.exits(0).prints("Wrote T-1.txt");
    assert_eq!(stage.read("T-1.txt").unwrap(), "right\n");
    assert!(model.calls().iter().all(|call| call.kind == "execute"));
}

#[tokio::test]
async fn test_prints_its_report_with_unopened_links_marked() {
    let model = model(|_| Some(script::done("All pass, see https://docs.test/a"))).await;
    let stage = Stage::with_team(&model.url(), "", "");
    let ran = stage.run(&["/test"]).await.exits(0);
    ran.prints("All pass")
        .prints("No built-in agent opened this link: https://docs.test/a");
}

#[tokio::test]
async fn review_prints_the_findings_on_uncommitted_changes() {
    let model = model(|_| {
        let finding =
            json!({ "severity": "major", "file": "README.md", "line": 1, "text": "Rude." });
        Some(Answer::text(format!(
            "REVIEW: {}",
            json!({ "findings": [finding] })
        )))
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");
    let refused = stage.run(&["--json", "/review"]).await.exits(1).json();
    assert_eq!(refused["outcome"], "incomplete");
    assert!(refused["error"].is_string(), "{refused}");
    assert_eq!(stage.shown().await, refused);

    for arguments in [
        "init -q",
        "add .",
        "-c user.name=A -c user.email=a@a.test commit -qm a",
    ] {
        let status = stage
            .command("git")
            .args(arguments.split(' '))
            .status()
            .await;
        assert!(status.unwrap().success());
    }
    fs::write(stage.project.join("README.md"), "Go away.\n").unwrap();
    stage
        .run(&["/review"])
        .await
        .exits(0)
        .prints("[major] README.md:1: Rude.");
    assert!(model.calls()[0].brief.contains("+Go away."));
}

#[tokio::test]
async fn a_roundtable_tells_its_rounds_and_prints_the_synthesis() {
    let model =
        model(|call| (call.kind == "roundtable").then(|| Answer::text("Use SQLite."))).await;
    let more = format!(
        "{ORACLE}\n[[agents]]\nid = 'tester'\nmodels = ['local/scripted']\n\
         [roundtable]\nparticipants = ['coder', 'oracle']"
    );
    let stage = Stage::with_team(&model.url(), "", &more);
    let ran = stage.run(&["/roundtable Which database?"]).await.exits(0);
    assert_eq!(ran.stdout.trim(), SUMMARY);
    assert!(!ran.stderr.contains("tester"), "{}", ran.stderr);
    let ran = ran
        .tells("coder, round 1:\n  Use SQLite.")
        .tells("oracle, round 2:");
    let file = ran
        .stderr
        .lines()
        .find(|line| line.ends_with(".md"))
        .unwrap();
    assert!(
        fs::read_to_string(file.trim())
            .unwrap()
            .contains("Use SQLite.")
    );

    let exported = stage.convene(&["export", "API team"]).await.exits(0);
    exported.prints("[roundtable]\nparticipants = [\"coder\", \"oracle\"]");
}

#[tokio::test]
async fn attachments_reach_the_agent_and_bad_input_reaches_nobody() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.write("a.txt", "First secret word");
    stage.write("b.md", "Second secret word");
    stage.write("c.bin", [0, 1, 2, 255, 0, 0, 7]);
    for file in ["../c.bin", "../missing.txt", "../home"] {
        stage
            .run(&["--attach", file, "@coder read"])
            .await
            .exits(2)
            .tells(&file[3..]);
    }
    stage.run(&["/plann it"]).await.exits(2).tells("plann");
    assert!(model.calls().is_empty());

    let arguments = ["--attach", "../a.txt", "--attach", "../b.md", "@coder read"];
    stage.run(&arguments).await.exits(0);
    let brief = &model.calls()[0].brief;
    assert!(
        brief.contains("First secret") && brief.contains("Second secret"),
        "{brief}"
    );
}

#[tokio::test]
async fn resume_does_not_read_the_file_of_an_imported_team() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "folder = 'my 项目'\nauto_approve = true", "");
    let imported = stage.convene(&["import", "../team.toml", "--yes"]).await;
    imported.exits(0).tells("approves its own plans");
    stage
        .convene(&["run", "--team", "API team", "/plan Add the files"])
        .await
        .exits(3);

    let text = fs::read_to_string(stage.path("team.toml")).unwrap();
    stage.write("team.toml", format!("setup = 'false'\n{text}"));
    stage.convene(&["resume", "--yes"]).await.exits(0);
    let exported = stage.convene(&["export", "API team"]).await.exits(0).stdout;
    assert!(!exported.contains("setup"), "{exported}");
}

#[tokio::test]
async fn a_bad_setting_is_refused_at_its_line() {
    for (more, expected) in [
        ("temperature = 2.5", "temperature = 0 … 2"),
        ("effort = 'huge'", "Unknown effort “huge”"),
        ("options = '[1]'", "“options” cannot be understood"),
        ("stronger = 'cloud/big'", "Unknown provider “cloud”"),
        ("model_efforts = { big = 'low' }", "as provider/model"),
        ("[roundtable]\nrounds = 11", "rounds = 1 … 10"),
        (
            "[roundtable]\nteam_session = ['boss']",
            "Use one of: lead, coder.",
        ),
    ] {
        let stage = Stage::with_team("http://127.0.0.1:1/v1", "", more);
        let line = fs::read_to_string(stage.path("team.toml"))
            .unwrap()
            .lines()
            .count();
        stage
            .run(&["hello"])
            .await
            .exits(2)
            .tells(&format!("team.toml:{line}: "))
            .tells(expected);
    }
}
