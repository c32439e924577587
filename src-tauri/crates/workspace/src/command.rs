//! Runs a process to its end, and leaves nothing of it behind.

mod login_shell;
mod output;
mod process;
mod program;
mod sweeper;
pub mod user_env;
mod variables;

use std::{
    collections::BTreeMap,
    ffi::OsString,
    io,
    path::PathBuf,
    time::{Duration, Instant},
};

pub(crate) use convene_platform::process::Ending;
use convene_protocol::{CheckResult, Exit, FolderError};
use tokio::{sync::oneshot, time::timeout};

use self::{output::Output, process::Process, sweeper::Sweeper};
pub use self::{
    output::Transcript,
    program::{Program, Running},
    variables::{find_program, has_program},
};
pub(crate) use self::{user_env::search_path, variables::variables};
use crate::{
    blocking::joined,
    error::{IoContext, Result},
};

/// How long output is awaited from something that has slipped away from its process group.
const LAST_WORDS: Duration = Duration::from_secs(1);

pub(crate) struct Launch {
    /// The program and arguments of a sandbox, which take the shell's after them.
    pub wrapper: Vec<OsString>,
    pub script: String,
    pub folder: PathBuf,
    pub variables: BTreeMap<OsString, OsString>,
    pub ending: Ending,
}

enum Fault {
    /// Nothing of the command has run.
    NotBegun(String),
    /// Its output or its end could not be read.
    Lost(io::Error),
}

/// `held` is kept until the processes have gone, even if this future is dropped before that.
pub(crate) async fn run(
    command: &str,
    launch: Launch,
    limit: Duration,
    held: impl Send + 'static,
) -> Result<CheckResult> {
    Ok(transcribe(command, launch, limit, held, false).await?.0)
}

/// The same, and with `is_wanted` also gives the output unclipped.
pub(crate) async fn transcribe(
    command: &str,
    launch: Launch,
    limit: Duration,
    held: impl Send + 'static,
    is_wanted: bool,
) -> Result<(CheckResult, Transcript)> {
    let started = Instant::now();
    let (_waiting, dropped) = oneshot::channel();
    let watched = tokio::spawn(async move {
        let _held = held;
        watch(launch, limit, dropped, Output::new(is_wanted)).await
    });
    let command = command.to_owned();
    match joined(watched.await)? {
        Ok((exit, mut output)) => {
            let transcript = output.transcript.take().unwrap_or_default();
            let millis = started.elapsed().as_millis() as u64;
            let result = CheckResult {
                command,
                exit,
                millis,
                output: output.text(),
                tests: Default::default(),
            };
            Ok((result, transcript))
        }
        Err(Fault::NotBegun(cause)) => Err(FolderError::CannotRun { command, cause }),
        Err(Fault::Lost(error)) => Err(error).at(command),
    }
}

async fn watch(
    mut launch: Launch,
    limit: Duration,
    dropped: oneshot::Receiver<()>,
    mut output: Output,
) -> Result<(Exit, Output), Fault> {
    let is_wrapped = !launch.wrapper.is_empty();
    let not_begun = |error: io::Error| Fault::NotBegun(error.to_string());
    let sweeper = Sweeper::for_command(&mut launch).map_err(not_begun)?;
    let (mut process, mut pipe) = Process::start(launch).map_err(not_begun)?;
    let ending = async {
        tokio::select! {
            exit = process.wait() => exit,
            () = tokio::time::sleep(limit) => Ok(Exit::TimedOut),
            _ = dropped => io::Result::Ok(Exit::Killed),
        }
    };
    let reading = async {
        output.read(&mut pipe).await?;
        std::future::pending().await
    };
    let exit = tokio::select! {
        exit = ending => exit,
        failed = reading => failed,
    };
    let exit = exit.map_err(Fault::Lost)?;
    drop(process);
    let last_words = async { tokio::try_join!(sweeper.sweep(), output.read(&mut pipe)) };
    match timeout(LAST_WORDS, last_words).await {
        Ok(read) => read.map(drop).map_err(Fault::Lost)?,
        Err(_) => tracing::warn!("a process left its command's group and is still running"),
    }
    // A sandbox that fails must not pass for a check that fails.
    if is_wrapped && !output.has_begun && matches!(exit, Exit::Code { .. }) {
        return Err(Fault::NotBegun(output.text().trim_end().to_owned()));
    }
    Ok((exit, output))
}
