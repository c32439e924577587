use convene_flow::{
    scope::{Scope, overlap},
    tampering,
};
use convene_protocol::{ChangeKind::*, FileChange};

use crate::bench::files;

#[test]
fn a_pattern_is_anchored_and_a_folder_covers_all_beneath_it() {
    for (pattern, path, covered) in [
        ("src", "src/a/b.rs", true),
        ("./src/", "src/a.rs", true),
        ("/src", "src/a.rs", true),
        (r"src\legacy", "src/legacy/a.js", true),
        ("src", "src2/a.rs", false),
        ("src", "lib/src/a.rs", false),
        ("*.md", "README.md", true),
        ("*.md", "docs/a.md", false),
        ("**/*.md", "docs/a.md", true),
        ("src/*.{js,ts}", "src/a.ts", true),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", true),
        (".", "anything/at/all", true),
        ("src", "SRC/a.rs", false),
    ] {
        assert_eq!(
            Scope::new(&[pattern.into()]).unwrap().covers(path),
            covered,
            "{pattern} {path}"
        );
    }
    assert!(Scope::any_case(&["src".into()]).unwrap().covers("SRC/a.rs"));
    assert!(
        ["", "../x", "a/../../x"]
            .iter()
            .all(|pattern| Scope::new(&[pattern.to_string()]).is_err())
    );
}

#[test]
fn scopes_overlap_when_one_prefix_starts_the_other() {
    for (this, that, expected) in [
        ("src/**", "src/a.rs", true),
        ("**/*.md", "lib", true),
        ("src/a/**", "src/b/**", false),
    ] {
        assert_eq!(
            overlap(&[this.into()], &[that.into()]),
            expected,
            "{this} {that}"
        );
    }
    assert!(!overlap(&[], &["**".into()]));
}

#[test]
fn a_change_to_tests_or_to_how_they_run_is_noticed() {
    let checks = [
        "sh ci/all.sh && ./verify".to_owned(),
        "grep -q x notes.txt".to_owned(),
    ];
    for (path, kind, removed, noticed) in [
        ("tests/a.rs", Modified, "", true),
        ("a.test.js", Deleted, "", true),
        ("test_a.py", Modified, "", true),
        ("a_test.go", Modified, "", true),
        ("src/ATest.java", Modified, "", true),
        ("x/__tests__/a.ts", Modified, "", true),
        ("tests/new.rs", Added, "", false),
        ("src/contest.rs", Modified, "let a = 1;", false),
        (
            "src/lib.rs",
            Modified,
            "    assert_eq!(add(2, 2), 4);",
            true,
        ),
        (
            "package.json",
            Modified,
            r#"  "test": "node --test","#,
            true,
        ),
        ("package.json", Modified, r#"  "left-pad": "1.0.0""#, false),
        ("conftest.py", Added, "", true),
        ("Makefile", Modified, "", true),
        ("ci/all.sh", Modified, "", true),
        ("verify", Modified, "", true),
        ("notes.txt", Modified, "", false),
    ] {
        let file = FileChange {
            kind,
            ..files(&[path]).remove(0)
        };
        assert_eq!(
            tampering::touches(&file, &[removed], &checks),
            noticed,
            "{path}"
        );
    }
}
