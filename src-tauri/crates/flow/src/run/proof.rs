//! What judges a run's combined result, and what the user has excused or allowed.

use std::collections::BTreeSet;

use convene_protocol::{
    ChangedTest, CheckResult, Conclusion, KnownFailure, Proof, ProofVerdict, TaskState,
};

use super::{Run, Status, TaskRun};

impl Run {
    /// The checks of each task whose work stands on them, and then the team's.
    pub(crate) fn all_checks(&self) -> Vec<String> {
        let counts = |task: &&TaskRun| task.state().succeeded() && task.state() != TaskState::Taken;
        let own = self.tasks.iter().filter(counts);
        let own = own.flat_map(|task| &task.spec.checks);
        let mut seen = BTreeSet::new();
        let all = own.chain(&self.setup.settings.checks);
        all.filter(|it| seen.insert(*it)).cloned().collect()
    }

    pub(crate) fn approved_writes(&self) -> Vec<String> {
        let tasks = self.tasks.iter();
        let writes = tasks.flat_map(|task| task.spec.writes.iter().chain(&task.allowed));
        Vec::from_iter(BTreeSet::from_iter(writes.cloned()))
    }

    /// Whether nothing that has been found about the combined result keeps the run from being done.
    pub(crate) fn result_passes(&self) -> bool {
        let is_refused = |proof: &Proof| proof.verdict() == ProofVerdict::Failed;
        self.failed_final_checks().is_empty() && !self.proof.as_ref().is_some_and(is_refused)
    }

    /// Empty where all that fails has been excused.
    pub(crate) fn failed_final_checks(&self) -> Vec<&CheckResult> {
        let is_excused = self.proof.as_ref().is_some_and(|proof| {
            proof.conclusion != Conclusion::CheckFailed
                && proof.unexcused_failures().next().is_none()
        });
        let checks = self.final_checks.iter().flatten();
        checks.filter(|it| !it.passed() && !is_excused).collect()
    }

    /// Those that the result has mended are no longer among them.
    pub(crate) fn known_failures(&self) -> Vec<KnownFailure> {
        if let Some(proof) = &self.proof {
            return proof.known_failures.clone();
        }
        let reports = self.tasks.iter().filter_map(|task| task.reports.last());
        let proofs = reports.filter_map(|checked| checked.evidence.proof.as_ref());
        let found = proofs.flat_map(|it| &it.known_failures);
        let tests = found
            .map(|it| &it.test)
            .chain(&self.baseline.known_failures);
        let known = |test: &String| KnownFailure {
            excused: self.setup.excused.contains(test),
            test: test.clone(),
        };
        BTreeSet::from_iter(tests).into_iter().map(known).collect()
    }

    /// Whether the user can have a task's work merged although it has not succeeded.
    pub(crate) fn can_take(&self, task: &TaskRun) -> bool {
        let is_allowed = |guard: crate::WriteGuard| {
            let mut paths = task.candidate.files.iter().map(|file| &file.path);
            paths.all(|path| !guard.is_off_limits(path) || task.candidate.restored.contains(path))
        };
        matches!(task.status, Status::Ended(_))
            && !task.state().succeeded()
            && !self.is_settled()
            && task.holds_candidate()
            && task.latest_report().is_some()
            && !task.candidate.files.is_empty()
            && task.candidate.conflicted.is_empty()
            && self.guard(Some(task)).is_ok_and(is_allowed)
    }

    pub(super) fn excuse(&mut self, tests: Vec<String>, excused: bool) {
        for test in tests {
            match excused {
                true => self.setup.excused.insert(test),
                false => self.setup.excused.remove(&test),
            };
        }
        for failure in self.proof.iter_mut().flat_map(|it| &mut it.known_failures) {
            failure.excused = self.setup.excused.contains(&failure.test);
        }
    }

    pub(super) fn allow_tests(&mut self, tests: Vec<ChangedTest>) {
        for test in self.proof.iter_mut().flat_map(|it| &mut it.changed_tests) {
            test.allowed |= tests.iter().any(|allowed| is_same_change(allowed, test));
        }
        self.memory.allowed_tests.extend(tests);
    }
}

pub(crate) fn is_same_change(a: &ChangedTest, b: &ChangedTest) -> bool {
    (&a.path, &a.old, &a.new) == (&b.path, &b.old, &b.new)
}
