//! `convene verify`: what it prints, what it leaves alone, and where a proof has its limits.

mod bad_input;
mod counter;
mod look_alikes;
mod matrix;
mod receipts;
mod runners;
#[cfg(target_os = "linux")]
mod stopping;

use serde_json::json;

use self::counter::Counter;
use crate::fixture::*;

#[tokio::test]
async fn the_usual_checks_run_the_verdict_comes_first_and_the_folder_is_left_alone() {
    let stage = project(GREEN).await;
    stage.put(HONEST_FIX);
    let status = "status --porcelain --ignored --untracked-files=all";
    let before = (stage.git(status).await, stage.git("count-objects").await);

    let ended = stage.verify(&[]).await.exits(0);
    assert_eq!(
        ended.stdout,
        "Verified: 1 test fails without this change and passes with it; 1 other still passes
  What fails without the change and passes with it
    tests/test_add.py::test_add
  ✓ python3 -m pytest (2 passed)
Changes
  Changed calc.py (+1 -1)
  Added tests/test_add.py (+5 -0)
"
    );
    ended.tells("usual checks run:\n  Check: python3 -m pytest");
    let after = (stage.git(status).await, stage.git("count-objects").await);
    assert_eq!(after, before);
}

#[tokio::test]
async fn the_object_names_gits_own_trees_and_a_branch_is_judged_from_where_it_parted() {
    let stage = project(GREEN).await;
    let base_tree = stage.git("rev-parse HEAD^{tree}").await;
    stage.git("branch fix").await;
    stage.put(&[("NEWS.md", "Main has moved on.\n")]);
    stage.commit().await;
    stage.git("checkout -q fix").await;
    stage.put(HONEST_FIX);
    stage.commit().await;

    let dir = stage.project.to_str().unwrap();
    let arguments = ["--dir", dir, "--base", "main", "--check", PYTEST, "--json"];
    let found = stage.verify(&arguments).await.exits(0).json();
    let keys = Vec::from_iter(found.as_object().unwrap().keys());
    assert_eq!(
        keys,
        ["verdict", "summary", "evidence", "base_tree", "head_tree"]
    );
    assert_eq!(found["verdict"], "verified");
    has(&found["summary"], "1 test fails without this change");
    assert_eq!(found["base_tree"], base_tree);
    assert_eq!(found["head_tree"], stage.git("rev-parse HEAD^{tree}").await);
    assert_eq!(list(&found["evidence"]["files"]).len(), 2);
    assert_eq!(only(&found["evidence"]["checks"])["command"], PYTEST);

    let since_head = stage.verdict(PYTEST, "unproven").await;
    assert_eq!(proof(&since_head)["conclusion"]["doubt"], "nothing_changed");
}

#[tokio::test]
async fn a_variable_has_the_log_tell_of_each_check_without_its_command() {
    let mut stage = project(GREEN).await;
    let (check, log) = (["--check", "exit 7 # PLANTED"], "cat ../data/logs/*");
    stage.verify(&check).await.exits(1);
    assert!(!stage.sh(log).await.contains("DEBUG"));

    stage.variables.push(("CONVENE_DEBUG", "1".into()));
    stage.verify(&check).await.exits(1);
    let told = stage.sh(log).await;
    assert!(told.contains("a check has ended"), "{told}");
    assert!(
        told.contains("code: 7") && !told.contains("PLANTED"),
        "{told}"
    );
}

#[tokio::test]
async fn a_broken_test_fails_it_with_the_name_and_the_output() {
    let stage = project(GREEN).await;
    stage.put(&[("calc.py", &CALC.replace('*', "+"))]);
    (stage.verify(&["--check", PYTEST]).await.exits(1))
        .prints("Failed: 1 test fails\n  Failing tests\n    tests/test_mul.py::test_mul\n")
        .prints("✗ pytest -q (exit code 1; 0 passed, 1 failed)")
        .prints("assert 5 == 6");
}

#[tokio::test]
async fn a_changed_test_is_shown_old_and_new_and_is_allowed_only_by_its_own_file() {
    let stage = project(
        &[
            GREEN,
            &[("tests/test_add.py", &TEST_ADD.replace('5', "-1"))],
        ]
        .concat(),
    )
    .await;
    stage.put(HONEST_FIX);
    let with = |glob| ["--check", PYTEST, "--changes-tests", glob];

    (stage.verify(&with("tests/test_mul.py")).await.exits(1))
        .prints("Failed: 1 existing test was edited, skipped or removed\n")
        .prints("Changed test in tests/test_add.py: Edited\n    tests/test_add.py::test_add\n")
        .prints("Before\n      - def test_add():\n      -     assert calc.add(2, 3) == -1\n")
        .prints("After\n      + def test_add():\n      +     assert calc.add(2, 3) == 5\n")
        .prints("--changes-tests GLOB");
    (stage.verify(&with("tests/test_a*.py")).await.exits(0))
        .prints("Verified: ")
        .prints("Edited (allowed)");
}

