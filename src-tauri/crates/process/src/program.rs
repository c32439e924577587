//! A program that the app talks to over its standard streams: a coding agent or an MCP server.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    io,
    path::{Path, PathBuf},
};

use convene_protocol::Exit;
use tokio::{
    io::AsyncReadExt,
    process::{ChildStderr, ChildStdin, ChildStdout, Command},
    sync::{oneshot, watch},
    time::timeout,
};

use crate::{
    Isolation, Output, Watchdog,
    child::Child,
    output::LAST_WORDS,
    sweeper::Sweeper,
    user_env::{self, search_path},
    variables::{DESKTOP, variables},
};

#[derive(Clone, Default, Hash)]
pub struct Program {
    /// Its name or path, then its arguments, which no shell reads.
    pub command: Vec<String>,
    pub folder: PathBuf,
    /// It inherits neither these nor others that look like credentials.
    pub hidden_variables: Vec<String>,
    /// Variables of the user's that it gets all the same.
    pub inherited: Vec<String>,
    /// These come last, and may replace `PATH`.
    pub variables: BTreeMap<String, String>,
}

/// A program that has been found, with all its variables. A sandbox fills in the rest.
pub struct Located {
    pub file: PathBuf,
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    pub variables: BTreeMap<OsString, OsString>,
    pub isolation: Isolation,
    pub watchdog: Option<Watchdog>,
}

/// The program, its input and its output.
pub type Started = (Running, ChildStdin, ChildStdout);

/// The program and all that it starts end when this is dropped, and when the app is killed.
pub struct Running {
    /// Where on its loopback it finds its proxy, if it has one.
    pub proxy_port: Option<u16>,
    status: watch::Receiver<Status>,
    wanted: oneshot::Sender<()>,
}

#[derive(Default)]
struct Status {
    errors: Output,
    exit: Option<Exit>,
}

impl Program {
    /// Outside any sandbox.
    pub async fn start(self) -> io::Result<Started> {
        self.locate().await?.start(()).await
    }

    /// Fails with [`io::ErrorKind::NotFound`] if there is no such program.
    pub async fn locate(self) -> io::Result<Located> {
        let Some((name, arguments)) = self.command.split_first() else {
            let cause = "the command is empty";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        };
        let mut variables = self.environment(search_path().await);
        for (name, value) in &self.variables {
            variables.insert(key(name), value.into());
        }
        let (name, folder) = (name.clone(), self.folder.clone());
        let path = variables.get(OsStr::new("PATH")).cloned();
        let file = tokio::task::spawn_blocking(move || locate(&name, path, &folder)).await??;
        Ok(Located {
            file,
            arguments: arguments.to_vec(),
            folder: self.folder,
            variables,
            isolation: Isolation::default(),
            watchdog: None,
        })
    }

    fn environment(&self, search_path: &OsStr) -> BTreeMap<OsString, OsString> {
        let filtered = variables(search_path, &self.hidden_variables).into_iter();
        let mut variables: BTreeMap<_, _> =
            filtered.map(|(name, value)| (key(name), value)).collect();
        // It may keep its sign-in in the keychain or open a browser, and some would not under CI.
        variables.remove(OsStr::new("CI"));
        let named = self.inherited.iter().map(|name| name.trim());
        for name in named.chain(DESKTOP.iter().copied()) {
            if let Some(value) = user_env::var_os(name) {
                variables.entry(key(name)).or_insert(value);
            }
        }
        variables
    }
}

/// Windows ignores the letter case of a variable's name.
fn key(name: impl AsRef<OsStr>) -> OsString {
    if cfg!(windows) {
        name.as_ref().to_ascii_uppercase()
    } else {
        name.as_ref().to_owned()
    }
}

/// Finds a program. On Windows it finds `npx.cmd` for `npx`, which starting a process by name does not.
fn locate(name: &str, search_path: Option<OsString>, folder: &Path) -> io::Result<PathBuf> {
    // The system would report this as if the program were missing.
    if !folder.is_dir() {
        let cause = format!("{} is not a folder", folder.display());
        return Err(io::Error::new(io::ErrorKind::NotADirectory, cause));
    }
    let folder = std::path::absolute(folder)?;
    which::which_in(name, search_path, &folder).map_err(|_| {
        let (kind, cause) = if name.contains(std::path::is_separator) && folder.join(name).exists()
        {
            (io::ErrorKind::PermissionDenied, "is not executable")
        } else {
            (io::ErrorKind::NotFound, "was not found")
        };
        io::Error::new(kind, format!("{name} {cause}"))
    })
}

