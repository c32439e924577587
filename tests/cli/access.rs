//! The question that a run puts when a command needs more than the sandbox gives.

use std::{fs, net::TcpListener, os::unix::fs::PermissionsExt};

use convene_tests::{Answer, ModelServer};
use serde_json::json;

use crate::{
    support::{
        script::{self, GOAL, model, task, turns},
        stage::Stage,
    },
    terminal::{answer, on_terminal},
};

/// A service of the user's, with its name and a command that needs it.
fn service() -> (TcpListener, String, String) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let port = listener.local_addr().expect("it is bound").port();
    (
        listener,
        format!("localhost:{port}"),
        format!("bash -c ': </dev/tcp/127.0.0.1/{port}'"),
    )
}

/// Its one task is checked by `command` too, once its file is there.
async fn checked_by(command: &str) -> ModelServer {
    let mut task = task("A", &[]);
    task["checks"] = json!([format!("grep -q right A.txt && {command}")]);
    model(move |call| (call.kind == "merge").then(|| script::tasks(&[task.clone()]))).await
}

#[tokio::test]
async fn a_check_that_needs_a_local_service_waits_at_no_cost_and_is_allowed_once_for_the_project() {
    let (_service, name, dial) = service();
    let model = checked_by(&dial).await;
    let stage = Stage::with_team(&model.url(), "", "");
    let waiting = stage.run(&["--yes", "--json", GOAL]).await.exits(3);
    let run = waiting.tells(&format!("convene allow {name}")).json();
    assert_eq!(
        (&run["need"], &run["wanted"]),
        (&json!("access"), &json!([name]))
    );
    stage.convene(&["resume", "--yes"]).await.exits(3);

    stage
        .convene(&["allow", &name])
        .await
        .exits(0)
        .prints(&name);
    stage.convene(&["resume"]).await.exits(0);
    assert_eq!(turns(&model, "fix", Some("A")), 0);
    stage.run(&["--yes", GOAL]).await.exits(0);

    fs::create_dir(stage.path("other")).unwrap();
    stage
        .run(&["--dir", "../other", "--yes", GOAL])
        .await
        .exits(3);
    stage
        .convene(&["allow", "--forget", &name])
        .await
        .prints("nothing else");
    stage.run(&["--yes", GOAL]).await.exits(3);
}

#[tokio::test]
async fn a_refused_check_fails_with_its_cause_and_is_not_asked_about_again() {
    let (_service, name, dial) = service();
    let model = checked_by(&dial).await;
    let stage = Stage::with_team(&model.url(), "", "");
    let mut terminal = on_terminal(&stage, "--yes");
    answer(&mut terminal, "Allow that for this project?", "n").await;
    let cause = format!("the sandbox kept it from {name}");
    terminal.end().await.exits(1).prints(&cause);
    let calls = model.calls();
    let fix = calls.iter().find(|call| call.kind == "fix").unwrap();
    assert!(fix.brief.contains(&cause), "{}", fix.brief);
    stage.convene(&["allow"]).await.prints("Refused:");
}

#[tokio::test]
async fn an_agent_is_told_why_its_command_failed_and_what_the_user_said() {
    for (reply, told) in [("y", "Exit code 0"), ("n", "The user has refused that")] {
        let (_service, name, dial) = service();
        let model = model(move |call| match (call.kind.as_str(), call.step) {
            ("execute", 0 | 1) => Some(Answer::tool(
                "run_command",
                json!({ "command": format!("echo right > A.txt; {dial}") }),
            )),
            _ => None,
        })
        .await;
        let stage = Stage::with_team(&model.url(), "", "");
        let mut terminal = on_terminal(&stage, "--yes --apply");
        terminal.stdout.until(&name).await;
        answer(&mut terminal, "Allow that for this project?", reply).await;
        terminal.end().await.exits(0);
        let mut calls = model.calls();
        calls.retain(|call| call.kind == "execute");
        let results = &calls[2].tool_results;
        assert!(
            results[0].contains(&format!("kept it from {name}")) && results[1].contains(told),
            "{results:?}"
        );
    }
}

#[tokio::test]
async fn a_set_up_and_verify_name_what_they_need() {
    let (_service, name, dial) = service();
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), &format!("setup = {dial:?}"), "")
        .holding(&[])
        .await;
    let next = format!("convene allow {name}");
    stage.run(&["--yes", GOAL]).await.exits(3).tells(&next);
    stage.put(&[("notes.md", "New.\n")]);
    stage
        .verify(&["--check", &dial])
        .await
        .exits(1)
        .prints(&next);
    stage
        .verify(&["--check", "true", "--setup", &dial])
        .await
        .exits(1)
        .tells(&next);

    stage.convene(&["allow", &name]).await.exits(0);
    stage.verify(&["--check", &dial]).await.exits(0);
    stage.convene(&["resume", "--yes"]).await.exits(0);
}

#[tokio::test]
async fn with_no_sandbox_no_check_runs_until_the_user_agrees() {
    let mut stage = Stage::default();
    let (mark, broken) = (stage.path("ran"), stage.path("bwrap"));
    let model = checked_by(&format!("touch {}", mark.display())).await;
    let team = Stage::with_team(&model.url(), "", "");
    stage.write("team.toml", fs::read(team.path("team.toml")).unwrap());
    stage.write(
        "bwrap",
        "#!/bin/sh\necho 'bwrap: no namespaces' >&2; exit 1",
    );
    fs::set_permissions(&broken, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!(
        "{}:{}",
        stage.path("").display(),
        std::env::var("PATH").unwrap()
    );
    stage.variables.push(("PATH", path));
    stage
        .variables
        .push(("CONVENE_SANDBOX", "bubblewrap".into()));

    let waiting = stage.run(&["--yes", GOAL]).await.exits(3);
    waiting
        .tells("has all your access")
        .tells("convene allow unconfined");
    assert!(!mark.exists());
    let mut terminal = stage.on_terminal("resume --yes --apply");
    answer(&mut terminal, "without a full sandbox, from now on?", "y").await;
    terminal.end().await.exits(0);
    assert!(mark.exists());
}

#[tokio::test]
async fn allow_takes_hosts_and_paths_as_they_are_typed_and_refuses_the_rest() {
    let stage = Stage::default();
    let home = dunce::canonicalize(stage.home()).unwrap();
    let typed = [
        "allow",
        "https://Example.test/a",
        "127.0.0.1:5432",
        "../home",
    ];
    let listed = stage.convene(&typed).await.exits(0).stdout;
    assert_eq!(
        listed,
        format!(
            "Allowed:\n  {}\n  example.test:443\n  localhost:5432\n",
            home.display()
        )
    );
    for bad in ["two words", "../absent", "/absent/too", "host:99999"] {
        stage
            .convene(&["allow", "fine.test", bad])
            .await
            .exits(2)
            .tells(bad);
    }
    assert_eq!(stage.convene(&["allow"]).await.stdout, listed);
}
