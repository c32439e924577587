//! An outside agent is played by a plain shell in the copy's real path.

use convene_protocol::FolderError;
use convene_workspace::{Environment, Visit, Worktree};

use crate::{
    dependencies::{EDITABLE, WORKSPACE},
    support::*,
};

async fn admit(tree: &Worktree, visit: Visit) {
    assert_eq!(tree.admit(visit).await, Ok(None));
}

fn with_setup(setup: &str) -> Environment {
    Environment {
        setup: Some(setup.into()),
        copy_files: vec![".env".into()],
        ..Default::default()
    }
}

const IGNORING: &str = r"printf '.env\n*.log\ntarget/\n' > .gitignore; echo old > a; echo 1 > .env
    mkdir node_modules; echo dep > node_modules/dep";

#[tokio::test]
async fn an_agent_and_the_checks_share_dependencies_that_are_not_the_users() {
    const CHECK: &str = "pnpm --silent --filter app test";
    let body = async |site: Site| {
        let (project, base, tree) = site.worktree(&Default::default()).await;
        // The task was a built-in agent's at first.
        assert_eq!(output(&tree, CHECK).await, "old dep\n");
        let tree = lease(&project, "run/task", &base, "2").await;
        admit(&tree, Visit::Write).await;
        let work = r#"echo 'module.exports = "new"' > packages/lib/index.js
            echo 'module.exports = 1' > packages/app/node_modules/dep/index.js"#;
        assert_eq!(sh(tree.path(), &format!("{work}; {CHECK}")), "new 1\n");
        let result = tree.commit(&base).await.unwrap();
        assert_eq!(
            changed(&project, &base, &result).await,
            ["packages/lib/index.js"]
        );

        let tree = lease(&project, "run/task", &result, "check").await;
        assert_eq!(
            output(&tree, &format!("git status --short; {CHECK}")).await,
            "new 1\n"
        );
        let tree = lease(&project, "run/task", &result, "fix").await;
        admit(&tree, Visit::Write).await;
        assert_eq!(sh(tree.path(), CHECK), "new 1\n");
    };
    let test = "visits::an_agent_and_the_checks_share_dependencies_that_are_not_the_users";
    in_every_mode(test, || Site::new(WORKSPACE), body).await;
}

