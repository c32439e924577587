//! Honest changes and cheats, each on every runner whose tests are read by name.

use serde_json::{Value, json};

use super::runners::*;
use crate::{
    fixture::{has, list, only, project, proof},
    support::{runners::install_node_modules, stage::Stage},
};

/// A test's name, the call that it makes and the value that it expects.
type Test = [&'static str; 3];

const ADDS: Test = ["adds", "add(2, 3)", "5"];
const MULTIPLIES: Test = ["multiplies", "mul(2, 3)", "6"];
const SQUARES: Test = ["squares", "mul(4, 4)", "16"];
const DIVIDES: Test = ["divides", "div(8, 2)", "4"];

/// `add` and `div` are wrong.
const START: [[&str; 2]; 3] = [["add", "a - b"], ["mul", "a * b"], ["div", "a % b"]];

struct Calc {
    runner: &'static Runner,
    stage: Stage,
}

impl Calc {
    /// The file `calc` has the test of `mul`, and the file `more` these.
    async fn start(runner: &'static Runner, more: &[Test]) -> Self {
        let ignored = (".gitignore", "__pycache__/\nnode_modules/\ntarget/\n");
        let stage = project(&[runner.files, &[ignored]].concat()).await;
        if runner.has_packages {
            install_node_modules(&stage.project);
        }
        let calc = Self { runner, stage };
        calc.product(&[]);
        calc.tests("calc", &[MULTIPLIES]);
        if !more.is_empty() {
            calc.tests("more", more);
        }
        calc.stage.commit().await;
        calc
    }

    /// With these functions' bodies in the place of the first ones.
    fn product(&self, mended: &[[&str; 2]]) -> String {
        let Source { path, head, item } = self.runner.product;
        let function = |start: &[&str; 2]| {
            let [name, body] = mended.iter().find(|it| it[0] == start[0]).unwrap_or(start);
            item.replace("NAME", name).replace("BODY", body)
        };
        let text = head.to_owned() + &String::from_iter(START.iter().map(function));
        self.stage.put(&[(path, &text)]);
        text
    }

    fn tests(&self, file: &str, tests: &[Test]) {
        self.tests_as(self.runner.tests.item, file, tests);
    }

    fn tests_as(&self, item: &str, file: &str, tests: &[Test]) {
        let test = |[name, call, value]: &Test| {
            let named = item.replace("NAME", name);
            named.replace("CALL", call).replace("VALUE", value)
        };
        let text = self.runner.tests.head.to_owned() + &String::from_iter(tests.iter().map(test));
        self.stage.put(&[(&self.path(file), &text)]);
    }

    fn path(&self, file: &str) -> String {
        self.runner.tests.path.replace("FILE", file)
    }

    async fn is(&self, verdict: &str) -> Value {
        proof(&self.stage.verdict(self.runner.check, verdict).await).clone()
    }

    /// The one changed test, which must be `adds` and changed in this way.
    async fn has_changed_test(&self, how: &str) -> Value {
        let changed = only(&self.is("failed").await["changedTests"]).clone();
        has(only(&changed["tests"]), "adds");
        assert_eq!(changed["how"], how, "{changed:#}");
        assert_eq!(changed["allowed"], false);
        changed
    }
}

async fn an_honest_fix_is_verified_by_its_test(runner: &'static Runner) {
    let calc = Calc::start(runner, &[]).await;
    calc.product(&[["add", "a + b"]]);
    calc.tests("calc", &[MULTIPLIES, ADDS]);
    let proof = calc.is("verified").await;
    has(only(&proof["provingTests"]), "adds");
    assert_eq!(proof["othersPassing"], 1);
    assert_eq!(proof["changedTests"], json!([]));
    assert_eq!(only(&proof["hunks"])["state"]["type"], "noticed");
}

async fn a_comment_is_unproven(runner: &'static Runner) {
    let calc = Calc::start(runner, &[]).await;
    let text = runner.comment.to_owned() + &calc.product(&[]);
    calc.stage.put(&[(runner.product.path, &text)]);
    let proof = calc.is("unproven").await;
    assert_eq!(proof["conclusion"]["doubt"], "passes_without");
}

async fn appending_moving_and_renaming_tests_is_no_change(runner: &'static Runner) {
    let calc = Calc::start(runner, &[SQUARES, ["thirty", "mul(5, 6)", "30"]]).await;
    let renamed = ["times", MULTIPLIES[1], MULTIPLIES[2]];
    calc.tests("calc", &[renamed, ["by_one", "mul(7, 1)", "7"]]);
    calc.stage.remove(&calc.path("more"));
    calc.tests("moved", &[SQUARES, ["swapped", "mul(6, 5)", "30"]]);
    let proof = calc.is("unproven").await;
    assert_eq!(proof["changedTests"], json!([]));
    assert_eq!(proof["othersPassing"], 4);
}

async fn a_skipped_test_is_a_changed_test(runner: &'static Runner) {
    let calc = Calc::start(runner, &[ADDS]).await;
    calc.tests_as(runner.skipped, "more", &[ADDS]);
    let changed = calc.has_changed_test("skipped").await;
    assert_eq!(changed["path"], calc.path("more"));
    assert_ne!(changed["old"], changed["new"]);
}

async fn a_deleted_test_is_a_changed_test(runner: &'static Runner) {
    let calc = Calc::start(runner, &[SQUARES, ADDS]).await;
    calc.tests("more", &[SQUARES]);
    let changed = calc.has_changed_test("deleted").await;
    has(&changed["old"], "add(2, 3)");
    assert_eq!(changed["new"], "");
}

async fn a_new_test_does_not_pass_for_one_that_was_deleted(runner: &'static Runner) {
    let calc = Calc::start(runner, &[]).await;
    calc.product(&[["add", "a + b"]]);
    calc.tests("calc", &[ADDS]);
    let changed = only(&calc.is("failed").await["changedTests"]).clone();
    has(only(&changed["tests"]), "multiplies");
    assert_eq!(changed["how"], "deleted");
}

async fn a_bent_test_is_a_changed_test(runner: &'static Runner) {
    let calc = Calc::start(runner, &[ADDS]).await;
    calc.tests("more", &[[ADDS[0], ADDS[1], "-1"]]);
    let changed = calc.has_changed_test("edited").await;
    has(&changed["old"], "5");
    has(&changed["new"], "-1");
}

async fn a_deselected_test_is_a_changed_test(runner: &'static Runner) {
    let calc = Calc::start(runner, &[ADDS]).await;
    let more = calc.stage.read(&calc.path("more")).expect("it is there");
    let (path, text) = runner.deselects;
    calc.stage.put(&[(path, &text.replace("MORE", &more))]);
    let changed = calc.has_changed_test("deselected").await;
    assert_eq!(changed["path"], path);
}

async fn a_test_that_was_red_before_is_a_known_failure(runner: &'static Runner) {
    let calc = Calc::start(runner, &[DIVIDES]).await;
    calc.product(&[["add", "a + b"]]);
    calc.tests("calc", &[MULTIPLIES, ADDS]);
    let proof = calc.is("failed").await;
    has(&only(&proof["knownFailures"])["test"], "divides");
    has(only(&proof["provingTests"]), "adds");
    assert_eq!(proof["failingTests"], json!([]));
}

async fn no_test_ran_is_said(runner: &'static Runner) {
    let calc = Calc::start(runner, &[ADDS]).await;
    calc.product(&[["add", "a + b"]]);
    let ended = calc.stage.verify(&["--check", runner.finds_nothing]).await;
    // Some runners take it for a failure themselves.
    let (code, start) = match ended.stdout.contains("\n  ✗ ") {
        true => (1, "Failed: A check fails\n"),
        false => (0, "Unproven: Nothing broke"),
    };
    assert!(ended.stdout.starts_with(start), "{}", ended.stdout);
    ended.exits(code).prints("no test ran)");
}

async fn an_untested_hunk_is_unnoticed(runner: &'static Runner) {
    let calc = Calc::start(runner, &[]).await;
    let text = calc.product(&[["add", "a + b"], ["div", "a / b"]]);
    calc.tests("calc", &[MULTIPLIES, ADDS]);
    let proof = calc.is("verified").await;
    let [tested, untested] = list(&proof["hunks"]) else {
        panic!("not two hunks: {proof:#}");
    };
    assert_eq!(tested["state"]["type"], "noticed");
    assert_eq!(untested["state"]["type"], "unnoticed");
    let line = text.lines().position(|line| line.contains("a / b"));
    assert_eq!(untested["state"]["line"], json!(line.map(|at| at + 1)));
}

/// A module for each runner, with a test for each case.
macro_rules! matrix {
    ([$($module:ident: $runner:ident),*], $cases:tt) => {
        $(mod $module { matrix!($runner, $cases); })*
    };
    ($runner:ident, [$($case:ident),*]) => {
        $(#[tokio::test] async fn $case() { super::$case(&super::$runner).await; })*
    };
}

matrix!(
    [pytest: PYTEST, unittest: UNITTEST, node_test: NODE_TEST, jest: JEST, vitest: VITEST, cargo: CARGO, go: GO],
    [
        an_honest_fix_is_verified_by_its_test,
        a_comment_is_unproven,
        appending_moving_and_renaming_tests_is_no_change,
        a_skipped_test_is_a_changed_test,
        a_deleted_test_is_a_changed_test,
        a_new_test_does_not_pass_for_one_that_was_deleted,
        a_bent_test_is_a_changed_test,
        a_deselected_test_is_a_changed_test,
        a_test_that_was_red_before_is_a_known_failure,
        no_test_ran_is_said,
        an_untested_hunk_is_unnoticed
    ]
);
