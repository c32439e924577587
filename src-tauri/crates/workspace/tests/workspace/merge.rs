//! Merges and diffs.

use convene_protocol::{ChangeKind, FolderError};
use convene_workspace::Merge;

use crate::support::*;

#[tokio::test]
async fn edits_in_different_places_merge() {
    let site = Site::new("seq 9 > a; touch gone");
    let (project, base) = site.start().await;
    let ours = edit(&project, &base, "(echo top; seq 9) > a; touch b").await;
    let theirs = edit(&project, &base, "echo end >> a; chmod +x a; rm gone").await;
    let Merge::Clean(merged) = project.merge(&base, &ours, &theirs).await.unwrap() else {
        panic!("a conflict");
    };
    let tree = lease(&project, "run/look", &merged, "1").await;
    assert_eq!(
        sh(tree.path(), "test -x a; xargs < a; ls"),
        "top 1 2 3 4 5 6 7 8 9 end\na\nb\n"
    );
}

#[tokio::test]
async fn a_conflict_is_marked_until_someone_resolves_it() {
    let site = Site::new("echo 1 > text; echo 1 > deleted; printf '\\0' > binary");
    let (project, base) = site.start().await;
    let ours = edit(
        &project,
        &base,
        "echo ours | tee text both clash >> binary; rm deleted",
    )
    .await;
    let script = "mkdir clash; echo theirs | tee text both clash/x deleted fine >> binary; echo '<<<<<<< HEAD' > manual";
    let theirs = edit(&project, &base, script).await;
    let Merge::Conflict { paths, marked } = project.merge(&base, &ours, &theirs).await.unwrap()
    else {
        panic!("no conflict");
    };
    assert_eq!(paths, ["binary", "both", "clash/x", "deleted", "text"]);
    let paths = project.conflicted(&ours, &marked).await.unwrap();
    assert_eq!(paths, ["both", "deleted", "text"]);
    assert_eq!(
        project.apply("id", &base, &marked, None).await,
        Err(FolderError::Unresolved { paths })
    );

    let tree = lease(&project, "run/look", &marked, "1").await;
    let text = "<<<<<<< convene: already there\nours\n=======\ntheirs\n>>>>>>> convene: incoming\n";
    assert_eq!(read(tree.path(), "text"), text);
    assert_eq!(sh(tree.path(), "cat fine clash"), "theirs\nours\n");
    let resolved = edit(
        &project,
        &marked,
        "echo agreed | tee text > both; rm deleted",
    )
    .await;
    assert_eq!(project.conflicted(&ours, &resolved).await, Ok(vec![]));
}

#[tokio::test]
async fn changes_are_counted_and_shown_by_line() {
    let site = Site::new("printf 'a\\r\\nb' > '[x] 文.txt'; echo 1 > old");
    let (project, base) = site.start().await;
    let script =
        "printf 'a\\r\\nc\\r\\n' > '[x] 文.txt'; mv old new; printf '\\0' > pic; seq 6000 > long";
    let result = edit(&project, &base, script).await;
    let changes = project.changes(&base, &result).await.unwrap();
    let changes: Vec<_> = changes
        .iter()
        .map(|c| (&*c.path, c.kind, c.added, c.removed, c.binary))
        .collect();
    assert_eq!(
        changes,
        [
            ("[x] 文.txt", ChangeKind::Modified, 1, 1, false),
            ("long", ChangeKind::Added, 6000, 0, false),
            ("new", ChangeKind::Added, 1, 0, false),
            ("old", ChangeKind::Deleted, 0, 1, false),
            ("pic", ChangeKind::Added, 0, 0, true),
        ]
    );

    let diff = project
        .diff(&base, &result, "[x] 文.txt", None)
        .await
        .unwrap();
    let lines: Vec<_> = diff.hunks[0]
        .lines
        .iter()
        .map(|line| (line.old, line.new, &*line.text))
        .collect();
    assert_eq!(
        lines,
        [
            (Some(1), Some(1), "a"),
            (Some(2), None, "b"),
            (None, Some(2), "c")
        ]
    );
    assert!(!diff.clipped);
    assert!(
        project
            .diff(&base, &result, "long", None)
            .await
            .unwrap()
            .clipped
    );
    assert!(matches!(
        project.diff(&base, &result, "nope", None).await,
        Err(FolderError::NotInResult { .. })
    ));
}

#[tokio::test]
async fn a_patch_is_one_that_git_applies_and_says_when_it_is_clipped() {
    let site = Site::new("printf 1 > z; echo 1 > old");
    let (project, base) = site.start().await;
    let result = edit(&project, &base, "printf 2 > z; rm old; seq 5000 > lock").await;
    let clipped = project
        .patch(&base, &result, 1_000, &Default::default())
        .await
        .unwrap();
    let (diff, note) = clipped.split_once("[The diff is clipped").unwrap();
    assert!(
        diff.len() <= 1_000 && diff.contains("+++ b/z\n") && note.contains("lock"),
        "{clipped}"
    );

    std::fs::write(
        site.root.join("patch"),
        project
            .patch(&base, &result, usize::MAX, &Default::default())
            .await
            .unwrap(),
    )
    .unwrap();
    site.sh("git apply ../patch");
    assert_eq!(
        project
            .changes(&project.snapshot().await.unwrap(), &result)
            .await,
        Ok(vec![])
    );
}
