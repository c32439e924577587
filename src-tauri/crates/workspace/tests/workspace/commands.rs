use std::{
    fs::{self, File},
    io::Read,
    path::Path,
    process::Stdio,
    time::Duration,
};

use convene_process::has_program;
use convene_protocol::{Exit, FolderError};
use convene_workspace::{CommandKind, Environment};

use crate::support::*;

#[tokio::test]
async fn output_is_plain_ordered_and_clipped() {
    in_every_mode("commands::output_is_plain_ordered_and_clipped", || Site::new(""), async |site| {
        let (_, _, tree) = site.worktree(&Default::default()).await;
        let command = r"cat; printf '\033[1;31m红\033[0m\r\n'; echo two >&2; printf '\033]0;title\a3\r4'; exit 7";
        let result = tree.run(command, CommandKind::Agent).await.unwrap();
        assert_eq!((&*result.command, result.exit, &*result.output), (command, Exit::Code { code: 7 }, "红\ntwo\n3\n4"));

        let long = output(&tree, "echo first; yes 你好 | head -n 300000; echo last").await;
        assert!(long.starts_with("first\n") && long.ends_with("last\n") && long.contains("bytes left out"));
        assert!(long.len() < 25_000 && !long.contains('\u{fffd}'));
        let endless = tree.run_within("yes", CommandKind::Agent, Duration::from_millis(200)).await;
        assert_eq!(endless.unwrap().exit, Exit::TimedOut);
        assert!(matches!(tree.run("a\0b", CommandKind::Agent).await, Err(FolderError::CannotRun { .. })));
    })
    .await;
}

/// Leaves grandchildren that keep the pipe `alive` open for as long as one of them lives. On
/// Linux, one is in a session of its own.
pub const SLEEPER: &str = "(trap '' HUP TERM; exec 9> alive
                        $(command -v setsid) sh -c 'touch started; sleep 600' & sleep 600; :) &
                       until test -e started; do sleep 0.01; done";

/// Ends when the sleeper has come and gone.
pub fn watch_sleeper(tree: &Path) -> impl Future<Output = ()> + use<> {
    sh(tree, "rm -f alive started; mkfifo alive");
    let pipe = tree.join("alive");
    let reader = std::thread::spawn(|| File::open(pipe)?.read_to_end(&mut Vec::new()));
    async move {
        eventually("the grandchild's end", || reader.is_finished()).await;
        reader.join().expect("no panic").expect("the pipe was read");
    }
}

#[tokio::test]
async fn no_grandchild_outlives_an_exit_a_time_out_or_a_stop() {
    in_every_mode(
        "commands::no_grandchild_outlives_an_exit_a_time_out_or_a_stop",
        || Site::new(""),
        async |site| {
            let (_, _, tree) = site.worktree(&Default::default()).await;
            let (forever, started) = (format!("{SLEEPER}; sleep 600"), tree.path().join("started"));
            let gone = watch_sleeper(tree.path());
            output(&tree, SLEEPER).await;
            gone.await;

            let gone = watch_sleeper(tree.path());
            tokio::select! {
                result = tree.run(&forever, CommandKind::Agent) => panic!("{result:?}"),
                () = eventually("the start", || started.exists()) => gone,
            }
            .await;

            let mut limit = Duration::from_millis(100);
            loop {
                let gone = watch_sleeper(tree.path());
                assert_eq!(
                    tree.run_within(&forever, CommandKind::Agent, limit)
                        .await
                        .unwrap()
                        .exit,
                    Exit::TimedOut
                );
                if started.exists() {
                    break gone.await;
                }
                limit *= 2;
            }
        },
    )
    .await;
}

#[tokio::test]
async fn no_grandchild_outlives_a_hard_kill_of_the_app() {
    if let Some(site) = Site::of_parent() {
        let (_, _, tree) = site.worktree(&Default::default()).await;
        panic!(
            "{:?}",
            tree.run(&format!("{SLEEPER}; sleep 600"), CommandKind::Agent)
                .await
        );
    }
    for prelude in ["", NO_SANDBOX] {
        let site = Site::new("");
        let (_, _, tree) = site.worktree(&Default::default()).await;
        let gone = watch_sleeper(tree.path());
        let mut app = site.child(
            "commands::no_grandchild_outlives_a_hard_kill_of_the_app",
            prelude,
        );
        let mut app = app.stdout(Stdio::null()).spawn().unwrap();
        eventually("the start", || tree.path().join("started").exists()).await;
        app.kill().unwrap();
        app.wait().unwrap();
        gone.await;
    }
}

#[tokio::test]
async fn the_login_shell_can_clean_up_when_the_app_is_killed() {
    if Site::of_parent().is_some() {
        has_program("sh").await;
        return;
    }
    let site = Site::new(
        r#"cd ..; printf '#!/bin/sh\ntrap "touch %s/cleaned; exit" HUP\nsleep 600 &\ntouch %s/begun\nwait\n' "$PWD" "$PWD" > shell; chmod +x shell"#,
    );
    let mut app = site.child(
        "commands::the_login_shell_can_clean_up_when_the_app_is_killed",
        "export SHELL=$PWD/shell",
    );
    let mut app = app.stdout(Stdio::null()).spawn().unwrap();
    eventually("the shell", || site.root.join("begun").exists()).await;
    app.kill().unwrap();
    app.wait().unwrap();
    eventually("its cleaning up", || site.root.join("cleaned").exists()).await;
}

