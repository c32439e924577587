use convene_flow::scope::{Scope, overlap};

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
