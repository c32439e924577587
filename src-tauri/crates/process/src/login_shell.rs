//! Asks the user's login shell what its start-up files export.

use std::{collections::BTreeMap, env, ffi::OsString, io, process::Stdio, thread, time::Duration};

use convene_platform::process::{Script, shell};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader},
    runtime,
    time::timeout,
};

use crate::{Ending, output::LAST_WORDS};

const TIME_LIMIT: Duration = Duration::from_secs(10);
const MAX_BYTES: u64 = 8 << 20;
/// Start-up files print too, so the variables stand between two of these.
const MARK: &str = "convene-variables";
/// Holds the command for the shell. Start-up files can tell by it who is asking.
const COMMAND_VARIABLE: &str = "CONVENE_READING_ENVIRONMENT";

/// Blocks. There are none on Windows, or without `SHELL`.
pub(super) fn variables() -> io::Result<BTreeMap<OsString, OsString>> {
    if !cfg!(unix) || env::var_os("SHELL").is_none_or(|shell| shell.is_empty()) {
        return Ok(BTreeMap::new());
    }
    // On a runtime of its own, since the caller may be blocking the only thread of another.
    let asking = thread::Builder::new().spawn(|| {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        runtime?.block_on(ask())
    });
    (asking?.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

async fn ask() -> io::Result<BTreeMap<OsString, OsString>> {
    // One program with one quoted argument means the same in every shell, fish included.
    let command =
        format!(r#"/bin/sh -c 'printf "\0{MARK}\0" && /usr/bin/env -0 && printf "{MARK}\0"'"#);
    let mut login = shell(&Script {
        text: &format!(r#""$SHELL" -i -l -c "${COMMAND_VARIABLE}" 2>/dev/null"#),
        folder: &env::temp_dir(),
        wrapper: &[],
        // Its start-up files may hold a lock, as pyenv's do, that every later terminal waits for.
        ending: Ending::HangUp,
    })?;
    (login.command_mut().env(COMMAND_VARIABLE, command))
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut process = login.spawn()?;
    let _lifeline = process.stdin().take();
    let mut pipe = process.stdout().take().ok_or(io::ErrorKind::BrokenPipe)?;
    let variables = timeout(TIME_LIMIT, read(&mut pipe)).await??;
    if !matches!(
        timeout(LAST_WORDS, process.inner_mut().wait()).await,
        Ok(Ok(_))
    ) {
        tracing::debug!("the login shell did not end by itself");
    }
    Ok(variables)
}

/// Stops at the second mark, since a daemon that the shell started may keep the pipe open.
async fn read(pipe: impl AsyncRead + Unpin) -> io::Result<BTreeMap<OsString, OsString>> {
    let mut entries = BufReader::new(pipe.take(MAX_BYTES)).split(0);
    let mut variables = None;
    while let Some(entry) = entries.next_segment().await? {
        // What is not Unicode is no key, address or setting that could be used.
        let Ok(entry) = String::from_utf8(entry) else {
            continue;
        };
        if entry == MARK {
            match variables {
                Some(variables) => return Ok(variables),
                None => variables = Some(BTreeMap::new()),
            }
        } else if let (Some(variables), Some((name, value))) =
            (&mut variables, entry.split_once('='))
        {
            variables.insert(name.into(), value.into());
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}
