//! A shell and all that it starts, as one thing that is killed when it is dropped.

use std::{
    io,
    process::{ExitStatus, Stdio},
};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStdin, ChildStdout};

use super::{Ending, Launch};

pub(super) struct Process {
    child: Box<dyn ChildWrapper>,
    ending: Ending,
    /// Closes when the app ends, however it ends.
    _lifeline: Option<ChildStdin>,
}

impl Process {
    /// The pipe carries standard output and error together.
    pub fn start(launch: Launch) -> io::Result<(Self, ChildStdout)> {
        let mut command = shell(&launch);
        (command
            .command_mut()
            .current_dir(&launch.folder)
            .env_clear()
            .envs(&launch.variables))
        .stdin(if cfg!(unix) {
            Stdio::piped()
        } else {
            Stdio::null()
        })
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
        let mut child = if launch.wrapper.is_empty() {
            command.spawn()?
        } else {
            crate::sandbox::spawn_scoped(|| command.spawn())?
        };
        let (lifeline, pipe) = (child.stdin().take(), child.stdout().take());
        Ok((
            Self {
                child,
                ending: launch.ending,
                _lifeline: lifeline,
            },
            pipe.ok_or(io::ErrorKind::BrokenPipe)?,
        ))
    }

    /// Waits for the shell alone, not for what it left in the background.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.ending == Ending::HangUp {
            return;
        }
        // The lifeline is still open, so its watcher keeps the group's number from being reused.
        if let Err(error) = self.child.start_kill() {
            tracing::debug!(%error, "nothing was left to kill");
        }
    }
}

#[cfg(unix)]
fn shell(launch: &Launch) -> CommandWrap {
    let warning = match launch.ending {
        Ending::Kill => "",
        Ending::HangUp => "kill -s HUP 0; sleep 2;",
    };
    // Leaves a watcher in the process group, which kills the group when the lifeline closes.
    let watched = format!(
        r#"exec 3<&0 </dev/null 2>&1
( (trap '' HUP INT TERM; read -r _ <&3; {warning} kill -s KILL 0) >/dev/null 2>&1 & )
"$@" 3<&-
exit $?"#
    );
    /// Runs inside the sandbox, and so shows that it has been set up.
    const ANNOUNCED: &str = r#"printf '\002'; exec "$@""#;
    // Models write for bash.
    let shell = if std::path::Path::new("/bin/bash").exists() {
        "/bin/bash"
    } else {
        "/bin/sh"
    };
    let mut command = CommandWrap::with_new("/bin/sh", |command| {
        command
            .args(["-c", &watched, "sh"])
            .args(&launch.wrapper)
            .args(["/bin/sh", "-c", ANNOUNCED, "sh"])
            .args([shell, "-c", &launch.script]);
    });
    command.wrap(process_wrap::tokio::ProcessSession);
    command
}

/// Windows ends a job when its last handle closes, so it needs no lifeline.
#[cfg(windows)]
fn shell(launch: &Launch) -> CommandWrap {
    use process_wrap::tokio::{CreationFlags, JobObject, KillOnDrop};
    const NO_WINDOW: u32 = 0x0800_0000;
    let mut command = CommandWrap::with_new("cmd", |command| {
        command.raw_arg(format!(
            "/d /s /c \"cmd /d /s /c ^\"{}^\" 2>&1\"",
            escaped(&launch.script)
        ));
    });
    command
        .wrap(CreationFlags(NO_WINDOW))
        .wrap(KillOnDrop)
        .wrap(JobObject);
    command
}

/// Keeps the outer `cmd`, which only joins the two streams, from reading the script.
#[cfg(windows)]
fn escaped(script: &str) -> String {
    let escape = |c: char| {
        "^\"&|<>()%"
            .contains(c)
            .then_some('^')
            .into_iter()
            .chain([c])
    };
    script.chars().flat_map(escape).collect()
}
