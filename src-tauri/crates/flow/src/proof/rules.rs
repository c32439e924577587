//! What judges the combined result, and what the user has excused or allowed.

use std::collections::BTreeSet;

use convene_protocol::{
    Action, AppError, ChangedTest, CheckResult, Conclusion, Doubt, KnownFailure, MessageBody,
    Proof, ProofVerdict, Result, TaskState,
};

use super::is_same_change;
use crate::{Event, Run, event::Course, rules::Rules, scope::Scope, stage::Stage, task::TaskRun};

impl Run {
    /// The checks of each task whose work stands on them, and then the team's.
    pub(crate) fn all_checks(&self) -> Vec<String> {
        let counts = |task: &&TaskRun| task.state().succeeded() && task.state() != TaskState::Taken;
        let own = self.tasks.iter().filter(counts);
        let own = own.flat_map(|task| &task.spec.checks);
        let mut seen = BTreeSet::new();
        let earlier = self.conversation.checks.iter();
        let earlier = earlier.filter(|_| self.course == Course::Revision);
        let all = own.chain(earlier).chain(&self.setup.settings.checks);
        all.filter(|it| seen.insert(*it)).cloned().collect()
    }

    pub(crate) fn approved_writes(&self) -> Vec<String> {
        let tasks = self.tasks.iter();
        let writes = tasks.flat_map(|task| task.spec.writes.iter().chain(&task.allowed));
        Vec::from_iter(BTreeSet::from_iter(writes.cloned()))
    }

    /// All that its final proof was asked, but for the trees: the set-up, and the tests that could change.
    pub fn proof_terms(&self) -> (Option<String>, Vec<String>) {
        let changed = self.proof().into_iter().flat_map(|it| &it.changed_tests);
        let allowed =
            BTreeSet::from_iter(changed.filter(|it| it.allowed).map(|it| it.path.clone()));
        (self.setup_command().cloned(), allowed.into_iter().collect())
    }

    /// Those on the combined result, and what they show, once they have run.
    pub fn final_proof(&self) -> Option<(&[CheckResult], &Proof)> {
        self.final_checks.results.as_deref().zip(self.proof())
    }

    /// Whether nothing that has been found about the combined result keeps the run from being done.
    pub(crate) fn result_passes(&self) -> bool {
        let is_refused = |proof: &Proof| proof.verdict() == ProofVerdict::Failed;
        self.failed_final_checks().is_empty() && !self.proof().is_some_and(is_refused)
    }

    /// Empty where all that fails has been excused.
    pub(crate) fn failed_final_checks(&self) -> Vec<&CheckResult> {
        let is_excused = self.proof().is_some_and(|proof| {
            proof.conclusion != Conclusion::CheckFailed
                && proof.unexcused_failures().next().is_none()
        });
        let checks = self.final_checks.results.iter().flatten();
        checks.filter(|it| !it.passed() && !is_excused).collect()
    }

    /// Those that the result has mended are no longer among them.
    pub(crate) fn known_failures(&self) -> Vec<KnownFailure> {
        if let Some(proof) = &self.final_checks.proof {
            return proof.known_failures.clone();
        }
        let reports = self.tasks.iter().filter_map(|task| task.reports().last());
        let proofs = reports.filter_map(|checked| checked.evidence.proof.as_ref());
        let found = proofs.flat_map(|it| &it.known_failures);
        let found = found.map(|it| &it.test);
        let tests = found.chain(&self.baseline.known_failures);
        let known = |test: &String| KnownFailure {
            excused: self.setup.excused.contains(test),
            test: test.clone(),
        };
        BTreeSet::from_iter(tests).into_iter().map(known).collect()
    }

    pub(crate) fn excuse(&mut self, tests: Vec<String>, excused: bool) {
        for test in tests {
            match excused {
                true => self.setup.excused.insert(test),
                false => self.setup.excused.remove(&test),
            };
        }
        let proof = self.final_checks.proof.iter_mut();
        for failure in proof.flat_map(|it| &mut it.known_failures) {
            failure.excused = self.setup.excused.contains(&failure.test);
        }
    }

    pub(crate) fn allow_tests(&mut self, tests: Vec<ChangedTest>) {
        let proof = self.final_checks.proof.iter_mut();
        for test in proof.flat_map(|it| &mut it.changed_tests) {
            test.allowed |= tests.iter().any(|allowed| is_same_change(allowed, test));
        }
        self.conversation.allowed_tests.extend(tests);
    }
}

impl Rules<'_> {
    pub fn result_checked(&mut self, results: Vec<CheckResult>, mut proof: Proof) {
        for failure in &mut proof.known_failures {
            failure.excused = self.setup.excused.contains(&failure.test);
        }
        let planned = self.tasks.iter().flat_map(|it| &it.spec.changes_tests);
        let planned = Scope::new(&Vec::from_iter(planned.cloned())).ok();
        for test in &mut proof.changed_tests {
            let mut allowed = self.conversation.allowed_tests.iter();
            test.allowed = allowed.any(|allowed| stands_for(allowed, test))
                || planned.as_ref().is_some_and(|it| it.covers(&test.path));
        }
        let is_taken = |task: &TaskRun| task.state() == TaskState::Taken;
        if proof.conclusion == Conclusion::Proven && self.tasks.iter().any(is_taken) {
            let doubt = Doubt::TakenAsIs;
            proof.conclusion = Conclusion::Unproven { doubt };
        }
        proof.acceptance = self.acceptance();
        let has_failed = proof.conclusion == Conclusion::CheckFailed;
        let tests: Vec<_> = proof.disputed_tests().cloned().collect();
        let says_something = !self.result.changes.is_empty()
            || results.iter().any(|it| !it.passed())
            || proof.acceptance.is_some();
        let proof = says_something.then(|| Box::new(proof));
        self.emit(Event::ResultChecked {
            results: results.clone(),
            proof: proof.clone(),
        });
        self.show(MessageBody::Checks { results, proof });
        self.enter(match has_failed && self.can_repair() {
            true => Stage::Repair,
            false => Stage::Summary,
        });
        if !tests.is_empty() {
            let reason = String::new();
            let action = Action::ChangeTests { tests, reason };
            self.ask_about_work(self.setup.controller.clone(), None, action);
        }
    }

    pub fn excuse_failures(&mut self, mut tests: Vec<String>, excused: bool) -> Result<()> {
        let known = self.known_failures();
        let is_known = |test: &String| known.iter().any(|failure| failure.test == *test);
        if !tests.iter().all(is_known) {
            return Err(AppError::NotNow.into());
        }
        tests.retain(|test| self.setup.excused.contains(test) != excused);
        if !tests.is_empty() {
            self.emit(Event::Excused { tests, excused });
        }
        Ok(())
    }
}

/// Whether leave for one task's change covers what the whole diff shows, in which a test that
/// two tasks have edited has the first one's old text and the second one's new.
fn stands_for(allowed: &ChangedTest, test: &ChangedTest) -> bool {
    is_same_change(allowed, test)
        || allowed.path == test.path && allowed.new == test.new && !test.new.is_empty()
}