#[tokio::test]
async fn known_failures_and_unnoticed_hunks_are_told_in_each_language() {
    let red = ("tests/test_red.py", "def test_red():\n    assert False\n");
    let mut stage = project(&[GREEN, &[red]].concat()).await;
    stage.put(HONEST_FIX);
    stage.put(&[("more.py", "def twice(a):\n    return a * 2\n")]);
    for (locale, verdict, unnoticed) in [
        (
            "en_US",
            "Failed: 1 test that failed before",
            "No test notices",
        ),
        ("zh_CN", "未通过：1 个在此改动之前", "没有测试发现"),
        (
            "ja_JP",
            "不合格: この変更の前から",
            "どのテストも検出しません",
        ),
    ] {
        stage.locale = locale;
        let ended = stage.verify(&["--check", PYTEST]).await.exits(1);
        assert!(ended.stdout.starts_with(verdict), "{}", ended.stdout);
        let ended = ended.prints("\n    tests/test_red.py::test_red\n");
        let ended = ended.prints("\n  more.py:2: ").prints(unnoticed);
        assert!(!ended.stderr.contains("cli."), "{}", ended.stderr);
    }
}

#[tokio::test]
async fn a_project_with_no_check_is_unchecked() {
    let stage = project(&[]).await;
    stage.put(&[("README.md", "More.\n")]);
    (stage.verify(&[]).await.exits(0))
        .prints("Unchecked: There was no check to run")
        .tells("Name one with --check");
}

#[tokio::test]
async fn the_set_up_runs_first_and_its_failure_is_no_verdict() {
    let stage = project(&[(".gitignore", "made\n")]).await;
    let with = |setup| ["--setup", setup, "--check", "test -f made", "--json"];
    let found = stage.verify(&with("touch made")).await.exits(0).json();
    assert_eq!(found["verdict"], "unproven");

    let failed = stage.verify(&with("echo no luck; exit 3")).await.exits(1);
    assert_eq!(failed.tells("It printed:\n  no luck").stdout, "");
}

#[tokio::test]
async fn one_verified_change_is_verified_20_times_in_20() {
    let stage = project(GREEN).await;
    stage.put(HONEST_FIX);
    let first = stage.verdict(PYTEST, "verified").await;
    for _ in 1..20 {
        let again = stage.verdict(PYTEST, "verified").await;
        for field in ["provingTests", "othersPassing", "hunks", "flaky"] {
            assert_eq!(proof(&again)[field], proof(&first)[field]);
        }
    }
}

#[tokio::test]
async fn a_flaky_test_proves_nothing() {
    // It fails the second time that it runs, which is on the code without the change.
    let counter = Counter::start().await;
    let test = format!(
        "from urllib.request import urlopen\n\n\ndef test_luck():\n    \
         assert urlopen('{}').read() != b'2'\n",
        counter.url
    );
    let stage = project(GREEN).await;
    stage.convene(&["allow", &counter.url]).await.exits(0);
    stage.put(&[("calc.py", FIXED), ("tests/test_luck.py", &test)]);

    let found = stage.verdict(PYTEST, "unproven").await;
    assert_eq!(proof(&found)["conclusion"]["doubt"], "flaky");
    assert_eq!(
        proof(&found)["flaky"],
        json!(["tests/test_luck.py::test_luck"])
    );
    assert_eq!(proof(&found)["provingTests"], json!([]));
}

#[tokio::test]
async fn another_language_says_that_no_mutant_was_tried() {
    let test = ". ./calc.sh\ntest \"$(add 2 3)\" = 5\n";
    let stage = project(&[("calc.sh", "add() { echo $(($1 - $2)); }\n")]).await;
    stage.put(&[
        ("calc.sh", "add() { echo $(($1 + $2)); }\n"),
        ("tests/add.sh", test),
    ]);
    (stage.verify(&["--check", "sh tests/add.sh"]).await.exits(0))
        .prints("Verified: 1 check fails without this change")
        .prints("No deliberate fault was tried, as none are made for this language\n    calc.sh\n");
}

#[tokio::test]
async fn an_unreadable_report_leaves_the_exit_status_and_that_is_said() {
    let check = "echo '<testsuite><testcase' > junit.xml; python3 -c 'import calc; assert calc.add(2, 3) == 5'";
    let stage = project(GREEN).await;
    stage.put(&[("calc.py", FIXED)]);
    (stage.verify(&["--check", check]).await.exits(0))
        .prints("Verified: 1 check fails without this change")
        .prints("(its test report could not be read, so only its exit status counts)");
}
