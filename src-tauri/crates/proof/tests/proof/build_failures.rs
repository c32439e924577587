//! A mutant that does not build has not been noticed.

use convene_proof::executor::Trial;
use convene_protocol::{CheckResult, Exit};

use crate::{cargo::MANIFEST, support::*};

async fn assert_verdicts(fixture: &Fixture, path: &str, command: &str, cases: &[(&str, bool)]) {
    for (text, expected) in cases {
        let trial = fixture.run_with(&[(path, text)], command).await;
        assert!(!trial.result.passed(), "{trial:#?}");
        assert_eq!(trial.failed_to_build(path), *expected, "{text}\n{trial:#?}");
    }
}

#[tokio::test]
async fn python_without_a_runner_and_with_a_late_import() {
    with_runners(async || {
        let test = "def test_add():\n    import calc\n    assert calc.add(1, 1) == 2\n";
        let script = "import calc\nassert calc.add(1, 1) == 2\n";
        let fixture = Fixture::new(&[("test_calc.py", test), ("check.py", script)]).await;
        let cases = [
            ("def add(a, b) return", true),
            ("add = nothing", true),
            ("def add(a, b): return a - b", false),
            ("def add(a, b): return a + None", false),
        ];
        for command in ["python3 check.py", "pytest -q"] {
            assert_verdicts(&fixture, "calc.py", command, &cases).await;
        }
    })
    .await;
}

#[tokio::test]
async fn node_without_tests() {
    let script = "require('node:assert').equal(require('./my lib/calc.js').add(1, 1), 2);";
    let fixture = Fixture::new(&[("check.js", script)]).await;
    let cases = [
        ("exports.add = (", true),
        ("exports.add = nothing;", true),
        ("exports.add = (a, b) => a - b;", false),
    ];
    for command in ["node check.js", "node --test check.js"] {
        assert_verdicts(&fixture, "my lib/calc.js", command, &cases).await;
    }
    assert_verdicts(
        &fixture,
        "my lib/calc.js",
        "node --check my*/calc.js",
        &cases[..1],
    )
    .await;
}

#[tokio::test]
async fn rust_whose_warnings_are_not_the_failure() {
    with_runners(async || {
        let fixture = Fixture::new(&[("Cargo.toml", MANIFEST)]).await;
        let unused = "fn main() { let a = 1; assert_eq!(1, 2) }";
        let cases = [("fn main() { 1 }", true), (unused, false)];
        assert_verdicts(&fixture, "src/main.rs", "cargo run", &cases).await;
        assert_verdicts(
            &fixture,
            "src/main.rs",
            "cargo clippy -- -D warnings",
            &[(unused, true)],
        )
        .await;
    })
    .await;
}

#[test]
fn other_tools_by_what_they_print() {
    let cases = [
        (
            "a.ts",
            "src/b.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.\n",
            true,
        ),
        ("A.java", "src/A.java:1: error: ';' expected\n", true),
        (
            "A.java",
            "[ERROR] /app/src/A.java:[1,22] cannot find symbol\n",
            true,
        ),
        (
            "A.java",
            "java.lang.AssertionError\n\tat A.main(A.java:1)\n",
            false,
        ),
        (
            "a.py",
            "F841 Local variable `x` is assigned to but never used\n --> src/a.py:2:5\n",
            true,
        ),
        (
            "a.py",
            "src/a.py:2:5: F841 Local variable `x` is assigned to but never used\n",
            true,
        ),
        (
            "a.py",
            "src/data.py:2:5: F841 Local variable `x` is assigned to but never used\n",
            false,
        ),
        (
            "a.js",
            "\n/app/src/a.js\n  1:7  error  'x' is never used  no-unused-vars\n\n✖ 1 problem (1 error, 0 warnings)\n",
            true,
        ),
        ("a.go", "src/a.go:4:2: self-assignment of x\n", true),
        (
            "a.go",
            "panic: no\n\nmain.main()\n\t/app/src/a.go:4 +0x25\n",
            false,
        ),
    ];
    for (name, output, expected) in cases {
        let result = CheckResult {
            unreached: Vec::new(),
            command: "make check".into(),
            exit: Exit::Code { code: 1 },
            millis: 0,
            output: output.into(),
            tests: Default::default(),
        };
        let trial = Trial {
            result,
            report: None,
        };
        assert_eq!(
            trial.failed_to_build(&format!("src/{name}")),
            expected,
            "{output}"
        );
    }
}
