use std::{env, io, path::PathBuf, process::Stdio};

use process_wrap::tokio::{CommandWrap, CreationFlags, JobObject, KillOnDrop};
use tokio::process::Command;

use super::{Script, cmd};

/// Without it, each process that the window starts would open a console.
const NO_WINDOW: u32 = 0x0800_0000;

pub fn shell(script: &Script) -> io::Result<CommandWrap> {
    let root = env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
    let system = PathBuf::from(root).join("System32");
    let shell = system.join("cmd.exe");
    let arguments = cmd::arguments(&system, script.text, script.folder)?;
    let mut command;
    if let [launcher, own @ ..] = script.wrapper {
        command = Command::new(launcher);
        command.args(own).arg(shell).arg(arguments);
    } else {
        command = Command::new(shell);
        command.raw_arg(arguments);
    }
    command.current_dir(script.folder).stdin(Stdio::null());
    Ok(grouped(command))
}

/// `cmd` takes one line, and does not tell how the earlier parts of a pipeline ended.
pub fn strict(script: &str) -> String {
    script.to_owned()
}

/// Windows ends a job when its last handle closes, so it needs no lifeline.
pub fn grouped(command: Command) -> CommandWrap {
    let mut command = CommandWrap::from(command);
    command
        .wrap(CreationFlags(NO_WINDOW))
        .wrap(KillOnDrop)
        .wrap(JobObject);
    command
}

/// Gives a command a hidden console of its own, so that it does not get the app's Ctrl-C.
pub fn set_apart(command: &mut Command) {
    command.creation_flags(NO_WINDOW);
}

/// Commands that open a terminal in the folder that they start in, the likeliest first.
pub const TERMINALS: &[&[&str]] = &[&["wt", "-d", "."], &["cmd", "/c", "start", "cmd"]];
