//! Runs one of the user's programs with the user's own environment, and asks them nothing.

use std::{io, path::Path, process::Stdio, time::Duration};

use convene_process::{find_program, user_env};
use convene_protocol::{
    ForgeError,
    text::{clip, one_line},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
};

use crate::Result;

const MAX_OUTPUT_BYTES: u64 = 16 << 20;
const MAX_CAUSE_CHARS: usize = 1_500;
/// These would lead git to another repository, or have a tool print more than its answer.
const REMOVED: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GH_FORCE_TTY",
    "GH_DEBUG",
    "GLAB_DEBUG_HTTP",
    "DEBUG",
    "CLICOLOR_FORCE",
];
/// Git's messages are read, so they are to be in English.
const SET: [(&str, &str); 6] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("LANGUAGE", "en"),
    ("NO_COLOR", "1"),
    ("GH_PROMPT_DISABLED", "1"),
    ("GH_NO_UPDATE_NOTIFIER", "1"),
    ("GLAB_CHECK_UPDATE", "false"),
];

pub struct ProgramOutput {
    pub code: Option<i32>,
    pub output: String,
    pub errors: String,
}

impl ProgramOutput {
    pub fn has_succeeded(&self) -> bool {
        self.code == Some(0)
    }

    /// Its output, if it has succeeded and printed any.
    pub fn answer(self) -> Option<String> {
        self.has_succeeded()
            .then(|| self.output.trim().to_owned())
            .filter(|it| !it.is_empty())
    }

    /// What it has said of its failure, less git's advice on commands.
    pub fn cause(&self) -> String {
        let lines = self.errors.lines().map(one_line);
        let lines = lines.filter(|it| {
            !matches!(it.as_str(), "" | "remote:" | "ERROR") && !it.starts_with("hint:")
        });
        clip(&Vec::from_iter(lines).join("\n"), MAX_CAUSE_CHARS)
    }

    /// Whether it never got as far as an answer.
    pub fn is_unreachable(&self) -> bool {
        const SIGNS: [&str; 13] = [
            "could not resolve",
            "failed to connect",
            "couldn't connect",
            "connection refused",
            "connection reset",
            "timed out",
            "timeout",
            "network is unreachable",
            "no route to host",
            "no such host",
            "error connecting to",
            "dial tcp",
            "dial unix",
        ];
        // A tool wraps its message to a width.
        let own =
            Vec::from_iter(self.errors.lines().filter(|it| !it.starts_with("remote:"))).join(" ");
        let own = one_line(&own).to_lowercase();
        SIGNS.iter().any(|sign| own.contains(sign))
    }
}

/// `None` where the program is not installed.
pub async fn run(
    program: &str,
    arguments: &[&str],
    folder: &Path,
    limit: Duration,
) -> Result<Option<ProgramOutput>> {
    let Some(file) = find_program(program).await else {
        return Ok(None);
    };
    let mut command = Command::new(file);
    command
        .args(arguments)
        .current_dir(folder)
        .envs(user_env::vars_os())
        .envs(SET);
    for name in REMOVED {
        command.env_remove(name);
    }
    // `glab` would give any of these as the account that it has on any host.
    if program == "glab" {
        command
            .env_remove("USER")
            .env_remove("GLAB_USER")
            .env_remove("GITLAB_USER");
    }
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    let running = async {
        let mut child = command.spawn()?;
        let (output, errors) =
            tokio::try_join!(read(child.stdout.take()), read(child.stderr.take()))?;
        io::Result::Ok(ProgramOutput {
            code: child.wait().await?.code(),
            output,
            errors,
        })
    };
    let program = program.to_owned();
    match tokio::time::timeout(limit, running).await {
        Ok(Ok(ran)) => Ok(Some(ran)),
        Ok(Err(error)) if error.kind() == io::ErrorKind::FileTooLarge => {
            Err(ForgeError::TooLarge { program })
        }
        Ok(Err(error)) => Err(ForgeError::Failed {
            program,
            cause: error.to_string(),
        }),
        Err(_) => Err(ForgeError::TimedOut { program }),
    }
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<String> {
    let mut bytes = Vec::new();
    pipe.ok_or(io::ErrorKind::BrokenPipe)?
        .take(MAX_OUTPUT_BYTES + 1)
        .read_to_end(&mut bytes)
        .await?;
    match bytes.len() as u64 > MAX_OUTPUT_BYTES {
        true => Err(io::ErrorKind::FileTooLarge.into()),
        false => Ok(String::from_utf8_lossy(&bytes).into_owned()),
    }
}
