//! The tests by which a case is judged, from runs of the checks with and without its commit's code.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// One run of one check.
#[derive(Clone, Debug, Default)]
pub struct CheckRun {
    /// Whether each test passed. A check whose runner is not known is one test, named by its command.
    pub tests: BTreeMap<String, bool>,
    /// It did not get to all its tests, as when they do not build.
    pub is_cut_short: bool,
}

/// A test's name, after the place of its check.
type Test = (usize, String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HiddenTests {
    /// They fail before the commit.
    deciding: BTreeSet<Test>,
    /// They pass before it too, and must not be broken.
    others: BTreeSet<Test>,
}

impl HiddenTests {
    /// Finds them in runs of all checks on the commit, and on its parent's code with its tests. A test that disagrees
    /// with itself counts for nothing. `None` if no test tells the two apart.
    pub fn find(after: &[Vec<CheckRun>], before: &[Vec<CheckRun>]) -> Option<Self> {
        let checks = after.first()?.iter().enumerate();
        let tests = checks.flat_map(|(at, run)| run.tests.keys().map(move |it| (at, it.clone())));
        let (mut deciding, mut others) = (BTreeSet::new(), BTreeSet::new());
        for test in tests {
            let always = |runs: &[Vec<CheckRun>], passed| {
                runs.iter().all(|run| outcome(run, &test) == Some(passed))
            };
            if always(after, true) && always(before, false) {
                deciding.insert(test);
            } else if always(after, true) && always(before, true) {
                others.insert(test);
            }
        }
        (!deciding.is_empty()).then_some(Self { deciding, others })
    }

    pub fn deciding(&self) -> usize {
        self.deciding.len()
    }

    /// The names of those that pass in none of these runs, the deciding ones first.
    pub fn failing(&self, runs: &[Vec<CheckRun>]) -> Vec<String> {
        let fails = |test: &&Test| runs.iter().all(|run| outcome(run, test) != Some(true));
        // One that is not there lies in the commit's own code, as an example in a comment does.
        let is_there = |test: &&Test| runs.iter().any(|run| outcome(run, test).is_some());
        let has_any = self.deciding.iter().any(|it| is_there(&it));
        let deciding = self.deciding.iter().filter(|it| !has_any || is_there(it));
        let tests = deciding.chain(&self.others);
        tests.filter(fails).map(|test| test.1.clone()).collect()
    }
}

/// `None` for a test that is not there although all were run, such as an example in the new code's comments.
fn outcome(run: &[CheckRun], (check, name): &Test) -> Option<bool> {
    let check = run.get(*check)?;
    let passed = check.tests.get(name).copied();
    passed.or(check.is_cut_short.then_some(false))
}
