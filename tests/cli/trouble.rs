//! What the user is told when a task, a server or the machine is in the way.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
};

use axum::{Router, http::StatusCode};
use convene_tests::Answer;
use serde_json::json;
use tokio::net::TcpListener;

use crate::support::{
    process::Process,
    script::{self, GOAL, model, turns},
    stage::{Stage, program},
};

#[tokio::test]
async fn with_no_terminal_questions_wait_and_yes_answers_none() {
    let model = model(|call| (call.kind == "execute").then(|| script::ask(call))).await;
    let stage = Stage::with_team(&model.url(), "", "");

    let ran = stage.run(&["--yes", "--json", GOAL]).await.exits(3);
    let run = ran
        .tells("coder asks: Which port?")
        .tells("convene resume")
        .json();
    assert_eq!([&run["outcome"], &run["need"]], ["waiting", "answer"]);
    assert_eq!(run["questions"].as_array().unwrap().len(), 4);
    assert_eq!(
        run["questions"][0],
        json!({
            "agent": "coder", "task": "A", "text": "Which port?", "multiple": false,
            "options": [
                { "label": "80", "description": "Needs root" },
                { "label": "8080", "description": "" },
            ],
        })
    );
    let resumed = stage.convene(&["resume", "--yes", "--json"]).await.exits(3);
    assert_eq!(resumed.json()["questions"], run["questions"]);
    assert_eq!(turns(&model, "execute", Some("A")), 1);
}

#[tokio::test]
async fn a_task_that_stays_blocked_tells_what_was_asked_what_blocked_it_and_what_was_tried() {
    let model = model(|call| match call.kind.as_str() {
        "execute" | "fix" => Some(script::blocked("There is no database")),
        "recover" => Some(script::recover("retry", "Use a file instead")),
        _ => None,
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");

    let ran = stage.run(&["--yes", GOAL]).await.exits(1);
    ran.tells("lead (A): Sent it back to work: Use a file instead");
    let shown = stage.convene(&["show"]).await.exits(1);
    let shown = shown.prints("Was asked: Write it.\n    Says: There is no database");
    assert_eq!(shown.stdout.matches("Use a file instead").count(), 2);
}

#[tokio::test]
async fn a_usage_limit_is_waited_out_unless_it_lasts_over_a_day() {
    for (wait, exit) in [("3s", 0), ("25h", 1)] {
        let met = AtomicBool::new(false);
        let limit = format!("You have hit your usage limit. Please try again in {wait}.");
        let model = model(move |call| {
            let meets = call.kind == "execute" && !met.swap(true, Ordering::SeqCst);
            meets.then(|| Answer::status(429, &limit))
        })
        .await;
        let stage = Stage::with_team(&model.url(), "", "");
        let ran = stage.run(&["--yes", "--json", GOAL]).await.exits(exit);
        let run = ran.tells("until a limit resets").json();
        let expected = match exit {
            0 => json!(["done", null]),
            _ => json!(["incomplete", "retry"]),
        };
        assert_eq!(json!([run["outcome"], run["need"]]), expected);
    }
}

#[tokio::test]
async fn a_server_that_fails_sends_the_user_to_the_team_file() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let wrong = Router::new().fallback(async || StatusCode::NOT_FOUND);
    tokio::spawn(axum::serve(listener, wrong).into_future());
    let url = format!("http://me:sk-secret@{address}/v1?key=sk-secret");
    let stage = Stage::with_team(&url, "", "");
    let file = dunce::canonicalize(stage.path("team.toml")).unwrap();
    let advice = format!("are set in {}", file.display());

    let ran = stage.run(&["--json", GOAL]).await.exits(1).tells(&advice);
    assert!(ran.json()["error"].as_str().unwrap().contains(&advice));
    assert!(!ran.stderr.contains("sk-secret"), "{}", ran.stderr);
    stage.convene(&["show"]).await.prints(&advice);
}

#[tokio::test]
async fn a_local_model_needs_none_of_the_systems_certificates() {
    let model = model(|_| None).await;
    let mut stage = Stage::with_team(&model.url(), "", "");
    for variable in ["SSL_CERT_FILE", "SSL_CERT_DIR"] {
        let nothing = stage.path("no-certificates").display().to_string();
        stage.variables.push((variable, nothing));
    }
    let ran = stage.run(&["--json", "--yes", GOAL]).await.exits(0);
    assert_eq!(ran.json()["outcome"], "done");
}

#[tokio::test]
async fn the_notice_of_a_damaged_database_comes_once_and_stays_out_of_the_json() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    fs::create_dir(stage.path("data")).unwrap();
    stage.write("data/convene.db", [0; 4096]);

    let first = stage.run(&["--json", "@coder hello"]).await.exits(0);
    assert_eq!(first.tells("damaged").json()["outcome"], "answered");
    assert_eq!(stage.convene(&["show"]).await.exits(0).stderr, "");
}

#[cfg(unix)]
#[tokio::test]
async fn a_login_shell_that_hangs_is_asked_once_and_checks_still_run() {
    use std::os::unix::fs::PermissionsExt;

    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), r#"checks = ["true", "test -d ."]"#, "");
    stage.write(
        "shell",
        "#!/bin/sh\necho asked >> \"$0.log\"\nexec sleep 600\n",
    );
    fs::set_permissions(stage.path("shell"), fs::Permissions::from_mode(0o755)).unwrap();

    let mut command = stage.command(program("convene"));
    command
        .args(["run", "--team", "../team.toml", "--yes", GOAL])
        .env("SHELL", stage.path("shell"));
    Process::start(&mut command)
        .end()
        .await
        .exits(0)
        .tells("✓ test -d .");
    assert_eq!(
        fs::read_to_string(stage.path("shell.log")).unwrap(),
        "asked\n"
    );
}

#[tokio::test]
async fn a_coding_agents_key_is_neither_shown_nor_stored_and_its_mode_is_previewed() {
    const KEY: &str = "sk-abcdefghijklmnopqrstuvwxyz123456";
    let stage = Stage::default();
    let team = |command: &str| {
        let agent = format!("acp = {command}\nacp_env = ['ITS_KEY']\nacp_mode = 'bypass'");
        stage.write("team.toml", format!("[[agents]]\nid = 'lead'\n{agent}"));
    };
    team(&format!("['agent', '--api-key', '{KEY}']"));
    stage
        .run(&[GOAL])
        .await
        .exits(2)
        .tells("team.toml:3")
        .tells("acp_env");

    team("['sh', '-c', 'echo boom $ITS_KEY >&2']");
    let preview = stage
        .convene(&["import", "--preview", "../team.toml"])
        .await
        .exits(0);
    assert!((preview.stdout + &preview.stderr).contains(r#"acp_mode = "bypass""#));
    let mut command = stage.command(program("convene"));
    command
        .args(["run", "--team", "../team.toml", GOAL])
        .env("ITS_KEY", KEY);
    Process::start(&mut command)
        .end()
        .await
        .exits(1)
        .tells("boom [key]");
    let stored =
        ["convene.db", "convene.db-wal"].map(|name| fs::read(stage.path("data").join(name)));
    let stored: Vec<u8> = stored.into_iter().flatten().flatten().collect();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("boom") && !stored.contains(KEY));
}
