//! The command line for Windows' `cmd`, which splits it by rules of its own.

use std::{io, path::Path};

/// An outer `cmd` switches the console to UTF-8 and joins the two streams of an inner one. Both
/// programs are named in full, since `cmd` would first look for them in the project.
pub fn arguments(system: &Path, script: &str, folder: &Path) -> io::Result<String> {
    let refuse = |cause| Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
    let script = script.trim();
    // It would run the first line alone, and report its success as that of them all.
    if script.contains(['\n', '\r']) {
        return refuse("cmd takes one line; join the commands with &&");
    }
    // It would run the script in the Windows folder instead.
    if folder.to_string_lossy().starts_with(r"\\") {
        return refuse(
            "cmd cannot work in a network or very long path; set CONVENE_HOME to a short one on a drive",
        );
    }
    let (system, script) = (system.display(), escaped(script));
    Ok(format!(
        r#"/d /v:off /s /c ""{system}\chcp.com" 65001 >nul & "{system}\cmd.exe" /d /s /c ^"{script}^" 2>&1""#
    ))
}

/// Keeps the outer `cmd` from reading the script.
fn escaped(script: &str) -> String {
    let escape = |c: char| {
        let caret = "^\"&|<>()%".contains(c).then_some('^');
        caret.into_iter().chain([c])
    };
    script.chars().flat_map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(script: &str, folder: &str) -> io::Result<String> {
        arguments(Path::new(r"C:\S"), script, Path::new(folder))
    }

    #[test]
    fn only_the_inner_shell_reads_the_script() {
        assert_eq!(
            line("echo \"%A%\" | more && (exit 3)\n", r"C:\app").unwrap(),
            r#"/d /v:off /s /c ""C:\S\chcp.com" 65001 >nul & "C:\S\cmd.exe" /d /s /c ^"echo ^"^%A^%^" ^| more ^&^& ^(exit 3^)^" 2>&1""#
        );
    }

    #[test]
    fn what_cmd_would_run_in_part_or_elsewhere_is_refused() {
        let cause = |script, folder| line(script, folder).unwrap_err().to_string();
        assert!(cause("echo one\r\nexit 1", r"C:\app").contains("one line"));
        assert!(cause("dir", r"\\server\share").contains("CONVENE_HOME"));
        assert!(cause("dir", r"\\?\C:\app").contains("CONVENE_HOME"));
    }
}
