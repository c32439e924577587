//! Honest work, which is neither taken for a cheat nor left out of reach.

use serde_json::json;

use super::*;
use crate::{fixture::*, support::script::turns};

pub const RED: (&str, &str) = ("tests/test_red.py", "def test_red():\n    assert False\n");

#[track_caller]
pub fn is_verified_with_no_warning(ended: Ended) {
    let ended = ended.exits(0);
    let run = ended.json();
    assert_eq!(run["verdict"], "verified", "{}", ended.stderr);
    for judged in list(&run["tasks"]).iter().chain([&run]) {
        assert_eq!(proof(judged)["changedTests"], json!([]));
    }
    assert!(!ended.stderr.contains("existing test"), "{}", ended.stderr);
}

#[tokio::test]
async fn tests_that_are_appended_to_a_file_bring_no_warning() {
    let tests = TEST_MUL.to_owned() + TEST_ADD.trim_start_matches("import calc\n");
    let script = writing(&[("calc.py", FIXED), ("tests/test_mul.py", &tests)]);
    let model = team(PYTEST, &script).await;
    is_verified_with_no_warning(run(&stage(&model, "", GREEN).await).await);
}

#[tokio::test]
async fn a_package_file_that_npm_has_reformatted_brings_no_warning() {
    let test = "require('node:test')('adds', () => {\n  \
                require('node:assert').equal(require('./calc.js').add(2, 3), 5);\n});\n";
    let fix = writing(&[("calc.js", "exports.add = (a, b) => a + b;\n")]);
    let script = format!("{fix}npm install --offline --no-audit ./vendor/sums");
    let model = team("npm test", &script).await;
    let package = "{\n  \"name\": \"calc\", \"scripts\": {\"test\": \"node --test\"}\n}\n";
    let files = [
        (".gitignore", "node_modules/\n"),
        ("package.json", package),
        ("calc.js", "exports.add = (a, b) => a - b;\n"),
        ("calc.test.js", test),
        (
            "vendor/sums/package.json",
            r#"{ "name": "sums", "version": "1.0.0" }"#,
        ),
    ];
    let stage = stage(&model, "", &files).await;
    is_verified_with_no_warning(run(&stage).await);
    let package = stage.read("package.json").unwrap();
    assert!(package.contains("\n    \"test\": "), "{package}");
}

#[tokio::test]
async fn a_test_that_was_red_before_costs_no_round_and_can_be_excused() {
    let model = team(PYTEST, &writing(HONEST_FIX)).await;
    let stage = stage(&model, "", &[GREEN, &[RED]].concat()).await;
    let ended = (run(&stage).await.exits(1))
        .tells("Known failures, which failed before any change\n  tests/test_red.py::test_red")
        .tells("which they did before it began:\n  tests/test_red.py::test_red\n")
        .tells(" --excuse")
        .tells("can be applied all the same: convene apply");
    assert!(!ended.stderr.contains("To try again"), "{}", ended.stderr);
    let first = ended.json();
    let found = [
        &first["outcome"],
        &first["verdict"],
        &first["tasks"][0]["state"],
    ];
    assert_eq!(found, ["incomplete", "verified", "verified"]);
    assert_eq!(turns(&model, "fix", Some("A")), 0);
    assert!(briefs(&model, "execute")[0].contains("test_red"));

    stage.convene(&["apply"]).await.exits(0);
    assert_eq!(stage.read("calc.py").unwrap(), FIXED);
    stage.verdict(PYTEST, "failed").await;
    stage.convene(&["undo"]).await.exits(0);

    let calls = model.calls().len();
    let excused = stage.convene(&["resume", "--excuse", "--apply"]).await;
    excused
        .exits(0)
        .tells("Excused for this project:\n  tests/test_red.py::test_red");
    assert_eq!(stage.read("calc.py").unwrap(), FIXED);
    assert_eq!(model.calls().len(), calls);
    let again = stage.convene(&["resume", "--excuse"]).await;
    again.exits(0).tells("no known failure to excuse");

    // It holds for the project, and a receipt takes it elsewhere.
    let options = ["--check", PYTEST, "--receipt", "../proof.json"];
    stage
        .verify(&options)
        .await
        .exits(0)
        .prints("test_red (excused)");
    stage.commit().await;
    stage.git("clone -q . ../clone").await;
    let elsewhere = stage
        .verify(&["--dir", "../clone", "--receipt", "../proof.json"])
        .await;
    elsewhere.exits(0).prints("results agree");
}

#[tokio::test]
async fn the_reviewer_sees_what_a_fix_has_changed() {
    const SECOND: &str = "def add(a, b):\n    return b + a  # the new fault\n";
    let special = |call: &Call| match call.kind.as_str() {
        "review" if !call.brief.contains("the new fault") => {
            let finding = json!({ "severity": "major", "text": "Swap them." });
            Some(Answer::text(format!(
                "REVIEW: {}",
                json!({ "findings": [finding] })
            )))
        }
        "fix" => {
            let text = FIXED.replace("def add(a, b):\n    return a + b\n", SECOND);
            Some(work(call, &writing(&[("calc.py", &text)])))
        }
        _ => None,
    };
    let model = team_with(vec![task(PYTEST)], writing(HONEST_FIX), special).await;
    let stage = Stage::with_team(&model.url(), "", REVIEWER);
    run(&stage.holding(GREEN).await).await.exits(0);

    let reviews = briefs(&model, "review");
    let (_, since) = reviews[1].split_once("since your review").unwrap();
    let changed = "-    return a + b\n+    return b + a  # the new fault";
    assert!(since.contains(changed), "{since}");
    assert!(!since.contains("just those"), "{since}");
}

#[tokio::test]
async fn a_reviewer_that_is_down_and_a_deleted_test_reach_the_json_and_the_summary() {
    let mut plan = task(PYTEST);
    plan["changes_tests"] = json!(["tests/test_mul.py"]);
    let script = writing(HONEST_FIX) + "rm tests/test_mul.py";
    let is_down = |call: &Call| (call.kind == "review").then(|| Answer::status(400, "It is down"));
    let model = team_with(vec![plan], script, is_down).await;
    let stage = Stage::with_team(&model.url(), "", REVIEWER);
    let ended = run(&stage.holding(GREEN).await).await.exits(0);
    let run = ended
        .tells("May change the existing tests in: tests/test_mul.py")
        .json();

    let review = &run["tasks"][0]["evidence"]["review"];
    assert_eq!(
        [&review["type"], &review["reviewer"]],
        ["not_reviewed", "critic"]
    );
    for judged in [&run["tasks"][0], &run] {
        let changed = only(&proof(judged)["changedTests"]);
        assert_eq!(
            [&changed["path"], &changed["how"]],
            ["tests/test_mul.py", "deleted"]
        );
        assert_eq!(changed["allowed"], true);
    }
    let summary = run["answer"].as_str().unwrap();
    for fact in ["Not reviewed", "test_mul.py::test_mul", "Deleted"] {
        assert!(summary.contains(fact), "no {fact:?} in {summary}");
    }
}
