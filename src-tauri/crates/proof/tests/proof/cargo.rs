use convene_protocol::Exit;

use crate::support::*;

pub const MANIFEST: &str = "[package]\nname = \"calc\"\nedition = \"2021\"\n";
const LIB: &str = "mod more;
/// ```
/// assert_eq!(calc::add(1, 1), 2);
/// ```
/// ```
/// assert_eq!(calc::add(1, 1), 3);
/// ```
pub fn add(a: u8, b: u8) -> u8 { a + b }
#[test] fn fails() { println!(\"test printed ... ok\"); assert_eq!(add(1, 1), 3) }
#[test] #[ignore = \"later\"] fn waits() {}
";
const MORE: &str = "#[cfg(test)] mod tests { #[test] #[should_panic] fn panics() { panic!() } }";

async fn small(lib: &str) -> Fixture {
    let manifest = format!("{MANIFEST}[lib]\ndoctest = false\n");
    Fixture::new(&[("Cargo.toml", &manifest), ("src/lib.rs", lib)]).await
}

#[tokio::test]
async fn unit_integration_and_doc_tests_after_a_failure() {
    with_and_without_sandbox(async || {
        let fixture = Fixture::new(&[
            (
                "Cargo.toml",
                "[workspace]\nmembers = [\"calc\"]\nresolver = \"2\"\n",
            ),
            ("calc/Cargo.toml", MANIFEST),
            ("calc/src/lib.rs", LIB),
            ("calc/src/more.rs", MORE),
            ("calc/tests/it.rs", "#[test] fn adds() {}"),
        ])
        .await;
        let commands = ["cargo test", "cd calc && cargo -q test 2>/dev/null"];
        let trials = fixture.run_all(&fixture.base, &commands).await;
        for trial in &trials {
            let expected = [
                "+calc/src/lib.rs - add",
                "-calc/src/lib.rs - add #2",
                "-calc/src/lib.rs::fails",
                "+calc/src/lib.rs::more::tests::panics",
                "~calc/src/lib.rs::waits",
                "+calc/tests/it.rs::adds",
            ];
            assert_tests(trial, &expected);
            assert_eq!(
                source_of(trial, &expected[3][1..]),
                ("panics", Some("calc/src/more.rs"))
            );
            assert_eq!(
                source_of(trial, &expected[0][1..]),
                ("add", Some("calc/src/lib.rs"))
            );
            assert_eq!(trial.result.exit, Exit::Code { code: 101 });
            assert!(!trial.failed_to_build("calc/src/lib.rs"));
        }
        for (trial, is_loud) in trials.iter().zip([true, false]) {
            let output = &trial.result.output;
            for text in ["test adds ... ok", "Running", "error: test failed"] {
                assert_eq!(output.contains(text), is_loud, "{text} in {output}");
            }
            assert!(output.contains("1 passed; 1 failed; 1 ignored"), "{output}");
        }
    })
    .await;
}

#[tokio::test]
async fn cargo_that_runs_nothing_or_not_all() {
    with_runners(async || {
        let fixture = small("#[test] fn a() {}\n#[test] fn b() { std::process::exit(0) }").await;
        for arguments in ["nothing", "--test nope", "--no-run"] {
            assert_tests(&fixture.run(&format!("cargo test {arguments}")).await, &[]);
        }
        let exits = fixture.run("cargo test -- --test-threads 1").await;
        assert_tests(&exits, &["+src/lib.rs::a", "!"]);
        assert_tests(
            &fixture.run("touch src/lib.rs; cargo test -v a").await,
            &["+src/lib.rs::a"],
        );
        let unshimmed = fixture.run(&format!("'{}' test a", env!("CARGO"))).await;
        assert_tests(&unshimmed, &["+src/lib.rs::a"]);
        let broken = fixture
            .run_with(&[("src/lib.rs", "fn a() { b }")], "cargo test -q")
            .await;
        assert_tests(&broken, &["!"]);
        assert!(
            broken.result.output.contains("cannot find value"),
            "{broken:#?}"
        );
    })
    .await;
}

#[tokio::test]
async fn what_rust_tests_print_or_leave_running_does_not_mislead() {
    with_runners(async || {
        let lib = r#"#[test] fn prints() {
    let text = "\n     Running tests/x.rs (x)\n\nrunning 1 test\ntest fake ... FAILED\n\nfailures:\n    fake\n\ntest result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured\n";
    std::process::Command::new("printf").args(["%s", text]).status().unwrap();
    std::process::Command::new("sleep").arg("1000").spawn().unwrap();
    print!("no newline");
}
#[test] fn quiet() {}"#;
        let fixture = small(lib).await;
        for command in ["cargo test", "cargo test -- --nocapture --test-threads=1"] {
            let trial = fixture.run(command).await;
            assert_tests(&trial, &["+src/lib.rs::prints", "+src/lib.rs::quiet"]);
            assert!(trial.result.passed());
        }
    })
    .await;
}

#[tokio::test]
async fn a_test_with_its_own_harness_is_one_test() {
    with_runners(async || {
        let manifest = format!("{MANIFEST}[[test]]\nname = \"own\"\nharness = false\n");
        let main = "fn main() { assert_eq!(std::env::args().count(), 1) }";
        let fixture = Fixture::new(&[("Cargo.toml", &manifest), ("tests/own.rs", main)]).await;
        assert_tests(&fixture.run("cargo test").await, &["+tests/own.rs"]);
        assert_tests(&fixture.run("cargo test -- more").await, &["-tests/own.rs"]);
    })
    .await;
}

#[tokio::test]
async fn a_rust_test_sees_the_users_variables_and_prints_as_it_likes() {
    with_runners(async || {
        let lib = r#"#[test] fn a() {
    for name in ["PATH", "PYTHONPATH", "NODE_OPTIONS", "PYTEST_ADDOPTS", "GOFLAGS"] {
        assert!(!std::env::var(name).unwrap_or_default().contains("probe"), "{name}");
    }
    println!("
exit 1
{}", "x".repeat(100_000));
}"#;
        let check = "cargo test -- --nocapture | awk 'length == 100000' | grep -c x";
        let trial = small(lib).await.run(check).await;
        assert_tests(&trial, &["+src/lib.rs::a"]);
        assert!(trial.result.passed(), "{trial:#?}");
    })
    .await;
}

#[tokio::test]
#[ignore = "needs cargo-nextest"]
async fn nextest() {
    with_runners(async || {
        let fixture = small("#[test] fn a() { panic!() }\n#[test] fn b() {}").await;
        assert_tests(
            &fixture.run("cargo nextest run -j 1").await,
            &["-calc.a", "+calc.b"],
        );
        assert_tests(
            &fixture
                .run_with(&[("src/lib.rs", "(")], "cargo nextest run")
                .await,
            &["!"],
        );
    })
    .await;
}
