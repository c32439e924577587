//! Runs a test in a process that has none of the developer's variables and, on Linux, only loopback.

use std::{env, process::Stdio, thread};

use tokio::process::Command;

use crate::support::process::{Process, patience};

const MARK: &str = "CONVENE_TEST_OFFLINE";
const KEPT: [&str; 3] = ["HOME", "PATH", "CONVENE_TEST_PATIENCE"];

pub(super) fn is_offline() -> bool {
    env::var_os(MARK).is_some()
}

/// Starts the calling test again in such a process, with these variables, and runs `test` there.
pub async fn offline(variables: &[(&str, &str)], test: impl Future<Output = ()>) {
    if is_offline() {
        return test.await;
    }
    let binary = env::current_exe().expect("the test binary");
    let mut command = match cfg!(target_os = "linux") {
        true => {
            let mut command = Command::new("bwrap");
            command.args(["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]);
            command.arg(binary);
            command
        }
        false => Command::new(binary),
    };
    let thread = thread::current();
    let name = thread.name().expect("a test's thread has its name");
    command
        .args(["--include-ignored", "--exact", name])
        .stdin(Stdio::null())
        .env_clear()
        .envs(KEPT.iter().filter_map(|it| Some((it, env::var_os(it)?))))
        .envs(variables.iter().copied())
        .env(MARK, "1");
    let ended = Process::start(&mut command).end_within(3 * patience());
    ended.await.exits(0).prints(" 1 passed");
}
