//! The processes of a program whose script notes their ids in `started`, in its home folder.

use std::{fs, path::Path, process::Command, time::Duration};

use tokio::time::sleep;

use crate::support::process::{kill, soon};

pub trait Started {
    fn home(&self) -> &Path;

    /// The ids of all its processes so far, oldest first.
    fn started(&self) -> Vec<String> {
        let ids = fs::read_to_string(self.home().join("started")).unwrap_or_default();
        ids.lines().map(str::to_owned).collect()
    }

    fn all_ended(&self) -> impl Future<Output = ()> {
        let is_running = |id: &String| {
            let state = Command::new("ps").args(["-o", "stat=", "-p", id]).output();
            let state = state.expect("ps runs").stdout;
            !matches!(state.trim_ascii().first(), None | Some(b'Z'))
        };
        soon("the program to end", async move {
            while self.started().iter().any(is_running) {
                sleep(Duration::from_millis(50)).await;
            }
        })
    }

    /// Kills the latest of them.
    fn kill(&self) {
        let id = self.started().pop().expect("it has been started");
        assert!(kill("KILL", &id), "it had already ended");
    }
}
