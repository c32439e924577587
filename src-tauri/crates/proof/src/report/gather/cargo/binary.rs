//! The results of one run of Rust's test harness, among what its tests print.

use std::collections::{BTreeMap, HashSet};

use crate::report::Outcome;

/// What the harness adds to a name.
const MODES: [&str; 3] = [" - should panic", " - compile fail", " - compile"];
const SUMMARY: &str = "\ntest result: ";

pub(super) struct Results<'a> {
    pub tests: BTreeMap<&'a str, Outcome>,
    pub is_complete: bool,
    /// It ran tests that it does not name.
    pub is_terse: bool,
}

impl<'a> Results<'a> {
    /// `None` if this is not that harness. `listed` is every test of the binary, where that is known.
    pub fn of(text: &'a str, listed: Option<&HashSet<&str>>) -> Option<Self> {
        let total = text.lines().find_map(announced)?;
        // The harness has the last word, when every test has ended.
        let mut summaries = text.rmatch_indices(SUMMARY);
        let end = summaries.find_map(|(at, _)| Some((at, summary(&text[at..], total)?)));
        let body = &text[..end.map_or(text.len(), |end| end.0)];
        let (mut running, mut failed) = (body, HashSet::new());
        if let Some((_, 1..)) = end
            && let Some((before, list)) = body.rsplit_once("\nfailures:\n")
        {
            failed.extend(list.lines().filter_map(|it| it.strip_prefix("    ")));
            running = before;
        }
        // After these comes what the tests have printed. With a list, none of it can mislead.
        for title in ["\nfailures:\n", "\nsuccesses:\n"]
            .iter()
            .filter(|_| listed.is_none())
        {
            running = running.split(title).next().unwrap_or_default();
        }

        let mut tests = BTreeMap::new();
        for (name, word) in running.lines().flat_map(|line| results(line, listed)) {
            let outcome = if word.starts_with("ignored") {
                Outcome::Skipped
            } else if end.is_some() || word == "ok" {
                Outcome::Passed
            } else if word.starts_with("FAILED") {
                Outcome::Failed
            } else {
                continue;
            };
            tests.entry(name).or_insert(outcome);
        }
        tests.extend(failed.into_iter().map(|name| (name, Outcome::Failed)));
        Some(Self {
            is_complete: end.is_some(),
            is_terse: end.is_some() && tests.len() < total,
            tests,
        })
    }

    /// Reads runs that follow each other, and whose tests print nothing between the results.
    pub fn of_each(text: &'a str) -> Vec<Self> {
        let (mut runs, mut rest) = (Vec::new(), text);
        while let Some(total) = rest.lines().find_map(announced) {
            let mut summaries = rest.match_indices(SUMMARY).map(|found| found.0);
            let end = summaries.find(|at| summary(&rest[*at..], total).is_some());
            let end = end.and_then(|at| Some(at + 1 + rest[at + 1..].find('\n')?));
            let (run, after) = rest.split_at(end.unwrap_or(rest.len()));
            runs.extend(Self::of(run, None));
            rest = after;
        }
        runs
    }
}

fn announced(line: &str) -> Option<usize> {
    let (count, word) = line.strip_prefix("running ")?.split_once(' ')?;
    matches!(word, "test" | "tests").then(|| count.parse().ok())?
}

/// How many failed, if the summary that `text` begins with is of `total` tests.
fn summary(text: &str, total: usize) -> Option<usize> {
    let line = text.strip_prefix(SUMMARY)?.lines().next()?;
    let counts = line.split(' ').filter_map(|word| word.parse::<u32>().ok());
    let counts: Vec<_> = counts.take(4).map(|count| count as usize).collect();
    (counts.len() == 4 && counts.iter().sum::<usize>() == total).then(|| counts[1])
}

/// Each `test NAME ... WORD` of a line, which a test's own output may have begun.
fn results<'a>(line: &'a str, listed: Option<&HashSet<&str>>) -> Vec<(&'a str, &'a str)> {
    let result = |(at, dots): (usize, &str)| {
        let before = &line[..at];
        let name = MODES.iter().find_map(|mode| before.strip_suffix(mode));
        let name = name.unwrap_or(before);
        let name = match name.strip_prefix("test ") {
            Some(name) if !name.contains(" ... ") => name,
            _ => name.rsplit_once("test ")?.1,
        };
        // Benchmarks have their names padded.
        let name = name.trim_end();
        (listed.is_none_or(|listed| listed.contains(name)))
            .then(|| (name, &line[at + dots.len()..]))
    };
    line.match_indices(" ... ")
        .take(8)
        .filter_map(result)
        .collect()
}
