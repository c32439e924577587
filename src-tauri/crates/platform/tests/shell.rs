//! The system's real shell, whichever system this is.

use std::process::{Output, Stdio};

use convene_platform::process::{Ending, Script, shell};

/// Gives the exit code and the output.
async fn run(text: &str) -> (Option<i32>, String) {
    let script = Script {
        text,
        folder: &std::env::temp_dir(),
        wrapper: &[],
        ending: Ending::Kill,
    };
    let mut command = shell(&script).expect("a command");
    (command.command_mut().env("WORD", "项目")).stdout(Stdio::piped());
    let mut child = command.spawn().expect("a shell");
    let _lifeline = child.stdin().take();
    let waited = Box::into_pin(child.wait_with_output()).await;
    let Output { status, stdout, .. } = waited.expect("its end");
    (status.code(), String::from_utf8(stdout).expect("UTF-8"))
}

#[tokio::test]
async fn a_script_keeps_its_quotes_variables_errors_and_exit_code() {
    let word = if cfg!(windows) { "%WORD%" } else { "$WORD" };
    let (code, output) = run(&format!(r#"echo "a & b" && echo {word} 1>&2 && exit 3"#)).await;
    assert_eq!(code, Some(3), "{output}");
    assert!(
        output.contains("a & b") && output.contains("项目"),
        "{output}"
    );
}
