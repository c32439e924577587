//! What follows from a proof: of one task's work, and of the combined result.

use convene_protocol::{
    Action, AppError, ChangedTest, CheckResult, Conclusion, Doubt, Exit, Fault, MessageBody, Proof,
    Result, TaskId, TaskState, TestChange, Verdict,
};

use super::Rules;
use crate::{
    Event,
    event::{Claim, Stage, Step},
    run::{TaskRun, is_same_change},
    scope::Scope,
};

/// A shell's exit status for a command that it cannot find.
const NOT_FOUND: Exit = Exit::Code { code: 127 };

impl Rules<'_> {
    /// There is no proof where there was neither a check nor a change.
    pub(super) fn checked(&mut self, id: &TaskId, results: Vec<CheckResult>, proof: Option<Proof>) {
        let (Some(mut claim), Some(task)) = (self.claim(id), self.task(id)) else {
            return;
        };
        claim.evidence.checks = results;
        claim.evidence.proof = proof.map(|mut proof| {
            let only_passes = Conclusion::Unproven {
                doubt: Doubt::NothingChanged,
            };
            if !task.writes() && proof.conclusion == only_passes && proof.known_failures.is_empty()
            {
                proof.conclusion = Conclusion::Proven;
            }
            // The team's checks will show whether an edit does harm, as none of its own can.
            if task.spec.checks.is_empty() && !self.setup.settings.checks.is_empty() {
                proof
                    .changed_tests
                    .retain(|it| it.how != TestChange::Edited);
            }
            proof
        });
        self.weigh(claim);
    }

    /// Takes a claim on from its proof, as far as the user's word on changed tests lets it go.
    pub(super) fn weigh(&mut self, mut claim: Claim) {
        let id = claim.report.task_id.clone();
        let Some(task) = self.task(&id) else { return };
        let Some(proof) = &mut claim.evidence.proof else {
            return self.succeed(claim);
        };
        if proof.conclusion == Conclusion::CheckFailed {
            return self.fail_check(claim);
        }
        let wants_test = matches!(proof.conclusion, Conclusion::Unproven { .. })
            && proof.is_testable
            && !task.was_asked_for_test();

        let planned = Scope::new(&task.spec.changes_tests).ok();
        let mut by_plan = Vec::new();
        for test in &mut proof.changed_tests {
            let mut allowed = self.memory.allowed_tests.iter();
            test.allowed = allowed.any(|allowed| is_same_change(allowed, test));
            if !test.allowed && planned.as_ref().is_some_and(|it| it.covers(&test.path)) {
                test.allowed = true;
                by_plan.push(test.clone());
            }
        }
        let tests: Vec<_> = proof.disputed_tests().cloned().collect();
        if !by_plan.is_empty() {
            self.emit(Event::TestsAllowed { tests: by_plan });
        }

        if !tests.is_empty() {
            let report = &claim.report;
            let said = [&report.test_notes, &report.result];
            let reason = said.into_iter().find(|lines| !lines.is_empty());
            let reason = reason.map(|lines| lines.join("\n")).unwrap_or_default();
            let action = Action::ChangeTests { tests, reason };
            self.ask_about_work(report.agent_id.clone(), Some(id.clone()), action);
            self.move_to(&id, Step::Deciding(Box::new(claim)));
        } else if wants_test {
            self.judge(claim, Verdict::TestWanted);
        } else if claim.evidence.files.is_empty() {
            self.succeed(claim);
        } else {
            self.move_to(&id, Step::Reviewing(Box::new(claim)));
        }
    }

    /// A check that cannot run at all is likelier to be mistyped than the work is to be wrong, so
    /// the controller looks at it before the agent spends its rounds.
    fn fail_check(&mut self, claim: Claim) {
        let id = claim.report.task_id.clone();
        let mut failed = claim.evidence.checks.iter().filter(|it| !it.passed());
        let cannot_run = failed.all(|it| it.exit == NOT_FOUND || it.tests.ran_nothing());
        self.reject(claim, Fault::CheckFailed);
        let is_first = |task: &TaskRun| task.is_running() && task.recoveries.is_empty();
        if cannot_run && self.task(&id).is_some_and(is_first) {
            self.move_to(&id, Step::Recovering);
        }
    }

    pub(super) fn result_checked(&mut self, results: Vec<CheckResult>, mut proof: Proof) {
        for failure in &mut proof.known_failures {
            failure.excused = self.setup.excused.contains(&failure.test);
        }
        let planned = self
            .tasks
            .iter()
            .flat_map(|it| it.spec.changes_tests.clone());
        let planned = Scope::new(&Vec::from_iter(planned)).ok();
        for test in &mut proof.changed_tests {
            let mut allowed = self.memory.allowed_tests.iter();
            test.allowed = allowed.any(|allowed| stands_for(allowed, test))
                || planned.as_ref().is_some_and(|it| it.covers(&test.path));
        }
        let is_taken = |task: &TaskRun| task.state() == TaskState::Taken;
        if proof.conclusion == Conclusion::Proven && self.tasks.iter().any(is_taken) {
            let doubt = Doubt::TakenAsIs;
            proof.conclusion = Conclusion::Unproven { doubt };
        }
        let has_failed = proof.conclusion == Conclusion::CheckFailed;
        let tests: Vec<_> = proof.disputed_tests().cloned().collect();
        let says_something = !self.changes.is_empty() || results.iter().any(|it| !it.passed());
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

    pub(super) fn excuse_failures(&mut self, mut tests: Vec<String>, excused: bool) -> Result<()> {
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
