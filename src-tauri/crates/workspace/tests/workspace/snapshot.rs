//! The odd folders that people have.

use std::fs;

use convene_protocol::FolderError;
use convene_workspace::Project;

use crate::support::*;

async fn copied(project: &Project) -> Vec<String> {
    let base = project.snapshot().await.expect("a snapshot");
    let tree = lease(project, "run/look", &base, base.as_str()).await;
    let found = sh(tree.path(), "find . ! -type d | cut -c3- | sort");
    found.lines().map(str::to_owned).collect()
}

#[tokio::test]
async fn a_snapshot_has_tracked_files_and_untracked_ones_that_are_not_ignored() {
    let site = Site::repository(
        "mkdir build src; echo 1 > build/kept; echo 1 > gone; echo 1 > src/a; git add build
         printf 'build/\\n*.log\\n' > .gitignore; echo '!keep.log' > src/.gitignore",
    );
    site.sh(
        "rm gone; echo 2 > src/a; touch new build/out a.log src/keep.log private; mkfifo pipe
             echo private >> .git/info/exclude",
    );
    let project = site.open().await;
    let expected = [
        ".gitignore",
        "build/kept",
        "new",
        "src/.gitignore",
        "src/a",
        "src/keep.log",
    ];
    assert_eq!(copied(&project).await, expected);
    assert_eq!(project.snapshot().await, project.snapshot().await);
}

#[tokio::test]
async fn bytes_modes_and_links_come_through_whatever_git_is_told_to_convert() {
    let site = Site::repository(
        "git config core.autocrlf true; echo '* text=auto ident' > .gitattributes
         printf 'a\\r\\nb\\n$Id$\\r\\n' > mixed.txt; printf '\\0\\377\\r\\n' > '图 片.bin'
         head -c 9000000 /dev/zero > large; echo : > run.sh; chmod +x run.sh; ln -s /no/such link",
    );
    let (_, base, tree) = site.worktree(&Default::default()).await;
    let look = "cksum mixed.txt *.bin large; readlink link; test -x run.sh; test ! -x large";
    assert_eq!(sh(tree.path(), look), site.sh(look));
    assert_eq!(tree.commit(&base).await.unwrap(), base);
}

