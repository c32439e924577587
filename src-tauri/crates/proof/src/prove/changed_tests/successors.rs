//! Follows each old test to what it has become, so that moving or renaming one is no change.

use std::collections::{HashMap, HashSet};

use crate::{
    change::{Change, Located, Side},
    report::{Outcome, TestId},
    syntax::mentions,
};

/// The share of its words that a test must have in common with one that it is taken for.
const LEAST_LIKENESS: f64 = 0.7;
/// Beyond this many pairs, only a test's name or its very text is followed.
const MAX_COMPARISONS: usize = 250_000;
/// How the names of assertions begin.
const ASSERTIONS: [&str; 2] = ["assert", "expect"];

pub(super) struct Successors<'a> {
    change: &'a Change,
    /// By the old test's file, suites and function.
    found: HashMap<Key<'a>, Located<'a>>,
}

type Key<'a> = (&'a str, &'a [String], &'a str);

type Likeness<'a> = &'a dyn Fn(Located, Located) -> bool;

fn key(Located { file, case }: Located) -> Key {
    (&file.path, &case.within, &case.function)
}

impl<'a> Successors<'a> {
    pub fn of(change: &'a Change) -> Self {
        let mut new: HashMap<_, _> = change.tests(Side::New).map(|it| (key(it), it)).collect();
        let (mut found, mut lost) = (HashMap::new(), Vec::new());
        let mut seen = HashSet::new();
        for old in change.tests(Side::Old).filter(|it| seen.insert(key(*it))) {
            match new.remove(&key(old)) {
                Some(same) => drop(found.insert(key(old), same)),
                None => lost.push(old),
            }
        }
        let mut free: Vec<_> = (change.tests(Side::New))
            .filter(|it| new.remove(&key(*it)).is_some())
            .collect();
        let is_small = lost.len() * free.len() <= MAX_COMPARISONS;
        let tests: [Likeness; 3] = [
            &|old, new| old.case.tokens == new.case.tokens,
            &|old, new| old.case.function == new.case.function,
            &|old, new| is_small && is_reworded(&old.case.tokens, &new.case.tokens),
        ];
        for is_same in tests {
            lost.retain(|old| {
                let place = free.iter().position(|new| is_same(*old, *new));
                found.extend(place.map(|place| (key(*old), free.remove(place))));
                place.is_none()
            });
        }
        Self { change, found }
    }

    pub fn get(&self, old: Located<'a>) -> Option<Located<'a>> {
        self.found.get(&key(old)).copied()
    }

    /// The outcome of the test among `appeared` that stands for one which is no longer reported.
    pub fn take(
        &self,
        test: &TestId,
        before: Outcome,
        appeared: &mut Vec<(&TestId, Outcome)>,
    ) -> Option<Outcome> {
        let source = |side, test| self.change.source_of(side, test);
        let place = match source(Side::Old, test) {
            Some(old) => {
                let new = key(self.get(old)?);
                let is_it = |other| source(Side::New, other).is_some_and(|it| key(it) == new);
                appeared.iter().position(|(other, _)| is_it(*other))
            }
            // A name that is made as the tests run leads to no source. One that passes can be let
            // go for another of its kind.
            None if before == Outcome::Passed => appeared
                .iter()
                .position(|(other, _)| source(Side::New, *other).is_none()),
            None => (appeared.iter()).position(|(other, _)| other.function == test.function),
        };
        Some(appeared.remove(place?).1)
    }
}

/// Short tests are mostly their framework's words, so one about other code is like them too.
fn is_reworded(old: &str, new: &str) -> bool {
    is_like(old, new) && called(old).all(|name| mentions(new, name))
}

/// The names that a test calls, but for its framework's, which differ by style.
fn called(tokens: &str) -> impl Iterator<Item = &str> {
    let pairs = tokens.split(' ').zip(tokens.split(' ').skip(1));
    let is_frameworks = |name: &str| {
        let matcher = name.strip_prefix("to");
        matches!(name, "it" | "test")
            || ASSERTIONS.iter().any(|start| name.starts_with(start))
            || matcher.is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    let is_name = |word: &str| word.starts_with(|c: char| c.is_alphabetic() || c == '_');
    pairs.filter_map(move |(word, next)| {
        (next == "(" && is_name(word) && !is_frameworks(word)).then_some(word)
    })
}

/// Whether most words of the old text are in the new one.
pub(super) fn is_like(old: &str, new: &str) -> bool {
    let words = |text| {
        let words = str::split(text, |c: char| !c.is_alphanumeric() && c != '_');
        HashSet::<&str>::from_iter(words.filter(|word| !word.is_empty()))
    };
    let (old, new) = (words(old), words(new));
    old.intersection(&new).count() as f64 >= old.len() as f64 * LEAST_LIKENESS
}
