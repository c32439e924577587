//! A shell or a program, and all that it starts, as one thing that is killed when it is dropped.

use std::{collections::BTreeMap, ffi::OsString, io, path::PathBuf, process::Stdio};

use convene_platform::process::{Script, grouped, shell};
use convene_protocol::Exit;
use process_wrap::tokio::ChildWrapper;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

use crate::{Ending, Isolation, Watchdog, network::ProxyGuard};

/// A shell line to start, and how.
pub struct Launch {
    pub isolation: Isolation,
    pub script: String,
    pub folder: PathBuf,
    pub variables: BTreeMap<OsString, OsString>,
    pub ending: Ending,
    pub watchdog: Option<Watchdog>,
}

pub(crate) struct Child {
    child: Box<dyn ChildWrapper>,
    ending: Ending,
    /// Closes when the app ends, however it ends.
    _lifeline: Option<ChildStdin>,
    proxy: Option<ProxyGuard>,
}

impl Child {
    /// The pipe carries standard output and error together.
    pub fn shell(launch: &Launch) -> io::Result<(Self, ChildStdout)> {
        let mut command = shell(&Script {
            text: &launch.script,
            folder: &launch.folder,
            wrapper: launch.isolation.wrapper(),
            ending: launch.ending,
        })?;
        (command.command_mut().env_clear().envs(&launch.variables))
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let (mut child, proxy) = launch.isolation.spawn(command)?;
        let (lifeline, pipe) = (child.stdin().take(), child.stdout().take());
        Ok((
            Self {
                child,
                ending: launch.ending,
                _lifeline: lifeline,
                proxy,
            },
            pipe.ok_or(io::ErrorKind::BrokenPipe)?,
        ))
    }

    /// Starts a program with pipes. Its input cannot be a lifeline, so a sweeper must be told its group.
    pub fn piped(
        mut command: Command,
        isolation: &Isolation,
    ) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        (command.stdin(Stdio::piped()))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let (child, proxy) = isolation.spawn(grouped(command))?;
        let mut process = Self {
            child,
            ending: Ending::Kill,
            _lifeline: None,
            proxy,
        };
        let child = &mut process.child;
        let (input, output) = (child.stdin().take(), child.stdout().take());
        match (input, output, child.stderr().take()) {
            (Some(input), Some(output), Some(errors)) => Ok((process, input, output, errors)),
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    /// The process's id, which on Unix is also its group's.
    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    pub fn proxy_port(&self) -> Option<u16> {
        self.proxy.as_ref().map(|it| it.port)
    }

    /// Waits for the first process alone, not for what it left in the background.
    pub async fn wait(&mut self) -> io::Result<Exit> {
        let status = self.child.inner_mut().wait().await?;
        Ok(status
            .code()
            .map_or(Exit::Killed, |code| Exit::Code { code }))
    }
}

impl Drop for Child {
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
