//! What commits do not hold outlives an apply: permissions, ignored files and empty folders.

use convene_protocol::FolderError;

use crate::support::*;

fn modes(site: &Site, paths: &str) -> String {
    site.sh(&format!(
        "for it in {paths}; do ls -ld $it | cut -c-10; done | xargs"
    ))
}

#[tokio::test]
async fn nothing_is_more_open_than_it_was() {
    let site = Site::new(
        "umask 022; mkdir vault closed; echo 1 > key; echo 2 > vault/a; echo 3 > closed/b; echo 4 > closed/c
         chmod 600 key; chmod 700 vault closed",
    );
    let (project, base) = site.start().await;
    let script = "umask 022; mv key moved; mv vault safe; mv closed/b out; rm -r closed
                  echo 5 > made; chmod 600 made; mkdir -m 700 own; echo 6 > own/d";
    let result = edit(&project, &base, script).await;
    let applied = project.apply("id", &base, &result, None).await.unwrap();
    assert_eq!(
        modes(&site, "moved safe out made own"),
        "-rw------- drwx------ -rw------- -rw------- drwx------\n"
    );
    project.undo("id", &applied).await.unwrap();
    assert_eq!(
        modes(&site, "key vault closed closed/b"),
        "-rw------- drwx------ drwx------ -rw-r--r--\n"
    );
}

#[tokio::test]
async fn an_ordinary_new_file_is_as_open_as_any_other() {
    let site =
        Site::new("echo 1 > key; chmod 600 key; echo 2 > usual; mkdir folder; touch folder/a");
    let (project, base) = site.start().await;
    let result = edit(&project, &base, "mkdir new; echo 3 > new/file").await;
    project.apply("id", &base, &result, None).await.unwrap();
    assert_eq!(modes(&site, "new new/file"), modes(&site, "folder usual"));
}

#[tokio::test]
async fn a_moved_folder_takes_its_ignored_files_along_and_brings_them_back() {
    let site = Site::repository(
        "mkdir -p api/src api/empty; echo .env > api/.gitignore; echo A=1 > api/.env; echo 1 > api/src/a",
    );
    let (project, base) = site.start().await;
    let before = site.contents();
    let result = edit(&project, &base, "mkdir services; mv api services").await;
    let applied = project.apply("id", &base, &result, None).await.unwrap();
    assert_eq!(
        site.sh("ls; ls -A services/api | xargs; git check-ignore services/api/.env"),
        "services\n.env .gitignore empty src\nservices/api/.env\n"
    );
    project.undo("id", &applied).await.unwrap();
    assert_eq!(site.contents(), before);
}

#[tokio::test]
async fn a_submodule_is_moved_only_by_git() {
    let site = Site::repository("touch a");
    site.sh(
        "git init -q ../lib; (cd ../lib; echo 1 > b; git add -A; git commit -qm b)
             git -c protocol.file.allow=always submodule -q add ../lib sub",
    );
    let (project, base) = site.start().await;
    let result = edit(&project, &base, "mv sub lib").await;
    let before = site.fingerprint();
    let (from, to) = ("sub".into(), "lib".into());
    assert_eq!(
        project.apply("id", &base, &result, None).await,
        Err(FolderError::MovesSubmodule { from, to })
    );
    assert_eq!(site.fingerprint(), before);

    site.sh("git mv sub lib");
    project.apply("id", &base, &result, None).await.unwrap();
    assert_eq!(site.sh("git -C lib ls-files"), "b\n");
}

#[tokio::test]
async fn empty_folders_are_in_a_copy_and_stay_through_an_undo() {
    let site = Site::repository("touch a; mkdir -p uploads var/log");
    let (project, base, tree) = site.worktree(&Default::default()).await;
    output(&tree, "test -d var/log && echo 1 > uploads/b").await;
    let (before, result) = (site.contents(), tree.commit(&base).await.unwrap());
    let applied = project.apply("id", &base, &result, None).await.unwrap();
    project.undo("id", &applied).await.unwrap();
    assert_eq!(site.contents(), before);
}

#[tokio::test]
async fn only_what_may_have_been_a_deleted_private_file_is_as_private() {
    let site = Site::new("umask 022; printf 'a\nb\n' > login; chmod 600 login");
    let (project, base) = site.start().await;
    let result = edit(
        &project,
        &base,
        "umask 022; rm login; printf 'a\nc\n' > account; echo d > page",
    )
    .await;
    project.apply("id", &base, &result, None).await.unwrap();
    site.sh("touch usual");
    assert_eq!(modes(&site, "account"), "-rw-------\n");
    assert_eq!(modes(&site, "page"), modes(&site, "usual"));
}

#[tokio::test]
async fn an_ignored_file_goes_neither_to_a_stranger_nor_where_it_would_be_committed() {
    for (rule, script) in [
        (
            ".env",
            "rm -r old; mkdir new; touch new/__init__.py; echo other > new/main.py",
        ),
        ("old/.env", "mv old new"),
    ] {
        let site = Site::repository(&format!(
            "mkdir old; echo {rule} > .gitignore; echo A=1 > old/.env; touch old/__init__.py; echo code > old/main.py"
        ));
        let (project, base) = site.start().await;
        let result = edit(&project, &base, script).await;
        project.apply("id", &base, &result, None).await.unwrap();
        assert_eq!(site.sh("find . -name .env"), "./old/.env\n", "{script}");
    }
}
