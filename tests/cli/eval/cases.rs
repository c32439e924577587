//! Which commits become cases, and what is said where none can.

use serde_json::json;

use super::{CHECK, NEG, first_commit, history, model, test};
use crate::{
    fixture::{FIXED, list},
    support::stage::Stage,
};

const NOWHERE: &str = "http://127.0.0.1:9/v1";
const CODER: [(&str, &str, &str); 1] = [("coder", "implementer", "any")];

#[tokio::test]
async fn a_case_is_a_commit_whose_tests_fail_before_it_and_pass_after_and_the_cost_comes_first() {
    let (model, stage) = (model(|_| None).await, history().await);
    let code = |comment: &str| format!("{FIXED}{NEG}# {comment}\n");
    stage
        .commit_as("Only words", &[("README.md", "A calculator.\n")])
        .await;
    stage
        .commit_as("Only code", &[("calc.py", &code("one"))])
        .await;
    let (passing, failing) = (
        test("more", &["mul(1, 1) == 1"]),
        test("red", &["mul(1, 1) == 2"]),
    );
    stage
        .commit_as(
            "Passes before",
            &[("calc.py", &code("two")), ("test_more.py", &passing)],
        )
        .await;
    stage
        .commit_as(
            "Fails after",
            &[("calc.py", &code("three")), ("test_red.py", &failing)],
        )
        .await;
    stage.team("team", &model.url(), "budget_tokens = 100000", &CODER);
    stage.extend_team(
        "team",
        "[providers.local.models.any]\nprice = { input = 3, output = 15 }",
    );

    let asked = (stage.eval(&["--json"]).await.exits(3))
        .tells("2 attempts are to be made")
        .tells("Budget: 200000 tokens in all")
        .tells("$0.60 as input, and at most $3.00 as output")
        .tells("--yes");

    let eval = asked.json();
    let cases = list(&eval["cases"])
        .iter()
        .map(|it| json!([it["title"], it["tests"]]));
    assert_eq!(
        json!(Vec::from_iter(cases)),
        json!([["Add neg", 1], ["Make add add", 1]])
    );
    assert_eq!(
        (&eval["state"], &eval["search"]["rejected"]),
        (&json!("ready"), &json!(2))
    );
    let mut user = stage.on_terminal(&format!("eval --team ../team.toml --check '{CHECK}'"));
    user.stdout.until("Start? [y/N]").await;
    user.type_text("\n").await;
    assert!(
        !user
            .end()
            .await
            .exits(3)
            .stdout
            .contains("Looking for commits")
    );
    assert!(model.calls().is_empty());
}

#[tokio::test]
async fn a_project_within_a_repository_has_only_its_own_commits_and_files() {
    let (model, stage) = (model(|_| None).await, first_commit().await);
    stage
        .sh("mkdir part; git mv *.py part; git commit -qm Move")
        .await;
    let add = test("add", &["add(2, 3) == 5"]);
    stage
        .commit_as(
            "Make add add",
            &[("part/calc.py", FIXED), ("part/test_add.py", &add)],
        )
        .await;
    stage
        .commit_as("Elsewhere", &[("calc.py", FIXED), ("test_add.py", &add)])
        .await;
    stage.team(
        "team",
        &model.url(),
        "",
        &[("coder", "implementer", "right")],
    );

    let eval = stage
        .eval(&["--dir", "part", "--yes", "--json"])
        .await
        .exits(0)
        .json();

    assert_eq!(super::only_attempt(&eval)["solved"], true);
}

#[tokio::test]
async fn with_no_case_it_shows_why_the_checks_fail() {
    let stage = history().await;
    stage.team("team", NOWHERE, "", &CODER);

    let ended = stage
        .convene(&[
            "eval",
            "--team",
            "../team.toml",
            "--check",
            "no-such-runner",
            "--yes",
        ])
        .await;

    ended
        .exits(1)
        .tells("No commit was found")
        .tells("no-such-runner: command not found");
}

#[tokio::test]
async fn bad_input_is_named() {
    let stage = Stage::default();
    stage.team("team", NOWHERE, "", &CODER);
    stage.team("readers", NOWHERE, "", &[("critic", "reviewer", "any")]);
    stage.eval(&[]).await.exits(2).tells("git");
    stage.sh("git init -q").await;
    stage.eval(&[]).await.exits(2).tells("has no commits");
    stage.commit_as("First", &[]).await;
    for (arguments, cause) in [
        (["--cases", "0"], "from 1 to 100"),
        (
            ["--team", "../readers.toml"],
            "No member of “readers” may write",
        ),
        (["--team", "nobody"], "nobody"),
        (["--dir", "nowhere"], "nowhere"),
    ] {
        stage.eval(&arguments).await.exits(2).tells(cause);
    }
    let unchecked = stage.convene(&["eval", "--team", "../team.toml"]).await;
    unchecked.exits(2).tells("Name one as a check");
}

#[tokio::test]
async fn its_help_has_words_in_each_language() {
    for locale in ["en_US", "zh_CN", "ja_JP"] {
        let mut stage = Stage::default();
        stage.locale = locale;
        let help = stage.convene(&["eval", "--help"]).await.exits(0);
        assert!(!help.prints("convene eval --team").stdout.contains("cli."));
    }
}
