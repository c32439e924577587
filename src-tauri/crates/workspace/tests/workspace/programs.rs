use std::{io::ErrorKind, path::Path, process::Stdio};

use convene_process::{Program, find_program};
use convene_protocol::Exit;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{
    commands::{SLEEPER, watch_sleeper},
    support::*,
};

fn program(folder: &Path, command: &[&str]) -> Program {
    Program {
        command: command.iter().map(|word| (*word).to_owned()).collect(),
        folder: folder.to_owned(),
        ..Default::default()
    }
}

async fn answer(program: Program, question: &str) -> String {
    let (running, mut input, mut output) = program.start().await.expect("it starts");
    input.write_all(question.as_bytes()).await.expect("input");
    drop(input);
    let mut answer = String::new();
    output.read_to_string(&mut answer).await.expect("output");
    assert_eq!(running.exited().await, Exit::Code { code: 0 });
    answer
}

/// One of its grandchildren has lost the sweeper's mark, and is known by its group alone.
fn sleeper(folder: &Path, then: &str) -> Program {
    let script = format!("exec 8> alive; env -i sleep 600 & {SLEEPER}; {then}");
    program(folder, &["sh", "-c", &script])
}

#[tokio::test]
async fn a_program_has_its_streams_its_folder_and_its_arguments_as_given() {
    let site =
        Site::new(r#"printf '#!/bin/sh\ncat; pwd; printf "[%%s]" "$@"' > run; chmod +x run"#);
    let command = ["./run", "$HOME *", "", "a;b"];
    assert_eq!(
        answer(program(&site.folder, &command), "你好\n").await,
        format!("你好\n{}\n[$HOME *][][a;b]", site.folder.display())
    );
}

#[tokio::test]
async fn a_program_that_cannot_start_says_why() {
    let site = Site::new("touch plain");
    for (folder, command, kind) in [
        ("", &["no-such-program"][..], ErrorKind::NotFound),
        ("", &["./absent"], ErrorKind::NotFound),
        ("", &["./plain"], ErrorKind::PermissionDenied),
        ("", &[], ErrorKind::InvalidInput),
        ("", &["sh", "a\0b"], ErrorKind::InvalidInput),
        ("absent", &["sh"], ErrorKind::NotADirectory),
    ] {
        let started = program(&site.folder.join(folder), command).start().await;
        assert_eq!(started.err().map(|error| error.kind()), Some(kind));
    }
}

#[tokio::test]
async fn the_end_of_a_flood_of_errors_is_kept() {
    let site = Site::new("");
    let script = r"exec >&2; yes 你好 | head -n 300000; printf '\033[31mlast\n'; exit 3";
    let started = program(&site.folder, &["sh", "-c", script]).start().await;
    let (running, ..) = started.unwrap();
    assert_eq!(running.exited().await, Exit::Code { code: 3 });
    let errors = running.error_output();
    assert!(
        errors.ends_with("你好\nlast") && errors.len() <= 4_000 && !errors.contains('\u{fffd}')
    );
}

#[tokio::test]
async fn a_program_gets_the_login_path_and_only_the_credentials_granted() {
    let Some(site) = Site::of_parent() else {
        let site = Site::new(
            r#"cd ..; mkdir bin; printf '#!/bin/sh\nenv | grep -E "=(leak|kept)" | sort\n' > bin/only-at-login
            printf '#!/bin/sh\nPATH="%s/bin:$PATH"; shift 2; exec sh "$@"\n' "$PWD" > shell; chmod +x shell bin/*"#,
        );
        return site.passes_as_child(
            "programs::a_program_gets_the_login_path_and_only_the_credentials_granted",
            "export SHELL=$PWD/shell MY_LLM=leak GH_TOKEN=leak GIT_DIR=leak A_KEY=kept B=leak DISPLAY=kept",
        );
    };
    let found = find_program("only-at-login").await;
    assert_eq!(found, Some(site.root.join("bin/only-at-login")));
    let program = Program {
        hidden_variables: vec!["MY_LLM".into(), "A_KEY".into()],
        inherited: vec!["A_KEY".into(), "UNSET".into()],
        variables: [("B".into(), "kept".into())].into(),
        ..program(&site.folder, &["only-at-login"])
    };
    assert_eq!(
        answer(program, "").await,
        "A_KEY=kept\nB=kept\nDISPLAY=kept\n"
    );
}

#[tokio::test]
async fn no_grandchild_outlives_a_program_or_its_handle() {
    let site = Site::new("");
    let gone = watch_sleeper(&site.folder);
    let (running, ..) = sleeper(&site.folder, "exit 0").start().await.unwrap();
    gone.await;
    assert_eq!(running.exited().await, Exit::Code { code: 0 });

    for waits in [false, true] {
        let gone = watch_sleeper(&site.folder);
        let started = sleeper(&site.folder, "sleep 600").start().await;
        let (running, _input, _output) = started.unwrap();
        eventually("the start", || site.folder.join("started").exists()).await;
        if waits {
            running.end().await;
        } else {
            drop(running);
        }
        gone.await;
    }
}

#[tokio::test]
async fn no_program_outlives_a_hard_kill_of_the_app() {
    if let Some(site) = Site::of_parent() {
        let started = sleeper(&site.folder, "sleep 600").start().await;
        let (running, _input, _output) = started.unwrap();
        sh(&site.folder, "touch running");
        panic!("{:?}", running.exited().await);
    }
    let site = Site::new("");
    let gone = watch_sleeper(&site.folder);
    let mut app = site.child("programs::no_program_outlives_a_hard_kill_of_the_app", "");
    let mut app = app.stdout(Stdio::null()).spawn().unwrap();
    let has = |name| site.folder.join(name).exists();
    eventually("the start", || has("started") && has("running")).await;
    app.kill().unwrap();
    app.wait().unwrap();
    gone.await;
}
