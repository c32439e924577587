//! A failure anywhere in a check fails it, unless the check itself deals with that.

use convene_protocol::Exit;
use convene_workspace::CommandKind;

use crate::support::*;

async fn assert_statuses(cases: &[(&str, i32)]) {
    let fixture = Fixture::new(&[("f", "x\n")]).await;
    let commands = Vec::from_iter(cases.iter().map(|case| case.0));
    let trials = fixture.run_all(&fixture.base, &commands).await;
    for ((command, code), trial) in cases.iter().zip(trials) {
        assert_eq!(trial.result.command, *command);
        assert_eq!(
            trial.result.exit,
            Exit::Code { code: *code },
            "{:#?}",
            trial.result
        );
    }
}

#[tokio::test]
async fn a_failure_on_any_line_or_in_any_pipeline_counts() {
    assert_statuses(&[
        ("sh -c 'exit 3' | tail -5", 3),
        ("sh -c 'exit 3'\necho done", 3),
        ("sh -c 'exit 3'; sh -c 'exit 4'; echo \"status: $?\"", 3),
        ("false; echo \"status: $?\"", 1),
        ("false && true\necho done", 1),
        ("true &&\n  false # why\n\n# more\necho done\n", 1),
        ("false 2>&1 | cat && echo done", 1),
        ("false |& cat || exit 7", 7),
        ("! grep x f\necho done", 1),
        ("false; exit 0", 1),
        ("false; exit", 1),
        ("(cd . && false; echo done) | cat", 1),
        ("{ false; true; } > out", 1),
        ("for n in 1 2; do test $n = 2; done", 1),
        ("if true; then false | cat; echo; else true; fi", 1),
        ("case a in\n a|b) false; true;;\n *) true\nesac", 1),
        (
            "sh <<'END' | cat\necho \"it's; done\"\nexit 5\nEND\necho done",
            5,
        ),
        ("trap 'rm -f out' EXIT; false; true", 1),
        ("true & false; wait", 1),
        (
            "echo 项目 | grep -q 项; false; echo `echo a; echo b` $(echo ')' | cat)",
            1,
        ),
        ("python3 -c 'raise BrokenPipeError' | cat", 1),
        ("yes | sh -c 'exit 141'", 141),
        ("if true; then", 2),
    ])
    .await;
}

#[tokio::test]
async fn what_a_check_deals_with_does_not_count() {
    let passing = [
        "yes | head -1",
        "seq 1000000 | grep -q 1 && echo found\necho done",
        "python3 -c 'while True: print(1)' | head -1",
        "node -e 'setInterval(() => process.stdout.write(\"1\\n\"))' | head -1",
        "false || true\necho done",
        "false | cat || true; true",
        "(false; false) || true",
        "! grep y f\necho done",
        "! yes | grep -q n -m0; true",
        "if false; then false; fi; while false; do false; done; true",
        "if sh -c 'echo x; exit 1' | grep -q x; then true; else false; fi",
        "false; test $? = 1",
        "false; status=$?; true; [ $status = 1 ]",
        "false | true; [[ ${PIPESTATUS[0]} == 1 && ( a < b ) ]]",
        "for n in 1 2; do test $n = 2 && break; done; true",
        "grep -q y f && exit 1\ntrue",
        "set -euo pipefail; false || { true; true; }; a=(1 2); ((${#a[@]} == 2))",
        "has() { test -f $1 && echo yes; true; }; has nothing; function g { true; }; g",
        "sleep 100 &\nkill $! &",
        r#"true; test "$(printf '%s' 'a\nb\\c%d')" = 'a\nb\\c%d'"#,
        "cat <<-END | grep -q '; false'\n\t; false\n\tEND\ndiff <(echo a; echo b) <(printf 'a\\nb\\n')",
    ];
    assert_statuses(&passing.map(|command| (command, 0))).await;
}

#[tokio::test]
async fn later_lines_still_run_and_keep_their_numbers() {
    let fixture = Fixture::new(&[]).await;
    let result = fixture
        .run("echo one\nno-such-program\necho three")
        .await
        .result;
    assert_eq!(result.exit, Exit::Code { code: 127 });
    let lines = Vec::from_iter(result.output.lines());
    assert!(
        matches!(lines[..], ["one", error, "three"] if error.contains("line 2: no-such-program")),
        "{lines:?}"
    );
}

#[tokio::test]
async fn the_set_up_and_an_agents_commands_are_run_as_written() {
    let mut fixture = Fixture::new(&[]).await;
    fixture.executor.environment.setup = Some("false; false | cat".into());
    assert!(fixture.run("true").await.result.passed());
    let executor = &fixture.executor;
    let tree = (executor.project).worktree("run/task", &fixture.base, "1", &executor.environment);
    let tree = tree.await.unwrap();
    assert!(
        tree.run("false; false | cat", CommandKind::Agent)
            .await
            .unwrap()
            .passed()
    );
}
