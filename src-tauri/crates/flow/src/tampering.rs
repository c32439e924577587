//! Noticing a change to what judges the work. It goes by convention, and only informs the user.

use convene_protocol::{ChangeKind, FileChange};

/// Files that say which tests run, by the start of their names.
const RUNNERS: &[&str] = &[
    "Makefile",
    "justfile",
    "conftest.py",
    "pytest.ini",
    "tox.ini",
    "noxfile.py",
    "jest.config.",
    "vitest.config.",
    ".mocharc.",
];
/// Lines of tests that live beside the code, and of a manifest's test settings.
const MARKS: &[&str] = &[
    "#[test]",
    "::test]",
    "assert!",
    "assert_eq!",
    "assert_ne!",
    ">>> ",
    "\"test\":",
    "\"test:",
    "\"lint\":",
    "testpaths",
    "addopts",
];

/// Whether this change edits or deletes existing tests, or alters how they are run. `removed` are
/// the lines that it takes out of the file, and `checks` the commands that judge it.
pub fn touches(file: &FileChange, removed: &[&str], checks: &[String]) -> bool {
    let name = file.path.rsplit('/').next().unwrap_or_default();
    if file.kind == ChangeKind::Added {
        // A new test can only add a way to fail, but a new one of these can hide the others.
        return name == "conftest.py";
    }
    let is_run = |word: &str| {
        word.strip_prefix("./") == Some(&file.path) || word == file.path && name.ends_with(".sh")
    };
    is_test(&file.path)
        || RUNNERS.iter().any(|runner| name.starts_with(runner))
        || checks
            .iter()
            .flat_map(|check| check.split_whitespace())
            .any(is_run)
        || removed
            .iter()
            .any(|line| MARKS.iter().any(|mark| line.contains(mark)))
}

/// Whether a path looks like a test by the conventions of common languages.
fn is_test(path: &str) -> bool {
    let mut parts = path.rsplit('/');
    let name = parts.next().unwrap_or_default();
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let test_word = |word: &str| matches!(word, "test" | "tests" | "spec" | "__tests__");
    parts.any(test_word)
        || stem.split(['.', '_', '-']).any(test_word)
        || stem.ends_with("Test")
        || stem.ends_with("Tests")
}
