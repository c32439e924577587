//! What passes with a change and not without it.

use std::collections::{BTreeSet, HashSet};

use convene_protocol::CommitId;
use convene_workspace::Result;

use crate::{
    change::Side,
    executor::Trial,
    prove::ProofRun,
    prover::{CheckRun, Ordinal},
    report::{Outcome, TestId},
};

#[derive(Default)]
pub(crate) struct ProvingTests {
    /// They run on the old code, and fail.
    pub failed: BTreeSet<TestId>,
    /// They cannot be built or loaded without the change. That shows little by itself.
    pub missing: BTreeSet<TestId>,
    /// The places of the checks that have only their exit status to show.
    pub checks: BTreeSet<usize>,
    /// One of the checks behind all these fails without the change.
    pub check_fails: bool,
    /// There was more, but a second run did not bear it out.
    pub was_flaky: bool,
}

impl ProvingTests {
    pub fn is_empty(&self) -> bool {
        self.failed.is_empty() && self.missing.is_empty() && self.checks.is_empty()
    }

    pub fn tests(&self) -> impl Iterator<Item = &TestId> {
        self.failed.union(&self.missing)
    }

    /// Sorted.
    pub fn test_names(&self) -> Vec<String> {
        let names: BTreeSet<_> = self.tests().map(|test| test.name.clone()).collect();
        names.into_iter().collect()
    }

    pub fn commands(&self, checks: &[String]) -> Vec<String> {
        self.checks.iter().map(|at| checks[*at].clone()).collect()
    }

    fn runs(&self) -> usize {
        self.failed.len() + self.checks.len()
    }
}

impl ProofRun<'_> {
    /// `without` is the checks on `tree`, and `old` those with the old tests. With `only_new`, a
    /// test that the change did not write is no credit to it.
    pub async fn proving(
        &mut self,
        tree: &CommitId,
        without: &CheckRun,
        old: Option<&CheckRun>,
        only_new: bool,
    ) -> Result<ProvingTests> {
        let mut proving = ProvingTests::default();
        // A set-up that builds the tests fails for a new one. It says nothing of the old ones.
        let (was_set_up, only_new) = (without.was_set_up, only_new || !without.was_set_up);
        for (at, (after, without)) in self.after.trials.iter().zip(&without.trials).enumerate() {
            let fails = !without.result.passed();
            let is_by_exit =
                after.report.is_none() && (after.lost_report() || !without.has_tests());
            if is_by_exit && after.result.passed() && fails && was_set_up {
                proving.checks.insert(at);
                proving.check_fails = true;
            } else if !after.load_failed() {
                let old = old.map(|old| &old.trials[at]);
                self.compare_tests(after, without, old, only_new, &mut proving);
            }
        }

        let found = proving.runs();
        if found == 1 || found > 1 && self.can_spare_a_run() {
            let again = self.variant(tree, Ordinal::Second).await?;
            self.compare(without, &again);
        }
        if found > 0 && self.can_spare_a_run() {
            let (head, checks) = (&self.question.head, &self.question.checks);
            let again = self.prover.clean(head, checks, Ordinal::Second).await?;
            self.compare(&self.after.clone(), &again);
        }
        let checks = &self.question.checks;
        proving.failed.retain(|it| !self.flaky.contains(&it.name));
        proving.missing.retain(|it| !self.flaky.contains(&it.name));
        proving
            .checks
            .retain(|at| !self.flaky.contains(&checks[*at]));
        proving.was_flaky = proving.runs() < found;
        Ok(proving)
    }

    fn compare_tests(
        &self,
        after: &Trial,
        without: &Trial,
        old: Option<&Trial>,
        only_new: bool,
        proving: &mut ProvingTests,
    ) {
        let old_tokens = self.change.tests(Side::Old).map(|it| &it.case.tokens);
        let old_tokens: HashSet<_> = old_tokens.collect();
        let is_as_before = |test: &TestId| {
            let source = self.change.source_of(Side::New, test);
            source.map(|it| old_tokens.contains(&it.case.tokens))
        };
        let is_moved = |test: &TestId| is_as_before(test) == Some(true) && self.change.adds(test);
        // Cases in a table or a file of data are new without a new source.
        let old = old.filter(|old| old.report.is_some() && !old.load_failed());
        let is_new = |test: &&TestId| {
            is_as_before(test) == Some(false)
                || !is_moved(test)
                    && (self.change.adds(test) || old.is_some_and(|it| it.outcome(test).is_none()))
        };

        let fails = !without.result.passed();
        let passing = || after.tests(Outcome::Passed);
        let mut newly_skipped: Vec<_> = after.tests(Outcome::Skipped).collect();
        newly_skipped.retain(|it| without.outcome(it) != Some(Outcome::Skipped));
        // The part that failed may be the very one that no longer runs.
        let skips_a_part = |test: &TestId| {
            let mut skipped = newly_skipped.iter();
            skipped.any(|it| it.function == test.function && it.name.starts_with(&test.name))
        };
        let failed: Vec<_> = passing()
            .filter(|test| fails && without.outcome(test) == Some(Outcome::Failed))
            .filter(|test| (!only_new || is_new(test)) && !skips_a_part(test))
            .collect();
        // A case that is named by chance, as after a random value, is missing from every other run.
        let ran = without.report.iter().flat_map(|report| report.tests.keys());
        let ran: HashSet<_> = ran.map(|test| (&test.file, &test.function)).collect();
        let is_absent = |test: &&TestId| {
            without.outcome(test).is_none()
                && (without.load_failed()
                    || is_as_before(test) == Some(false)
                    || !ran.contains(&(&test.file, &test.function)))
        };
        let absent = || passing().filter(is_absent);
        // One new test that does not build keeps all the old ones beside it from running.
        let mut missing: Vec<_> = absent().filter(is_new).collect();
        if missing.is_empty() && failed.is_empty() && !only_new {
            missing = absent().filter(|test| !is_moved(test)).collect();
        }
        let did_not_load = fails && (without.load_failed() || !without.has_tests());
        proving.check_fails |= !failed.is_empty() || did_not_load && !missing.is_empty();
        proving.failed.extend(failed.into_iter().cloned());
        proving.missing.extend(missing.into_iter().cloned());
    }
}
