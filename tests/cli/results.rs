//! `convene diff`, `branch`, `discard`, `completions`, and `pr` where no forge's tool is signed in.

use serde_json::json;

use crate::support::{
    script::{GOAL, model, run_command, scoped, tasks},
    stage::Stage,
};

const REPOSITORY: &str = "git init -qb main; git config user.name User; git config user.email user@example.com; git add -A; git commit -qm First";

/// With a result that `command` has made of what `before` sets up.
async fn finished(before: &str, command: &'static str) -> Stage {
    let model = model(move |call| match call.kind.as_str() {
        "merge" => Some(tasks(&[scoped("A", &["**"], &[])])),
        "execute" => Some(run_command(call, command)),
        _ => None,
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.sh(before).await;
    stage.run(&["--yes", GOAL]).await.exits(0);
    stage
}

#[tokio::test]
async fn git_applies_the_diff_byte_for_byte_also_in_a_subfolder() {
    const CHANGE: &str = r"printf '\0\1\2' > logo.bin; printf 'a\r\nc\033[1m' > 'dos 文.txt'; printf '\304\343\272\303\n' > gbk.txt; rm gone; chmod +x README.md; ln -s README.md link";
    const STATE: &str = "find . -type f -exec cksum {} + | sort; readlink link; test -x README.md";
    let before = format!(
        r"printf 'a\r\nb\r\n' > 'dos 文.txt'; touch gone; cd ..; printf 'data\nhome\nxdg\n*.patch\n' > .gitignore; {REPOSITORY}"
    );
    let stage = finished(&before, CHANGE).await;
    let program = crate::support::stage::program("convene");
    let by_git = stage
        .sh(&format!(
            "'{}' diff > ../a.patch; git apply ../a.patch; {STATE}; git apply -R ../a.patch",
            program.display()
        ))
        .await;
    stage.convene(&["apply"]).await.exits(0);
    assert_eq!(by_git, stage.sh(STATE).await);
}

#[tokio::test]
async fn a_branch_is_pushed_only_when_asked_and_never_over_another() {
    let remote = "git init -q --bare ../remote.git; git remote add origin git@code.test:group/shop.git
        git config url.../remote.git.insteadOf git@code.test:group/shop.git; git push -q origin main main:taken";
    let stage = finished(
        &format!("{REPOSITORY}; {remote}; git commit -qm Mine --allow-empty"),
        "echo new > A.txt",
    )
    .await;
    let branches = "git -C ../remote.git branch --format='%(refname:short) %(subject)'";

    stage
        .convene(&["branch", "--name", "main"])
        .await
        .exits(1)
        .tells("main");
    stage
        .convene(&["branch", "--name", "fix/一", "-m", "A typo"])
        .await
        .exits(0);
    stage
        .convene(&["pr", "--name", "taken"])
        .await
        .exits(1)
        .tells("already has another branch");
    stage.convene(&["pr", "--remote", "nowhere"]).await.exits(2);
    assert_eq!(stage.sh(branches).await, "main First\ntaken First\n");

    stage.sh(r"printf '#!/bin/sh\necho Not on a Friday\nexit 1\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push").await;
    stage
        .convene(&["pr"])
        .await
        .exits(1)
        .tells("was rejected")
        .tells("Not on a Friday");
    stage.sh("rm .git/hooks/pre-push").await;
    let pushed = stage
        .convene(&["pr", "-m", "No typo"])
        .await
        .exits(0)
        .tells("1 commit of yours");
    assert_eq!(
        pushed.stdout,
        "https://code.test/group/shop/compare/main...fix/%E4%B8%80?expand=1\n"
    );
    assert_eq!(
        stage.sh(branches).await,
        "fix/一 No typo\nmain First\ntaken First\n"
    );
    assert_eq!(
        stage.sh("git log --format=%s fix/一; git status -s").await,
        "No typo\nMine\nFirst\n"
    );

    stage.sh("git remote add second ../remote.git").await;
    stage
        .convene(&["pr", "--remote", "second"])
        .await
        .exits(1)
        .tells("is on origin");
    stage.convene(&["discard"]).await.exits(0);
    assert_eq!(stage.shown().await["result"], "discarded");
    stage.convene(&["diff"]).await.exits(1);
}

#[tokio::test]
async fn what_looks_like_a_secret_is_pushed_only_with_leave() {
    let before = format!(
        "{REPOSITORY}; git init -q --bare ../remote.git; git remote add origin ../remote.git"
    );
    let stage = finished(
        &before,
        "echo \"key = 'ghp_$(echo made up | sha256sum | cut -c-36)'\" > settings.py",
    )
    .await;
    stage.convene(&["pr"]).await.exits(1).tells("settings.py");
    assert_eq!(stage.sh("git ls-remote origin").await, "");
    let pushed = stage
        .convene(&["pr", "--with-secrets", "--json"])
        .await
        .exits(0)
        .json();
    assert_eq!(
        (&pushed["remote"], &pushed["url"]),
        (&json!("origin"), &json!(null))
    );
}

#[tokio::test]
async fn a_commit_is_signed_where_the_users_git_signs() {
    let signing = r#"printf '#!/bin/sh\ncat >/dev/null\nprintf "\\n[GNUPG:] SIG_CREATED \\n" >&2\necho made-up signature\n' > ../sign; chmod +x ../sign
        git config gpg.program ../sign; git config commit.gpgSign true"#;
    let stage = finished(&format!("{REPOSITORY}; {signing}"), "echo new > A.txt").await;
    stage
        .convene(&["branch", "--name", "signed"])
        .await
        .exits(0);
    assert!(
        stage
            .sh("git cat-file commit signed")
            .await
            .contains("gpgsig made-up signature")
    );
}

#[tokio::test]
async fn a_shell_completes_commands_and_options_with_no_data_folder() {
    let stage = Stage::default();
    stage.write(
        "completions",
        stage
            .convene(&["completions", "bash"])
            .await
            .exits(0)
            .stdout,
    );
    let complete = "bash -c '. ../completions; COMP_WORDS=(convene pr --st); COMP_CWORD=2; _convene convene --st pr; echo $COMPREPLY'";
    assert_eq!(stage.sh(complete).await, "--status\n");
    assert!(!stage.path("data").exists());
    stage.convene(&["completions", "nosh"]).await.exits(2);
}

#[tokio::test]
async fn what_is_the_users_own_is_not_published_unawares() {
    let remote = "git init -q --bare ../remote.git; git remote add origin ../remote.git; git push -q origin main";
    let key = "echo \"key = 'ghp_$(echo made up | sha256sum | cut -c-36)'\" > settings.py; seq 9 >> settings.py";
    // The team edits an untracked file, which a commit would have whole.
    let stage = finished(
        &format!("{REPOSITORY}; {remote}; {key}"),
        "echo 'debug = True' >> settings.py",
    )
    .await;
    stage
        .convene(&["pr"])
        .await
        .exits(1)
        .tells("a secret to settings.py");
    stage
        .sh("git checkout -qb private; git commit -qm Private --allow-empty")
        .await;
    stage
        .convene(&["pr", "--with-secrets"])
        .await
        .exits(1)
        .tells("--on-branch");
    assert_eq!(
        stage.sh("git -C ../remote.git branch; git branch").await,
        "  main\n  main\n* private\n"
    );
}