impl Located {
    /// `held` is kept until its processes have gone.
    pub async fn start(mut self, held: impl Send + 'static) -> io::Result<Started> {
        let wrapper = self.isolation.wrapper();
        if !wrapper.is_empty() {
            for name in DESKTOP {
                self.variables.remove(OsStr::new(name));
            }
        }
        let mut sweeper = Sweeper::start(&mut self.variables)?;
        // Given the full name of a `.cmd` shim, the standard library quotes arguments for `cmd`.
        let words = [wrapper, &[self.file.into()]].concat();
        let mut command = Command::new(&words[0]);
        (command.args(&words[1..]).args(self.arguments))
            .current_dir(self.folder)
            .env_clear()
            .envs(self.variables);
        let (process, input, output, errors) = Child::piped(command, &self.isolation)?;
        if let Some(group) = process.id() {
            sweeper.take_on(group).await?;
        }
        let proxy_port = process.proxy_port();
        let (report, status) = watch::channel(Status::default());
        let (wanted, dropped) = oneshot::channel();
        tokio::spawn(async move {
            let _held = held;
            supervise(process, sweeper, self.watchdog, errors, report, dropped).await;
        });
        Ok((
            Running {
                proxy_port,
                status,
                wanted,
            },
            input,
            output,
        ))
    }
}

impl Running {
    /// Waits until it has ended by itself, what it started has gone, and its errors have been read.
    pub async fn exited(&self) -> Exit {
        exit(self.status.clone()).await
    }

    pub fn has_exited(&self) -> bool {
        self.status.borrow().exit.is_some()
    }

    /// Like dropping it, but waits until its processes have been killed.
    pub async fn end(self) {
        drop(self.wanted);
        exit(self.status).await;
    }

    /// The end of what it has written to standard error, without terminal codes.
    pub fn error_output(&self) -> String {
        self.status.borrow().errors.last_words()
    }
}

async fn exit(mut status: watch::Receiver<Status>) -> Exit {
    let ended = status.wait_for(|status| status.exit.is_some()).await;
    // The supervisor is only ever cancelled by the runtime shutting down, which kills the program.
    (ended.ok().and_then(|status| status.exit)).unwrap_or(Exit::Killed)
}

async fn supervise(
    mut process: Child,
    sweeper: Sweeper,
    watchdog: Option<Watchdog>,
    mut errors: ChildStderr,
    report: watch::Sender<Status>,
    dropped: oneshot::Receiver<()>,
) {
    let reading = async {
        read(&mut errors, &report).await?;
        std::future::pending().await
    };
    let overrun = Watchdog::overrun(watchdog.as_ref(), process.id(), true);
    let exit = tokio::select! {
        exit = process.wait() => exit,
        exit = overrun => Ok(exit),
        failed = reading => failed,
        _ = dropped => Ok(Exit::Killed),
    };
    let exit = exit.inspect_err(|error| tracing::warn!(%error, "lost sight of a program"));
    drop(process);
    if let Err(error) = sweeper.sweep().await {
        tracing::warn!(%error, "what a program started may still be running");
    }
    if !matches!(
        timeout(LAST_WORDS, read(&mut errors, &report)).await,
        Ok(Ok(()))
    ) {
        tracing::warn!("a process left its program's group and is still running");
    }
    report.send_modify(|status| status.exit = Some(exit.unwrap_or(Exit::Killed)));
}

async fn read(errors: &mut ChildStderr, report: &watch::Sender<Status>) -> io::Result<()> {
    let mut buffer = vec![0; 16 << 10];
    loop {
        match errors.read(&mut buffer).await? {
            0 => return Ok(()),
            count => report.send_modify(|status| status.errors.push(&buffer[..count])),
        }
    }
}
