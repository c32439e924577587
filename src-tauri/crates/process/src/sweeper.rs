//! Ends what has left its command's process group, as `timeout`, `setsid` and daemons do.
//!
//! A sandbox has a PID namespace for that. Without one, Linux shows each process's environment,
//! so a command's processes are known by a variable that only they inherit.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    io,
    process::{self, Stdio},
    sync::atomic::{AtomicU64, Ordering},
    time::{SystemTime, UNIX_EPOCH},
};

use convene_platform::process::set_apart;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

use crate::{Ending, Launch};

/// Waits for its input to close, which it does however the app ends. A line before that names a group
/// to kill. It looks more than once, since a process may have forked meanwhile.
const SWEEP: &str = r#"read -r group && { read -r _; kill -s KILL -- "-$group"; }
for _ in 1 2 3 4 5 6 7 8 9 10; do
  found=$(grep -lsF "$1=" /proc/[0-9]*/environ)
  [ -n "$found" ] || exit 0
  for file in $found; do pid=${file#/proc/}; kill -s KILL "${pid%/environ}"; done
done"#;

/// Sweeps when it is dropped, if not before.
pub(super) struct Sweeper(Option<Child>);

impl Sweeper {
    /// Marks `launch`, where that is needed and can be done.
    pub fn for_command(launch: &mut Launch) -> io::Result<Self> {
        let is_needed = launch.isolation.wrapper().is_empty() && launch.ending == Ending::Kill;
        if !(is_needed && cfg!(target_os = "linux")) {
            return Ok(Self(None));
        }
        Self::start(&mut launch.variables)
    }

    /// Adds its mark to `variables`.
    pub fn start(variables: &mut BTreeMap<OsString, OsString>) -> io::Result<Self> {
        if !cfg!(unix) {
            return Ok(Self(None));
        }
        let mark = unique_name();
        let mut command = Command::new("/bin/sh");
        (command.args(["-c", SWEEP, "sh", &mark]))
            .current_dir("/")
            .env_clear()
            // It runs outside the sandbox, and a command's own PATH leads into its copy.
            .envs(env::var_os("PATH").map(|path| ("PATH", path)))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        set_apart(&mut command);
        variables.insert(mark.into(), "1".into());
        command.spawn().map(Some).map(Self)
    }

    /// Makes it the lifeline of a process group that has none of its own.
    pub async fn take_on(&mut self, group: u32) -> io::Result<()> {
        match self.0.as_mut().and_then(|child| child.stdin.as_mut()) {
            Some(input) => input.write_all(format!("{group}\n").as_bytes()).await,
            None => Ok(()),
        }
    }

    pub async fn sweep(self) -> io::Result<()> {
        match self.0 {
            // Waiting closes its input.
            Some(mut child) => child.wait().await.map(drop),
            None => Ok(()),
        }
    }
}

/// A new mark. It is a variable's name and not its value, so that a Convene inside a command keeps the outer one's.
fn unique_name() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    format!(
        "CONVENE_COMMAND_{}_{}_{}",
        process::id(),
        now.unwrap_or_default().as_nanos(),
        COUNT.fetch_add(1, Ordering::Relaxed)
    )
}
