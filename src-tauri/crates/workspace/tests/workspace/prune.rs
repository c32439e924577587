//! What pruning deletes, and what it must not.

use std::time::Duration;

use convene_protocol::CommitId;
use convene_workspace::{Mentions, prune, size_of};

use crate::support::*;

const NEVER: Duration = Duration::MAX;

fn age(site: &Site) {
    sh(
        &site.home,
        "find projects/*/repo/objects -type f -exec touch -t 200001010000 {} +",
    );
}

/// Of the words that the test's files hold, those that the private repository still has.
fn stored(site: &Site) -> String {
    let script = "git --git-dir \"$(echo projects/*/repo)\" cat-file --batch-all-objects --batch | grep -aoE '^[A-Z]{4,}$' | sort | xargs";
    sh(&site.home, script)
}

fn mentioning(commit: &CommitId) -> Mentions {
    let mut mentions = Mentions::default();
    mentions.add(format!(r#"{{"head":"{commit}","other":"{}"}}"#, "a".repeat(40)).as_bytes());
    mentions
}

#[tokio::test]
async fn only_old_objects_that_nothing_refers_to_go() {
    let site = Site::new("echo START > a");
    let (project, base) = site.start().await;
    let made =
        async |word: &str| edit(&project, &base, &format!("mkdir -p b; echo {word} > b/c")).await;
    let (named, logged, applied) = (
        made("NAMED").await,
        made("LOGGED").await,
        made("APPLIED").await,
    );
    made("LOST").await;
    project.keep("run/result", &named).await.unwrap();
    let receipt = project.apply("1", &base, &applied, None).await.unwrap();
    let paused = lease(&project, "other/task", &made("LEASED").await, "1").await;
    output(&paused, "true").await;
    age(&site);
    made("FRESH").await;

    prune(&site.home, mentioning(&logged), NEVER).await.unwrap();
    assert_eq!(stored(&site), "APPLIED FRESH LEASED LOGGED NAMED START\n");
    assert_eq!(output(&paused, "git show HEAD:b/c").await, "LEASED\n");
    project.undo("1", &receipt).await.unwrap();
    project.apply("2", &base, &logged, None).await.unwrap();
    assert_eq!(site.read("b/c"), "LOGGED\n");
}

#[tokio::test]
async fn spare_copies_go_once_they_are_idle_and_leased_ones_stay() {
    let site = Site::new("echo target > .gitignore");
    let (project, base) = site.start().await;
    let leased = lease(&project, "other/task", &base, "1").await;
    edit(
        &project,
        &base,
        "mkdir target; head -c 3000000 /dev/zero > target/built",
    )
    .await;
    for (idle, is_kept) in [(NEVER, true), (Duration::ZERO, false)] {
        prune(&site.home, Mentions::default(), idle).await.unwrap();
        assert_eq!(size_of(&site.home).await.unwrap() > 3_000_000, is_kept);
    }
    assert_eq!(output(&leased, "cat .gitignore").await, "target\n");
}

#[tokio::test]
async fn the_folders_that_a_snapshot_takes_over_from_the_last_one_stay() {
    let site = Site::new("mkdir a; echo SAME > a/f; echo FIRST > b");
    let (project, _) = site.start().await;
    age(&site);
    prune(&site.home, Mentions::default(), NEVER).await.unwrap();
    site.sh("echo SECOND > b");
    let next = project.snapshot().await.unwrap();
    prune(&site.home, Mentions::default(), NEVER).await.unwrap();
    let tree = lease(&project, "run/task", &next, "1").await;
    assert_eq!(output(&tree, "cat a/f b").await, "SAME\nSECOND\n");
}
