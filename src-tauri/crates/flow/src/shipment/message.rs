//! A commit message in the style of the project's own.

use std::collections::BTreeMap;

use convene_protocol::text::{clip, one_line};

const SUBJECT_CHARS: usize = 72;
const TYPES: [&str; 11] = [
    "build", "chore", "ci", "docs", "feat", "fix", "perf", "refactor", "revert", "style", "test",
];
const FIXING: [&str; 8] = [
    "fix",
    "bug",
    "mend",
    "repair",
    "crash",
    "修复",
    "修正",
    "不具合",
];

/// The subjects of the project's latest commits.
#[derive(Default)]
pub struct History {
    pub all: Vec<String>,
    /// The subjects of those that touched the same files.
    pub near: Vec<String>,
}

/// `points` become its body.
pub fn write(title: &str, points: &[String], paths: &[String], history: &History) -> String {
    let title = one_line(title);
    let mostly = |holds: &dyn Fn(&str) -> bool| {
        history.all.iter().filter(|it| holds(it)).count() * 2 > history.all.len()
    };
    let has_types = mostly(&|it| split(it).0.is_some_and(is_typed));
    let (own, words) = match split(&title) {
        (Some(prefix), words) if is_typed(prefix) => (Some(prefix.to_owned()), words),
        _ => (None, title.as_str()),
    };
    let prefixes = || history.near.iter().filter_map(|it| split(it).0);
    let prefix = own.or_else(|| match has_types {
        true => Some(
            match commonest(prefixes().filter_map(|it| it.split(['(', ')']).nth(1))) {
                Some(scope) => format!("{}({scope})", kind(words, paths)),
                None => kind(words, paths).to_owned(),
            },
        ),
        false if mostly(&|it| split(it).0.is_some()) => commonest(prefixes()).map(str::to_owned),
        false => None,
    });
    let mut words = words.trim_end_matches(['.', '。']).to_owned();
    let starts = |is: fn(char) -> bool| mostly(&|it| split(it).1.starts_with(is));
    // A name such as `API` or `parseDate` keeps its case.
    let is_plain = words
        .split(' ')
        .next()
        .is_some_and(|it| it.is_ascii() && it.chars().skip(1).all(char::is_lowercase));
    match words.get_mut(..1).filter(|_| is_plain) {
        Some(first) if starts(char::is_lowercase) => first.make_ascii_lowercase(),
        Some(first) if starts(char::is_uppercase) => first.make_ascii_uppercase(),
        _ => {}
    }
    if mostly(&|it| it.ends_with('.')) {
        words.push('.');
    }
    let subject = prefix.map_or(words.clone(), |prefix| format!("{prefix}: {words}"));
    let body = String::from_iter(points.iter().map(|it| format!("\n- {}", one_line(it))));
    format!("{}\n{body}", clip(&subject, SUBJECT_CHARS))
        .trim_end()
        .to_owned()
}

/// The prefix of `area: words`, and the words.
fn split(subject: &str) -> (Option<&str>, &str) {
    match subject.split_once(": ") {
        Some((prefix, words)) if !prefix.contains(' ') => (Some(prefix), words),
        _ => (None, subject),
    }
}

/// Whether a prefix is a type, as in Conventional Commits.
fn is_typed(prefix: &str) -> bool {
    prefix
        .split(['(', '!'])
        .next()
        .is_some_and(|it| TYPES.contains(&it))
}

fn kind(words: &str, paths: &[String]) -> &'static str {
    let words = words.to_lowercase();
    let says = |word: &&str| match word.is_ascii() {
        true => words.split(' ').any(|it| it.starts_with(word)),
        false => words.contains(word),
    };
    if paths
        .iter()
        .all(|it| it.ends_with(".md") || it.starts_with("docs/"))
    {
        "docs"
    } else if paths.iter().all(|it| {
        it.split(['/', '.', '_'])
            .any(|part| matches!(part, "test" | "tests" | "spec"))
    }) {
        "test"
    } else if FIXING.iter().any(says) {
        "fix"
    } else {
        "feat"
    }
}

fn commonest<'a>(items: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut counts = BTreeMap::<_, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().max_by_key(|it| it.1).map(|it| it.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subject_follows_most_of_the_history() {
        let cases: [(&[&str], &str, &str, &str); 8] = [
            (&[], "add a limit", "a.rs", "add a limit"),
            (
                &["Add x", "Drop y", "wip"],
                "add a limit.",
                "a.rs",
                "Add a limit",
            ),
            (
                &["feat(api): add x", "fix(api): mend y"],
                "Fix the limit",
                "a.rs",
                "fix(api): fix the limit",
            ),
            (
                &["feat: add x"],
                "Add a prefix",
                "a.rs",
                "feat: add a prefix",
            ),
            (
                &["feat: add x"],
                "API notes",
                "docs/a.txt",
                "docs: API notes",
            ),
            (
                &["feat: add x"],
                "perf: Go faster",
                "a.rs",
                "perf: go faster",
            ),
            (
                &["net: Add x.", "net: Drop y."],
                "add a limit",
                "a.rs",
                "net: Add a limit.",
            ),
            (&["fix: 修正"], "修复限流", "a.rs", "fix: 修复限流"),
        ];
        for (subjects, title, path, expected) in cases {
            let all = Vec::from_iter(subjects.iter().map(|it| (*it).to_owned()));
            let history = History {
                near: all.clone(),
                all,
            };
            assert_eq!(write(title, &[], &[path.to_owned()], &history), expected);
        }
    }
}
