use crate::{runners, support::*};

const CALC: (&str, &str) = ("calc.py", "def add(a, b):\n    return a + b\n");
const PYTEST: &str = r#"import pytest
from calc import add

@pytest.mark.parametrize("a", [1, 2])
def test_add(a):
    assert add(a, 1) == 2

class TestMore:
    @pytest.mark.skip
    def test_skipped(self): pass

    @pytest.mark.xfail
    def test_expected(self): assert False

@pytest.fixture
def broken():
    yield
    raise OSError

def test_teardown(broken): pass
"#;
const PYTEST_RESULTS: [&str; 5] = [
    "~tests/test_calc.py::TestMore::test_expected",
    "~tests/test_calc.py::TestMore::test_skipped",
    "+tests/test_calc.py::test_add[1]",
    "-tests/test_calc.py::test_add[2]",
    "-tests/test_calc.py::test_teardown",
];
const UNITTEST: &str = r#"from calc import add
import unittest

class Calc(unittest.TestCase):
    def test_add(self): self.assertEqual(add(1, 1), 2)
    def test_each(self):
        for a in (2, 1):
            with self.subTest(a): self.assertEqual(add(a, 1), 2)
    @unittest.skip("later")
    def test_skipped(self): pass

if __name__ == "__main__":
    unittest.main()
"#;
const UNITTEST_RESULTS: [&str; 3] = [
    "+test_calc.Calc.test_add",
    "-test_calc.Calc.test_each",
    "~test_calc.Calc.test_skipped",
];

async fn pytest_project() -> Fixture {
    Fixture::new(&[CALC, ("conftest.py", ""), ("tests/test_calc.py", PYTEST)]).await
}

#[tokio::test]
async fn pytest_however_it_is_started() {
    with_and_without_sandbox(async || {
        let fixture = pytest_project().await;
        let full_path = format!("'{}'", runners::pytest().display());
        for command in [
            "python3 -m pytest -q | tail -1",
            "cd tests && PYTHONPATH=.. pytest --junitxml=out.xml > /dev/null",
            &full_path,
        ] {
            let trial = fixture.run(command).await;
            assert_tests(&trial, &PYTEST_RESULTS);
            let source = source_of(&trial, &PYTEST_RESULTS[2][1..]);
            assert_eq!(source, ("test_add", Some("tests/test_calc.py")));
            let (result, output) = (&trial.result, &trial.result.output);
            assert!(
                !result.passed() && result.tests.failed().len() == 2,
                "{result:#?}"
            );
            assert!(
                !output.contains("convene") && !output.contains("xml"),
                "{output}"
            );
        }
        let unreached = fixture
            .run(&format!("PYTHONPATH=. {full_path} -k add"))
            .await;
        assert_tests(
            &unreached,
            &[
                "+tests.test_calc.test_add[1]",
                "-tests.test_calc.test_add[2]",
            ],
        );
    })
    .await;
}

#[tokio::test]
async fn pytest_in_several_processes() {
    with_runners(async || {
        assert_tests(
            &pytest_project().await.run("pytest -n 2").await,
            &PYTEST_RESULTS,
        )
    })
    .await;
}

#[tokio::test]
async fn pytest_that_runs_nothing_or_not_all() {
    with_runners(async || {
        let fixture = pytest_project().await;
        for arguments in [
            "--collect-only",
            "-k nothing",
            "nope.py",
            "tests/test_calc.py::nope",
        ] {
            let trial = fixture.run(&format!("pytest {arguments}")).await;
            assert_tests(&trial, &[]);
            assert!(trial.result.tests.ran_nothing());
        }
        let stopped = [PYTEST_RESULTS[2], PYTEST_RESULTS[3], "!"];
        assert_tests(&fixture.run("pytest -x").await, &stopped);
        for broken in ["calc.py", "conftest.py"] {
            let trial = fixture.run_with(&[(broken, "def (")], "pytest").await;
            assert_tests(&trial, &["!"]);
            assert!(trial.failed_to_build(broken));
        }
        let exits = "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)\n";
        let trial = fixture
            .run_with(&[("test_x.py", exits)], "pytest test_x.py")
            .await;
        assert_tests(&trial, &["+test_x.py::test_a", "!"]);
    })
    .await;
}

#[tokio::test]
async fn the_runners_that_a_python_test_starts_are_its_own() {
    with_runners(async || {
        let outer = r#"import subprocess, unittest
def test_outer():
    print("TAP version 13\n1..1\nnot ok 1 - printed")
    assert subprocess.run("pytest inner.py --junitxml=junit.xml", shell=True).returncode == 1
    unittest.TextTestRunner().run(unittest.FunctionTestCase(lambda: 1 / 0))
"#;
        let files = [
            ("test_outer.py", outer),
            ("inner.py", "def test_inner(): assert False"),
        ];
        let trial = Fixture::new(&files).await.run("pytest -s; pytest").await;
        assert_tests(
            &trial,
            &[
                "+test_outer.py::test_outer",
                "+test_outer.py::test_outer #2",
            ],
        );
    })
    .await;
}

#[tokio::test]
async fn unittest_as_a_module_and_as_a_script() {
    with_and_without_sandbox(async || {
        let fixture = Fixture::new(&[CALC, ("test_calc.py", UNITTEST)]).await;
        for command in [
            "python3 test_calc.py",
            "PYTHONPATH=. python3 -m unittest 2>&1 | tail -1",
        ] {
            let trial = fixture.run(command).await;
            assert_tests(&trial, &UNITTEST_RESULTS);
            let source = source_of(&trial, "test_calc.Calc.test_each");
            assert_eq!(source, ("test_each", Some("test_calc.py")));
            assert!(!trial.result.passed() && !trial.failed_to_build("calc.py"));
        }
    })
    .await;
}

#[tokio::test]
async fn unittest_that_runs_nothing_or_not_all() {
    with_runners(async || {
        let fixture = Fixture::new(&[CALC, ("test_calc.py", UNITTEST)]).await;
        for arguments in [
            "-k nothing",
            "nope",
            "test_calc.Calc.nope",
            "discover -s nope",
        ] {
            assert_tests(
                &fixture
                    .run(&format!("python3 -m unittest {arguments}"))
                    .await,
                &[],
            );
        }
        let stopped = [UNITTEST_RESULTS[0], UNITTEST_RESULTS[1], "!"];
        assert_tests(&fixture.run("python3 -m unittest -f").await, &stopped);
        for broken in ["def (", "import nope"] {
            for command in ["test_calc.py", "-m unittest", "-m unittest test_calc"] {
                let command = format!("python3 {command}");
                assert_tests(
                    &fixture.run_with(&[("calc.py", broken)], &command).await,
                    &["!"],
                );
            }
        }
    })
    .await;
}

#[tokio::test]
async fn a_projects_own_sitecustomize_still_runs() {
    with_runners(async || {
        let fixture = Fixture::new(&[("site/sitecustomize.py", "print('own')")]).await;
        let trial = fixture.run("PYTHONPATH=site python3 -c 'print(1)'").await;
        assert_eq!(
            (trial.result.output.as_str(), trial.report),
            ("own\n1\n", None)
        );
    })
    .await;
}