#[tokio::test]
async fn commands_get_the_login_path_and_no_credentials() {
    let Some(site) = Site::of_parent() else {
        let site = Site::new(
            r#"cd ..; mkdir bin; printf '#!/bin/sh\necho found\n' > bin/only-at-login
            printf '#!/bin/sh\necho Welcome; PATH="%s/bin:$PATH"; shift 2; exec sh "$@"\n' "$PWD" > shell; chmod +x shell bin/*"#,
        );
        let prelude = "export SHELL=$PWD/shell MY_LLM=leak SOME_API_KEY=leak GH_TOKEN=leak PGPASSWORD=leak SSH_AUTH_SOCK=leak \
                       DATABASE_URL=pg://me:leak@db/x GIT_DIR=leak CARGO_TARGET_DIR=leak KEYBOARD=kept AUTHOR=kept";
        return site.passes_as_child(
            "commands::commands_get_the_login_path_and_no_credentials",
            prelude,
        );
    };
    assert!(has_program("only-at-login").await && !has_program("no-such-program").await);
    let environment = Environment {
        hidden_variables: vec!["MY_LLM".into()],
        ..Default::default()
    };
    let (_, _, tree) = site.worktree(&environment).await;
    assert_eq!(
        output(
            &tree,
            "only-at-login; env | grep -E '[=:](leak|kept)' | sort"
        )
        .await,
        "found\nAUTHOR=kept\nKEYBOARD=kept\n"
    );
}

#[tokio::test]
async fn set_up_waits_for_the_first_command_and_stays_out_of_the_result() {
    let site = Site::new("printf '.env*\\nlocal\\nruns\\n' > .gitignore; echo 1 | tee tracked .env .env.test > .envrc
                          mkdir local; echo 2 | tee local/a > local/b");
    let environment = Environment {
        setup: Some("cat .env >> runs; echo set-up | tee lock tracked > other".into()),
        copy_files: [".env", ".env.*", "./local/a", "absent"]
            .map(String::from)
            .into(),
        ..Default::default()
    };
    let (project, base, tree) = site.worktree(&environment).await;
    tree.write_file("early", "", &anywhere).await.unwrap();
    assert_eq!(
        sh(tree.path(), "ls -A | xargs"),
        ".gitignore early tracked\n"
    );
    output(&tree, "echo agent > other").await;
    assert_eq!(
        output(&tree, "cat runs; echo .env* local/*").await,
        "1\n.env .env.test local/a\n"
    );
    assert_eq!(
        changed(&project, &base, &tree.commit(&base).await.unwrap()).await,
        ["early", "other"]
    );
}

#[tokio::test]
async fn a_file_that_both_set_up_and_the_agent_change_is_in_the_result_whole() {
    let site = Site::new("echo 1 > a");
    let environment = Environment {
        setup: Some("echo set-up >> a".into()),
        ..Default::default()
    };
    let (project, base, tree) = site.worktree(&environment).await;
    output(&tree, "echo agent >> a").await;
    let result = tree.commit(&base).await.unwrap();
    let opened = project.checkout("run", &result).await.unwrap();
    assert_eq!(read(&opened, "a"), "1\nset-up\nagent\n");
}

#[tokio::test]
async fn what_a_set_up_wrote_before_it_was_cut_off_stays_out_of_the_result_too() {
    let site = Site::new("");
    let environment = Environment {
        setup: Some("test -e lock || { touch lock; sleep 600; }".into()),
        ..Default::default()
    };
    let (_, _, tree) = site.worktree(&environment).await;
    let lock = tree.path().join("lock");
    tokio::select! {
        result = tree.run("true", CommandKind::Agent) => panic!("{result:?}"),
        () = eventually("the set-up", || lock.exists()) => {}
    }

    let (project, base, tree) = site.worktree(&environment).await;
    tree.write_file("work", "", &anywhere).await.unwrap();
    output(&tree, "test -e lock").await;
    assert_eq!(
        changed(&project, &base, &tree.commit(&base).await.unwrap()).await,
        ["work"]
    );
}

#[tokio::test]
async fn a_broken_set_up_is_an_error_until_it_works() {
    let site = Site::new("");
    let command = "test -e ready || { echo not ready; exit 1; }".to_owned();
    let environment = Environment {
        setup: Some(command.clone()),
        ..Default::default()
    };
    let (project, base, tree) = site.worktree(&environment).await;
    let failure = FolderError::SetupFailed {
        command,
        output: "not ready\n".into(),
    };
    assert_eq!(tree.run("true", CommandKind::Check).await, Err(failure));
    fs::write(tree.path().join("ready"), "").unwrap();
    output(&tree, "true").await;

    for pattern in ["../secret", "/elsewhere", ".git/config", "["] {
        let environment = Environment {
            copy_files: vec![pattern.into()],
            ..Default::default()
        };
        let tree = project
            .worktree("run/task", &base, pattern, &environment)
            .await
            .unwrap();
        assert_eq!(
            tree.run("true", CommandKind::Check).await,
            Err(FolderError::BadCopyFile {
                pattern: pattern.into()
            })
        );
    }
}
