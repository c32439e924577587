use convene_protocol::FolderError;
use convene_workspace::{Merge, Project};

use crate::support::*;

fn conflict<T>(paths: &[&str]) -> Result<T, FolderError> {
    let paths = paths.iter().map(|path| path.to_string()).collect();
    Err(FolderError::Conflict { paths })
}

#[tokio::test]
async fn apply_and_undo_keep_what_the_user_does_meanwhile() {
    let site = Site::repository("seq 9 > a; echo 1 > gone; echo 1 > secret; chmod 600 secret");
    let (project, base) = site.start().await;
    let script = "echo team >> a; rm gone; echo 2 > secret; mkdir -p new/deep; echo : > new/deep/run; chmod +x new/deep/run; ln -s a link";
    let result = edit(&project, &base, script).await;
    site.sh("(echo before; seq 9) > a; touch mine");
    let git = || site.sh("find .git -type f -exec cksum {} + | sort");
    let git_before = git();

    let applied = project.apply("id", &base, &result, None).await.unwrap();
    assert_eq!(
        site.sh("xargs < link; test -x new/deep/run; ls -l secret | cut -c-10; ls | xargs"),
        "before 1 2 3 4 5 6 7 8 9 team\n-rw-------\na link mine new secret\n"
    );
    assert_eq!(
        changed(&project, &applied.before, &applied.after).await,
        ["a", "gone", "link", "new/deep/run", "secret"]
    );

    site.sh("(echo after; seq 9; echo team) > a");
    let fingerprint = site.fingerprint();
    assert_eq!(
        site.open()
            .await
            .apply("id", &base, &result, None)
            .await
            .unwrap(),
        applied
    );
    assert_eq!(site.fingerprint(), fingerprint);

    for _ in 0..2 {
        project.undo("id", &applied).await.unwrap();
        assert_eq!(
            site.sh("xargs < a; ls | xargs"),
            "after 1 2 3 4 5 6 7 8 9\na gone mine secret\n"
        );
    }
    project.apply("id", &base, &result, None).await.unwrap();
    assert_eq!(site.read("secret"), "2\n");
    assert_eq!(git(), git_before);
}

#[tokio::test]
async fn a_conflict_changes_nothing_and_says_where() {
    let site = Site::new("echo 1 | tee a b c > d");
    let (project, base) = site.start().await;
    let result = edit(&project, &base, "echo team | tee a b > c; rm d").await;
    site.sh("echo user | tee b > d; rm c");
    let before = site.fingerprint();
    assert_eq!(
        project.apply("id", &base, &result, None).await,
        conflict(&["b", "c", "d"])
    );
    assert_eq!(site.fingerprint(), before);

    site.sh("echo 1 | tee b c > d");
    let applied = project.apply("id", &base, &result, None).await.unwrap();
    site.sh("echo user > c");
    let before = site.fingerprint();
    assert_eq!(project.undo("id", &applied).await, conflict(&["c"]));
    assert_eq!(site.fingerprint(), before);
}

