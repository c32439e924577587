//! Finds the sandbox that works on this machine, by running a command in it.

use std::{env, fs, path::PathBuf, time::Duration};

use convene_process::{Ending, Isolation, Launch, Mechanism, Output, find_program, user_env};
use convene_protocol::{FolderError, Sandbox};
use tokio::sync::OnceCell;

use super::{bubblewrap, landlock, seatbelt, token::TrialFolder};
use crate::error::Result;

const LIMIT: Duration = Duration::from_secs(20);
/// Ubuntu sets it to 1 from 24.04.
const APPARMOR_SWITCH: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// Found once. `CONVENE_SANDBOX=none` turns it off, and `bubblewrap` takes no other.
pub async fn sandbox() -> Sandbox {
    found().await.0
}

/// Why no full sandbox is in force, or not this system's usual one, unless the user has turned it off.
pub async fn sandbox_problem() -> Option<FolderError> {
    found().await.1.clone()
}

async fn found() -> &'static (Sandbox, Option<FolderError>) {
    static FOUND: OnceCell<(Sandbox, Option<FolderError>)> = OnceCell::const_new();
    FOUND.get_or_init(find).await
}

async fn find() -> (Sandbox, Option<FolderError>) {
    let chosen = env::var_os("CONVENE_SANDBOX").unwrap_or_default();
    if chosen == "none" {
        return (Sandbox::None, None);
    }
    let problem = match usual().await {
        Ok(Sandbox::RestrictedToken) => {
            return (
                Sandbox::RestrictedToken,
                Some(FolderError::SandboxWritesOnly),
            );
        }
        Ok(sandbox) => return (sandbox, None),
        Err(problem) => Some(problem),
    };
    let may_fall_back = cfg!(target_os = "linux") && chosen != "bubblewrap";
    match may_fall_back && try_out(landlock::trial()).await.is_ok() {
        true => (Sandbox::Landlock, problem),
        false => (Sandbox::None, problem),
    }
}

async fn usual() -> Result<Sandbox> {
    if cfg!(target_os = "macos") {
        return try_out(seatbelt::trial()).await.map(|()| Sandbox::Seatbelt);
    } else if cfg!(windows) {
        let trial = TrialFolder::new();
        let mechanism = trial.prepare().map_err(failed)?;
        run(mechanism, TrialFolder::SCRIPT, trial.folder()).await?;
        return trial.judge().map(|()| Sandbox::RestrictedToken);
    } else if !cfg!(target_os = "linux") {
        return Err(FolderError::NoSandbox);
    }
    let program = find_program("bwrap").await;
    match try_out(bubblewrap::trial(
        program.ok_or(FolderError::SandboxMissing)?,
    ))
    .await
    {
        Ok(()) => Ok(Sandbox::Bubblewrap),
        Err(_) if fs::read_to_string(APPARMOR_SWITCH).is_ok_and(|it| it.trim() == "1") => {
            Err(FolderError::SandboxBlocked)
        }
        Err(error) => Err(error),
    }
}

async fn try_out(mechanism: Mechanism) -> Result<()> {
    run(mechanism, "true", "/".into()).await
}

async fn run(mechanism: Mechanism, script: &str, folder: PathBuf) -> Result<()> {
    let launch = Launch {
        isolation: Isolation {
            mechanism,
            proxy: None,
        },
        script: script.into(),
        folder,
        variables: convene_process::variables(user_env::search_path().await, &[]),
        ending: Ending::Kill,
        watchdog: None,
    };
    let ran = convene_process::run(script, launch, LIMIT, Output::default(), ()).await;
    let result = ran
        .map_err(failed)?
        .result(script, convene_documents::decode_lines);
    match result.passed() {
        true => Ok(()),
        false => Err(failed_for(format!("{:?} {}", result.exit, result.output))),
    }
}

fn failed(error: FolderError) -> FolderError {
    match error {
        FolderError::CannotRun { cause, .. } | FolderError::Io { cause, .. } => failed_for(cause),
        error => error,
    }
}

fn failed_for(cause: String) -> FolderError {
    tracing::warn!(cause, "a sandbox does not work here");
    FolderError::SandboxFailed { cause }
}
