//! A shell or a program, and all that it starts, as one thing that is killed when it is dropped.

use std::{io, process::Stdio};

use convene_platform::process::{Script, grouped, shell, spawn_scoped};
use convene_protocol::Exit;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

use crate::{Ending, Launch};

pub(crate) struct Child {
    child: Box<dyn ChildWrapper>,
    ending: Ending,
    /// Closes when the app ends, however it ends.
    _lifeline: Option<ChildStdin>,
}

impl Child {
    pub fn shell(launch: &Launch) -> io::Result<CommandWrap> {
        let mut command = shell(&Script {
            text: &launch.script,
            folder: &launch.folder,
            wrapper: &launch.wrapper,
            ending: launch.ending,
        })?;
        (command.command_mut().env_clear().envs(&launch.variables))
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        Ok(command)
    }

    /// Starts a [`Self::shell`]. The pipe carries standard output and error together.
    pub fn start(mut command: CommandWrap, launch: &Launch) -> io::Result<(Self, ChildStdout)> {
        let mut child = if launch.wrapper.is_empty() {
            command.spawn()?
        } else {
            spawn_scoped(|| command.spawn())?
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
