//! The processes of a program, which are known by a variable. In a sandbox, a process does not know its own id.

use std::{path::Path, process::Command, time::Duration};

use tokio::time::sleep;

use crate::support::process::{kill, soon};

/// The ids of the living processes with this text in their command or their environment.
pub fn processes_with(text: &str) -> Vec<String> {
    let listed = Command::new("ps")
        .args(["axeww", "-o", "pid=,command="])
        .output();
    let listed = listed.expect("ps runs").stdout;
    let listed = String::from_utf8_lossy(&listed);
    let lines = listed.lines().filter(|line| line.contains(text));
    lines
        .filter_map(|it| Some(it.split_whitespace().next()?.to_owned()))
        .collect()
}

/// Says whether there were any.
pub fn signal_all(signal: &str, text: &str) -> bool {
    processes_with(text)
        .iter()
        .filter(|id| kill(signal, id))
        .count()
        > 0
}

pub trait Started {
    /// The test has made it, so no other process has it.
    fn home(&self) -> &Path;

    fn variable(&self) -> String {
        format!("HOME={}", self.home().display())
    }

    fn all_ended(&self) -> impl Future<Output = ()> {
        soon("the program to end", async move {
            while !processes_with(&self.variable()).is_empty() {
                sleep(Duration::from_millis(50)).await;
            }
        })
    }

    fn kill(&self) {
        assert!(signal_all("KILL", &self.variable()), "it had already ended");
    }
}