#[tokio::test]
async fn ignored_files_links_and_pipes_are_never_written_over_or_through() {
    let site = Site::new("printf '.env\\nout\\nlinked\\n' > .gitignore; echo mine > .env; mkdir out ../elsewhere
                          touch out/kept; ln -s ../elsewhere linked; mkfifo pipe; echo 1 | tee file > ../elsewhere/file");
    let (project, base) = site.start().await;
    let result = edit(
        &project,
        &base,
        "rm .gitignore; mkdir linked; echo team | tee .env out linked/x pipe > file",
    )
    .await;
    site.sh("ln -sf ../elsewhere/file file");
    let before = site.fingerprint();
    let outcome = project.apply("id", &base, &result, None).await;
    assert_eq!(
        outcome,
        conflict(&[".env", "file", "linked/x", "out", "pipe"])
    );
    assert_eq!(site.fingerprint(), before);
    assert_eq!(site.sh("cat ../elsewhere/*"), "1\n");
}

#[tokio::test]
async fn files_and_folders_can_change_places_and_case() {
    let site = Site::new("mkdir -p a/deep; echo 1 | tee a/deep/x b > readme");
    let (project, base) = site.start().await;
    let result = edit(
        &project,
        &base,
        "rm -r a b; echo 2 > a; mkdir b; echo 3 > b/y; mv readme README",
    )
    .await;
    let before = site.contents();
    let applied = project.apply("id", &base, &result, None).await.unwrap();
    assert_eq!(site.sh("cat a b/y; ls | xargs"), "2\n3\nREADME a b\n");
    project.undo("id", &applied).await.unwrap();
    assert_eq!(site.contents(), before);
}

#[tokio::test]
async fn chosen_files_go_first_and_the_rest_later() {
    let site = Site::new("echo 1 | tee a > ab");
    let (project, base) = site.start().await;
    let result = edit(&project, &base, "echo 2 | tee a > ab").await;
    let unknown = project
        .apply("0", &base, &result, Some(&["../x".into()]))
        .await;
    assert_eq!(
        unknown,
        Err(FolderError::NotInResult {
            path: "../x".into()
        })
    );
    project
        .apply("1", &base, &result, Some(&["a".into()]))
        .await
        .unwrap();
    assert_eq!(site.sh("cat a ab"), "2\n1\n");
    let rest = project.apply("2", &base, &result, None).await.unwrap();
    assert_eq!(changed(&project, &rest.before, &rest.after).await, ["ab"]);
}

/// A limit on the size of files stops the child at the last of them: it is killed by a signal, or,
/// with that ignored, its write fails as on a full disk.
#[tokio::test]
async fn an_apply_that_is_cut_off_is_taken_back() {
    const TEST: &str = "apply::an_apply_that_is_cut_off_is_taken_back";
    const LIMIT: &str = "ulimit -c 0; ulimit -f 200";
    if let Some(site) = Site::of_parent() {
        let (project, base) = site.start().await;
        let outcome = project
            .apply("id", &base, &read(&site.root, "result").into(), None)
            .await;
        return assert!(
            matches!(outcome, Err(FolderError::Io { .. })),
            "{outcome:?}"
        );
    }
    let site = Site::new("echo 1 | tee a b > gone");
    let (project, base) = site.start().await;
    let result = edit(
        &project,
        &base,
        "echo 2 | tee a > b; rm gone; mkdir z; head -c 1000000 /dev/zero > z/large",
    )
    .await;
    std::fs::write(site.root.join("result"), result.as_str()).unwrap();
    let before = site.contents();

    site.passes_as_child(TEST, &format!("{LIMIT}; trap '' XFSZ"));
    assert_eq!(site.contents(), before);

    let crash = || {
        assert_eq!(
            site.child(TEST, LIMIT).output().unwrap().status.code(),
            None
        );
        assert_eq!(site.read("a"), "2\n", "it died half way");
    };
    crash();
    site.open().await;
    assert_eq!(site.contents(), before);

    crash();
    Project::recover_all(&site.home).await.unwrap();
    assert_eq!(site.contents(), before);

    crash();
    site.sh("echo user > b");
    project.snapshot().await.unwrap();
    assert_eq!(site.sh("cat a b gone; echo 1 > b"), "1\nuser\n1\n");

    crash();
    let applied = project.apply("id", &base, &result, None).await.unwrap();
    assert_eq!(applied.before, base);
    assert_eq!(
        project
            .changes(&project.snapshot().await.unwrap(), &result)
            .await,
        Ok(vec![])
    );
}

#[tokio::test]
async fn two_tasks_and_the_users_uncommitted_edit_share_a_file() {
    let site = Site::repository("seq 9 > a");
    site.sh("(seq 4; echo user; seq 5 9) > a");
    let (project, base) = site.start().await;
    let first = edit(&project, &base, "(echo first; cat a) > b; mv b a").await;
    let second = edit(&project, &base, "echo second >> a").await;
    let Merge::Clean(result) = project.merge(&base, &first, &second).await.unwrap() else {
        panic!("a conflict");
    };
    project.apply("id", &base, &result, None).await.unwrap();
    assert_eq!(
        site.sh("xargs < a"),
        "first 1 2 3 4 user 5 6 7 8 9 second\n"
    );
}

#[tokio::test]
async fn a_private_file_that_was_deleted_comes_back_private() {
    let site = Site::new("echo 1 > secret; chmod 600 secret");
    let (project, base) = site.start().await;
    let result = edit(&project, &base, "rm secret").await;
    let applied = project.apply("id", &base, &result, None).await.unwrap();
    project.undo("id", &applied).await.unwrap();
    assert_eq!(site.sh("ls -l secret | cut -c-10"), "-rw-------\n");
}

#[tokio::test]
async fn a_project_and_one_within_it_can_be_applied_at_once() {
    let site = Site::repository("mkdir sub; touch sub/kept");
    let (outer, outer_base) = site.start().await;
    let inner = Project::open(&site.home, &site.folder.join("sub")).await;
    let inner = inner.unwrap();
    let inner_base = inner.snapshot().await.unwrap();
    let write = |name| format!("for n in $(seq 100); do echo {name}$n > {name}$n; done");
    let outer_result = edit(&outer, &outer_base, &format!("cd sub; {}", write("o"))).await;
    let inner_result = edit(&inner, &inner_base, &write("i")).await;

    let (first, second) = tokio::join!(
        outer.apply("id", &outer_base, &outer_result, None),
        inner.apply("id", &inner_base, &inner_result, None)
    );
    let (first, second) = (first.unwrap(), second.unwrap());
    let wrong = "cd sub; for name in [io]*; do test $(cat $name) = $name || echo $name; done; ls -A | wc -l";
    assert_eq!(site.sh(wrong).trim(), "201");
    // Whichever came second saw all of the other's files.
    let seen_by_outer = changed(&outer, &outer_base, &first.before).await.len();
    let seen_by_inner = changed(&inner, &inner_base, &second.before).await.len();
    assert!(matches!(
        (seen_by_outer, seen_by_inner),
        (0, 100) | (100, 0)
    ));
}

#[tokio::test]
async fn an_old_receipt_does_not_stand_in_for_files_that_are_gone() {
    let site = Site::new("echo 1 > a");
    let (project, base) = site.start().await;
    let result = edit(&project, &base, "echo 2 > a").await;
    let applied = project.apply("id", &base, &result, None).await.unwrap();
    site.sh("echo 1 > a");
    project.apply("id", &base, &result, None).await.unwrap();
    assert_eq!(site.read("a"), "2\n");

    project.undo("id", &applied).await.unwrap();
    site.sh("echo 2 > a");
    project.undo("id", &applied).await.unwrap();
    assert_eq!(site.read("a"), "1\n");
}

#[tokio::test]
async fn an_apply_that_a_release_left_unfinished_is_taken_back() {
    let site = Site::new("echo 1 > a");
    let (project, base) = site.start().await;
    let result = edit(&project, &base, "echo 2 > a").await;
    let version = |text| {
        let blob = site.sh(&format!("echo {text} | git hash-object --stdin"));
        serde_json::json!({"blob": blob.trim(), "kind": "Plain"})
    };
    let journal = serde_json::json!({
        "direction": "Apply",
        "applied": {"before": base, "after": result},
        "steps": [{"path": "a", "from": version(1), "to": version(2)}],
        "modes": {},
    });
    drop(project);
    site.sh(&format!(
        "echo 2 > a; cd '../app data'/projects/*; echo '{journal}' > journal.json"
    ));
    site.start().await;
    assert_eq!(site.read("a"), "1\n");
}
