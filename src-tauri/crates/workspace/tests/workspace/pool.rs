use std::time::Duration;

use convene_protocol::FolderError;
use convene_workspace::Environment;

use crate::support::*;

#[tokio::test]
async fn the_same_stamp_resumes_and_a_new_one_resets() {
    let site = Site::repository(
        "mkdir src; echo 1 > src/a; echo 1 > b; echo 1 > same; echo out > .gitignore",
    );
    let (project, base) = site.start().await;
    let tree = lease(&project, "run/a", &base, "1").await;
    let untouched = || {
        tree.path()
            .join("same")
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
    };
    let before = untouched();
    sh(
        tree.path(),
        "rm -r src b; ln -s .. src; mkdir -p b/c empty hid; touch new out hid/x; mkfifo pipe
                     echo new > .gitignore; echo '*' > hid/.gitignore",
    );

    let restarted = site.open().await;
    assert!(
        lease(&restarted, "run/a", &base, "1")
            .await
            .path()
            .join("new")
            .exists()
    );
    lease(&restarted, "run/a", &base, "2").await;
    assert_eq!(
        sh(tree.path(), "find . | sort | xargs"),
        ". ./.gitignore ./b ./out ./same ./src ./src/a\n"
    );
    assert_eq!(tree.commit(&base).await.unwrap(), base);
    assert_eq!(untouched(), before, "build tools would take it for changed");
}

#[tokio::test]
async fn the_next_owner_gets_build_caches_and_nothing_else() {
    let site = Site::repository("printf 'target\\ndist\\n.env\\n' > .gitignore");
    let (project, base) = site.start().await;
    let first = lease(&project, "run/a", &base, "1").await;
    output(
        &first,
        "mkdir target dist node_modules; touch target/o dist/o node_modules/o .env $TMPDIR/note",
    )
    .await;
    project.release("run/a").await.unwrap();
    project.release("run/nobody").await.unwrap();

    let second = lease(&project, "run/b", &base, "1").await;
    assert_eq!(second.path(), first.path());
    assert_eq!(
        output(&second, "ls -A | xargs; ls target; test ! -e $TMPDIR/note").await,
        ".git .gitignore target\no\n"
    );
    assert_eq!(first.commit(&base).await, Err(FolderError::Released));
    assert!(first.write_file("late", "", &anywhere).await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn callers_at_the_same_time_share_by_owner() {
    let site = Site::new("echo 1 > a");
    let callers = (0..12).map(|index| {
        let (home, folder) = (site.home.clone(), site.folder.clone());
        tokio::spawn(async move {
            let project = convene_workspace::Project::open(&home, &folder)
                .await
                .unwrap();
            let base = project.snapshot().await.unwrap();
            let tree = lease(&project, &format!("run/{}", index % 6), &base, "1").await;
            assert_eq!(tree.read("a", None, None).await.unwrap(), "1\n");
            tree.path().to_owned()
        })
    });
    let mut paths = Vec::new();
    for caller in callers.collect::<Vec<_>>() {
        paths.push(caller.await.unwrap());
    }
    assert_eq!(paths[..6], paths[6..]);
    paths.sort();
    paths.dedup();
    assert_eq!(paths.len(), 6);

    let (project, base) = site.start().await;
    let other = lease(&project, "run2/a", &base, "1").await;
    project.release_all("run").await.unwrap();
    assert_eq!(paths.iter().filter(|path| path.exists()).count(), 3);
    assert_eq!(other.commit(&base).await.unwrap(), base);
}

#[tokio::test]
async fn a_dropped_checkout_does_not_race_the_next() {
    let site = Site::new("for n in $(seq 200); do echo old > $n; done");
    let (project, base) = site.start().await;
    let other = edit(
        &project,
        &base,
        "for n in $(seq 200); do echo new > $n; done",
    )
    .await;
    let environment = Environment::default();
    for round in 0..8 {
        let stamp = format!("dropped {round}");
        let dropped = project.worktree("run/a", &other, &stamp, &environment);
        drop(tokio::time::timeout(Duration::from_millis(round * 5), dropped).await);
        let tree = lease(&project, "run/a", &base, &round.to_string()).await;
        assert_eq!(tree.commit(&base).await.unwrap(), base);
    }
}

#[tokio::test]
async fn a_commit_believes_only_the_bytes_on_disk() {
    let site = Site::repository("echo 1 > a; echo 1 > b; echo .env > .gitignore");
    site.sh("echo secret > .env; mkdir node_modules; touch node_modules/dep");
    let environment = Environment {
        copy_files: vec![".env".into()],
        ..Default::default()
    };
    let (project, base, tree) = site.worktree(&environment).await;
    output(&tree, "cp -p b $TMPDIR/b; echo 2 > b; touch -r $TMPDIR/b b; git update-index --assume-unchanged b
                   echo 2 > a; echo a > .gitignore; rm -rf .git; echo 'gitdir: /nowhere' > .git
                   mkdir -p __pycache__ sub/.GIT; touch __pycache__/a.pyc sub/.GIT/config sub/c; test -f .env").await;
    let result = tree.commit(&base).await.unwrap();
    assert_eq!(
        changed(&project, &base, &result).await,
        [".gitignore", "a", "b", "sub/c"]
    );
}

#[tokio::test]
async fn forgetting_a_run_drops_what_is_its_own() {
    let site = Site::new("echo 1 > a; mkdir node_modules; echo 1 > node_modules/dep");
    let (project, base, tree) = site.worktree(&Default::default()).await;
    for name in ["run/result", "run/result/2", "run2/result"] {
        project.keep(name, &base).await.unwrap();
    }
    let opened = project.checkout("run", &base).await.unwrap();
    assert_eq!(read(&opened, "node_modules/dep"), "1\n");
    sh(&opened, "cat a; touch .DS_Store");

    project.forget("run").await.unwrap();
    assert_eq!(sh(&site.home, "ls -A projects/*/results"), "");
    assert_eq!(tree.commit(&base).await, Err(FolderError::Released));
    let refs = sh(
        &site.home,
        "git -C projects/*/repo for-each-ref --format='%(refname)'; git -C projects/*/repo fsck --no-dangling",
    );
    assert_eq!(refs, "refs/kept/run2/result.commit\n");
    for name in ["", "..", "/", "a b"] {
        assert_eq!(
            project.forget(name).await,
            Err(FolderError::BadName { name: name.into() })
        );
    }
}

#[tokio::test]
async fn an_opened_result_that_the_user_has_changed_is_never_deleted() {
    let site = Site::new(
        "echo 1 > a; echo .env > .gitignore; mkdir node_modules; echo 1 > node_modules/dep",
    );
    let (project, base) = site.start().await;
    let changes = [
        "echo tried > a",
        "echo 2 > a; touch -t 203001010000 a",
        "echo mine > notes",
        "echo mine > .env",
        "echo patched > node_modules/dep",
        "mv a b",
        "git init -q",
        "cp -R . ../copy",
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let run = format!("run{index}");
        let opened = project.checkout(&run, &base).await.unwrap();
        sh(&opened, change);
        let watched = match opened.with_file_name("copy") {
            copy if copy.exists() => copy,
            _ => opened,
        };
        let contents = || sh(&watched, "find . -type f -exec cksum {} + | sort");
        let before = contents();
        for _ in 0..2 {
            project.checkout(&run, &base).await.unwrap();
            project.forget(&run).await.unwrap();
            assert_eq!(contents(), before, "after `{change}`");
        }
    }
}
