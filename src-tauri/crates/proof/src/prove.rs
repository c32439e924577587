//! The steps of a proof in their order, and the conclusion that they lead to.

mod changed_tests;
mod conclusion;
mod failures;
mod mutation;
mod proving;

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use convene_protocol::{CheckResult, CommitId, Conclusion, KnownFailure, Proof, count};
use convene_workspace::Result;

use self::{changed_tests::ChangedTests, proving::ProvingTests};
use crate::{
    change::Change,
    prover::{CheckRun, Ordinal, Prover},
    report::Outcome,
    source::{self, Role},
};

/// A proof may take this many times as long as its checks, or [`LEAST_EXTRA`] longer than they.
const TIME_FACTOR: u32 = 4;
const LEAST_EXTRA: Duration = Duration::from_mins(1);
/// Code that keeps the checks this many times as long, and [`HANG_MARGIN`] more, has hung them.
const HANG_FACTOR: u32 = 3;
const HANG_MARGIN: Duration = Duration::from_secs(10);

pub struct Question {
    /// The project before any of the run's work. What fails there is a known failure, and a change
    /// to tests alone is held against its code.
    pub origin: CommitId,
    pub base: CommitId,
    pub head: CommitId,
    pub checks: Vec<String>,
    /// The known failures that the user has excused.
    pub excused: Vec<String>,
}

pub struct Answer {
    /// On the change itself.
    pub checks: Vec<CheckResult>,
    pub proof: Proof,
}

/// One proof under way.
pub(crate) struct ProofRun<'a> {
    pub prover: &'a Prover,
    pub question: &'a Question,
    pub change: &'a Change,
    /// The checks on the change itself.
    pub after: CheckRun,
    /// Tests and commands that have given two results on one tree.
    pub flaky: BTreeSet<String>,
    deadline: Instant,
}

impl Prover {
    pub async fn prove(&self, question: &Question) -> Result<Answer> {
        let Question {
            base, head, checks, ..
        } = question;
        let change = Change::read(&self.executor.project, base, head, checks).await?;
        if checks.is_empty() {
            let proof = Proof {
                changed_tests: ChangedTests::new(&change).without_checks(),
                ..Proof::default()
            };
            let checks = Vec::new();
            return Ok(Answer { checks, proof });
        }
        let after = self.clean(head, checks, Ordinal::First).await?;
        let mut run = ProofRun {
            prover: self,
            question,
            change: &change,
            deadline: Instant::now() + time_after(self.own_time(head, &after).await?),
            after,
            flaky: BTreeSet::new(),
        };
        let mut proof = run.steps().await?;
        let passing = run.passing();
        let others = passing
            .iter()
            .filter(|it| proof.proving_tests.binary_search(it).is_err());
        proof.others_passing = count(others.count());
        let checks = run.after.results();
        proof.flaky = run.flaky.into_iter().collect();
        Ok(Answer { checks, proof })
    }

    /// A set-up is a part of the checks' own time. Making their copy is a part of the proof's.
    async fn own_time(&self, at: &CommitId, run: &CheckRun) -> Result<Duration> {
        let setup = self.project().setup_for(at, &self.executor.environment);
        Ok(match setup.await? {
            Some(_) => run.took,
            None => Duration::from_millis(run.trials.iter().map(|it| it.result.millis).sum()),
        })
    }
}

fn budget(checks: Duration) -> Duration {
    (checks * TIME_FACTOR).max(checks + LEAST_EXTRA)
}

/// How long runs may go on after the checks' first. A tenth is kept back for reading the change,
/// and for making and removing the copy.
fn time_after(checks: Duration) -> Duration {
    (budget(checks) - checks) * 9 / 10
}

