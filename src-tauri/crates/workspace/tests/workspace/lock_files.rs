//! A change to the dependencies takes its lock file along.

use convene_workspace::Environment;

use crate::support::*;

const INSTALL: &str = "npm install --offline --no-audit --no-fund";

#[tokio::test]
async fn only_the_lock_file_that_the_set_up_rewrites_is_taken() {
    let site = Site::new(&format!(
        r#"mkdir dep; echo '{{"name": "dep", "version": "1.0.0"}}' > dep/package.json
echo '{{"name": "app"}}' > package.json; echo 1 > other; {INSTALL}"#
    ));
    let (project, base) = site.start().await;
    let locked = async |commit, setup: Option<&str>| {
        let environment = Environment {
            setup: setup.map(Into::into),
            ..Default::default()
        };
        let locked = project.with_lock_files("run/lock", &base, commit, &environment);
        locked.await.unwrap()
    };
    let add = r#"echo '{"name": "app", "dependencies": {"dep": "file:dep"}}' > package.json"#;
    let added = edit(&project, &base, add).await;
    let setup = format!("{INSTALL} && echo 2 > other && touch yarn.lock");
    let (commit, paths) = locked(&added, Some(&setup)).await;
    assert_eq!(paths, ["package-lock.json"]);
    assert_eq!(changed(&project, &added, &commit).await, paths);
    let text = project.file(&commit, &paths[0]).await.unwrap();
    assert!(
        String::from_utf8(text)
            .unwrap()
            .contains("node_modules/dep")
    );

    let unrelated = edit(&project, &base, "echo 3 > other").await;
    // The task's own change of the lock file is named, and with no set-up Convene installs by itself.
    assert_eq!(
        locked(&commit, Some(INSTALL)).await,
        (commit.clone(), paths.clone())
    );
    assert_eq!(locked(&added, None).await, (commit.clone(), paths));
    for (commit, setup) in [
        (&added, Some("echo > package-lock.json; false")),
        (&unrelated, Some("echo > package-lock.json")),
    ] {
        assert_eq!(locked(commit, setup).await, (commit.clone(), vec![]));
    }
}
