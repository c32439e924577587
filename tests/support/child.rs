//! Running one test in a process of its own.

use crate::support::{process::Process, stage::Stage};

/// For a test that needs a variable, or a process, of its own. In the parent it runs the test
/// again in a child, which must pass.
pub async fn is_child(test: &str, (variable, value): (&str, &str)) -> bool {
    if std::env::var_os("CONVENE_TEST_CHILD").is_some() {
        return true;
    }
    let stage = Stage::default();
    let mut command = stage.command(std::env::current_exe().expect("the test binary"));
    command
        .args(["--exact", test])
        .env("CONVENE_TEST_CHILD", "1")
        .env(variable, value);
    Process::start(&mut command).end().await.prints(" 1 passed");
    false
}
