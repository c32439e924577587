//! Writing a receipt, and replaying it.

use std::fs;

use serde_json::{Value, json};

use super::counter::Counter;
use crate::{fixture::*, support::stage::Stage};

const WRITE: [&str; 4] = ["--check", PYTEST, "--receipt", "proof.json"];
const REPLAY: [&str; 2] = ["--receipt", "proof.json"];
const AGREES: &str = "The results agree with the receipt.";

fn receipt(stage: &Stage) -> Value {
    serde_json::from_str(&stage.read("proof.json").expect("a receipt")).expect("it is JSON")
}

#[tokio::test]
async fn a_receipt_is_replayed_at_once_after_a_commit_and_in_a_fresh_clone() {
    let stage = project(GREEN).await;
    let base_commit = stage.git("rev-parse HEAD").await;
    stage.put(HONEST_FIX);
    let written = stage.verify(&[&WRITE[..], &["--json"]].concat()).await;
    let written = written.exits(0).tells("The receipt is in proof.json");
    let (found, text) = (written.json(), stage.read("proof.json"));
    let check = |code, passed, failed| {
        let tests = json!({ "passed": passed, "failed": failed, "skipped": 0 });
        json!([{ "command": PYTEST, "exit": { "type": "code", "code": code }, "tests": tests }])
    };
    let none = json!({ "count": 0, "names": [] });
    assert_eq!(
        receipt(&stage),
        json!({
            "version": 1, "base_commit": base_commit,
            "base_tree": found["base_tree"], "head_tree": found["head_tree"],
            "setup": null, "checks": [PYTEST], "changes_tests": [], "excused": [],
            "verdict": "verified", "before": check(1, 1, 1), "after": check(0, 2, 0),
            "proving_tests": { "count": 1, "names": ["tests/test_add.py::test_add"] },
            "failing_tests": none, "known_failures": none, "changed_tests": none,
        })
    );

    let replayed = stage.verify(&WRITE).await.exits(0).prints(AGREES);
    let replayed =
        replayed.tells("Replaying the receipt proof.json, which runs:\n  Check: pytest -q");
    assert!(
        !replayed.stdout.contains("proof.json"),
        "{}",
        replayed.stdout
    );
    stage.commit().await;
    stage.verify(&REPLAY).await.exits(0).prints(AGREES);

    stage.git("clone -q . ../clone").await;
    // The second is not the clone's own copy, which is then no part of the change either.
    for path in ["../clone/proof.json", "proof.json"] {
        let arguments = ["--dir", "../clone", "--receipt", path, "--json"];
        let again = stage.verify(&arguments).await.exits(0).json();
        assert_eq!(
            again["replay"],
            json!({ "agrees": true, "differences": [] })
        );
        assert_eq!(again["head_tree"], found["head_tree"]);
    }
    assert_eq!(stage.read("proof.json"), text);
}

#[tokio::test]
async fn a_replay_keeps_the_set_up_and_the_allowed_tests_also_with_no_commit_before_it() {
    let stage = Stage::default();
    stage.git("init -q").await;
    let options = ["--setup", "touch made", "--check", "test -f made"];
    let options = [&options[..], &["--changes-tests", "tests/**"], &REPLAY].concat();
    stage.verify(&options).await.exits(0);
    assert_eq!(receipt(&stage)["base_commit"], json!(null));
    assert_eq!(receipt(&stage)["changes_tests"], json!(["tests/**"]));

    stage.commit().await;
    // As an editor on Windows saves it.
    let saved = stage.read("proof.json").unwrap().replace('\n', "\r\n");
    stage.put(&[("proof.json", &format!("\u{feff}{saved}"))]);
    (stage.verify(&REPLAY).await.exits(0).prints(AGREES))
        .tells("Set-up: touch made\n  Check: test -f made");
}

#[tokio::test]
async fn a_replay_that_gives_other_results_says_which_and_fails() {
    let counter = Counter::start().await;
    let check = format!(
        "python3 -c \"from urllib.request import urlopen; assert urlopen('{}').read() == b'1'\"",
        counter.url
    );
    let stage = project(&[]).await;
    stage.convene(&["allow", &counter.url]).await.exits(0);
    let options = ["--check", &check, "--receipt", "proof.json"];
    stage.verify(&options).await.exits(0);
    (stage.verify(&REPLAY).await.exits(1))
        .prints("do not agree with the receipt:\n  verdict\n")
        .prints("In the receipt: \"unproven\"\n    Now: \"failed\"");
    assert_eq!(receipt(&stage)["verdict"], "unproven");
}

