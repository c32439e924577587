//! Work that an agent has put where it is ignored.

use crate::support::*;

const PROJECT: &str = r"printf 'lib/\ndist/\nvendor/\n*.log\n' > .gitignore; mkdir helpers node_modules
seq 10 > helpers/a.js; seq 20 30 > helpers/b.js; seq 40 50 > c.ts; touch node_modules/dep";

#[tokio::test]
async fn a_move_is_told_from_a_copy() {
    let site = Site::repository(PROJECT);
    let cases: [(&str, &[&str], &[&str]); 9] = [
        ("git mv helpers lib; touch a.log", &["lib"], &["a.log"]),
        (
            "mkdir lib; sed s/3/x/ helpers/a.js > lib/new.js; rm helpers/a.js",
            &["lib"],
            &[],
        ),
        ("mv helpers vendor", &["vendor"], &[]),
        ("cp -r helpers dist; rm -r helpers", &[], &["dist"]),
        ("cp -r helpers lib; rm helpers/a.js", &[], &["lib"]),
        ("mkdir lib; cp c.ts lib/c.js; rm c.ts", &[], &["lib"]),
        ("mkdir lib; cp c.ts lib; mv c.ts d.ts", &[], &["lib"]),
        ("git rm -q --cached c.ts; echo c.ts >> .gitignore", &[], &[]),
        (
            "mkdir __pycache__ .venv vendor; touch node_modules/new vendor/a",
            &[],
            &[],
        ),
    ];
    for (script, moved, ignored) in cases {
        let (project, base, tree) = site.worktree(&Default::default()).await;
        output(&tree, script).await;
        let commit = tree.commit(&base).await.unwrap();
        let left_out = tree.left_out(&base, &commit).await.unwrap();
        assert_eq!(left_out.moved, moved, "{script}");
        assert_eq!(left_out.ignored, ignored, "{script}");
        project.release("run/task").await.unwrap();
    }
}

#[tokio::test]
async fn twenty_are_named_and_none_of_the_users_own() {
    let site = Site::repository(&format!("{PROJECT}; touch 0.log"));
    let environment = convene_workspace::Environment {
        copy_files: vec!["0.log".into()],
        ..Default::default()
    };
    let (_, base, tree) = site.worktree(&environment).await;
    output(&tree, "test -f 0.log && touch {10..40}.log").await;
    let expected = Vec::from_iter((10..30).map(|number| format!("{number}.log")));
    assert_eq!(tree.left_out(&base, &base).await.unwrap().ignored, expected);
}
