//! A small project with real `node:test` tests.

use std::fs;

use convene_tests::{Answer, Call};
use serde_json::{Value, json};

use super::{process::Process, stage::Stage};

pub const CHECK: &str = "node --test";
pub const TESTS: &str = "test/calc.test.js";
/// Its `add` subtracts.
pub const WRONG: &str = "exports.add = (a, b) => a - b;\n\nexports.one = () => 1;\n";
pub const RIGHT: &str = "exports.add = (a, b) => a + b;\n\nexports.one = () => 1;\n";
/// For the end of `calc.js`. No test calls it.
pub const UNTESTED: &str = "\nexports.isBig = (n) => {\n  return n > 100;\n};\n";

/// A test file. Each test is its name, a call of one of `calc`'s functions, and what that should give.
pub fn tests(tests: &[(&str, &str, i32)]) -> String {
    let mut file =
        "const assert = require('node:assert');\nconst { test } = require('node:test');\n\
        const calc = require('../calc.js');\n"
            .to_owned();
    for (name, call, expected) in tests {
        file += &format!(
            "\ntest('{name}', () => {{\n  assert.strictEqual(calc.{call}, {expected});\n}});\n"
        );
    }
    file
}

pub const ONE: (&str, &str, i32) = ("knows one", "one()", 1);
pub const ADDS: (&str, &str, i32) = ("adds two numbers", "add(2, 3)", 5);
/// It holds only while `add` is wrong.
pub const MISTAKEN: (&str, &str, i32) = ("adds two numbers", "add(2, 3)", -1);
/// It fails whatever becomes of `add`.
pub const RED: (&str, &str, i32) = ("was always red", "one()", 2);

pub fn task(id: &str, writes: &[&str], checks: &[&str]) -> Value {
    json!({
        "id": id, "title": format!("Mend {}", writes[0]), "agent": "coder", "brief": "Mend it.",
        "writes": writes, "checks": checks,
    })
}

pub fn mending() -> Value {
    task("A", &["calc.js", "test/**"], &[CHECK])
}

/// Writes these files, and then reports with `fields` over those of a plain "done".
pub fn work(call: &Call, files: &[(&str, &str)], fields: Value) -> Answer {
    if let Some((path, content)) = files.get(call.step) {
        return Answer::tool("write_file", json!({ "path": path, "content": content }));
    }
    let mut report = json!({ "status": "done", "result": ["It adds now"] });
    for (name, value) in fields.as_object().into_iter().flatten() {
        report[name] = value.clone();
    }
    Answer::text(format!("REPORT: {report}"))
}

impl Stage {
    pub fn put_file(&self, path: &str, content: &str) {
        fs::write(self.project.join(path), content).expect("the project is writable");
    }

    /// Makes the project a repository with these in its one commit.
    pub async fn commit_calc(&self, code: &str, tests: &str) {
        fs::create_dir(self.project.join("test")).expect("a folder for the tests");
        self.put_file("calc.js", code);
        self.put_file(TESTS, tests);
        for command in ["init", "add .", "commit -m First"] {
            self.git(command).await;
        }
    }

    pub async fn git(&self, arguments: &str) -> String {
        let mut git = self.command("git");
        git.args(["-c", "user.name=User", "-c", "user.email=user@example.com"])
            .args(arguments.split(' '))
            .env("GIT_CONFIG_GLOBAL", "/dev/null");
        let ended = Process::start(&mut git).end().await.exits(0);
        ended.stdout.trim_end().to_owned()
    }
}

/// Right, with a helper that no other attempt has.
pub const WORDY: &str = "function sumOf(all) {\n  return all.reduce((a, b) => a + b);\n}\n\nexports.sumOf = sumOf;\nexports.add = (a, b) => sumOf([a, b]);\n\nexports.one = () => 1;\n";

/// In a race. The coder's is the smallest and is wrong for negative numbers, which the fixer tests.
pub fn attempt(call: &Call) -> Answer {
    let (code, own) = match call
        .brief
        .split('@')
        .nth(1)
        .and_then(|it| it.split('.').next())
    {
        Some("coder") => (RIGHT.replace("a + b", "Math.abs(a + b)"), vec![ONE, ADDS]),
        Some("fixer") => (
            RIGHT.to_owned(),
            vec![ONE, ADDS, ("keeps the sign", "add(-2, 1)", -1)],
        ),
        _ => (
            WORDY.to_owned(),
            vec![ONE, ADDS, ("sums a list", "sumOf([1, 2, 3])", 6)],
        ),
    };
    let result = json!({ "result": [format!("Mended by {}", call.model)] });
    work(call, &[("calc.js", &code), (TESTS, &tests(&own))], result)
}