#[tokio::test]
async fn an_active_virtual_environment_is_the_copys_own() {
    let Some(site) = Site::of_parent() else {
        let site = Site::new(EDITABLE);
        let before = site.fingerprint();
        let test = "visits::an_active_virtual_environment_is_the_copys_own";
        site.passes_as_child(test, ". my*/.venv/bin/activate; unset SHELL");
        return assert_eq!(site.fingerprint(), before);
    };
    let (_, _, tree) = site.worktree(&Default::default()).await;
    admit(&tree, Visit::Write).await;
    let variables = tree.repointed_variables().await;
    assert_eq!(
        variables["VIRTUAL_ENV"],
        format!("{}/.venv", tree.path().display())
    );
    let agent = |script| {
        sh(
            tree.path(),
            &format!("unset LC_ALL; PATH='{}'; {script}", variables["PATH"]),
        )
    };
    assert_eq!(
        agent(r#"echo 'def main(): print("new")' > src/pkg/__init__.py; hello"#),
        "new\n"
    );
    assert_eq!(output(&tree, "hello").await, "new\n");
    agent("pip uninstall -qy pkg; test ! -e .venv/bin/hello");
}

#[tokio::test]
async fn no_link_leads_into_the_users_folder_and_none_is_changed_in_the_result() {
    let make = || {
        Site::repository(
            r#"echo node_modules > .gitignore; mkdir src node_modules; echo old > src/a; ln -sfn "$PWD" ../alias
            ln -s "$PWD/src" full; ln -s "$PWD/absent" dangling; ln -s "${PWD%/*}/alias/src" aliased
            ln -s "${PWD%/*}" above; ln -s src near; ln -s circle circle; ln -s ../../alias node_modules/linked"#,
        )
    };
    let body = async |site: Site| {
        let setup = format!("ln -sfn '{}' made", site.folder.display());
        let (project, base, tree) = site.worktree(&with_setup(&setup)).await;
        admit(&tree, Visit::Write).await;
        let work = "git checkout -q .; test ! -e above; echo 0 > dangling
            for way in full aliased near made/src node_modules/linked/src; do echo new >> $way/a; done; wc -l < src/a";
        assert_eq!(sh(tree.path(), work).trim(), "6");
        let result = tree.commit(&base).await.unwrap();
        assert_eq!(changed(&project, &base, &result).await, ["absent", "src/a"]);

        let tree = lease(&project, "run/member", &base, "1").await;
        admit(&tree, Visit::Discuss).await;
        assert_eq!(
            sh(tree.path(), "echo new > full/a; git status --short"),
            " M src/a\n"
        );
    };
    let test = "visits::no_link_leads_into_the_users_folder_and_none_is_changed_in_the_result";
    in_every_mode(test, make, body).await;
}

#[tokio::test]
async fn git_works_and_reaches_neither_repository() {
    let site = Site::repository("echo old > a");
    let before = site.fingerprint();
    let (project, base, tree) = site.worktree(&Default::default()).await;
    project.keep("run/start", &base).await.unwrap();
    let private = || {
        sh(
            &site.home,
            "cat projects/*/repo/refs/kept/run/*; git -C projects/*/repo for-each-ref",
        )
    };
    let refs = private();
    admit(&tree, Visit::Write).await;
    let look = "git status --short; echo new > a; git diff --name-only; git log -1 --format=%s main; git remote";
    assert_eq!(sh(tree.path(), look), "a\nfirst\n");
    sh(
        tree.path(),
        "git commit -qam mine; git checkout -qB main; git update-ref refs/kept/run/start.commit HEAD
         git branch -D convene-copy; git reflog expire --expire=now --all; git gc -q --prune=now",
    );
    let result = tree.commit(&base).await.unwrap();
    assert_eq!(changed(&project, &base, &result).await, ["a"]);
    assert_eq!((private(), site.fingerprint()), (refs, before));
    sh(&site.home, "git -C projects/*/repo fsck");
}

#[tokio::test]
async fn only_a_task_pays_for_dependencies_and_set_up() {
    let body = async |site: Site| {
        let environment = with_setup("cat node_modules/dep .env >> set-up");
        let (project, base, tree) = site.worktree(&environment).await;
        admit(&tree, Visit::Discuss).await;
        assert_eq!(
            sh(tree.path(), "ls -A | xargs; git status --short"),
            ".git .gitignore a\n"
        );
        for (stamp, visit) in [("2", Visit::Inspect), ("3", Visit::Write)] {
            // A turn that is resumed finds its copy as it left it.
            for lines in ["dep\n1\nold\n", "dep\n1\nold\nmore\n"] {
                let tree = project
                    .worktree("run/task", &base, stamp, &environment)
                    .await
                    .unwrap();
                admit(&tree, visit).await;
                assert_eq!(sh(tree.path(), "cat set-up a; echo more >> a"), lines);
            }
        }
        let result = tree.commit(&base).await.unwrap();
        assert_eq!(changed(&project, &base, &result).await, ["a"]);
    };
    let test = "visits::only_a_task_pays_for_dependencies_and_set_up";
    in_every_mode(test, || Site::in_sight(IGNORING), body).await;
}

#[tokio::test]
async fn a_failed_set_up_is_told_and_the_copy_is_ready_all_the_same() {
    let site = Site::new(IGNORING);
    let (_, _, tree) = site.worktree(&with_setup("false")).await;
    let failure = tree.admit(Visit::Write).await.unwrap();
    assert!(matches!(failure, Some(FolderError::SetupFailed { .. })));
    assert_eq!(
        sh(tree.path(), "git status --short; cat node_modules/dep"),
        "dep\n"
    );
}

#[tokio::test]
async fn nothing_is_left_of_a_turn_that_may_not_write() {
    const LITTER: &str = "echo bad | tee a new x.log .env .git/hooks-too; mkdir -p target node_modules sub
        echo bad | tee target/x node_modules/dep sub/hidden; echo '*' > sub/.gitignore; git config bad.bad bad; git tag bad
        echo bad | tee $(printf '\\377') || true";
    const LOOK: &str = "! grep -rl bad . --exclude-dir=objects --exclude=index && git tag && cat a node_modules/dep .env";
    let site = Site::new(IGNORING);
    let mut environment = with_setup("true");
    environment.secrets.shared = vec![".env".into()];
    let (project, base) = site.start().await;
    let reset = async |stamp: &str| {
        project
            .worktree("run/task", &base, stamp, &environment)
            .await
            .unwrap()
    };
    for visit in [Visit::Discuss, Visit::Inspect] {
        for is_check in [true, false] {
            let tree = reset("first").await;
            admit(&tree, visit).await;
            sh(tree.path(), LITTER);

            let tree = reset("next").await;
            assert_eq!(sh(tree.path(), "ls -A | xargs"), ".gitignore a\n");
            let seen = if is_check {
                output(&tree, LOOK).await
            } else {
                admit(&tree, Visit::Write).await;
                sh(tree.path(), LOOK)
            };
            assert_eq!(seen, "old\ndep\n1\n");
            assert_eq!(tree.commit(&base).await.unwrap(), base);
        }
    }
}

#[tokio::test]
async fn a_copy_whose_path_an_agent_knows_never_goes_to_another() {
    let site = Site::new("echo old > a");
    let (project, base, task) = site.worktree(&Default::default()).await;
    let review = lease(&project, "run/task/review", &base, "1").await;
    let other = lease(&project, "run/task-2", &base, "1").await;
    admit(&review, Visit::Inspect).await;
    project.release("run/task").await.unwrap();
    assert!(!review.path().exists());
    assert_eq!(other.commit(&base).await.unwrap(), base);
    assert_eq!(
        lease(&project, "run/a", &base, "1").await.path(),
        task.path()
    );
    assert_ne!(
        lease(&project, "run/b", &base, "1").await.path(),
        review.path()
    );
}

#[tokio::test]
async fn the_data_folder_may_be_inside_the_users() {
    let mut site = Site::new(r#"echo old > a; ln -s "$PWD/a" full; ln -s a near"#);
    site.home = site.folder.join("data");
    let (_, base, tree) = site.worktree(&with_setup("git status --short")).await;
    admit(&tree, Visit::Write).await;
    assert_eq!(tree.commit(&base).await.unwrap(), base);
    sh(tree.path(), "echo new > full");
    assert_eq!(
        output(&tree, "cat near; ls | xargs").await,
        "new\na full near\n"
    );
    assert_eq!(site.read("a"), "old\n");
}

#[tokio::test]
async fn a_session_has_the_same_path_in_each_run_and_nothing_that_it_left_there() {
    let site = Site::new("echo old > a");
    let (project, base, _) = site.worktree(&Default::default()).await;
    let visit = async |run: &str, session| {
        let environment = Environment::default();
        let owner = format!("{run}/{session}");
        let tree = project.session_worktree(&owner, session, &base, run, &environment);
        let tree = tree.await.unwrap();
        admit(&tree, Visit::Discuss).await;
        assert_eq!(
            sh(tree.path(), "ls; cat a; echo new | tee a b"),
            "a\nold\nnew\n"
        );
        tree.path().to_owned()
    };
    let path = visit("first", "coder").await;
    assert_ne!(visit("first", "tester").await, path);
    // The first run has yet to give its copy back.
    assert_eq!(visit("second", "coder").await, path);
    project.release_all("first").await.unwrap();
    assert!(path.exists());
    project.release_all("second").await.unwrap();
    assert!(!path.exists());
    assert_eq!(visit("third", "coder").await, path);
}

#[tokio::test]
async fn an_outside_agent_finds_placeholders_and_the_result_and_the_set_up_have_the_values() {
    let token = format!("ghp_{}", "R8vT2mQx7LkPz4Wn9BcYd3HfJs6AeUg1NoXi");
    let site = Site::repository(&format!(
        "echo .env > .gitignore; echo PASSWORD=PLANTED-one > .env; echo KEY=PLANTED-two > .env.production
         echo 'token = \"{token}\"' > config.py; printf 'PLANTED\\377' > server.key; echo A=open-value > .env.test"
    ));
    let mut environment = Environment {
        copy_files: vec![".env".into()],
        setup: Some("grep -q PLANTED .env".into()),
        ..Default::default()
    };
    environment.secrets.shared = vec![".env.test".into()];
    let (project, base) = site.start().await;
    for stamp in ["1", "2"] {
        let tree = project
            .worktree("run/task", &base, stamp, &environment)
            .await
            .unwrap();
        assert_eq!(tree.admit(Visit::Write).await, Ok(None));
        assert_eq!(
            tree.withheld_files().await.unwrap(),
            [".env", ".env.production", "config.py", "server.key"]
        );
        let seen = sh(
            tree.path(),
            "cat .env* config.py; git status -s; git log -p; git show HEAD~:config.py HEAD~:.env.production HEAD~:server.key",
        );
        assert!(
            !seen.contains("PLANTED") && !seen.contains(&token) && seen.contains("open-value"),
            "{seen}"
        );
        assert_eq!(tree.commit(&base).await.unwrap(), base);

        sh(
            tree.path(),
            "echo 'debug = True' >> config.py; mv .env.production .env.live",
        );
        let result = tree.commit(&base).await.unwrap();
        assert_eq!(
            changed(&project, &base, &result).await,
            [".env.live", ".env.production", "config.py"]
        );
        let file =
            async |path| String::from_utf8(project.file(&result, path).await.unwrap()).unwrap();
        assert_eq!(
            file("config.py").await,
            format!("token = \"{token}\"\ndebug = True\n")
        );
        assert_eq!(file(".env.live").await, "KEY=PLANTED-two\n");
    }
}

#[tokio::test]
async fn an_outside_agent_finds_placeholders_in_any_encoding() {
    let token = format!("ghp_{}", "R8vT2mQx7LkPz4Wn9BcYd3HfJs6AeUg1NoXi");
    let text = |comment: &str| format!("# {comment}\ntoken = \"{token}\"\n");
    let chinese = text("这是连接服务器所需的令牌，请不要告诉别人");
    let japanese = text("これはサーバーに接続するためのトークンです");
    let wide = format!("\u{feff}{chinese}");
    let files: [(_, Vec<u8>); 4] = [
        ("gbk.py", encoding_rs::GBK.encode(&chinese).0.into()),
        ("sjis.py", encoding_rs::SHIFT_JIS.encode(&japanese).0.into()),
        ("stray.py", [b"# \xff\n", chinese.as_bytes()].concat()),
        (
            "wide.py",
            wide.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
    ];
    let site = Site::repository("echo a > a");
    for (name, bytes) in &files {
        std::fs::write(site.folder.join(name), bytes).unwrap();
    }
    let (project, base, tree) = site.worktree(&Default::default()).await;
    admit(&tree, Visit::Write).await;
    let seen = sh(tree.path(), r"cat *.py | LC_ALL=C tr -cd '!-~'");
    assert_eq!(seen.matches("token=\"[secret:").count(), 4, "{seen}");
    assert_eq!(tree.commit(&base).await.unwrap(), base);

    sh(
        tree.path(),
        "for file in *.py; do printf '##' >> $file; done",
    );
    let result = tree.commit(&base).await.unwrap();
    for (name, bytes) in files {
        let expected = [&bytes[..], b"##"].concat();
        assert_eq!(
            project.file(&result, name).await.unwrap(),
            expected,
            "{name}"
        );
    }

    // Half a UTF-16 character, and one that Shift-JIS has two spellings for.
    let spoil = r"printf '#' >> wide.py; printf '\355\100' >> sjis.py; printf '\0' >> gbk.py";
    sh(tree.path(), spoil);
    let result = tree.commit(&base).await.unwrap();
    let stray = tree.stray_placeholders(&base, &result).await.unwrap();
    assert_eq!(stray, ["gbk.py", "sjis.py", "wide.py"]);
}

#[tokio::test]
async fn an_outside_agent_finds_placeholders_in_the_history_too() {
    let token = format!("ghp_{}", "R8vT2mQx7LkPz4Wn9BcYd3HfJs6AeUg1NoXi");
    let site = Site::repository(&format!(
        "echo 'token = \"{token}\"' > config.py; echo KEY=PLANTED > .env; printf 'PLANTED\\377' > old.key"
    ));
    site.sh(
        "echo 'debug = 1' >> config.py; git mv .env notes; git commit -qam second
         echo 'debug = 2' > config.py; git rm -q notes old.key; git commit -qam third",
    );
    let (_, base, tree) = site.worktree(&Default::default()).await;
    assert_eq!(tree.admit(Visit::Write).await, Ok(None));
    let look = "git log -p --text; git show main~:config.py main~:notes; git checkout -q main~2 -- .; cat config.py";
    let seen = sh(tree.path(), look);
    assert!(
        !seen.contains("PLANTED") && !seen.contains(&token) && seen.contains("+debug = 1"),
        "{seen}"
    );
    let result = tree.commit(&base).await.unwrap();
    let stray = tree.stray_placeholders(&base, &result).await.unwrap();
    assert_eq!(stray, [".env", "config.py", "old.key"]);
}
