//! Each run sees the commit, the dependencies and the set-up, and nothing else.

use convene_protocol::FolderError;
use convene_workspace::{CommandKind, Worktree};

use crate::{cargo::MANIFEST, support::*};

const LITTER: &str = "mkdir -p dist obj _build target/classes .pytest_cache __pycache__ node_modules/.cache
touch dist/a obj/a _build/a target/classes/a .pytest_cache/CACHEDIR.TAG __pycache__/a node_modules/.cache/a new \"$TMPDIR/note\"";
const LIST: &str = "test ! -e \"$TMPDIR/note\"; find . -name .git -prune -o -type f -print | LC_ALL=C sort | xargs; cat node_modules/dep";

async fn agent(fixture: &Fixture) -> Worktree {
    let executor = &fixture.executor;
    let tree =
        (executor.project).worktree(&executor.owner, &fixture.base, "1", &executor.environment);
    tree.await.expect("a worktree")
}

async fn output(fixture: &Fixture, files: Files<'_>, command: &str) -> String {
    let result = fixture.run_with(files, command).await.result;
    assert!(result.passed(), "{result:#?}");
    result.output
}

#[tokio::test]
async fn nothing_stays_of_an_agent_or_an_earlier_run() {
    with_and_without_sandbox(async || {
        let ignored = "dist\nobj\n_build\ntarget\n";
        let files = [(".gitignore", ignored), ("node_modules/dep", "old\n")];
        let fixture = Fixture::new(&files).await;
        let edits = ["", "echo new > node_modules/dep", "rm node_modules/dep"];
        for edit in edits.map(|edit| format!("{LITTER}\n{edit}")) {
            let left = agent(&fixture).await.run(&edit, CommandKind::Agent).await;
            assert!(left.unwrap().passed());
            let expected = "./.gitignore ./node_modules/dep\nold\n";
            assert_eq!(
                output(&fixture, &[], &format!("{LIST}\n{edit}")).await,
                expected
            );
            assert_eq!(output(&fixture, &[], LIST).await, expected, "after {edit}");
        }
    })
    .await;
}

#[tokio::test]
async fn what_a_check_adds_stays_for_the_next_and_what_it_rewrites_does_not() {
    let fixture = Fixture::new(&[("a", "old\n"), (".gitignore", "dist\n")]).await;
    let commands = [
        "echo 1 > added; echo 2 > dist",
        "cat added; echo new > a",
        "cat a dist",
    ];
    let trials = fixture.run_all(&fixture.base, &commands).await;
    let outputs = Vec::from_iter(trials.iter().map(|it| it.result.output.as_str()));
    assert_eq!(outputs, ["", "1\n", "old\n2\n"]);
}

#[tokio::test]
async fn the_set_up_always_runs_but_need_not_install_again() {
    with_and_without_sandbox(async || {
        let files = [
            ("a.js", "1\n"),
            ("package.json", "{}"),
            (".gitignore", "dist\n"),
        ];
        let mut fixture = Fixture::new(&files).await;
        let setup = "mkdir -p node_modules; echo installed >> node_modules/log; cp a.js dist";
        fixture.executor.environment.setup = Some(setup.into());
        let check = "cat dist; grep -c . node_modules/log";
        assert_eq!(output(&fixture, &[], check).await, "1\n1\n");
        assert_eq!(output(&fixture, &[("a.js", "2\n")], check).await, "2\n2\n");
        assert_eq!(
            output(&fixture, &[("package.json", "[]")], check).await,
            "1\n1\n"
        );

        // What it has copied from the project would go stale.
        let setup = "mkdir -p node_modules; test -f node_modules/a.js || cp a.js node_modules";
        fixture.executor.environment.setup = Some(setup.into());
        assert_eq!(output(&fixture, &[], "cat node_modules/*").await, "1\n");
        assert_eq!(
            output(&fixture, &[("a.js", "2\n")], "cat node_modules/*").await,
            "2\n"
        );

        fixture.executor.environment.setup = Some("false".into());
        let failed = fixture
            .executor
            .run(&fixture.base, &[], CommandKind::Check, LIMIT)
            .await;
        assert!(
            matches!(failed, Err(FolderError::SetupFailed { .. })),
            "{failed:?}"
        );
    })
    .await;
}

#[tokio::test]
async fn cargo_rebuilds_what_has_changed_and_only_that() {
    with_runners(async || {
        let manifest = format!("{MANIFEST}[dependencies]\nother.path = \"other\"\n");
        let main = |word| format!("fn main() {{ print!(\"{word}\") }}");
        let fixture = Fixture::new(&[
            ("Cargo.toml", &manifest),
            ("src/main.rs", &main("old")),
            ("other/Cargo.toml", &MANIFEST.replace("calc", "other")),
            ("other/src/lib.rs", ""),
        ])
        .await;
        let edit = "cp -p src/main.rs kept; sed -i.bak s/old/bad/ src/main.rs; cargo build; mv kept src/main.rs; touch target/note";
        let left = agent(&fixture).await.run(edit, CommandKind::Agent).await;
        assert!(left.unwrap().passed());
        for word in ["old", "new", "one"] {
            let check = "test ! -e target/note; test ! -e target/debug/calc; cargo run";
            let text = output(&fixture, &[("src/main.rs", &main(word))], check).await;
            assert!(text.ends_with(word) && !text.contains("Compiling other"), "{text}");
        }
        let again = output(&fixture, &[("src/main.rs", &main("one"))], "cargo run").await;
        assert!(!again.contains("Compiling"), "{again}");
    })
    .await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn of_the_home_folders_caches_only_gos_is_kept() {
    with_runners(async || {
        let fixture = Fixture::new(&[]).await;
        output(
            &fixture,
            &[],
            "touch $GOCACHE/note; touch $XDG_CACHE_HOME/note || true",
        )
        .await;
        output(
            &fixture,
            &[],
            "test -e $GOCACHE/note; test ! -e $XDG_CACHE_HOME/note",
        )
        .await;
    })
    .await;
}
