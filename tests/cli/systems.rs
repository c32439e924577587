//! What must hold on Linux, macOS and Windows alike. These need only git, Node and Python, and the
//! GitHub workflow runs them on all three.

use std::env;

use convene_tests::Answer;
use serde_json::json;

use crate::support::{
    calc::{self, ADDS, ONE, RIGHT, TESTS, WRONG},
    process::Ended,
    script::{self, GOAL, model},
    stage::Stage,
};

const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// Wine takes a restricted token, but holds nothing to it.
fn is_wine() -> bool {
    env::var_os("CONVENE_TEST_WINE").is_some()
}

/// With the project of [`calc`], and with the system's own sandbox.
async fn prepared(mut stage: Stage) -> Stage {
    stage.variables.push(("CONVENE_SANDBOX", String::new()));
    stage.commit_calc(WRONG, &calc::tests(&[ONE])).await;
    stage
}

/// Runs `script` as a check that must pass.
async fn check(stage: &Stage, runner: &str, file: &str, script: &str) -> Ended {
    stage.put_file(file, script);
    let command = format!("{runner} {file}");
    stage
        .verify(&["--check", &command, "--json"])
        .await
        .exits(0)
}

#[tokio::test]
async fn a_fix_is_proven_applied_and_undone() {
    let model = model(|call| match call.kind.as_str() {
        "merge" => Some(script::tasks(&[calc::mending()])),
        "execute" => {
            let files = [("calc.js", RIGHT), (TESTS, &calc::tests(&[ONE, ADDS]))];
            Some(calc::work(call, &files, json!({})))
        }
        _ => None,
    })
    .await;
    let stage = prepared(Stage::with_team(&model.url(), "", "")).await;
    if cfg!(windows) {
        let why = match is_wine() {
            true => "it let a command write outside its copy",
            false => "only keeps commands from writing outside their copy",
        };
        stage.run(&["--yes", GOAL]).await.exits(3).tells(why);
        stage.convene(&["discard"]).await;
        stage.convene(&["allow", "unconfined"]).await.exits(0);
    }

    let run = stage.run(&["--yes", "--json", GOAL]).await.exits(0).json();
    assert_eq!(run["verdict"], "verified", "{run:#}");
    let proving = &run["evidence"]["proof"]["provingTests"];
    assert!(proving.to_string().contains("adds two numbers"), "{run:#}");
    assert_eq!(stage.read("calc.js").unwrap(), WRONG);
    stage.convene(&["apply"]).await.exits(0);
    assert_eq!(stage.read("calc.js").unwrap(), RIGHT);
    stage.convene(&["undo"]).await.exits(0);
    assert_eq!(stage.read("calc.js").unwrap(), WRONG);
    assert_eq!(stage.git("status --short").await, "");
}

#[tokio::test]
async fn a_command_writes_only_to_its_copy_or_else_no_sandbox_is_claimed() {
    let stage = prepared(Stage::default()).await;
    let outside =
        [stage.home(), stage.project.clone(), stage.path("data")].map(|it| it.join("stray"));
    let script = format!(
        "const fs = require('fs'), os = require('os');
        fs.writeFileSync('own', ''); fs.writeFileSync(os.tmpdir() + '/own', '');
        require('child_process').execFileSync(process.execPath, ['-v']);
        for (const path of {}) try {{ fs.writeFileSync(path, '') }} catch {{}}",
        json!(outside)
    );
    let ran = check(&stage, "node", "write.js", &script).await;
    assert_eq!(outside.map(|it| it.exists()), [is_wine(); 3]);
    assert_eq!(ran.stderr.contains("There is no sandbox here"), is_wine());
}