#[tokio::test]
async fn submodules_and_nested_repositories_arrive_with_their_files() {
    let site = Site::repository("echo '*.dat' > .gitignore");
    site.sh("git init -q ../lib; (cd ../lib; touch a.dat; echo out > .gitignore; git add -A; git commit -qm a)
             git -c protocol.file.allow=always submodule -q add ../lib sub; touch sub/out sub/new
             git init -q nested; touch nested/b");
    let expected = [
        ".gitignore",
        ".gitmodules",
        "nested/b",
        "sub/.gitignore",
        "sub/a.dat",
        "sub/new",
    ];
    assert_eq!(copied(&site.open().await).await, expected);
}

#[tokio::test]
async fn a_repository_may_have_no_commits_or_be_damaged() {
    for script in [
        "git init -q",
        "mkdir .git; echo junk > .git/HEAD",
        "git init -q; echo junk > .git/index",
    ] {
        let site = Site::new(&format!("{script}; touch a b; echo b > .gitignore"));
        let (project, _, tree) = site.worktree(&Default::default()).await;
        assert_eq!(copied(&project).await, [".gitignore", "a"], "{script}");
        assert_eq!(
            output(&tree, "git status --short; git rev-list --count HEAD").await,
            "1\n"
        );
    }
}

#[tokio::test]
async fn what_git_tracks_and_ignores_holds_in_each_of_its_formats() {
    let has_reftable = !Site::new("")
        .sh("git init -q --ref-format=reftable && echo yes || true")
        .is_empty();
    let formats = [
        ("--object-format=sha256", ""),
        ("", "git update-index --split-index"),
        ("", "git sparse-checkout set --sparse-index app build"),
        ("", "chown -R 12345 . || true"),
    ];
    let reftable = has_reftable.then_some(("--ref-format=reftable", ""));
    for (format, then) in formats.into_iter().chain(reftable) {
        let site = Site::new(&format!(
            "git init -qb main {format}; mkdir app build; touch app/a app/b.log build/kept; git add app build
             printf '*.log\\nbuild\\n' > .gitignore; echo private >> .git/info/exclude; git add -A; git commit -qm a
             {then}
             touch app/c.log app/private build/out"
        ));
        let whole = [".gitignore", "app/a", "app/b.log", "build/kept"];
        assert_eq!(copied(&site.open().await).await, whole, "{format}{then}");
        let part = Project::open(&site.home, &site.folder.join("app")).await;
        assert_eq!(
            copied(&part.unwrap()).await,
            ["a", "b.log"],
            "{format}{then}"
        );
        let branch = convene_workspace::branch_of(&site.home, &site.folder);
        assert_eq!(branch.as_deref(), Some("main"), "{format}{then}");
    }
}

#[tokio::test]
async fn too_much_that_is_tracked_is_refused_without_the_advice_to_ignore_it() {
    let site = Site::repository("touch data");
    let file = fs::File::create(site.folder.join("data")).unwrap();
    file.set_len(9 << 30).unwrap();
    assert!(matches!(
        site.open().await.snapshot().await,
        Err(FolderError::TooMuchTracked { gigabytes: 8, .. })
    ));
}

#[tokio::test]
async fn a_subfolder_follows_its_repository_unless_that_ignores_it() {
    let site = Site::repository(
        "mkdir app notes; touch top app/a app/b.log app/c.log notes/d.log; git add app/b.log
         printf '*.log\\nnotes/\\n' > .gitignore",
    );
    for (folder, expected) in [("app", &["a", "b.log"][..]), ("notes", &["d.log"])] {
        let project = Project::open(&site.home, &site.folder.join(folder))
            .await
            .unwrap();
        assert_eq!(copied(&project).await, expected);
    }
}

#[tokio::test]
async fn a_plain_folder_works_on_a_machine_with_no_git() {
    let Some(site) = Site::of_parent() else {
        let site =
            Site::new("mkdir node_modules env; touch node_modules/x env/pyvenv.cfg; echo 1 > a");
        let test = "snapshot::a_plain_folder_works_on_a_machine_with_no_git";
        site.passes_as_child(test, "export PATH=/nowhere; unset SHELL");
        return assert_eq!(site.read("a"), "2");
    };
    assert!(!convene_process::has_program("git").await);
    let (project, base, tree) = site.worktree(&Default::default()).await;
    assert_eq!(tree.list_files(None, None).await.unwrap(), "a");
    tree.write_file("a", "2", &anywhere).await.unwrap();
    let result = tree.commit(&base).await.unwrap();
    project.apply("id", &base, &result, None).await.unwrap();
}

#[tokio::test]
async fn the_data_folder_may_hold_the_project_or_lie_in_it() {
    let site = Site::repository("touch a");
    let home = site.folder.join("data");
    let around = Project::open(&home, &site.folder).await.unwrap();
    assert_eq!(copied(&around).await, ["a"]);
    let base = around.snapshot().await.unwrap();
    assert_eq!(
        output(&lease(&around, "run/x", &base, "1").await, "ls").await,
        "a\n"
    );
    let result = edit(&around, &base, "mkdir data; touch data/convene.db").await;
    let paths = vec!["data/convene.db".into()];
    assert_eq!(
        around.apply("id", &base, &result, None).await,
        Err(FolderError::Conflict { paths })
    );

    site.sh("echo b > .gitignore; mkdir -p data/scratch/team; touch data/scratch/team/b");
    let scratch = Project::open(&home, &home.join("scratch/team"))
        .await
        .unwrap();
    assert_eq!(copied(&scratch).await, ["b"]);
    assert!(matches!(
        Project::open(&home, &home).await,
        Err(FolderError::DataFolder { .. })
    ));
}

#[tokio::test]
async fn a_missing_folder_is_named() {
    let site = Site::new("touch file");
    let (project, _) = site.start().await;
    let file = Project::open(&site.home, &site.folder.join("file")).await;
    assert!(matches!(file, Err(FolderError::Missing { .. })));
    fs::remove_dir_all(&site.folder).unwrap();
    let path = site.folder.display().to_string();
    assert_eq!(project.snapshot().await, Err(FolderError::Missing { path }));
}

#[tokio::test]
async fn a_huge_folder_is_refused_with_what_to_exclude() {
    let site = Site::new("mkdir -p src/data; echo 1 > src/a");
    for name in ["a", "b", "c"] {
        let file = fs::File::create(site.folder.join("src/data").join(name)).unwrap();
        file.set_len(1 << 30).unwrap();
    }
    let project = site.open().await;
    let Err(FolderError::TooLarge { exclude, .. }) = project.snapshot().await else {
        panic!("3 GB were accepted");
    };
    assert_eq!(exclude, ["/src/data"]);
    fs::write(site.folder.join(".gitignore"), &exclude[0]).unwrap();
    assert_eq!(copied(&project).await, [".gitignore", "src/a"]);
}

#[tokio::test]
async fn nothing_in_the_users_folder_changes_before_apply() {
    let make = || {
        let site = Site::repository("echo 1 > a; echo node_modules/ > .gitignore");
        site.sh("git gc -q; echo 2 > b; git add b; git commit -qm second; echo 3 >> a
                 mkdir node_modules; echo 1 > node_modules/dep
                 for hook in post-checkout pre-commit post-commit reference-transaction; do
                   printf '#!/bin/sh\\ntouch \"%s/hook ran\"\\n' \"$PWD\" > .git/hooks/$hook; chmod +x .git/hooks/$hook
                 done");
        site
    };
    in_every_mode(
        "snapshot::nothing_in_the_users_folder_changes_before_apply",
        make,
        async |site| {
            let (project, base, tree) = site.worktree(&Default::default()).await;
            let history = output(
                &tree,
                "git status --short; git log --format=%s HEAD^; git show HEAD~2:a",
            )
            .await;
            assert_eq!(history, "second\nfirst\n1\n");
            output(
                &tree,
                "echo 2 > node_modules/dep && echo 1 > a && echo 2 > c && git checkout -qb other &&
                       git add -A && git -c user.name=a -c user.email=a@b commit -qm mine",
            )
            .await;
            let result = tree.commit(&base).await.unwrap();
            assert_eq!(changed(&project, &base, &result).await, ["a", "c"]);
            project.keep("run/result", &result).await.unwrap();
            project.checkout("run", &result).await.unwrap();
            project.forget("run").await.unwrap();
        },
    )
    .await;
}

#[tokio::test]
async fn a_small_home_folder_is_copied_without_its_credentials() {
    let Some(site) = Site::of_parent() else {
        let site = Site::new(
            "mkdir -p .ssh .config/gh; touch .ssh/id .netrc .config/gh/hosts .config/kept notes",
        );
        let test = "snapshot::a_small_home_folder_is_copied_without_its_credentials";
        return site.passes_as_child(test, "export HOME=\"$PWD/my 项目\"; unset SHELL");
    };
    assert_eq!(copied(&site.open().await).await, [".config/kept", "notes"]);
    assert_eq!(
        sh(&site.home, "ls -ld projects/* | cut -c-10"),
        "drwx------\n"
    );
}

#[tokio::test]
async fn a_snapshot_is_the_same_whichever_came_before_it() {
    let site = Site::new("mkdir -p a/b c; echo 1 > a/b/f; echo 2 > c/f; echo 3 > d");
    let (project, mut last) = site.start().await;
    for change in [
        "echo 4 > a/b/f",
        "rm -r c d; echo 5 > c; mkdir d; echo 6 > d/f",
        "chmod +x c; rm -r a/b",
        "rm -r c d",
    ] {
        site.sh(change);
        let next = project.snapshot().await.unwrap();
        assert_ne!(next, last);
        // With no last one to go by, or one that is gone, all is written afresh.
        for record in ["{", &format!("\"{}\"", "a".repeat(40))] {
            let script = format!("echo '{record}' > \"$(echo projects/*)/snapshot.json\"");
            sh(&site.home, &script);
            assert_eq!(project.snapshot().await.unwrap(), next, "{change}");
        }
        last = next;
    }
}
