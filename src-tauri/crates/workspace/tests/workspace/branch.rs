use convene_protocol::{CommitId, FolderError};
use convene_workspace::Project;

use crate::support::*;

async fn branch(
    project: &Project,
    name: &str,
    message: &str,
    base: &CommitId,
    result: &CommitId,
) -> Result<(), FolderError> {
    project.require_new_branch(name).await?;
    project
        .set_branch(
            name,
            None,
            &project.commit(None, message, base, result).await?,
        )
        .await
}

#[tokio::test]
async fn a_branch_has_the_teams_work_and_leaves_the_users_alone() {
    let site = Site::repository(
        "git config core.autocrlf true; mkdir app; touch top app/gone; seq 9 > app/a; printf '1\\r\\n' > app/crlf",
    );
    site.sh("(echo user; seq 9) > app/a; touch app/untracked staged; git add staged
             printf '#!/bin/sh\\ntouch hook-ran\\n' > .git/hooks/reference-transaction; chmod +x .git/hooks/reference-transaction");
    let project = Project::open(&site.home, &site.folder.join("app"))
        .await
        .unwrap();
    let base = project.snapshot().await.unwrap();
    let result = edit(
        &project,
        &base,
        "echo team >> a; rm gone; printf '2\\r\\n' >> crlf; touch new",
    )
    .await;
    let look = || site.contents() + &site.sh("cksum .git/index .git/HEAD .git/refs/heads/main");
    let before = look();

    branch(&project, "convene/限流", "Add a limit", &base, &result)
        .await
        .unwrap();
    assert_eq!(look(), before);
    assert_eq!(site.sh("git log --format=%s convene/限流; git diff --name-status --no-renames main convene/限流; git fsck --no-dangling"),
        "Add a limit\nfirst\nM\tapp/a\nM\tapp/crlf\nD\tapp/gone\nA\tapp/new\n");
    assert_eq!(
        site.sh("git show convene/限流:app/a | xargs; git show convene/限流:app/crlf"),
        "1 2 3 4 5 6 7 8 9 team\n1\n2\n"
    );

    for name in ["main", "convene/限流"] {
        assert_eq!(
            branch(&project, name, "", &base, &result).await,
            Err(FolderError::BranchExists { name: name.into() })
        );
    }
    assert_eq!(
        branch(&project, "a..b", "", &base, &result).await,
        Err(FolderError::BadName {
            name: "a..b".into()
        })
    );
}

#[tokio::test]
async fn a_branch_needs_one_repository_but_no_commit() {
    let site = Site::new("git init -q sub; touch sub/a");
    let (project, base) = site.start().await;
    let result = edit(&project, &base, "touch b").await;
    assert!(matches!(
        branch(&project, "x", "", &base, &result).await,
        Err(FolderError::NotRepository { .. })
    ));

    site.sh("git init -qb main");
    branch(&project, "x", "First", &base, &result)
        .await
        .unwrap();
    assert_eq!(site.sh("git ls-tree --name-only x"), "b\n");
    assert!(matches!(
        branch(&project, "main", "", &base, &result).await,
        Err(FolderError::BranchExists { .. })
    ));
    let nested = edit(&project, &base, "echo 1 > sub/a").await;
    assert_eq!(
        branch(&project, "y", "", &base, &nested).await,
        Err(FolderError::InSubmodule {
            path: "sub/a".into()
        })
    );
}

#[tokio::test]
async fn a_branch_never_takes_back_what_the_user_has_committed_since() {
    let site = Site::repository("echo 1 > a");
    site.sh("echo uncommitted > a");
    let (project, base) = site.start().await;
    let result = edit(&project, &base, "echo team >> a").await;
    branch(&project, "x", "", &base, &result).await.unwrap();
    assert_eq!(site.sh("git show x:a"), "uncommitted\nteam\n");

    site.sh("echo later > a; git commit -qam later");
    let paths = vec!["a".into()];
    assert_eq!(
        branch(&project, "y", "", &base, &result).await,
        Err(FolderError::Conflict { paths })
    );
    assert_eq!(site.sh("git branch --list y"), "");
}

#[tokio::test]
async fn a_file_that_git_would_encrypt_is_not_committed_in_the_clear() {
    let site = Site::repository("echo '*.key filter=git-crypt' > .gitattributes");
    let (project, base) = site.start().await;
    let result = edit(&project, &base, "echo 1 > a; echo secret > b.key").await;
    let before = site.fingerprint();
    let refusal = FolderError::Filtered {
        path: "b.key".into(),
        filter: "git-crypt".into(),
    };
    assert_eq!(
        branch(&project, "x", "", &base, &result).await,
        Err(refusal)
    );
    assert_eq!(site.fingerprint(), before);
}
