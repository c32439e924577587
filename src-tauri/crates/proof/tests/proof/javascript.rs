use crate::{runners, support::*};

const CALC: (&str, &str) = ("calc.cjs", "exports.add = (a, b) => a + b;\n");
/// Every runner reads this, after a line that gives it `describe` and `it`.
const TESTS: &str = r#"import assert from "node:assert";
import calc from "./calc.cjs";
describe("calc", () => {
  it("adds", () => assert.equal(calc.add(1, 1), 2));
  it("adds", () => assert.equal(calc.add(2, 1), 2));
  it.skip("waits", () => {});
});
"#;
const RESULTS: [&str; 3] = [
    "+calc.test.js > calc > adds",
    "-calc.test.js > calc > adds #2",
    "~calc.test.js > calc > waits",
];
const NODE: &str = "import { describe, it } from 'node:test';\n";
const EXITS: &str =
    "it('exits', async () => { await new Promise((go) => setTimeout(go)); process.exit(0); });";
const STARTS: &str = r#"it("starts", () => {
  const { NODE_TEST_CONTEXT, ...env } = process.env;
  const inner = require("node:child_process").spawnSync("node --test calc.inner.cjs", { env, shell: true });
  console.log(`${inner.stdout}`);
  require("node:assert").equal(inner.status, 1);
});"#;
const INNER: (&str, &str) = (
    "calc.inner.cjs",
    "require('node:test')('inner', () => { throw 1; });",
);

