//! Runs a process to its end, and leaves nothing of it behind.

use std::{
    future::pending,
    io,
    panic::resume_unwind,
    time::{Duration, Instant},
};

use convene_protocol::{CheckResult, Exit, FolderError, Reach};
use tokio::{process::ChildStdout, sync::oneshot, time::timeout};

use crate::{Launch, Output, Watchdog, child::Child, output::LAST_WORDS, sweeper::Sweeper};

/// How a command went.
pub struct CommandResult {
    pub exit: Exit,
    pub output: Output,
    /// The hosts that it tried and was refused.
    pub unreached: Vec<Reach>,
    took: Duration,
}

pub(crate) enum RunError {
    /// Nothing of the command has run.
    NotBegun(String),
    /// Its output or its end could not be read.
    Lost(io::Error),
}

impl CommandResult {
    /// `text_of` decodes output, and takes the secrets out of it.
    pub fn result(self, command: &str, text_of: impl Fn(&[u8]) -> String) -> CheckResult {
        let has_failed = self.exit != Exit::Code { code: 0 };
        CheckResult {
            command: command.to_owned(),
            exit: self.exit,
            millis: self.took.as_millis() as u64,
            output: self.output.text(text_of),
            tests: Default::default(),
            unreached: if has_failed {
                self.unreached
            } else {
                Vec::new()
            },
        }
    }
}

/// `command` is what errors call it. `held` is kept until the processes have gone, even if this
/// future is dropped before that.
pub async fn run(
    command: &str,
    launch: Launch,
    limit: Duration,
    output: Output,
    held: impl Send + 'static,
) -> Result<CommandResult, FolderError> {
    let (_waiting, dropped) = oneshot::channel();
    let watched = tokio::spawn(async move {
        let _held = held;
        watch(Spawned::new(launch)?, limit, dropped, output).await
    });
    // A task is only ever cancelled by the runtime shutting down.
    let watched = watched.await.map_err(|error| match error.try_into_panic() {
        Ok(panic) => resume_unwind(panic),
        Err(_) => FolderError::Released,
    });
    watched?.map_err(|fault| fault.of(command))
}

impl RunError {
    pub(crate) fn of(self, command: &str) -> FolderError {
        let command = command.to_owned();
        match self {
            Self::NotBegun(cause) => FolderError::CannotRun { command, cause },
            Self::Lost(error) => FolderError::Io {
                path: command,
                cause: error.to_string(),
            },
        }
    }
}

/// A command that has just been started.
pub(crate) struct Spawned {
    pub child: Child,
    pipe: ChildStdout,
    sweeper: Sweeper,
    launch: Launch,
    started: Instant,
}

impl Spawned {
    pub fn new(mut launch: Launch) -> Result<Self, RunError> {
        let started = Instant::now();
        let not_begun = |error: io::Error| RunError::NotBegun(error.to_string());
        let sweeper = Sweeper::for_command(&mut launch).map_err(not_begun)?;
        let (child, pipe) = Child::shell(&launch).map_err(not_begun)?;
        Ok(Self {
            child,
            pipe,
            sweeper,
            launch,
            started,
        })
    }
}

pub(crate) async fn watch(
    spawned: Spawned,
    limit: Duration,
    dropped: oneshot::Receiver<()>,
    mut output: Output,
) -> Result<CommandResult, RunError> {
    let Spawned {
        mut child,
        mut pipe,
        sweeper,
        launch,
        started,
    } = spawned;
    let is_wrapped = !launch.isolation.wrapper().is_empty();
    let watchdog = launch.watchdog;
    let overrun = Watchdog::overrun(watchdog.as_ref(), child.id(), is_wrapped);
    let ending = async {
        tokio::select! {
            exit = child.wait() => exit,
            exit = overrun => Ok(exit),
            () = tokio::time::sleep(limit) => Ok(Exit::TimedOut),
            _ = dropped => io::Result::Ok(Exit::Killed),
        }
    };
    let reading = async {
        output.read(&mut pipe).await?;
        pending().await
    };
    let exit = tokio::select! {
        exit = ending => exit,
        failed = reading => failed,
    };
    let mut exit = exit.map_err(RunError::Lost)?;
    drop(child);
    let last_words = async { tokio::try_join!(sweeper.sweep(), output.read(&mut pipe)) };
    match timeout(LAST_WORDS, last_words).await {
        Ok(read) => read.map(drop).map_err(RunError::Lost)?,
        Err(_) => tracing::warn!("a process left its command's group and is still running"),
    }
    // A sandbox that fails must not pass for a check that fails.
    if is_wrapped && !output.has_begun && matches!(exit, Exit::Code { .. }) {
        return Err(RunError::NotBegun(output.last_words()));
    }
    // A small disk fills up between two looks.
    if let (Some(watchdog), Exit::Code { .. }) = (&watchdog, exit) {
        exit = watchdog.disk_overrun().await.unwrap_or(exit);
    }
    let unreached = match &launch.isolation.proxy {
        Some(proxy) if exit != (Exit::Code { code: 0 }) => proxy.take_unreached().await,
        _ => Vec::new(),
    };
    Ok(CommandResult {
        exit,
        output,
        unreached,
        took: started.elapsed(),
    })
}
