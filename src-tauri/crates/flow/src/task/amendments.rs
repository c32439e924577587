//! Keeps good work within reach: more files, other checks, changed tests, or the work as it is.
//! Each is the user's to decide, and none spends a round.

use convene_i18n::in_english;
use convene_protocol::{
    Action, AppError, Fault, Handle, Notice, PermissionRequest, ReportStatus, Result, TaskId,
    TaskState, Terms, TurnId, Verdict,
};

use super::{AttemptStep, Claim, TaskRun, advice};
use crate::{
    Event, Purpose, TaskEvent, plan,
    rules::Rules,
    scope::{Scope, normalize},
};

impl Rules<'_> {
    /// Asks the user about work, with no turn waiting for the answer.
    pub fn ask_about_work(&mut self, agent: Handle, task: Option<TaskId>, action: Action) {
        let request = PermissionRequest {
            id: format!("{}-work-{}", self.setup.id, self.history.length).into(),
            turn: TurnId::default(),
            agent,
            task,
            action,
        };
        self.emit(Event::Asked { request });
    }

    /// Returns whether the report asks for a file that the user has yet to decide on.
    pub fn ask_for_files(&mut self, claim: &Claim) -> bool {
        let (report, id) = (&claim.report, &claim.report.task_id);
        let Some(task) = self.task(id).filter(|task| task.writes()) else {
            return false;
        };
        let Ok(guard) = self.guard(Some(task)) else {
            return false;
        };
        let mut paths = report.needs_files.clone();
        self.setup.anchor(&mut paths);
        let mut terms = task.spec.terms();
        for path in paths.iter().filter_map(|path| normalize(path)) {
            if guard.is_outside(&path)
                && !guard.is_off_limits(&path)
                && !task.refused.contains(&path)
                && !terms.writes.contains(&path)
                && Scope::new(std::slice::from_ref(&path)).is_ok()
            {
                terms.writes.push(path);
            }
        }
        let asks = terms != task.spec.terms();
        if asks {
            self.propose_terms(report.agent_id.clone(), id, terms, report.result.join("\n"));
            self.move_to(id, AttemptStep::Deciding(Box::new(claim.clone())));
        }
        asks
    }

    /// A task's terms with what the controller adds. The error is for the model.
    pub fn amended(&self, id: &TaskId, mut added: Terms) -> Result<Terms, String> {
        let spec = &self.task(id).ok_or("the task is gone")?.spec;
        self.setup.anchor(&mut added.writes);
        self.setup.anchor(&mut added.changes_tests);
        let mut terms = spec.terms();
        added.writes.retain(|it| !spec.writes.contains(it));
        terms.writes.extend(added.writes);
        (added.changes_tests).retain(|it| !spec.changes_tests.contains(it));
        terms.changes_tests.extend(added.changes_tests);
        if !added.checks.is_empty() {
            terms.checks = added.checks;
        }
        if terms == spec.terms() {
            return Err("amend needs new \"writes\", \"checks\" or \"changes_tests\"".to_owned());
        }
        plan::validate_task(&spec.clone().with_terms(terms.clone()), &self.setup)
            .map_err(in_english)?;
        Ok(terms)
    }

    pub fn propose_terms(&mut self, by: Handle, id: &TaskId, to: Terms, reason: String) {
        if let Some(from) = self.task(id).map(|task| task.spec.terms()) {
            self.ask_about_work(by, Some(id.clone()), Action::Amend { from, to, reason });
        }
    }

    pub fn answer_about_work(&mut self, request: PermissionRequest, allowed: bool) -> Result<()> {
        if allowed {
            self.may_reopen()?;
        }
        self.answer_all(|it| it.id == request.id, allowed);
        let claim = request.task.as_ref().and_then(|id| self.claim(id));
        match (request.action, request.task, allowed) {
            (Action::KeepOutsideScope { paths }, Some(task), true) => {
                self.change(&task, TaskEvent::Widened { paths });
                self.judge_again(&task);
            }
            (Action::ChangeTests { tests, .. }, _, true) => {
                self.emit(Event::TestsAllowed { tests });
                claim.into_iter().for_each(|claim| self.weigh(claim));
            }
            (Action::ChangeTests { .. }, _, false) => {
                claim
                    .into_iter()
                    .for_each(|claim| self.reject(claim, Fault::ChangedTests));
            }
            (Action::Amend { to, .. }, Some(task), true) => self.amend(&task, to),
            (Action::Amend { from, mut to, .. }, Some(task), false) if claim.is_some() => {
                to.writes.retain(|path| !from.writes.contains(path));
                let paths = to.writes.clone();
                self.change(&task, TaskEvent::FilesRefused { paths });
                claim.into_iter().for_each(|claim| self.examine(claim));
                self.advise(&task, advice::files_refused(&to.writes));
            }
            (Action::Amend { .. }, Some(task), false) => self.end_as_reported(&task),
            _ => {}
        }
        Ok(())
    }

    /// The user's own edit, which takes the place of whatever they were being asked about the work.
    pub fn edit_terms(&mut self, id: &TaskId, mut terms: Terms) -> Result<()> {
        let spec = self.task(id).ok_or(AppError::NotNow)?.spec.clone();
        self.setup.anchor(&mut terms.writes);
        self.setup.anchor(&mut terms.changes_tests);
        if terms == spec.terms() {
            return Ok(());
        }
        plan::validate_task(&spec.with_terms(terms.clone()), &self.setup)?;
        self.answer_all(
            |it| it.task.as_ref() == Some(id) && it.action.is_about_work(),
            false,
        );
        let racing = self.task(id).filter(|task| task.is_racing());
        let entries = racing
            .map(|task| self.tasks.entries_of(task))
            .unwrap_or_default();
        for entry in Vec::from_iter(entries.iter().map(|it| it.spec.id.clone())) {
            self.amend(&entry, terms.clone());
        }
        self.amend(id, terms);
        Ok(())
    }

    fn amend(&mut self, id: &TaskId, terms: Terms) {
        self.change(id, TaskEvent::Amended { terms });
        self.notice(Notice::TaskAmended { task: id.clone() });
        self.drop_turns(
            |it| matches!(it, Purpose::Review(task) | Purpose::Recover(task) if task == id),
        );
        let Some(task) = self.task(id) else { return };
        let is_at_work = self
            .turns
            .iter()
            .any(|it| it.purpose.own_task() == Some(id));
        let (has_ended, has_reported) = (task.was_tried(), task.latest_report().is_some());
        match self.claim(id) {
            Some(claim) if claim.report.status == ReportStatus::Done => {
                let claim = self.claim_of(claim.report);
                self.move_to(id, AttemptStep::Deciding(Box::new(claim)));
            }
            // It stopped for want of what it now has, so the controller has nothing to recover.
            Some(claim) => {
                let state = match claim.report.status {
                    ReportStatus::Partial => TaskState::Partial,
                    _ => TaskState::Blocked,
                };
                self.judge(claim, Verdict::Accepted { state });
                self.advise(id, advice::AMENDED.to_owned());
            }
            None if !is_at_work && could_stand(task) => return self.judge_again(id),
            None if has_reported && task.attempt.step != AttemptStep::Rebasing => {
                self.move_to(id, AttemptStep::Working);
                self.advise(id, advice::AMENDED.to_owned());
            }
            None => {}
        }
        if has_ended {
            self.reopen(id, 1);
        }
    }

    /// Has a task's latest report looked at again, with no new turn and in the round that it was made in.
    fn judge_again(&mut self, id: &TaskId) {
        let Some(checked) = self.task(id).and_then(TaskRun::latest_report).cloned() else {
            return;
        };
        let claim = self.claim_of(checked.report);
        self.move_to(id, AttemptStep::Deciding(Box::new(claim)));
        self.reopen(id, checked.round);
    }

    pub fn take_as_is(&mut self, id: &TaskId) {
        let Some(checked) = self.task(id).and_then(TaskRun::latest_report).cloned() else {
            return;
        };
        let mut claim = self.claim_of(checked.report);
        // A turn that failed may have changed the work since it was checked.
        if claim.evidence.files == checked.evidence.files {
            claim.evidence = checked.evidence;
        }
        self.change(id, TaskEvent::Taken);
        self.notice(Notice::TaskTaken { task: id.clone() });
        self.move_to(id, AttemptStep::Merging(Box::new(claim)));
        self.reopen(id, checked.round);
    }
}

/// Whether its latest report fell only by terms that can be amended, and its work is still that.
fn could_stand(task: &TaskRun) -> bool {
    let by_terms = task.latest_report().is_some_and(|checked| {
        let (Verdict::SentBack { fault } | Verdict::Failed { fault }) = &checked.verdict else {
            return false;
        };
        checked.evidence.files == task.attempt.candidate.files
            && matches!(
                fault,
                Fault::CheckFailed | Fault::OutsideScope { .. } | Fault::ChangedTests
            )
    });
    by_terms && (task.attempt.holds_candidate() || !task.writes())
}
