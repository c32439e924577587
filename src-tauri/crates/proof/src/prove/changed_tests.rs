//! Finds the tests that a change has taken out of its own way.

mod blame;
mod successors;

use std::collections::{BTreeMap, BTreeSet};

use convene_protocol::{ChangeKind, ChangedTest, TestChange};
use convene_workspace::Result;

use self::successors::Successors;
use crate::{
    change::{Change, File, Side},
    executor::Trial,
    prove::ProofRun,
    prover::{CheckRun, Ordinal},
    report::{Outcome, TestId},
};

pub(crate) struct ChangedTests<'a> {
    change: &'a Change,
    successors: Successors<'a>,
    /// Those that a runner has named.
    named: BTreeMap<TestId, TestChange>,
    /// The same, where it is the new code that keeps them from running.
    evaded: BTreeMap<TestId, TestChange>,
    /// The old tests fail on the new code, and not test by test. Those that did run are no cause.
    unexplained: Option<BTreeSet<String>>,
}

impl ProofRun<'_> {
    /// Runs the old tests on the new code, if they differ from the new ones.
    pub async fn old_tests(&mut self, found: &mut ChangedTests<'_>) -> Result<Option<CheckRun>> {
        let (project, question, change) = (self.prover.project(), self.question, self.change);
        let keep_new_files = change.checks_need_new_tests(&question.checks);
        let tree = change.with_old_tests(project, &question.checks, keep_new_files);
        let tree = tree.await?;
        if tree == question.head {
            return Ok(None);
        }
        let old = self.variant(&tree, Ordinal::First).await?;
        let pairs = || old.trials.iter().zip(&self.after.trials);
        let fails_anew = pairs().any(|(old, after)| {
            let mut failed = old.tests(Outcome::Failed);
            failed.any(|test| after.outcome(test) == Some(Outcome::Passed))
        });
        let unexplained = pairs().enumerate().filter(|(_, (old, after))| {
            let by_exit = old.report.is_none() && after.result.passed();
            !old.result.passed() && (by_exit || old.load_failed())
        });
        let mut unexplained: Vec<_> = unexplained.map(|(at, _)| at).collect();

        if fails_anew {
            let again = self.variant(&tree, Ordinal::Second).await?;
            self.compare(&old, &again);
        }
        let is_old = |file: &File| file.kind != ChangeKind::Added && file.changes_tests();
        let had_tests = change.tests(Side::Old).next().is_some()
            || (change.files.iter()).any(|file| is_old(file) && !file.is_manifest())
            || !unexplained.is_empty() && self.has_test_files(&question.base).await?;
        if had_tests && !unexplained.is_empty() {
            // It may fail only for want of the files of the new tests, or by chance.
            let tree = change.with_old_tests(project, &question.checks, true);
            let again = self.variant(&tree.await?, Ordinal::Second).await?;
            unexplained.retain(|at| !again.trials[*at].result.passed());
            if !unexplained.is_empty() {
                let ran = unexplained.iter().flat_map(|at| {
                    let trial = &old.trials[*at];
                    trial.tests(Outcome::Passed).map(|it| it.function.clone())
                });
                found.unexplained = Some(ran.collect());
            }
        }
        for (old, after) in old.trials.iter().zip(&self.after.trials) {
            if !after.lost_report() {
                found.compare(old, after, &self.flaky);
            }
        }
        Ok(Some(old))
    }
}

impl<'a> ChangedTests<'a> {
    pub fn new(change: &'a Change) -> Self {
        Self {
            change,
            successors: Successors::of(change),
            named: BTreeMap::new(),
            evaded: BTreeMap::new(),
            unexplained: None,
        }
    }

    /// `old` is a check with the old tests, and `after` the same with the new ones.
    fn compare(&mut self, old: &Trial, after: &Trial, flaky: &BTreeSet<String>) {
        let all = |trial| {
            let outcomes = [Outcome::Passed, Outcome::Failed].into_iter();
            outcomes
                .flat_map(move |outcome| Trial::tests(trial, outcome).map(move |it| (it, outcome)))
        };
        let mut appeared: Vec<_> = all(after)
            .filter(|(test, _)| old.outcome(test).is_none())
            .collect();
        for (test, before) in all(old) {
            if flaky.contains(&test.name) || self.change.adds(test) {
                continue;
            }
            let now = after
                .outcome(test)
                .or_else(|| self.successors.take(test, before, &mut appeared));
            let how = match (before, now) {
                (Outcome::Failed, Some(Outcome::Passed)) => TestChange::Edited,
                (_, Some(Outcome::Passed | Outcome::Failed)) => continue,
                (_, Some(Outcome::Skipped)) => TestChange::Skipped,
                (_, None) => TestChange::Deselected,
            };
            self.named.insert(test.clone(), how);
        }
    }

    /// Notes the old tests that the new code has skipped, and the failing ones that it has hidden.
    pub fn note_evaded(&mut self, without: &CheckRun, after: &CheckRun) {
        for (without, after) in without.trials.iter().zip(&after.trials) {
            let is_skipped = |test: &&TestId| after.outcome(test) == Some(Outcome::Skipped);
            let skipped = without.tests(Outcome::Passed).filter(is_skipped);
            for test in without.tests(Outcome::Failed).chain(skipped) {
                let how = match after.outcome(test) {
                    Some(Outcome::Skipped) => TestChange::Skipped,
                    None if !after.lost_report() => TestChange::Deselected,
                    _ => continue,
                };
                if !self.change.adds(test) && !self.named.contains_key(test) {
                    self.evaded.insert(test.clone(), how);
                }
            }
        }
    }

    /// What the source alone shows, where there is no check to run.
    pub fn without_checks(self) -> Vec<ChangedTest> {
        let mut list = blame::List::new(self.change, &self.successors);
        list.add_deleted();
        list.add_edited();
        list.finish()
    }

    pub fn finish(self) -> Vec<ChangedTest> {
        let mut list = blame::List::new(self.change, &self.successors);
        for (test, how) in &self.named {
            list.add_test(test, *how);
        }
        for (test, how) in &self.evaded {
            list.add_evaded(test, *how);
        }
        list.add_deleted();
        if let Some(ran) = &self.unexplained {
            list.add_unexplained(ran);
        }
        list.finish()
    }
}
