//! The work on a commit follows the size of the change, and comes to the same as the long way.

use std::{fs, os::unix::fs::MetadataExt, path::Path};

use convene_protocol::CommitId;
use convene_workspace::Merge;

use crate::support::*;

/// Runs git on the private repository.
fn git(site: &Site, arguments: &str) -> String {
    let script = format!("cd projects/*/repo; git {arguments}");
    sh(&site.home, &script).trim().to_owned()
}

/// Whatever needs this object from now on fails.
fn remove_object(site: &Site, commit: &CommitId, path: &str) {
    let id = git(site, &format!("rev-parse {commit}:{path}"));
    let (folder, name) = id.split_at(2);
    sh(
        &site.home,
        &format!("rm -f projects/*/repo/objects/{folder}/{name}"),
    );
}

#[tokio::test]
async fn a_commit_of_changes_has_the_tree_that_a_snapshot_of_them_has() {
    let start = "mkdir -p a d/e gone/deep; touch a/x a.b b b.c d/e/f d/g gone/deep/h";
    for change in [
        "rm -r a; echo 1 > a",
        "rm b; mkdir -p b/c; touch b/c/d",
        "rm -r gone; chmod +x d/e/f; ln -s g d/link",
        "rm -r ./*",
    ] {
        let site = Site::new(start);
        let (project, base) = site.start().await;
        let edited = edit(&project, &base, change).await;
        site.sh(change);
        let whole = project.snapshot().await.unwrap();
        let tree = |commit| git(&site, &format!("rev-parse {commit}^{{tree}}"));
        assert_eq!(tree(&edited), tree(&whole), "{change}");
        let by_git = git(
            &site,
            &format!("diff --no-renames --name-only {base} {edited}"),
        );
        let mut by_git: Vec<_> = by_git.lines().collect();
        by_git.sort();
        assert_eq!(changed(&project, &base, &edited).await, by_git, "{change}");
    }
}

#[tokio::test]
async fn what_a_change_leaves_alone_is_not_opened() {
    let site = Site::new("mkdir near far; echo 1 > near/a; echo 2 > far/b");
    let (project, base) = site.start().await;
    let ours = edit(&project, &base, "echo 3 > near/a; echo 4 > near/c").await;
    let theirs = edit(&project, &base, "echo 5 > near/d").await;
    let known = project.changes(&base, &ours).await.unwrap();

    remove_object(&site, &base, "far/b");
    let Merge::Clean(merged) = project.merge(&base, &ours, &theirs).await.unwrap() else {
        panic!("a conflict");
    };
    remove_object(&site, &base, "far");
    let all = project.changes(&base, &merged).await.unwrap();
    assert_eq!(all.len(), 3);
    remove_object(&site, &ours, "near/a");
    let after = project.changes_after(&base, &merged, &ours, known).await;
    assert_eq!(after.unwrap(), all);
}

#[tokio::test]
async fn a_file_that_changes_again_is_counted_again() {
    let site = Site::new("echo 1 | tee a b");
    let (project, base) = site.start().await;
    let first = edit(&project, &base, "seq 3 | tee a b").await;
    let second = edit(&project, &first, "seq 9 > a; echo 1 > b").await;
    let known = project.changes(&base, &first).await.unwrap();
    let after = project.changes_after(&base, &second, &first, known).await;
    let counts = Vec::from_iter(after.unwrap().into_iter().map(|it| (it.path, it.added)));
    assert_eq!(counts, [("a".to_owned(), 8)]);
}

#[tokio::test]
async fn stocked_copies_are_leased_as_they_are_and_still_show_every_change() {
    let site = Site::new("echo 1 > a");
    let (project, base) = site.start().await;
    lease(&project, "run/team", &base, "1").await;
    lease(&project, "other/team", &base, "1").await;
    for _ in 0..2 {
        project.stock("run", 3, &base).await.unwrap();
    }
    let mark = |file: &Path| {
        let metadata = fs::metadata(file).unwrap();
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    let marks = || {
        let files = sh(&site.home, "ls -d projects/*/pool/*/tree/a");
        Vec::from_iter(files.lines().map(|file| mark(&site.home.join(file))))
    };
    let stocked = marks();
    assert_eq!(stocked.len(), 4);

    lease(&project, "run/a", &base, "1").await;
    let tree = lease(&project, "run/b", &base, "1").await;
    assert_eq!(marks(), stocked);
    // The same size, at once, and in place.
    fs::write(tree.path().join("a"), "2\n").unwrap();
    let commit = tree.commit(&base).await.unwrap();
    assert_eq!(changed(&project, &base, &commit).await, ["a"]);
}