/// The other systems' tests of this use their signals.
#[cfg(windows)]
#[tokio::test]
async fn a_server_that_a_check_leaves_behind_is_ended() {
    let (stage, port) = (
        prepared(Stage::default()).await,
        crate::support::process::free_port(),
    );
    let script = format!(
        "if (process.send) require('net').createServer().listen({port}, '127.0.0.1', () => process.send('up'));
        else require('child_process').fork(__filename, {{ detached: true }}).on('message', () => process.exit(0));"
    );
    check(&stage, "node", "serve.js", &script).await;
    assert!(std::net::TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[tokio::test]
async fn pythons_output_is_utf_8() {
    let stage = prepared(Stage::default()).await;
    let ran = check(&stage, PYTHON, "say.py", "print('项目 プロジェクト é')").await;
    ran.prints("项目 プロジェクト é");
}

#[cfg(unix)]
#[tokio::test]
async fn ordinary_tools_work_in_the_sandbox_and_see_no_token() {
    const SCRIPT: &str = r#"
import multiprocessing, os, pathlib, pty, subprocess, tempfile

def run(*words):
    ran = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "xcrun_db" not in ran.stderr, ran.stderr
    return ran.stdout.strip()

if __name__ == "__main__":
    for folder in pathlib.Path.cwd().parents:
        os.listdir(folder)
    tempfile.TemporaryFile(dir="/tmp").write(b"a")
    os.remove(run("mktemp"))
    os.write(pty.openpty()[1], b"a")
    multiprocessing.Manager().shutdown()
    run("git", "status")
    assert run("npm", "config", "get", "registry") == "https://mirror.invalid/"
    os.makedirs(os.path.join(run("npm", "config", "get", "cache"), "_npx", "tool"))
    # Yarn 1 reads this file if it is there, and stops if it cannot.
    settings = os.path.expanduser("~/.npmrc")
    assert not os.path.exists(settings) or "made-up" not in open(settings).read()
"#;
    let mut stage = prepared(Stage::default()).await;
    for name in [
        "NPM_CONFIG_REGISTRY",
        "npm_config_registry",
        "NPM_CONFIG_USERCONFIG",
    ] {
        stage.variables.push((name, String::new()));
    }
    let settings =
        "registry=https://mirror.invalid/\n//mirror.invalid/:_authToken=made-up-0123456789\n";
    std::fs::write(stage.home().join(".npmrc"), settings).unwrap();
    std::fs::create_dir_all(stage.home().join(".npm/_cacache")).unwrap();
    check(&stage, PYTHON, "tools.py", SCRIPT).await;
    assert!(!stage.home().join(".npm/_npx").exists());
}

#[tokio::test]
async fn no_spelling_of_a_path_gets_past_off_limits_or_stops_the_run() {
    let mut paths = vec!["legacy/old.txt", "A.txt/../legacy/new.txt"];
    if !cfg!(target_os = "linux") {
        paths.push("LEGACY/new.txt");
    }
    if cfg!(windows) {
        paths.extend([
            "legacy./old.txt",
            "legacy /old.txt",
            r"legacy\old.txt",
            "legacy::$INDEX_ALLOCATION/old.txt",
            "README.md:stream",
            "NUL",
            "sub/con.txt",
            "COM1",
            "what?.txt",
            "C:A.txt",
        ]);
    }
    let count = paths.len();
    let model = model(move |call| match call.kind.as_str() {
        "merge" => {
            let mut task = script::task("A", &[]);
            (task["writes"], task["checks"]) = (json!(["**"]), json!([]));
            Some(script::tasks(&[task]))
        }
        "execute" if call.step <= count => {
            let path = paths.get(call.step).unwrap_or(&"A.txt");
            Some(Answer::tool(
                "write_file",
                json!({ "path": path, "content": "new\n" }),
            ))
        }
        "execute" => Some(script::done("Wrote A.txt")),
        _ => None,
    })
    .await;
    let stage = Stage::with_team(&model.url(), r#"off_limits = ["legacy"]"#, "");
    stage.put(&[("legacy/old.txt", "old\n")]);

    let run = stage
        .run(&["--yes", "--json", "--apply", GOAL])
        .await
        .exits(0)
        .json();
    assert_eq!(run["context"]["artifacts"], json!(["A.txt"]));
    assert_eq!(stage.read("legacy/old.txt").unwrap(), "old\n");
    let results = model
        .calls()
        .into_iter()
        .map(|it| it.tool_results)
        .max_by_key(Vec::len)
        .unwrap();
    let created = Vec::from_iter(results.iter().map(|it| it.contains("Created")));
    assert_eq!(
        created,
        [vec![false; count], vec![true]].concat(),
        "{results:#?}"
    );
}