async fn module(header: &str, script: &str) -> Fixture {
    let package = format!(r#"{{"type": "module", "scripts": {{"test": "{script}"}}}}"#);
    let tests = format!("{header}{TESTS}");
    Fixture::with_node_modules(&[
        CALC,
        INNER,
        ("package.json", &package),
        ("calc.test.js", &tests),
    ])
    .await
}

async fn assert_reads(fixture: &Fixture, command: &str) -> String {
    let trial = fixture.run(command).await;
    assert_tests(&trial, &RESULTS);
    assert_eq!(
        source_of(&trial, &RESULTS[1][1..]),
        ("adds", Some("calc.test.js"))
    );
    assert!(!trial.result.passed() && !trial.failed_to_build("calc.cjs"));
    trial.result.output
}

async fn assert_cannot_load(fixture: &Fixture, command: &str) {
    let trial = fixture
        .run_with(&[("calc.cjs", "exports.add = (")], command)
        .await;
    assert_tests(&trial, &["!"]);
    assert!(trial.failed_to_build("calc.cjs"));
}

/// The system's, and the recent one that the coding agents run on.
fn nodes() -> [String; 2] {
    let recent = runners::folder().with_file_name("agents").join("bin/node");
    ["node".into(), format!("'{}'", recent.display())]
}

#[tokio::test]
async fn node_test_however_it_is_started() {
    with_and_without_sandbox(async || {
        let fixture = module(
            NODE,
            "NODE_OPTIONS=--no-warnings node --test --test-reporter=dot",
        )
        .await;
        assert!(assert_reads(&fixture, "npm test").await.contains(".X"));
        for node in nodes() {
            assert_reads(&fixture, &format!("{node} --test | tail -1")).await;
            assert_reads(&fixture, &format!("{node} calc.test.js")).await;
        }
        let [_, recent] = nodes();
        assert_reads(&fixture, &format!("{recent} --test --test-isolation=none")).await;
    })
    .await;
}

#[tokio::test]
async fn node_test_that_runs_nothing_or_not_all() {
    let fixture = module(NODE, "").await;
    for node in nodes() {
        for arguments in ["nope.js", "calc.cjs"] {
            assert_tests(
                &fixture.run(&format!("{node} --test {arguments}")).await,
                &[],
            );
        }
        assert_tests(
            &fixture
                .run(&format!("mkdir none; cd none; {node} --test"))
                .await,
            &[],
        );
        let exits = format!("{NODE}{EXITS}");
        for command in [format!("{node} --test"), format!("{node} calc.test.js")] {
            assert_cannot_load(&fixture, &command).await;
            assert_tests(
                &fixture
                    .run_with(&[("calc.test.js", &exits)], &command)
                    .await,
                &["!"],
            );
        }
    }
}

#[tokio::test]
async fn node_tests_with_parts_and_with_runners_of_their_own() {
    let tests = format!(
        r#"const {{ it }} = require("node:test");
it("whole", async (t) => {{ await t.test("part", () => {{}}); }});
it.todo("later", () => {{ throw 1; }});
{STARTS}"#
    );
    let runner = "require('node:test').run({ files: ['a.cjs'] }).resume();";
    let fixture = Fixture::new(&[("a.cjs", &tests), ("run.cjs", runner), INNER]).await;
    for node in nodes() {
        for arguments in ["--test a.cjs", "a.cjs", "run.cjs"] {
            let trial = fixture.run(&format!("{node} {arguments}")).await;
            let expected = [
                "~a.cjs > later",
                "+a.cjs > starts",
                "+a.cjs > whole",
                "+a.cjs > whole > part",
            ];
            assert_tests(&trial, &expected);
            assert_eq!(source_of(&trial, "a.cjs > whole > part").0, "whole");
            assert!(trial.result.passed());
        }
    }
}

#[tokio::test]
async fn node_that_is_no_runner_runs_as_ever() {
    let fixture = Fixture::new(&[("a.js", "console.log(require.main === module)")]).await;
    let permitted = "node --experimental-permission --no-warnings --allow-fs-read=\"$PWD/*\" a.js";
    let has_flag = fixture
        .run("node --experimental-permission -v")
        .await
        .result
        .passed();
    let permitted = permitted.replace(
        "--experimental-",
        if has_flag { "--experimental-" } else { "--" },
    );
    for command in ["node a.js --test", &permitted] {
        let trial = fixture.run(command).await;
        assert_eq!(
            (trial.result.output.as_str(), trial.report),
            ("true\n", None)
        );
    }
}

#[tokio::test]
async fn jest() {
    with_and_without_sandbox(async || {
        let fixture = module(
            "",
            "NODE_OPTIONS=--experimental-vm-modules jest --transform={}",
        )
        .await;
        assert!(
            assert_reads(&fixture, "npm test")
                .await
                .contains("1 failed, 1 skipped, 1 passed")
        );
    })
    .await;
}

#[tokio::test]
async fn jest_that_runs_nothing_or_not_all() {
    const JEST: &str = "node_modules/.bin/jest --transform={} -i";
    let failing = "require('./calc.cjs'); it('fails', () => { throw 1; });";
    let files = [CALC, INNER, ("package.json", "{}"), ("a.test.js", failing)];
    let fixture = Fixture::with_node_modules(&files).await;
    assert_tests(&fixture.run(&format!("{JEST} nope")).await, &[]);
    assert_cannot_load(&fixture, JEST).await;
    assert_tests(
        &fixture.run_with(&[("jest.config.js", "(")], JEST).await,
        &["!"],
    );
    assert_tests(
        &fixture.run_with(&[("a.test.js", EXITS)], JEST).await,
        &["!"],
    );
    // The largest file goes first.
    let bail = format!("{JEST} --bail");
    assert_tests(
        &fixture.run_with(&[("b.test.js", "")], &bail).await,
        &["-a.test.js > fails", "!"],
    );
    let files = [("a.test.js", STARTS), ("b.test.js", "")];
    assert_tests(
        &fixture.run_with(&files, JEST).await,
        &["+a.test.js > starts"],
    );
}

#[tokio::test]
async fn vitest() {
    with_and_without_sandbox(async || {
        let fixture = module("import { describe, it } from 'vitest';\n", "vitest").await;
        assert!(
            assert_reads(&fixture, "npm test")
                .await
                .contains("1 failed | 1 passed | 1 skipped")
        );
    })
    .await;
}

#[tokio::test]
async fn vitest_that_runs_nothing_or_not_all() {
    const VITEST: &str = "node_modules/.bin/vitest run --globals";
    let fixture = module("", "").await;
    assert_tests(&fixture.run(&format!("{VITEST} nope")).await, &[]);
    assert_cannot_load(&fixture, VITEST).await;
    assert_tests(
        &fixture.run_with(&[("vitest.config.js", "(")], VITEST).await,
        &["!"],
    );
    assert_tests(
        &fixture.run(&format!("{VITEST} --bail 1")).await,
        &[RESULTS[0], RESULTS[1], "!"],
    );
    let files = [("calc.test.js", ""), ("a.test.js", STARTS)];
    let command = format!("{VITEST} --reporter=junit --outputFile=junit.xml");
    assert_tests(
        &fixture.run_with(&files, &command).await,
        &["+a.test.js > starts"],
    );
}

#[tokio::test]
async fn mocha() {
    const MOCHA: &str = "node_modules/.bin/mocha calc.test.js";
    let fixture = module("", "").await;
    assert!(assert_reads(&fixture, MOCHA).await.contains("1 passing"));
    assert_cannot_load(&fixture, MOCHA).await;
    assert_tests(&fixture.run(&format!("{MOCHA} -g nothing")).await, &[]);
    assert_tests(
        &fixture.run(&format!("{MOCHA} --bail")).await,
        &[RESULTS[0], RESULTS[1], "!"],
    );
}
