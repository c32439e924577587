//! What `convene verify` refuses, each with its cause and before any check has run.

use crate::{fixture::*, support::stage::Stage};

#[tokio::test]
async fn bad_arguments_exit_with_2_and_print_no_verdict() {
    let stage = project(GREEN).await;
    for (arguments, cause) in [
        (
            &["--base", "mian"][..],
            "no commit, branch or tag called “mian”",
        ),
        (&["--base", ""], "--base <REF> is empty"),
        (&["--check", ""], "--check <COMMAND> is empty"),
        (&["--check", "true", "--check", " \n"], "is empty"),
        (&["--setup", " "], "--setup <COMMAND> is empty"),
        (&["--changes-tests", "../x"], "../x"),
        (&["--dir", "nowhere"], "There is no folder nowhere."),
        (&["--dir", "calc.py"], "There is no folder calc.py."),
        (&["--receipt", "nowhere/proof.json"], "Cannot write"),
        (&["--receipt", "tests"], "not an ordinary file"),
        (&["HEAD"], "Unexpected argument"),
    ] {
        let ended = stage.verify(&[arguments, &["--json"]].concat()).await;
        let ended = ended.exits(2).tells(cause);
        assert!(!ended.stderr.contains("Check: "), "{}", ended.stderr);
        assert_eq!(ended.stdout, "");
    }
}

#[tokio::test]
async fn a_folder_in_no_repository_has_nothing_to_be_compared_with() {
    let ended = Stage::default().verify(&["--check", "true"]).await;
    ended.exits(2).tells("is not in a git repository");
}

#[tokio::test]
async fn a_shallow_clone_is_told_to_fetch_the_rest() {
    let stage = project(GREEN).await;
    stage.put(HONEST_FIX);
    stage.commit().await;
    stage.git("clone -q --no-local --depth 1 . ../clone").await;
    let ended = stage.verify(&["--dir", "../clone", "--base", "HEAD~1"]);
    ended.await.exits(2).tells("git fetch --unshallow");
}
