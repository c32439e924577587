//! A REPORT's way to its verdict: boundaries, checks, review and the merge.

use convene_protocol::{
    Action, BoardFile, CONTROLLER_LINES, CheckResult, CheckedReport, Conclusion, Doubt, Evidence,
    Exit, Fault, FileChange, Handle, MAX_ROUNDS, MessageBody, Proof, ReportStatus, Review, Role,
    TaskId, TaskState, TeamReport, TestChange, Verdict,
};
use serde_json::Value;

use super::{AttemptStep, Claim, End, TaskRun, attempt::serious};
use crate::{
    Event, Member, Merged, TaskEvent, Turn, board, proof::is_same_change, reply, rules::Rules,
    scope::Scope,
};

/// A shell's exit status for a command that it cannot find.
const NOT_FOUND: Exit = Exit::Code { code: 127 };

impl Rules<'_> {
    /// The error is for the model.
    pub fn reported(&mut self, turn: &Turn, id: &TaskId, object: &Value) -> Result<(), String> {
        let files = reply::board_files(object);
        files
            .iter()
            .try_for_each(|file| board::check_length(&file.1))?;
        let number = self.task(id).map_or(0, |task| task.reports().count()) + 1;
        let report = reply::report(object, id, &turn.agent, number)?;
        for (topic, text) in files {
            self.write_for(turn, &topic, text);
        }
        self.examine(self.claim_of(report));
        Ok(())
    }

    /// A report, with what is known of the task's work before anything is run.
    pub fn claim_of(&self, report: TeamReport) -> Claim {
        let candidate = self.task(&report.task_id).map(|it| &it.attempt.candidate);
        let unopened_links =
            self.unopened_links(&Vec::from_iter(report.lines().cloned()).join("\n"));
        let own = |file: &&BoardFile| {
            file.run == self.setup.id && file.task.as_ref() == Some(&report.task_id)
        };
        let board_files = Vec::from_iter(self.board_files().filter(own).map(|it| it.name.clone()));
        let evidence = Evidence {
            unopened_links,
            board_files,
            files: candidate.map(|it| it.files.clone()).unwrap_or_default(),
            screenshots: candidate
                .map(|it| it.screenshots.clone())
                .unwrap_or_default(),
            ..Evidence::default()
        };
        Claim { report, evidence }
    }

    /// Sets a claim on its way from the start.
    pub fn examine(&mut self, claim: Claim) {
        if self.ask_for_files(&claim) {
            return;
        }
        if claim.report.unsure && self.task_is(&claim.report.task_id, |task| self.can_move_up(task))
        {
            return self.send_back(claim, Verdict::MovedUp);
        }
        match claim.report.status {
            ReportStatus::Partial => self.unfinished(claim, TaskState::Partial),
            ReportStatus::Blocked => self.unfinished(claim, TaskState::Blocked),
            ReportStatus::Done => self.unless_at_fault(claim, |rules, claim| {
                let id = claim.report.task_id.clone();
                rules.move_to(&id, AttemptStep::Checking(Box::new(claim)));
            }),
        }
    }

    /// Holds the real diff to the task's boundaries, whatever wrote it.
    pub fn unless_at_fault(&mut self, claim: Claim, go_on: impl FnOnce(&mut Self, Claim)) {
        let id = claim.report.task_id.clone();
        let Some(task) = self.task(&id) else { return };
        let guard = match self.guard(Some(task)) {
            Ok(guard) => guard,
            Err(error) => return self.break_task(&id, error),
        };
        let (candidate, files) = (&task.attempt.candidate, &claim.evidence.files);
        let paths = files.iter().map(|file| file.path.clone());
        let paths = paths.filter(|path| !candidate.restored.contains(path));
        let off_limits = Vec::from_iter(paths.clone().filter(|path| guard.is_off_limits(path)));
        let outside = Vec::from_iter(paths.filter(|path| guard.is_outside(path)));
        // Lines cannot measure a binary file, so it is too much by itself.
        let size = |file: &FileChange| match file.binary {
            true => CONTROLLER_LINES + 1,
            false => file.added.max(file.removed),
        };
        let lines = files.iter().map(size).fold(0, u32::saturating_add);
        let fault = if !off_limits.is_empty() {
            Fault::OffLimits { paths: off_limits }
        } else if !candidate.conflicted.is_empty() {
            let paths = candidate.conflicted.clone();
            Fault::Conflict { paths }
        } else if !candidate.placeholders.is_empty() {
            let paths = candidate.placeholders.clone();
            Fault::Placeholders { paths }
        } else if task.attempt.taken {
            return go_on(self, claim);
        } else if !candidate.moved_to_ignored.is_empty() {
            let paths = candidate.moved_to_ignored.clone();
            Fault::Ignored { paths }
        } else if !outside.is_empty() {
            Fault::OutsideScope { paths: outside }
        } else if lines > CONTROLLER_LINES && self.setup.is_held_to_small_tasks(&task.spec.agent) {
            Fault::TooLarge { lines }
        } else if task.writes() && !task.in_result && claim.evidence.files.is_empty() {
            Fault::NothingChanged
        } else {
            return go_on(self, claim);
        };
        self.reject(claim, fault);
    }

    pub fn reviewed(&mut self, id: &TaskId, review: Review) {
        let Some(mut claim) = self.claim(id) else {
            return;
        };
        let passes = serious(&review).is_empty();
        match self.setup.is_designer(review.reviewer()) {
            true => claim.evidence.design_review = Some(review),
            false => claim.evidence.review = Some(review),
        }
        match self.next_reviewer(&claim) {
            _ if !passes => self.reject(claim, Fault::ReviewFindings),
            Some(_) => self.move_to(id, AttemptStep::Reviewing(Box::new(claim))),
            None => self.move_to(id, AttemptStep::Merging(Box::new(claim))),
        }
    }

    /// The reviewer reads the diff, and then the designer looks at its pages, if it has any.
    pub fn next_reviewer(&self, Claim { report, evidence }: &Claim) -> Option<Handle> {
        let author = &self.task(&report.task_id)?.spec.agent;
        let reviewer = self.setup.reviewer_of(author);
        let reviewer = reviewer.filter(|_| evidence.review.is_none());
        let has_pages = evidence.design_review.is_none() && !evidence.screenshots.is_empty();
        // An outside agent is sent no images, and has no part in the task's sandbox.
        let is_fit = |it: &&Member| {
            has_pages && it.role == Role::Designer && it.handle != *author && !it.outside
        };
        let designer = self.setup.members.iter().find(is_fit);
        reviewer.or(designer).map(|it| it.handle.clone())
    }

    pub fn merged(&mut self, id: &TaskId, merged: Merged) {
        let Some(claim) = self.claim(id) else { return };
        let (span, paths) = (merged.span, merged.conflicts);
        if paths.is_empty() {
            self.move_result(span, merged.changes, crate::paths_of(&claim.evidence.files));
            self.succeed(claim);
        } else {
            self.change(id, TaskEvent::Rebased { span });
            self.reject(claim, Fault::Conflict { paths });
        }
    }

    pub fn claim(&self, id: &TaskId) -> Option<Claim> {
        match &self.task(id)?.attempt.step {
            AttemptStep::Rebasing
            | AttemptStep::Working
            | AttemptStep::Racing
            | AttemptStep::Recovering => None,
            AttemptStep::Checking(claim)
            | AttemptStep::Deciding(claim)
            | AttemptStep::Reviewing(claim)
            | AttemptStep::Merging(claim) => Some(*claim.clone()),
        }
    }

    pub fn succeed(&mut self, claim: Claim) {
        let id = claim.report.task_id.clone();
        let state = match claim.evidence.proof.as_ref().map(|proof| proof.conclusion) {
            _ if self.task_is(&id, |task| task.attempt.taken) => TaskState::Taken,
            Some(Conclusion::Proven) => TaskState::Verified,
            _ if claim.evidence.checks.is_empty() => TaskState::Unchecked,
            _ => TaskState::Unproven,
        };
        self.judge(claim, Verdict::Accepted { state });
        self.end_task(&id, End::Judged { state });
    }

    fn unfinished(&mut self, claim: Claim, state: TaskState) {
        let id = claim.report.task_id.clone();
        self.judge(claim, Verdict::Accepted { state });
        self.recover_or_end(&id);
    }

    pub fn reject(&mut self, claim: Claim, fault: Fault) {
        let (id, agent) = (claim.report.task_id.clone(), claim.report.agent_id.clone());
        if self.task_is(&id, |task| task.attempt.round < MAX_ROUNDS) {
            return self.send_back(claim, Verdict::SentBack { fault });
        }
        let verdict = Verdict::Failed {
            fault: fault.clone(),
        };
        self.judge(claim, verdict);
        self.fail_task(&id);
        // Its agent insists on these files, so the user gets to decide. No turn waits for that.
        if let Fault::OutsideScope { paths } = fault
            && !id.is_entry()
        {
            self.ask_about_work(agent, Some(id), Action::KeepOutsideScope { paths });
        }
    }

    fn fail_task(&mut self, id: &TaskId) {
        let state = TaskState::Failed;
        self.end_task(id, End::Judged { state });
    }

    pub fn judge(&mut self, Claim { report, evidence }: Claim, verdict: Verdict) {
        let Some(task) = self.task(&report.task_id) else {
            return;
        };
        let speaker = self.setup.speaker(&report.agent_id);
        let checked = Box::new(CheckedReport {
            title: task.spec.title.clone(),
            round: task.attempt.round,
            report,
            evidence,
            verdict,
        });
        let judged = TaskEvent::Judged {
            checked: checked.clone(),
        };
        self.change(checked.task(), judged);
        self.show(MessageBody::Report { speaker, checked });
    }

    /// There is no proof where there was neither a check nor a change.
    pub fn checked(&mut self, id: &TaskId, results: Vec<CheckResult>, proof: Option<Proof>) {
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
    pub fn weigh(&mut self, mut claim: Claim) {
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
            let mut allowed = self.conversation.allowed_tests.iter();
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
            self.move_to(&id, AttemptStep::Deciding(Box::new(claim)));
        } else if wants_test {
            self.judge(claim, Verdict::TestWanted);
        } else if claim.evidence.files.is_empty() {
            self.succeed(claim);
        } else {
            (claim.evidence.review, claim.evidence.design_review) = (None, None);
            self.move_to(&id, AttemptStep::Reviewing(Box::new(claim)));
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
        if cannot_run && self.task_is(&id, is_first) {
            // The controller looks at it only if every entry in a race ends so.
            match id.is_entry() {
                true => self.fail_task(&id),
                false => self.move_to(&id, AttemptStep::Recovering),
            }
        }
    }
}
