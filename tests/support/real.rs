//! Real input for the opt-in tests, which `scripts/test-real` fetches.

use std::{env, time::Duration};

use convene_tests::{Answer, ModelServer};
use serde_json::json;
use tokio::process::Command;

use super::{
    process::{Process, free_port},
    script,
    stage::Stage,
};

pub const PACKAGE_GOAL: &str = "Make quantify() count each true result of the predicate as one";
pub const RECIPES: &str = "more_itertools/recipes.py";
pub const PACKAGE_CHECK: &str = "python3 -m unittest tests.test_recipes";
/// The package's own test that the wrong edit breaks.
pub const BROKEN_TEST: &str = "test_custom_predicate";
const ORIGINAL: &str = "return sum(map(pred, iterable))";
const WRONG: &str = "return sum(1 for item in iterable if item)";
const RIGHT: &str = "return sum(1 for item in iterable if pred(item))";
const TESTS: &str = "tests/test_recipes.py";
const NEXT_CLASS: &str = "class PadnoneTests(TestCase):";
/// The package has no test that tells [`RIGHT`] from [`ORIGINAL`].
const NEW_TEST: &str = "class QuantifyOnceTests(TestCase):
    def test_large_results(self):
        self.assertEqual(mi.quantify([2, 0, 3], lambda x: x), 2)


";

/// Real test suites and models are slow on a small machine.
pub const LONG_PATIENCE: Duration = Duration::from_secs(900);

fn fetched(variable: &str) -> String {
    env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; run scripts/test-real"))
}

/// Unpacks more-itertools as the project, and returns what [`RECIPES`] should become.
pub async fn unpack_package(stage: &Stage) -> String {
    let archive = fetched("CONVENE_TEST_PACKAGE");
    let unpack = ["--strip-components=1", "-xzf", &archive];
    Process::start(stage.command("tar").args(unpack))
        .end()
        .await
        .exits(0);
    let original = stage.read(RECIPES).expect("the package has it");
    assert_eq!(original.matches(ORIGINAL).count(), 1);
    original.replace(ORIGINAL, RIGHT)
}

/// Its coder first drops the predicate, and mends that only when shown the test that failed. It then adds a test.
pub async fn package_model() -> ModelServer {
    let edit = |path: &str, old: &str, new: &str| {
        Answer::tool("edit_file", json!({ "path": path, "old": old, "new": new }))
    };
    script::model(move |call| match (call.kind.as_str(), call.step) {
        ("merge", _) => Some(script::tasks(&[json!({
            "id": "T-1", "title": "Count true results", "agent": "coder", "brief": PACKAGE_GOAL,
            "writes": [RECIPES, TESTS], "checks": [PACKAGE_CHECK],
        })])),
        ("execute", 0) => Some(edit(RECIPES, ORIGINAL, WRONG)),
        ("fix", 0) if call.brief.contains(BROKEN_TEST) => Some(edit(RECIPES, WRONG, RIGHT)),
        ("fix", 1) => Some(edit(TESTS, NEXT_CLASS, &format!("{NEW_TEST}{NEXT_CLASS}"))),
        ("execute" | "fix", _) => Some(script::done("quantify() counts each true result once")),
        _ => None,
    })
    .await
}

/// Returns the server and its address.
pub async fn llama_server() -> (Process, String) {
    let port = free_port().to_string();
    let mut server = Process::start(
        Command::new("llama-server")
            .args([
                "-m",
                &fetched("CONVENE_TEST_MODEL"),
                "--host",
                "127.0.0.1",
                "--port",
                &port,
            ])
            .args([
                "--chat-template",
                "chatml",
                "-c",
                "8192",
                "-n",
                "200",
                "--parallel",
                "1",
            ]),
    );
    server.stderr.until("server is listening").await;
    (server, format!("http://127.0.0.1:{port}/v1"))
}
