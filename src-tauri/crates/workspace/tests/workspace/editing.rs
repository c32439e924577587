//! Commits that are made and read with no copy on disk.

use convene_protocol::{CommitId, FolderError};
use convene_workspace::Edit;

use crate::support::*;

fn write(path: &str, text: &str) -> Edit {
    let (path, bytes) = (path.into(), text.into());
    Edit::Write { path, bytes }
}

fn take(path: &str, from: &CommitId) -> Edit {
    let (path, from) = (path.into(), from.clone());
    Edit::Take { path, from }
}

#[tokio::test]
async fn edits_give_what_the_same_work_on_disk_gives() {
    let site = Site::repository(
        "echo 1 > run; chmod +x run; echo 1 > gone; echo 1 > file; mkdir folder; echo 1 > folder/a",
    );
    let (project, base) = site.start().await;
    let script =
        "echo 2 > run; rm -r gone file folder; mkdir file; echo 2 > file/名; echo 2 > folder";
    let expected = edit(&project, &base, script).await;
    let edits = vec![
        write("run", "2\n"),
        take("gone", &expected),
        write("file/名", "2\n"),
        take("folder", &expected),
    ];
    let edited = project.edit(&base, edits).await.unwrap();
    assert_eq!(
        project.tree_id(&edited).await,
        project.tree_id(&expected).await
    );

    let back = ["run", "gone", "file", "folder/a"].map(|path| take(path, &base));
    let back = project.edit(&edited, back.to_vec()).await.unwrap();
    let gits = site.sh("git rev-parse 'HEAD^{tree}'");
    assert_eq!(project.tree_id(&back).await.unwrap(), gits.trim());

    let same = vec![write("run", "1\n"), take("nothing", &edited)];
    assert_eq!(project.edit(&base, same).await.unwrap(), base);
    for path in ["", "../a", "a//b", ".git/config"] {
        let refused = project.edit(&base, vec![write(path, "")]).await;
        assert_eq!(refused, Err(FolderError::BadName { name: path.into() }));
    }
}

#[tokio::test]
async fn texts_are_given_as_they_are_or_not_at_all() {
    let site = Site::new(
        r"mkdir d; printf '\357\273\277a\r\n' > d/名; printf 1234567 > long; printf 'a\0' > nul; printf '\351' > latin; ln -s long link",
    );
    let (project, base) = site.start().await;
    let paths = [
        "d/名", "long", "nul", "latin", "link", "d", "long/a", "nothing", "../a",
    ];
    let texts = project
        .texts(&base, paths.map(Into::into).to_vec(), 6)
        .await;
    let mut expected = vec![None; paths.len()];
    expected[0] = Some("\u{feff}a\r\n".to_owned());
    assert_eq!(texts.unwrap(), expected);
}
