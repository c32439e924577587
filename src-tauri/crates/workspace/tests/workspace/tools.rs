//! The file tools.

use convene_workspace::{ToolError, Worktree};

use crate::support::*;

pub async fn tree(script: &str) -> (Site, Worktree) {
    let site = Site::new(script);
    let (_, _, tree) = site.worktree(&Default::default()).await;
    (site, tree)
}

#[track_caller]
pub fn refused(outcome: Result<String, ToolError>, reason: &str) {
    assert!(
        outcome.as_ref().is_err_and(|error| error
            .clone()
            .refusal()
            .is_ok_and(|text| text.contains(reason))),
        "{outcome:?}"
    );
}

#[tokio::test]
async fn no_path_leads_out_of_the_worktree_or_into_git() {
    let (site, tree) = tree("mkdir ../outside src; echo private > ../outside/a; ln -s \"$(dirname \"$PWD\")/outside\" out
                             ln -s ../../x src/up; ln -s .git/config sneaky; ln -s loop loop").await;
    let absolute = site.root.join("outside/a").display().to_string();
    let beside = format!("{}2/a", site.folder.display());
    for (path, reason) in [
        ("../state.json", "outside"),
        ("src/../../x", "outside"),
        (&absolute, "outside"),
        (&beside, "outside"),
        ("out/a", "outside"),
        ("out/new", "outside"),
        ("src/up", "outside"),
        (".git/config", "never"),
        ("src/.GiT/x", "never"),
        (".git./x", "never"),
        ("GIT~1/x", "never"),
        ("sneaky", "never"),
        ("loop", "circle"),
        ("a\0b", "control"),
    ] {
        refused(tree.read(path, None, None).await, reason);
        refused(tree.write_file(path, "x", &anywhere).await, reason);
        refused(tree.edit(path, "private", "x", &anywhere).await, reason);
        refused(tree.list_files(Some(path), None).await, reason);
        refused(tree.find("private", Some(path)).await, reason);
    }
    assert_eq!(tree.find("private", None).await.unwrap(), "No matches.");
    assert_eq!(site.sh("cat ../outside/*"), "private\n");
}

#[tokio::test]
async fn permission_is_asked_for_the_real_path_before_anything_is_made() {
    let (site, tree) = tree("mkdir -p src/legacy; echo 1 > src/legacy/a; ln -s src/legacy old; ln -s \"$PWD/src/legacy/new\" dangling").await;
    let in_project = site.folder.join("src/legacy/a").display().to_string();
    let in_tree = tree.path().join("old/a").display().to_string();
    let before = sh(tree.path(), "find . | sort");
    for (given, real) in [
        ("old/deep/b", "src/legacy/deep/b"),
        ("./x/../src//legacy/a", "src/legacy/a"),
        ("old/../c", "src/c"),
        ("dangling", "src/legacy/new"),
        (&in_project, "src/legacy/a"),
        (&in_tree, "src/legacy/a"),
    ] {
        let refusal = Err(ToolError::Refused(real.into()));
        assert_eq!(
            tree.write_file(given, "", &|path| Err(path.into())).await,
            refusal
        );
        assert_eq!(
            tree.edit(given, "1", "2", &|path| Err(path.into())).await,
            refusal
        );
    }
    assert_eq!(sh(tree.path(), "find . | sort"), before);
    tree.write_file(&in_project, "2", &anywhere).await.unwrap();
    assert_eq!(
        (read(tree.path(), "old/a"), site.read("old/a")),
        ("2".into(), "1\n".into())
    );
}

#[tokio::test]
async fn reading_is_bounded_and_never_hangs() {
    let (_site, tree) = tree("seq 5000 > long; printf '\\0' > binary; touch empty; head -c 900000 /dev/zero | tr '\\0' x > wide").await;
    sh(tree.path(), "mkfifo pipe .gitignore");
    assert_eq!(
        tree.read("long", Some(3), Some(2)).await.unwrap(),
        "3\n4\n[Lines 3 to 4. The file goes on at line 5.]"
    );
    assert_eq!(
        tree.read("long", Some(5000), Some(usize::MAX))
            .await
            .unwrap(),
        "5000\n"
    );
    assert!(
        tree.read("long", None, None)
            .await
            .unwrap()
            .ends_with("at line 2001.]")
    );
    assert!(tree.read("wide", None, None).await.unwrap().len() < 9_000);
    assert_eq!(
        tree.read("empty", None, None).await.unwrap(),
        "[empty is empty.]"
    );
    refused(tree.read("long", Some(usize::MAX), None).await, "only 5000");
    for (path, reason) in [
        ("binary", "binary"),
        ("pipe", "not a regular"),
        (".", "folder"),
        ("no", "not exist"),
        ("long/x", "not a folder"),
    ] {
        refused(tree.read(path, None, None).await, reason);
    }
    refused(
        tree.write_file("pipe", "", &anywhere).await,
        "not a regular",
    );
    let matches = tree.find("^[0-9x]", None).await.unwrap();
    assert!(
        matches.lines().count() == 201 && matches.ends_with("Narrow the pattern or the path.]")
    );
    assert!(tree.find("x", Some("wide")).await.unwrap().len() < 400);
}

#[tokio::test]
async fn listing_and_searching_pass_over_what_is_ignored() {
    let (_site, tree) = tree("mkdir -p src/deep; printf 'x\\r\\nfn 你好\\r\\n' > src/a.rs; echo 'fn b(' > src/deep/b.rs; echo dist > .gitignore").await;
    sh(tree.path(), "mkdir dist; echo 'fn c' > dist/c.rs");
    assert_eq!(
        tree.write_file("new/d", "", &anywhere).await.unwrap(),
        "Created new/d (0 bytes)."
    );
    for (path, glob, expected) in [
        (None, None, ".gitignore\nnew/d\nsrc/a.rs\nsrc/deep/b.rs"),
        (Some("."), Some("*.rs"), "src/a.rs\nsrc/deep/b.rs"),
        (None, Some("src/*.rs"), "src/a.rs"),
        (Some("src/"), Some("deep/*"), "src/deep/b.rs"),
    ] {
        assert_eq!(tree.list_files(path, glob).await.unwrap(), expected);
    }
    assert_eq!(
        tree.find("^fn", None).await.unwrap(),
        "src/a.rs:2:fn 你好\nsrc/deep/b.rs:1:fn b("
    );
    assert_eq!(
        tree.find("好$", Some("src")).await.unwrap(),
        "src/a.rs:2:fn 你好"
    );
    refused(tree.find("b(", None).await, "regular expression");
    refused(tree.list_files(None, Some("[")).await, "glob");

    sh(tree.path(), "cd src/deep; seq 600 | xargs touch");
    let listed = tree.list_files(None, None).await.unwrap();
    assert!(
        listed.contains("src/a.rs") && listed.ends_with("[104 more. Narrow the path or the glob.]")
    );
}

#[tokio::test]
async fn an_edit_needs_one_match_and_keeps_line_endings_and_mode() {
    let (_site, tree) =
        tree("printf 'a\\r\\nb\\r\\nccc\\r\\n' > run; chmod +x run; printf '\\377a' > latin").await;
    assert_eq!(
        tree.edit("run", "a\nb", "A\nB", &anywhere).await.unwrap(),
        "Edited run at line 1."
    );
    tree.edit("run", "B", "B\nB2", &anywhere).await.unwrap();
    for (old, reason) in [
        ("cc", "more than once"),
        ("z", "not in the file"),
        ("", "empty"),
    ] {
        refused(tree.edit("run", old, "x", &anywhere).await, reason);
    }
    refused(tree.edit("latin", "a", "é", &anywhere).await, "UTF-8");
    assert_eq!(
        sh(tree.path(), "test -x run; cat run"),
        "A\r\nB\r\nB2\r\nccc\r\n"
    );
}

#[tokio::test]
async fn a_rewritten_file_keeps_its_crlf_line_endings() {
    let (_site, tree) =
        tree(r"printf 'a\r\nb\r\n' > crlf; printf 'a\nb\n' > lf; printf '\0\r\n' > binary").await;
    for (path, content, expected) in [
        ("crlf", "1\n2\r\n3", "1\r\n2\r\n3"),
        ("lf", "1\n2\n", "1\n2\n"),
        ("binary", "1\n", "1\n"),
        ("new", "1\r\n2\n", "1\r\n2\n"),
    ] {
        tree.write_file(path, content, &anywhere).await.unwrap();
        assert_eq!(read(tree.path(), path), expected);
    }
}

#[tokio::test]
async fn nothing_is_written_that_the_result_would_leave_out() {
    let site = Site::repository(
        r"mkdir lib src; echo 1 > lib/kept; git add lib; printf 'lib/\n.env*\n' > .gitignore
          echo '*.gen' > src/.gitignore; echo private >> .git/info/exclude",
    );
    let (project, base, tree) = site.worktree(&Default::default()).await;
    sh(tree.path(), "echo built > lib/built");
    let before = sh(tree.path(), "find . | sort");
    for path in [
        ".env.example",
        "src/lib/deep/a.js",
        "lib/new",
        "lib/built",
        "src/a.gen",
        "private",
        "node_modules/a/index.js",
    ] {
        refused(tree.write_file(path, "x", &anywhere).await, "ignores");
    }
    refused(
        tree.edit("lib/built", "built", "x", &anywhere).await,
        "ignores",
    );
    assert_eq!(sh(tree.path(), "find . | sort"), before);

    let allowed = [".gitignore", ".env.example", "a.gen", "lib/kept"];
    for path in allowed {
        let written = tree.write_file(path, "lib/\n.env*\n!.env.example\n", &anywhere);
        written.await.unwrap();
    }
    let result = tree.commit(&base).await.unwrap();
    assert_eq!(
        changed(&project, &base, &result).await,
        [".env.example", ".gitignore", "a.gen", "lib/kept"]
    );
}

#[tokio::test]
async fn dependencies_can_be_read_and_nothing_else_that_is_ignored() {
    let site = Site::repository(
        r"printf 'node_modules\nlogs\n' > .gitignore; mkdir -p logs/vendor lib node_modules/.pnpm/dep ../outside
          echo boom | tee logs/vendor/a > logs/app.log; echo old > lib/a.js; echo private > ../outside/a
          cd node_modules; echo 'fn dep' > .pnpm/dep/a.js; ln -s .pnpm/dep dep; ln -s ../lib lib
          ln -s ../logs logs; ln -s ../../outside out; cd ..",
    );
    let (_, _, tree) = site.worktree(&Default::default()).await;
    tree.write_file("lib/a.js", "new\n", &anywhere)
        .await
        .unwrap();
    // The first command brings the dependencies, as a mount or as a copy.
    for _ in 0..2 {
        let read = async |path| tree.read(path, None, None).await;
        assert!(
            read("node_modules/dep/a.js")
                .await
                .unwrap()
                .starts_with("fn dep\n")
        );
        assert_eq!(read("node_modules/lib/a.js").await.unwrap(), "new\n");
        refused(read("node_modules/out/a").await, "outside");
        refused(read("node_modules/logs/app.log").await, "copy_files");
        for path in ["logs", "logs/app.log", "logs/vendor/a"] {
            refused(read(path).await, "copy_files");
        }
        let found = tree
            .find("dep|private|boom", Some("node_modules"))
            .await
            .unwrap();
        let found = Vec::from_iter(found.lines().filter(|it| !it.starts_with('[')));
        assert_eq!(found, ["node_modules/.pnpm/dep/a.js:1:fn dep"]);
        assert_eq!(tree.find("dep", None).await.unwrap(), "No matches.");
        output(&tree, "true").await;
    }
}
