//! A shell or a program, and all that it starts, as one thing that is killed when it is dropped.

use std::{io, process::Stdio};

use convene_protocol::Exit;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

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

    /// Its input is the caller's and cannot be a lifeline, so a sweeper must be told its group.
    pub fn piped(mut command: Command) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        (command.stdin(Stdio::piped()))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut process = Self {
            child: grouped(command).spawn()?,
            ending: Ending::Kill,
            _lifeline: None,
        };
        let child = &mut process.child;
        let (input, output) = (child.stdin().take(), child.stdout().take());
        match (input, output, child.stderr().take()) {
            (Some(input), Some(output), Some(errors)) => Ok((process, input, output, errors)),
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    /// On Unix, also the number of its group.
    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    /// Waits for the first process alone, not for what it left in the background.
    pub async fn wait(&mut self) -> io::Result<Exit> {
        let status = self.child.inner_mut().wait().await?;
        Ok(status
            .code()
            .map_or(Exit::Killed, |code| Exit::Code { code }))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.ending == Ending::HangUp {
            return;
        }
        // A lifeline is still open, so its watcher keeps the group's number from being reused.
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
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", &watched, "sh"])
        .args(&launch.wrapper)
        .args(["/bin/sh", "-c", ANNOUNCED, "sh"])
        .args([shell, "-c", &launch.script]);
    grouped(command)
}

/// In a session of its own, and so without the app's terminal.
#[cfg(unix)]
fn grouped(command: Command) -> CommandWrap {
    let mut command = CommandWrap::from(command);
    command.wrap(process_wrap::tokio::ProcessSession);
    command
}

#[cfg(windows)]
fn shell(launch: &Launch) -> CommandWrap {
    let mut command = Command::new("cmd");
    command.raw_arg(format!(
        "/d /s /c \"cmd /d /s /c ^\"{}^\" 2>&1\"",
        escaped(&launch.script)
    ));
    grouped(command)
}

/// Windows ends a job when its last handle closes, so it needs no lifeline.
#[cfg(windows)]
fn grouped(command: Command) -> CommandWrap {
    use process_wrap::tokio::{CreationFlags, JobObject, KillOnDrop};
    const NO_WINDOW: u32 = 0x0800_0000;
    let mut command = CommandWrap::from(command);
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
