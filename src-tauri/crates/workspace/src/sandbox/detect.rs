//! Finds the sandbox that works on this machine, by running a command in it.

use std::{env, fs, time::Duration};

use convene_process::{Ending, Isolation, Launch, Mechanism, Output, find_program, user_env};
use convene_protocol::{FolderError, Sandbox};
use tokio::sync::OnceCell;

use super::{bubblewrap, landlock, seatbelt};
use crate::error::Result;

const LIMIT: Duration = Duration::from_secs(20);
/// Ubuntu sets it to 1 from 24.04.
const APPARMOR_SWITCH: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// Found once. `CONVENE_SANDBOX=none` turns it off, and `bubblewrap` takes no other.
pub async fn sandbox() -> Sandbox {
    found().await.0
}

/// Why this system's usual sandbox is not in force, unless it is or the user has turned it off.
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
    let launch = Launch {
        isolation: Isolation {
            mechanism,
            proxy: None,
        },
        script: "true".into(),
        folder: "/".into(),
        variables: convene_process::variables(user_env::search_path().await, &[]),
        ending: Ending::Kill,
        watchdog: None,
    };
    let ran = convene_process::run("true", launch, LIMIT, Output::default(), ()).await;
    let cause = match ran.map(|ran| ran.result("true", convene_documents::decode_lines)) {
        Ok(result) if result.passed() => return Ok(()),
        Ok(result) => format!("{:?} {}", result.exit, result.output),
        Err(FolderError::CannotRun { cause, .. } | FolderError::Io { cause, .. }) => cause,
        Err(error) => return Err(error),
    };
    tracing::warn!(cause, "a sandbox does not work here");
    Err(FolderError::SandboxFailed { cause })
}
