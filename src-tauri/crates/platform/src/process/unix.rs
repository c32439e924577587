use std::{io, path::Path, process::Stdio};

use process_wrap::tokio::{CommandWrap, ProcessSession};
use tokio::process::Command;

use super::{Ending, Script};

/// A shell for the script, whose input is its lifeline.
pub fn shell(script: &Script) -> io::Result<CommandWrap> {
    let warning = match script.ending {
        Ending::Kill => "",
        Ending::HangUp => "kill -s HUP 0; sleep 2;",
    };
    // Leaves a watcher in the process group, which kills the group when the lifeline closes.
    let watched = format!(
        r#"exec 3<&0 </dev/null 2>&1
( (trap '' HUP INT TERM; read -r _ <&3; {warning} kill -s KILL 0) >/dev/null 2>&1 & )
"$@" 3<&-
exit $?"#
    );
    /// Runs inside the sandbox, and so shows that it has been set up.
    /// If Linux runs out of memory, it is to end the command and not the user's programs.
    const ANNOUNCED: &str =
        r#"{ echo 500 >/proc/self/oom_score_adj; } 2>/dev/null; printf '\002'; exec "$@""#;
    // Models write for bash.
    let shell = if Path::new("/bin/bash").exists() {
        "/bin/bash"
    } else {
        "/bin/sh"
    };
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", &watched, "sh"])
        .args(script.wrapper)
        .args(["/bin/sh", "-c", ANNOUNCED, "sh"])
        .args([shell, "-c", script.text])
        .current_dir(script.folder)
        .stdin(Stdio::piped());
    Ok(grouped(command))
}

/// Puts a command in a session of its own, and so away from the app's terminal.
pub fn grouped(command: Command) -> CommandWrap {
    let mut command = CommandWrap::from(command);
    command.wrap(ProcessSession);
    command
}

/// Ctrl-C and a hang-up go to the app's whole group, so this takes it out of that.
pub fn set_apart(command: &mut Command) {
    command.process_group(0);
}

/// Commands that open a terminal in the folder that they start in, the likeliest first.
pub const TERMINALS: &[&[&str]] = match cfg!(target_os = "macos") {
    true => &[&["open", "-a", "Terminal", "."]],
    false => &[
        &["xdg-terminal-exec"],
        &["x-terminal-emulator"],
        &["gnome-terminal"],
        &["konsole"],
        &["xfce4-terminal"],
        &["kitty"],
        &["alacritty"],
        &["foot"],
        &["xterm"],
    ],
};