#[tokio::test]
async fn a_receipt_that_claims_more_than_is_so_does_not_agree() {
    let stage = project(&[]).await;
    let options = ["--check", "true", "--receipt", "proof.json", "--json"];
    stage.verify(&options).await.exits(0);
    let forged = stage.read("proof.json").unwrap();
    stage.put(&[("proof.json", &forged.replace("unproven", "verified"))]);
    let found = stage.verify(&options).await.exits(1).json();
    assert_eq!(found["verdict"], "unproven");
    assert_eq!(
        found["replay"]["differences"],
        json!([{ "field": "verdict", "recorded": "verified", "found": "unproven" }])
    );
}

#[tokio::test]
async fn a_receipt_is_not_replayed_on_other_files_or_with_other_options() {
    let stage = project(GREEN).await;
    stage.put(&[("NEWS.md", "News.\n")]);
    stage.commit().await;
    stage.put(HONEST_FIX);
    let options = ["--check", "true", "--receipt", "proof.json"];
    stage.verify(&options).await.exits(0);
    let text = stage.read("proof.json");

    for [option, value] in [
        ["--check", "false"],
        ["--setup", "true"],
        ["--changes-tests", "tests"],
        ["--base", "HEAD~1"],
    ] {
        let ended = stage
            .verify(&[&REPLAY[..], &[option, value]].concat())
            .await;
        ended
            .exits(2)
            .tells(&format!("{option} is not as the receipt"));
    }
    stage.put(&[("calc.py", CALC)]);
    (stage.verify(&REPLAY).await.exits(2)).tells("does not hold the files");
    stage.put(HONEST_FIX);
    stage.commit().await;
    stage.git("clone -q --no-local --depth 1 . ../clone").await;
    let ended = stage
        .verify(&[&REPLAY[..], &["--dir", "../clone"]].concat())
        .await;
    ended.exits(2).tells("history does not hold");
    assert_eq!(stage.read("proof.json"), text);
}

#[tokio::test]
async fn a_file_that_is_no_receipt_is_neither_run_nor_overwritten() {
    let stage = project(&[]).await;
    let options = ["--check", "true", "--receipt", "proof.json"];
    stage.verify(&options).await.exits(0);
    let good = receipt(&stage);
    let with = |key: &str, value: Value| {
        let mut receipt = good.clone();
        receipt[key] = value;
        receipt.to_string()
    };
    for (text, cause) in [
        (String::new(), "is not a receipt"),
        ("My notes.\n".to_owned(), "is not a receipt"),
        ("[1]".to_owned(), "is not a receipt"),
        ("[".repeat(100_000), "is not a receipt"),
        (" ".repeat(2 << 20), "larger than 1 MB"),
        (with("version", json!(2)), "a newer Convene"),
        (with("version", json!(0)), "“version” is not valid"),
        (with("checks", json!("true")), "is not a receipt"),
        (with("checks", json!([" "])), "“checks” is not valid"),
        (
            with("base_commit", json!("HEAD")),
            "“base_commit” is not valid",
        ),
        (
            with("base_tree", json!("0".repeat(40))),
            "history does not hold",
        ),
    ] {
        fs::write(stage.project.join("proof.json"), &text).unwrap();
        let ended = stage.verify(&REPLAY).await.exits(2).tells(cause);
        assert!(!ended.stderr.contains("Check: "), "{}", ended.stderr);
        assert_eq!(stage.read("proof.json"), Some(text));
    }
}

#[tokio::test]
async fn a_receipt_holds_no_output_and_no_key() {
    const KEY: &str = "sk-4f9Qx7Lm2Zp8Rt5Vb3Nc6Hd1Jw0Ks";
    let stage = project(&[("settings.txt", KEY)]).await;
    let check = format!("TOKEN={KEY} true");
    let refused = stage
        .verify(&["--check", &check, "--receipt", "proof.json"])
        .await;
    assert!(
        !refused
            .exits(2)
            .tells("seems to hold a key")
            .stderr
            .contains(KEY)
    );
    assert_eq!(stage.read("proof.json"), None);

    let options = [
        "--check",
        "cat settings.txt; false",
        "--receipt",
        "proof.json",
    ];
    stage.verify(&options).await.exits(1);
    assert_eq!(receipt(&stage)["verdict"], "failed");
    assert!(!stage.read("proof.json").unwrap().contains(KEY));
}
