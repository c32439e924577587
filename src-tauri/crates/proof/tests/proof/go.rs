use crate::support::*;

const CALC: &str = "package calc\n\nfunc Add(a, b int) int { return a + b }\n";
const TESTS: &str = r#"package calc

import ("fmt"; "testing")

func TestAdd(t *testing.T) {
	t.Log("unseen")
	fmt.Println("--- FAIL: TestPrinted (0.00s)")
}
func TestEach(t *testing.T) {
	t.Run("one", func(t *testing.T) {})
	t.Run("two", func(t *testing.T) { t.Error("got", Add(1, 1)) })
}
func BenchmarkAdd(b *testing.B) {}
func TestWaits(t *testing.T) { t.Skip() }
"#;
const RESULTS: [&str; 5] = [
    "+go/calc.TestAdd",
    "-go/calc.TestEach",
    "+go/calc.TestEach/one",
    "-go/calc.TestEach/two",
    "~go/calc.TestWaits",
];

async fn project() -> Fixture {
    Fixture::new(&[
        ("go/go.mod", "module example.com/m\n\ngo 1.20\n"),
        (
            "go/main.go",
            "package main\n\nfunc main() { println(\"ran\") }\n",
        ),
        ("go/calc/calc.go", CALC),
        ("go/calc/calc_test.go", TESTS),
    ])
    .await
}

#[tokio::test]
async fn go_test_however_it_is_started() {
    with_and_without_sandbox(async || {
        let fixture = project().await;
        for (command, shown) in [
            ("cd go && go test ./...", "--- FAIL: TestEach/two"),
            (
                "cd go/calc && GOFLAGS=-mod=mod go test -v | cat",
                "--- PASS: TestAdd",
            ),
            ("cd go && go test -json ./calc", r#""Action":"skip""#),
        ] {
            let trial = fixture.run(command).await;
            assert_tests(&trial, &RESULTS);
            let source = source_of(&trial, "go/calc.TestEach/two");
            assert_eq!(source, ("TestEach", Some("go/calc/calc_test.go")));
            assert!(!trial.result.passed() && !trial.failed_to_build("go/calc/calc.go"));
            let output = &trial.result.output;
            assert!(
                output.contains(shown) && output.contains("got 2"),
                "{output}"
            );
            assert_eq!(
                output.contains("unseen"),
                !command.ends_with("..."),
                "{output}"
            );
        }
        let trial = fixture.run("cd go && go run .").await;
        assert_eq!(
            (trial.result.output.as_str(), trial.report),
            ("ran\n", None)
        );
    })
    .await;
}

#[tokio::test]
async fn go_test_that_runs_nothing_or_not_all() {
    with_runners(async || {
        let fixture = project().await;
        for arguments in ["-run Nothing ./calc", ".", "./nope"] {
            assert_tests(
                &fixture.run(&format!("cd go && go test {arguments}")).await,
                &[],
            );
        }
        let bench = "cd go && go test -run Add -bench . -benchtime 1x ./calc";
        assert_tests(&fixture.run(bench).await, &RESULTS[..1]);
        assert_eq!(
            fixture
                .run("cd go && go test -exec env -run Add ./calc")
                .await
                .report,
            None
        );
        // The second would come from Go's cache.
        for _ in 0..2 {
            assert_tests(
                &fixture.run("cd go && go test -run Add ./calc").await,
                &RESULTS[..1],
            );
        }
        let stopped = fixture.run("cd go && go test -failfast ./calc").await;
        assert_tests(&stopped, &[&RESULTS[..4], &["!"]].concat());
        let exits = "package calc\nimport \"os\"\nfunc Add(a, b int) int { os.Exit(3); return 0 }";
        let trial = fixture
            .run_with(&[("go/calc/calc.go", exits)], "cd go && go test ./...")
            .await;
        assert_tests(&trial, &[RESULTS[0], RESULTS[2], "!"]);

        let broken = fixture
            .with(&[("go/calc/calc.go", &CALC.replace("a + b", "c"))])
            .await;
        let commands = [
            "cd go && go test ./... >/dev/null 2>&1",
            "cd go && go vet ./...",
            "cd go && go build ./...",
        ];
        let trials = fixture.run_all(&broken, &commands).await;
        assert_tests(&trials[0], &["!"]);
        for trial in trials {
            assert!(trial.failed_to_build("go/calc/calc.go"), "{trial:#?}");
        }
    })
    .await;
}
