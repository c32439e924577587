//! The user's own commits, as something to compare their folder with.

use convene_protocol::FolderError;

use crate::support::*;

const BRANCHES: &str =
    "git init -qb main; echo 1 > shared; git add -A; git commit -qm first; git tag -am v1 v1
git checkout -qb work; echo 1 > ours; git add -A; git commit -qm ours
git checkout -q main; echo 1 > theirs; git add -A; git commit -qm theirs
git checkout -q --orphan other; git commit -qm other
git checkout -q work; echo 1 > new";

async fn since(site: &Site, reference: &str) -> Result<Vec<String>, FolderError> {
    let (project, snapshot) = site.start().await;
    let base = project.revision(reference, &snapshot).await?;
    Ok(changed(&project, &base, &snapshot).await)
}

#[tokio::test]
async fn a_branch_is_compared_from_where_head_left_it() {
    let site = Site::new(BRANCHES);
    assert_eq!(since(&site, "HEAD").await.unwrap(), ["new"]);
    for reference in ["main", "v1", "HEAD~1"] {
        assert_eq!(since(&site, reference).await.unwrap(), ["new", "ours"]);
    }
    for name in ["nope", "", "HEAD:shared", "a\0b"].map(String::from) {
        assert_eq!(
            since(&site, &name).await,
            Err(FolderError::UnknownRevision { name })
        );
    }
    let name = "other".to_owned();
    assert_eq!(
        since(&site, &name).await,
        Err(FolderError::UnrelatedRevision { name })
    );
}

#[tokio::test]
async fn a_folder_with_too_little_history_says_so() {
    let plain = Site::new("echo 1 > new");
    let path = plain.folder.display().to_string();
    assert_eq!(
        since(&plain, "HEAD").await,
        Err(FolderError::NoHistory { path })
    );
    plain.sh("git init -q");
    assert_eq!(since(&plain, "HEAD").await.unwrap(), ["new"]);

    let clone = "git clone -q --depth 1 --no-single-branch \"file://$PWD/../full\" .";
    let shallow = Site::new(&format!("mkdir ../full; (cd ../full; {BRANCHES}); {clone}"));
    for name in ["origin/main", "HEAD~1"].map(String::from) {
        assert_eq!(
            since(&shallow, &name).await,
            Err(FolderError::ShallowClone { name })
        );
    }
    shallow.sh("git fetch -q --deepen 1");
    assert_eq!(since(&shallow, "origin/main").await.unwrap(), ["ours"]);
}