impl ProofRun<'_> {
    async fn steps(&mut self) -> Result<Proof> {
        let (project, question) = (self.prover.project(), self.question);
        let failures = self.failures().await?;
        let known = |test: &String| KnownFailure {
            excused: question.excused.contains(test),
            test: test.clone(),
        };
        let mut proof = Proof {
            conclusion: Conclusion::CheckFailed,
            failing_tests: failures.new.iter().cloned().collect(),
            known_failures: failures.known_names().iter().map(known).collect(),
            ..Proof::default()
        };
        if failures.fail_the_change() {
            return Ok(proof);
        }

        let mut changed = ChangedTests::new(self.change);
        let old = self.old_tests(&mut changed).await?;

        let only_tests = !self.change.files.is_empty() && !self.change.changes_product();
        let whole = match only_tests && question.origin != question.base {
            true => Change::read(project, &question.origin, &question.head, &question.checks)
                .await
                .map(Some)?,
            false => None,
        };
        let subject = whole.as_ref().unwrap_or(self.change);
        let mut proving = ProvingTests::default();
        if subject.changes_product() {
            let tree = subject.without_product(project).await?;
            let without = self.variant(&tree, Ordinal::First).await?;
            changed.note_evaded(&without, &self.after);
            proving = self
                .proving(&tree, &without, old.as_ref(), only_tests)
                .await?;
            let brief = |result| CheckResult {
                output: String::new(),
                ..result
            };
            proof.without_change = without.results().into_iter().map(brief).collect();
        }
        proof.changed_tests = changed.finish();

        if proving.is_empty() {
            let aimed_at = self.failures_aimed_at(&failures).await?;
            if !aimed_at.is_empty() {
                proof.failing_tests = aimed_at.into_iter().collect();
                return Ok(proof);
            }
        }

        let mutation = self.mutate(subject, &proving).await?;
        proof.conclusion = match self.doubt(subject, &proving, &mutation).await? {
            Some(doubt) => Conclusion::Unproven { doubt },
            None => {
                proof.proving_tests = proving.test_names();
                proof.proving_checks = proving.commands(&question.checks);
                Conclusion::Proven
            }
        };
        proof.hunks = mutation.hunks;
        proof.is_testable = self.is_testable().await?;
        Ok(proof)
    }

    async fn is_testable(&self) -> Result<bool> {
        let mut product = self.change.product();
        if !product.any(|file| source::is_program(&file.path)) {
            return Ok(false);
        }
        Ok(self.after.trials.iter().any(|trial| trial.has_tests())
            || self.has_test_files(&self.question.head).await?)
    }

    pub async fn has_test_files(&self, at: &CommitId) -> Result<bool> {
        let is_test = |path: &String| {
            source::is_program(path) && source::role(path, "", &self.question.checks) == Role::Test
        };
        Ok(self.prover.project().paths(at).await?.iter().any(is_test))
    }

    /// The names of the tests that pass on the change.
    pub fn passing(&self) -> BTreeSet<String> {
        let trials = self.after.trials.iter();
        let tests = trials.flat_map(|trial| trial.tests(Outcome::Passed));
        let names = tests.map(|test| test.name.clone());
        names.filter(|name| !self.flaky.contains(name)).collect()
    }

    pub async fn variant(&self, at: &CommitId, ordinal: Ordinal) -> Result<CheckRun> {
        // Old code may well hang a new test. That must leave time for the mutants.
        let limit = (self.time_left() / 2).max(self.hang_limit());
        let checks = &self.question.checks;
        self.prover.variant(at, checks, ordinal, limit).await
    }

    pub fn hang_limit(&self) -> Duration {
        self.after.took * HANG_FACTOR + HANG_MARGIN
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Whether the checks can run once more, and still leave time for a mutant.
    pub fn can_spare_a_run(&self) -> bool {
        self.time_left() > self.after.took * 2
    }

    /// Notes what differs between two runs on one tree.
    pub fn compare(&mut self, first: &CheckRun, second: &CheckRun) {
        for (first, second) in first.trials.iter().zip(&second.trials) {
            let tests = first.tests(Outcome::Failed).map(|it| (it, second));
            let tests = tests.chain(second.tests(Outcome::Failed).map(|it| (it, first)));
            let flaky = tests.filter(|(test, other)| other.outcome(test) == Some(Outcome::Passed));
            let before = self.flaky.len();
            self.flaky.extend(flaky.map(|(test, _)| test.name.clone()));
            if self.flaky.len() == before && first.result.passed() != second.result.passed() {
                self.flaky.insert(first.result.command.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mutants_stop_short_of_the_limit() {
        for (checks, seconds) in [(1, 54), (20, 54), (100, 270)] {
            assert_eq!(time_after(Duration::from_secs(checks)).as_secs(), seconds);
        }
    }
}
