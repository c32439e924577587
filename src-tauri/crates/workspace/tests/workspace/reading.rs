//! What the app itself reads of a project: its uncommitted changes, a result's files, its rules.

use convene_protocol::FolderError;

use crate::support::*;

async fn uncommitted(site: &Site) -> String {
    let (project, snapshot) = site.start().await;
    let patch = project
        .uncommitted(&snapshot, 10_000, &Default::default())
        .await
        .expect("a patch");
    let is_change = |line: &&str| line.starts_with(['+', '-', 'B']) && !line.starts_with("---");
    patch
        .lines()
        .filter(is_change)
        .collect::<Vec<_>>()
        .join("; ")
}

#[tokio::test]
async fn uncommitted_changes_are_the_staged_the_unstaged_and_the_untracked() {
    let mut site = Site::repository(
        "mkdir sub; echo 1 | tee staged gone same > sub/edited; echo log > .gitignore",
    );
    assert_eq!(uncommitted(&site).await, "");
    site.sh("echo 2 | tee staged sub/edited new > log; git add staged; rm gone");
    let before = site.fingerprint();
    assert_eq!(
        uncommitted(&site).await,
        "+++ /dev/null; -1; +++ b/new; +2; +++ b/staged; -1; +2; +++ b/sub/edited; -1; +2"
    );
    assert_eq!(site.fingerprint(), before);
    site.folder.push("sub");
    assert_eq!(uncommitted(&site).await, "+++ b/edited; -1; +2");
}

#[tokio::test]
async fn before_the_first_commit_all_is_new_and_a_plain_folder_has_no_changes_to_tell() {
    let site = Site::new("echo 1 > a");
    let (project, snapshot) = site.start().await;
    let refusal = project
        .uncommitted(&snapshot, 99, &Default::default())
        .await;
    assert!(matches!(refusal, Err(FolderError::NothingToCompare { .. })));
    site.sh("git init -q");
    assert_eq!(uncommitted(&site).await, "+++ b/a; +1");
}

#[tokio::test]
async fn what_git_does_on_checkout_is_no_change() {
    let site = Site::repository(
        r"git config core.autocrlf true; git config core.fileMode false; git config filter.up.clean 'tr a-z A-Z'
        echo 'secret filter=up' > .gitattributes; echo word | tee secret > sparse; printf '1\r\n2\r\n' > crlf
        git init -q module; echo 1 > module/a; git -C module add a; git -C module commit -qm first",
    );
    site.sh("chmod +x crlf; git update-index --skip-worktree sparse; rm sparse");
    assert_eq!(uncommitted(&site).await, "");
    site.sh(r"printf '1\r\n3\r\n' > crlf; echo 2 > module/a; echo longer > secret");
    assert_eq!(
        uncommitted(&site).await,
        "+++ b/crlf; -2; +3; +++ b/module/a; -1; +2; Binary files a/secret and b/secret differ"
    );
}

#[tokio::test]
async fn a_file_is_read_from_its_commit() {
    let site = Site::new("mkdir docs; echo old > docs/a.md");
    let (project, base) = site.start().await;
    site.sh("echo new > docs/a.md");
    assert_eq!(project.file(&base, "docs/a.md").await.unwrap(), b"old\n");
    for path in ["docs", "absent", "", "../docs/a.md", "a\0"] {
        let absent = FolderError::NotInResult { path: path.into() };
        assert_eq!(project.file(&base, path).await, Err(absent));
    }
}

#[tokio::test]
async fn rules_are_read_once_each_and_only_from_the_folder() {
    let site = Site::repository(
        r"echo .docs > .gitignore; echo main | tee AGENTS.md > AGENT.md; ln -s AGENTS.md CLAUDE.md
        echo secret | tee .env > ../outside; mkdir -p .docs/deep; cd .docs; echo b > b; echo a > deep/a
        echo '请先阅读项目的说明，再修改代码。' | iconv -f UTF-8 -t GBK > a; printf '\0' > binary; touch empty; mkfifo pipe
        ln -s ../../outside out; ln -s ../.env env; ln -s ../.git/config config; ln -s . circle; cd ..",
    );
    let paths = [
        "CLAUDE.md",
        "AGENTS.md",
        "AGENT.md",
        "absent",
        "../outside",
        "./.docs/",
    ]
    .map(String::from);
    let rules = rules(&site, &paths, 1_000).await;
    let rules = Vec::from_iter(rules.into_iter().map(|it| (it.path, it.text)));
    let expected = [
        ("AGENTS.md", "main\n"),
        (".docs/a", "请先阅读项目的说明，再修改代码。\n"),
        (".docs/b", "b\n"),
        (".docs/deep/a", "a\n"),
    ];
    assert_eq!(
        rules,
        expected.map(|(path, text)| (path.into(), text.into()))
    );
}

#[tokio::test]
async fn rules_that_do_not_fit_end_in_a_mark() {
    let site = Site::new("yes 规 | head -n 25 > a; yes 则 | head -n 25 > b");
    for max_chars in [40, 50, 60, 99, 100] {
        let rules = rules(&site, &["a".into(), "b".into()], max_chars).await;
        let text: String = rules.into_iter().map(|rule| rule.text).collect();
        assert_eq!(text.chars().count(), max_chars);
        assert_eq!(text.ends_with("cut off here.]"), max_chars < 100);
    }
}
