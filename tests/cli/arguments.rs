//! Help, and command lines that are refused.

use crate::support::{
    process::{Ended, Process},
    script::{GOAL, model},
    stage::{Stage, program},
};

/// Each example is given to a shell. There is no team or run for it, so it gets no further than that.
#[tokio::test]
async fn help_is_whole_in_each_language_and_its_examples_are_understood() {
    for (locale, usage) in [
        ("en_US", "Usage:"),
        ("zh_CN", "用法:"),
        ("ja_JP", "使い方:"),
    ] {
        let mut stage = Stage::default();
        stage.locale = locale;
        let refusal = stage.convene(&["--nonsense"]).await.exits(2).stderr;
        let see_help = refusal.lines().last().unwrap();

        for command in [
            "", "run", "resume", "show", "apply", "undo", "verify", "import", "export", "notes",
        ] {
            let help = typed(&stage, &format!("convene {command} --help")).await;
            let help = help.exits(0).prints(usage).stdout;
            assert!(!help.contains("cli."), "a key has no words:\n{help}");

            let examples: Vec<_> = help
                .lines()
                .filter(|line| line.starts_with("  convene "))
                .collect();
            assert!(!examples.is_empty(), "no examples:\n{help}");
            for example in examples {
                assert!(example.contains(&format!("convene {command}")), "{example}");
                let ended = typed(&stage, example).await;
                assert!(
                    matches!(ended.code, Some(0 | 2)),
                    "{example}\n{}",
                    ended.stderr
                );
                assert!(
                    !ended.stderr.contains(see_help),
                    "{example}\n{}",
                    ended.stderr
                );
            }
        }
    }
}

async fn typed(stage: &Stage, line: &str) -> Ended {
    let script = format!("convene() {{ \"$0\" \"$@\"; }}\n{line}");
    let mut shell = stage.command("sh");
    Process::start(shell.args(["-c", &script]).arg(program("convene")))
        .end()
        .await
}

#[tokio::test]
async fn the_version_is_printed() {
    let version = Stage::default().convene(&["--version"]).await.exits(0);
    assert_eq!(
        version.stdout,
        concat!("convene ", env!("CARGO_PKG_VERSION"), "\n")
    );
}

#[tokio::test]
async fn bad_arguments_exit_with_2_and_name_the_cause() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    let cases: &[(&[&str], &str)] = &[
        (&[], "Usage:"),
        (&["resum"], "Did you mean resume?"),
        (&["run", GOAL], "Missing: --team"),
        (&["run", GOAL, "--team"], "Missing: --team"),
        (&["run", "--team", "../team.toml"], "Missing: <MESSAGE>"),
        (
            &["run", "--team", "../team.toml", "two", "words"],
            "needs quotes",
        ),
        (
            &["run", "--team", "../team.toml", "--jsno", GOAL],
            "Did you mean --json?",
        ),
        (&["run", "--team", "../team.toml", "  "], "message"),
        (
            &["run", "--team", "../team.toml", "--dir", "nowhere", GOAL],
            "nowhere",
        ),
        (
            &["run", "--team", "../team.toml", "--dir", "README.md", GOAL],
            "README.md",
        ),
        (
            &["run", "--team", "lost.toml", GOAL],
            "Cannot read lost.toml",
        ),
        (&["run", "--team", "Nobody", GOAL], "Nobody"),
        (
            &["resume", "--budget", "0"],
            "“0” is not a valid value for --budget",
        ),
        (&["show", "--json", "--json"], "more than once"),
        (&["show"], "run"),
        (&["show", "run-404"], "run-404"),
        (&["resume", "run-404"], "run-404"),
        (&["apply", "run-404"], "run-404"),
        (&["undo", "run-404"], "run-404"),
    ];
    for (arguments, cause) in cases {
        let refused = stage.convene(arguments).await.exits(2).tells(cause);
        assert_eq!(refused.stdout, "", "{arguments:?}");
    }
    assert!(model.calls().is_empty());
}
