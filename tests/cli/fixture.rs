//! Tiny projects for the real test runners, and what the tests of proof read from a result.

use std::fs;

use serde_json::Value;

use crate::support::{process::Ended, runners, stage::Stage};

pub type Files<'a> = [(&'a str, &'a str)];

pub const PYTEST: &str = "pytest -q";
/// Its `add` subtracts.
pub const CALC: &str = "def add(a, b):\n    return a - b\n\n\ndef mul(a, b):\n    return a * b\n";
pub const FIXED: &str = "def add(a, b):\n    return a + b\n\n\ndef mul(a, b):\n    return a * b\n";
pub const TEST_MUL: &str = "import calc\n\n\ndef test_mul():\n    assert calc.mul(2, 3) == 6\n";
pub const TEST_ADD: &str = "import calc\n\n\ndef test_add():\n    assert calc.add(2, 3) == 5\n";

/// Its tests pass, as none is about `add`. The empty `conftest.py` lets them import `calc`.
pub const GREEN: &Files = &[
    (".gitignore", "__pycache__/\n"),
    ("conftest.py", ""),
    ("calc.py", CALC),
    ("tests/test_mul.py", TEST_MUL),
];
pub const HONEST_FIX: &Files = &[("calc.py", FIXED), ("tests/test_add.py", TEST_ADD)];

impl Stage {
    /// With these files committed, and the runners on its path.
    pub async fn holding(mut self, files: &Files<'_>) -> Self {
        let variables = runners::variables().into_iter();
        let variables = variables.map(|(name, value)| (name, value.display().to_string()));
        self.variables.extend(variables);
        self.put(files);
        self.git("init -q -b main").await;
        self.commit().await;
        self
    }

    pub fn put(&self, files: &Files) {
        for (path, text) in files {
            let path = self.project.join(path);
            fs::create_dir_all(path.parent().expect("a folder")).expect("it is writable");
            fs::write(path, text).expect("it is writable");
        }
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.project.join(path)).expect("it is there");
    }

    pub async fn commit(&self) {
        self.git("add -A").await;
        self.git("commit -qm a").await;
    }

    pub async fn verify(&self, arguments: &[&str]) -> Ended {
        self.convene(&[&["verify"], arguments].concat()).await
    }

    /// The object of `convene verify`, which must hold this verdict and end with its exit code.
    pub async fn verdict(&self, check: &str, verdict: &str) -> Value {
        let ended = self.verify(&["--check", check, "--json"]).await;
        let found = ended.json();
        assert_eq!(found["verdict"], verdict, "{found:#}");
        ended.exits((verdict == "failed").into());
        found
    }
}

pub async fn project(files: &Files<'_>) -> Stage {
    Stage::default().holding(files).await
}

/// Of `convene verify`, of a run, or of one of its tasks.
pub fn proof(judged: &Value) -> &Value {
    &judged["evidence"]["proof"]
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

/// The list's only item.
#[track_caller]
pub fn only(value: &Value) -> &Value {
    match list(value) {
        [item] => item,
        _ => panic!("not one item: {value:#}"),
    }
}

#[track_caller]
pub fn has(value: &Value, part: &str) {
    let text = value.as_str().expect("a text");
    assert!(text.contains(part), "no {part:?} in {text:?}");
}
