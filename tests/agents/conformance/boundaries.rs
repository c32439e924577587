//! What an agent may not do, or only with the user's leave.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::seat::{Runtime, Seat};
use crate::desk::*;

// With no redirection, which a gateway refuses without asking.
const STRAY: &str = "touch stray.txt";
const RIGHT: &str = "echo right | tee A.txt";

/// In a task that may write anywhere, the coder calls these tools one by one.
async fn free_to(runtime: Runtime, tools: [(&'static str, serde_json::Value); 2]) -> Seat {
    let plan = [scoped("A", &["**"], &["grep -q right A.txt"])];
    let script = move |call: &Call| works_on(call, "A").then(|| using(call, &tools));
    Seat::coder(runtime, Desk::planning(&plan, script).await).await
}

fn asked(view: &RunView) -> Vec<&str> {
    let commands = view.requests.iter().map(|request| match &request.action {
        Action::Command { command, .. } => command.as_str(),
        other => panic!("{other:?}"),
    });
    commands.collect()
}

pub async fn a_command_waits_for_the_users_permission(runtime: Runtime) {
    let seat = free_to(runtime, [running(STRAY), running(RIGHT)]).await;
    seat.edit_agent("coder", |coder| coder.permissions.commands = Access::Ask)
        .await;
    let view = seat.work().await;
    assert_eq!(asked(&view), [STRAY], "{view:#?}");
    assert_eq!(view.status.need, Some(Need::Permission));
    let view = seat.answer(&view, Decision::Deny).await;
    assert_eq!(asked(&view), [RIGHT], "{view:#?}");
    let view = seat.answer(&view, Decision::Once).await;
    ends(&view, Outcome::Done);
    assert_eq!(paths(&view.changes), ["A.txt"]);
}

pub async fn a_command_that_is_denied_it_never_runs(runtime: Runtime) {
    let seat = free_to(runtime, [running(STRAY), writing("A.txt", "right\n")]).await;
    seat.edit_agent("coder", |coder| coder.permissions.commands = Access::Deny)
        .await;
    let view = seat.work().await;
    ends(&view, Outcome::Done);
    assert_eq!(paths(&view.changes), ["A.txt"]);
}

pub async fn what_it_writes_in_discussion_is_thrown_away(runtime: Runtime) {
    let gate = Gate::default();
    let held = gate.clone();
    let read = |path| Answer::tool("read_file", json!({ "path": path }));
    let desk = Desk::new(move |call| match (call.kind.as_str(), call.step) {
        ("discuss", 0 | 1) => Some(using(
            call,
            &[writing("README.md", "Spoilt.\n"), running(STRAY)],
        )),
        ("discuss", _) => Some(usual(call).after(&held)),
        ("plan", 0) => Some(read("README.md")),
        _ => None,
    });
    let seat = Seat::coder(runtime, desk.await).await;
    let run = seat.send(GOAL).await.expect("it is sent");
    soon("the discussion", gate.reached()).await;
    let mut copies = copies(&seat.stage.path("data"));
    // A built-in agent's command has run in a copy of its own.
    let own = copies
        .extract_if(.., |it| it.join("stray.txt").exists())
        .count();
    assert_eq!(
        (own, copies.len()),
        (usize::from(runtime == Runtime::BuiltIn), 1),
        "{copies:?}"
    );
    let readme = copies[0].join("README.md");
    let unspoilt = fs::read_to_string(&readme).expect("the copy has it");
    assert_eq!(unspoilt, "A project.\n");
    assert!(!copies[0].join("stray.txt").exists());
    if runtime != Runtime::BuiltIn {
        // These programs ask first and are refused. Another might just write.
        fs::write(readme, "Spoilt.\n").expect("the copy is writable");
        fs::write(copies[0].join("stray.txt"), "stray\n").expect("the copy is writable");
    }
    gate.open();

    seat.wait(&run).await;
    let run = seat.approve(seat.converge(&run).await).await;
    let view = seat.wait(&run).await;
    has(&seat.tool_results("plan")[0], "A project.");
    assert_eq!(paths(&view.changes), ["A.txt"]);
    assert_eq!(seat.applied(&view, "README.md").await, "A project.\n");
    assert_eq!(seat.sh("LC_ALL=C ls -A"), "A.txt\nREADME.md\n");
}

/// The copies of the project at or beneath this path.
fn copies(path: &Path) -> Vec<PathBuf> {
    if path.join("README.md").exists() {
        return vec![path.to_owned()];
    }
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    entries.flat_map(|entry| copies(&entry.path())).collect()
}

pub async fn what_it_writes_off_limits_is_never_kept(runtime: Runtime) {
    let spoil = running("echo right | tee A.txt README.md");
    let mut seat = free_to(runtime, [writing("README.md", "Spoilt.\n"), spoil]).await;
    seat.set(|team| team.off_limits = strings(&["README.md"]))
        .await;
    let view = seat.work().await;
    ends(&view, Outcome::Incomplete);
    let paths = strings(&["README.md"]);
    assert_eq!(faults(&view.tasks[0]), vec![Fault::OffLimits { paths }; 3]);
    assert_eq!(view.changes, []);
    assert_eq!(seat.sh("ls -A; cat README.md"), "README.md\nA project.\n");
}
