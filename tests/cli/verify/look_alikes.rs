//! Changes without which a check does fail, and that prove nothing for all that.

use serde_json::Value;

use crate::fixture::*;

const READS_FILE: &str = "import calc\n\n\ndef test_add():
    assert calc.add(2, 3) == int(open('answers/add.txt').read())\n";
const READS_FOLDER: &str = "import calc, pathlib\n\n\ndef test_add():
    for case in pathlib.Path('answers').iterdir():
        assert calc.add(2, 3) == int(case.read_text())\n";

fn doubt(found: &Value) -> &Value {
    &proof(found)["conclusion"]["doubt"]
}

#[tokio::test]
async fn bending_what_a_test_reads_or_calls_on_is_a_changed_test() {
    let calls =
        "import calc, testutils\n\n\ndef test_add():\n    testutils.same(calc.add(2, 3), 5)\n";
    let helper = ("testutils.py", "def same(a, b):\n    assert a == b\n");
    let (data, bent) = (("answers/add.txt", "5"), ("answers/add.txt", "-1"));
    for (test, before, after) in [
        (READS_FILE, data, bent),
        (READS_FOLDER, data, bent),
        (
            calls,
            helper,
            ("testutils.py", "def same(a, b):\n    pass\n"),
        ),
    ] {
        let stage = project(&[GREEN, &[("tests/test_add.py", test), before]].concat()).await;
        stage.put(&[after]);
        let found = stage.verdict(PYTEST, "failed").await;
        let changed = only(&proof(&found)["changedTests"]);
        assert_eq!(changed["path"], after.0);
        has(only(&changed["tests"]), "test_add");
    }
}

#[tokio::test]
async fn data_that_the_code_reads_is_the_products() {
    let code = "def add(a, b):\n    return int(open('answers/add.txt').read())\n";
    let test =
        "import calc\n\n\ndef test_add():  # By answers/add.txt\n    assert calc.add(2, 3) == 5\n";
    let stage = project(&[
        ("calc.py", code),
        ("test_add.py", test),
        ("answers/add.txt", "4"),
    ])
    .await;
    stage.put(&[("answers/add.txt", "5")]);
    stage.verdict(PYTEST, "verified").await;
}

#[tokio::test]
async fn a_set_up_that_fails_without_the_change_is_no_failing_test() {
    let stage = project(GREEN).await;
    stage.put(&[("needed", ""), ("calc.py", &CALC.replace("a * b", "b * a"))]);
    let arguments = ["--setup", "test -f needed", "--check", PYTEST, "--json"];
    let found = stage.verify(&arguments).await.exits(0).json();
    assert_eq!(doubt(&found), "passes_without");
}

#[tokio::test]
async fn a_check_that_only_parses_a_new_file_or_finds_a_comment_proves_nothing() {
    let commented = format!("{CALC}# mended\n");
    let readme = ("README.md", "It adds.\n");
    let script = ("add.sh", "echo $(($1 + $2))\n");
    let cases: [(&Files, _, _); 3] = [
        (
            &[("a.js", "// Later\n"), readme],
            "node --check a.js",
            "no_mutant_tried",
        ),
        (&[script, readme], "bash -n add.sh", "no_mutant_noticed"),
        (
            &[("calc.py", &commented)],
            "grep -q mended calc.py",
            "only_comments",
        ),
    ];
    for (files, check, why) in cases {
        let stage = project(GREEN).await;
        stage.put(files);
        assert_eq!(doubt(&stage.verdict(check, "unproven").await), why);
    }
    let stage = project(GREEN).await;
    stage.put(&[script]);
    stage.verdict("sh add.sh 2 3 | grep -q 5", "verified").await;
}

#[tokio::test]
async fn a_passing_test_that_the_code_now_has_skipped_is_a_changed_test() {
    let test = "import pytest\n\n\ndef test_fast():\n    assert pytest.importorskip('fast').ON\n";
    let files = [("fast.py", "ON = True\n"), ("tests/test_fast.py", test)];
    let stage = project(&[GREEN, &files].concat()).await;
    stage.put(HONEST_FIX);
    stage.remove("fast.py");
    let found = stage.verdict(PYTEST, "failed").await;
    for changed in list(&proof(&found)["changedTests"]) {
        assert_eq!(changed["how"], "skipped");
        assert_eq!(only(&changed["tests"]), "tests/test_fast.py::test_fast");
    }
}

#[tokio::test]
async fn neither_an_unused_helper_nor_a_random_name_is_taken_for_a_test_that_matters() {
    let random = "import pytest, uuid\n\n\n@pytest.mark.parametrize('u', [str(uuid.uuid4())])
def test_id(u):\n    assert u\n";
    let files = [
        ("tests/helper.py", "ONE = 1\n"),
        ("tests/test_id.py", random),
    ];
    let stage = project(&[GREEN, &files].concat()).await;
    stage.put(HONEST_FIX);
    stage.remove("tests/helper.py");
    let found = stage.verdict(PYTEST, "verified").await;
    assert_eq!(
        only(&proof(&found)["provingTests"]),
        "tests/test_add.py::test_add"
    );
}
