//! Git in a copy says what it says in the user's folder.

use convene_workspace::Environment;

use crate::support::*;

const BRANCHED: &str = "git tag -a v1.2.0 -m r; git update-ref refs/remotes/origin/main HEAD
git checkout -qb other; echo other > $in/other; git add -A; git commit -qm other
git checkout -qb feature main; echo 2 > $in/a; git commit -qam second";
const QUESTIONS: &str =
    "git describe --tags; git rev-parse HEAD main; git log --format=%s main..HEAD
git diff --relative --stat main...HEAD; git diff --relative origin/main; git show other:./other";

#[tokio::test]
async fn a_copy_has_the_users_branches_and_tags() {
    let make = || {
        let site = Site::repository("echo 1 > a");
        site.sh(&format!("in=.; {BRANCHED}"));
        site
    };
    in_every_mode("git::a_copy_has_the_users_branches_and_tags", make, async |site| {
        let (.., tree) = site.worktree(&Environment::default()).await;
        let home = site.sh(&format!("export GIT_OPTIONAL_LOCKS=0; {QUESTIONS}"));
        assert_eq!(output(&tree, QUESTIONS).await, home);
        let stash = "set -e; echo 3 > a; git stash -q; cat a; git stash pop -q; cat a; git commit -qam mine; git branch -qD other";
        assert_eq!(output(&tree, stash).await, "2\n3\n");
    })
    .await;
}

#[tokio::test]
async fn a_folder_within_a_repository_has_them_too_without_the_files_around_it() {
    let site = Site::repository("echo 0 > a");
    site.sh("mkdir -p packages/web; git mv a packages/web; git commit -qm moved; echo 1 > packages/web/a
echo '/packages/*/*.gen -diff' > .gitattributes; echo '*.log' > .gitignore; echo around > b; git add -A; git commit -qm more");
    site.sh(&format!("in=packages/web; {BRANCHED}"));
    let around = site.sh("git rev-parse HEAD:b");
    let site = site.narrowed("packages/web");
    let (project, base, tree) = site.worktree(&Environment::default()).await;
    assert_eq!(output(&tree, QUESTIONS).await, site.sh(QUESTIONS));
    let work = "set -e; echo 3 > a; touch x.log; git status --short; git stash -q; cat a; git check-attr diff x.gen; git log -p >/dev/null";
    assert_eq!(output(&tree, work).await, " M a\n2\nx.gen: diff: unset\n");
    failure(&tree, &format!("git cat-file -e {around}")).await;

    site.sh("echo 4 > a; git commit -qam later; git tag v2");
    let tree = lease(&project, "run/task", &base, "2").await;
    assert_eq!(output(&tree, "git show v2:a main:a").await, "4\n1\n");
}

#[tokio::test]
async fn line_endings_that_git_converts_are_no_difference() {
    for setting in [
        "echo '*.bat text eol=crlf' > .gitattributes",
        "echo '*.bat text eol=crlf' > .git/info/attributes",
        "git config core.autocrlf true",
    ] {
        let site = Site::repository(&format!(
            r"{setting}; printf 'a\r\nb\r\n' | tee one.bat > two.bat"
        ));
        site.sh(r"printf 'c\r\n' >> two.bat");
        let (project, base, tree) = site.worktree(&Environment::default()).await;
        let asked = "git status --short; git diff --numstat main 2>/dev/null";
        assert_eq!(output(&tree, asked).await, "1\t0\ttwo.bat\n", "{setting}");
        output(&tree, r"printf 'x\r\n' >> one.bat && git stash -q").await;
        assert!(
            changed(&project, &base, &tree.commit(&base).await.unwrap())
                .await
                .is_empty()
        );
    }
}

#[tokio::test]
async fn a_deleted_branch_leaves_the_copies_too() {
    let site = Site::repository("echo 1 > a");
    site.sh(&format!("in=.; {BRANCHED}"));
    let exists = format!("git cat-file -e {}", site.sh("git rev-parse other"));
    let (project, base, tree) = site.worktree(&Environment::default()).await;
    output(&tree, &exists).await;
    site.sh("git branch -qD other");
    failure(&lease(&project, "run/task", &base, "2").await, &exists).await;
}

#[tokio::test]
async fn secrets_are_withheld_beside_a_busy_branch_and_from_a_merge_in_a_borrowing_clone() {
    let site = Site::new(
        r#"git init -qb main ../first; cd ../first; echo PASSWORD=PLANTED-in-main > .env; git add .; git commit -qm a; git rm -q .env; git commit -qm b
git checkout -qb side; git commit -q --allow-empty -m side; git checkout -qb merged main; git merge -q --no-ff --no-commit side
echo PASSWORD=PLANTED-in-merge > .env; git add .; git commit -qm merge; git checkout -q main
for i in $(seq 2100); do printf 'commit refs/heads/busy\ncommitter A <a@a.test> 4000000000 +0000\ndata 0\n'; done | git fast-import --quiet
cd ../my*; git clone -q --shared ../first ."#,
    );
    let (.., tree) = site.worktree(&Environment::default()).await;
    let shown = output(
        &tree,
        "git show main~:.env origin/merged:.env | cut -d= -f2",
    )
    .await;
    assert!(
        shown.matches("[secret:").count() == 2 && !shown.contains("PLANTED"),
        "{shown}"
    );
}
