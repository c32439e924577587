//! A REPORT's way to its verdict: boundaries, checks, review and the merge.

use convene_protocol::{
    Action, BoardFile, CONTROLLER_LINES, CheckResult, CheckedReport, Evidence, Fault, FileChange,
    MAX_ROUNDS, MessageBody, Notice, PermissionRequest, ReportStatus, Review, TaskId, TaskState,
    TeamReport, TurnId, Verdict,
};

use super::Rules;
use crate::{
    Event, Lift, Span,
    event::{Claim, End, Step},
    run::{TaskRun, serious},
};

impl Rules<'_> {
    pub(super) fn reported(&mut self, report: TeamReport) {
        let Some(task) = self.task(&report.task_id) else {
            return;
        };
        let files = task.candidate.files.clone();
        let changed_tests = task.candidate.changed_tests.clone();
        let unopened_links =
            self.unopened_links(&Vec::from_iter(report.lines().cloned()).join("\n"));
        let own = |file: &&BoardFile| {
            file.run == self.setup.id && file.task.as_ref() == Some(&report.task_id)
        };
        let board_files = self
            .board_files()
            .filter(own)
            .map(|file| file.name.clone())
            .collect();
        let claim = Claim {
            report,
            evidence: Evidence {
                unopened_links,
                board_files,
                files,
                changed_tests,
                ..Evidence::default()
            },
        };
        match claim.report.status {
            ReportStatus::Partial => self.unfinished(claim, TaskState::Partial),
            ReportStatus::Blocked => self.unfinished(claim, TaskState::Blocked),
            ReportStatus::Done => self.unless_at_fault(claim, |rules, claim| {
                rules.move_to(
                    &claim.report.task_id.clone(),
                    Step::Checking(Box::new(claim)),
                );
            }),
        }
    }

    /// Holds the real diff to the task's boundaries, whatever wrote it.
    pub(super) fn unless_at_fault(&mut self, claim: Claim, go_on: impl FnOnce(&mut Self, Claim)) {
        let id = claim.report.task_id.clone();
        let Some(task) = self.task(&id) else { return };
        let guard = match self.guard(Some(task)) {
            Ok(guard) => guard,
            Err(error) => return self.break_task(&id, error),
        };
        let paths = claim.evidence.files.iter().map(|file| file.path.clone());
        let paths = paths.filter(|path| !task.candidate.restored.contains(path));
        let off_limits: Vec<_> = paths
            .clone()
            .filter(|path| guard.is_off_limits(path))
            .collect();
        let outside: Vec<_> = paths.filter(|path| guard.is_outside(path)).collect();
        // Lines cannot measure a binary file, so it is too much by itself.
        let size = |file: &FileChange| match file.binary {
            true => CONTROLLER_LINES + 1,
            false => file.added.max(file.removed),
        };
        let lines = claim
            .evidence
            .files
            .iter()
            .map(size)
            .fold(0, u32::saturating_add);
        let fault = if !off_limits.is_empty() {
            Fault::OffLimits { paths: off_limits }
        } else if !task.candidate.conflicted.is_empty() {
            Fault::Conflict {
                paths: task.candidate.conflicted.clone(),
            }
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

    pub(super) fn checked(&mut self, id: &TaskId, results: Vec<CheckResult>) {
        let Some(mut claim) = self.claim(id) else {
            return;
        };
        claim.evidence.checks = results;
        if !claim.evidence.checks.iter().all(CheckResult::passed) {
            self.reject(claim, Fault::CheckFailed);
        } else if claim.evidence.files.is_empty() {
            self.succeed(claim);
        } else {
            self.move_to(id, Step::Reviewing(Box::new(claim)));
        }
    }

    pub(super) fn reviewed(&mut self, id: &TaskId, review: Review) {
        let Some(mut claim) = self.claim(id) else {
            return;
        };
        let passes = serious(&review).is_empty();
        claim.evidence.review = Some(review);
        if passes {
            self.move_to(id, Step::Merging(Box::new(claim)));
        } else {
            self.reject(claim, Fault::ReviewFindings);
        }
    }

    pub(super) fn merged(
        &mut self,
        id: &TaskId,
        span: Span,
        changes: Vec<FileChange>,
        conflicts: Vec<String>,
    ) {
        let Some(claim) = self.claim(id) else { return };
        if conflicts.is_empty() {
            self.emit(Event::ResultMoved { span, changes });
            self.emit(Event::ArtifactsAdded {
                paths: claim
                    .evidence
                    .files
                    .iter()
                    .map(|file| file.path.clone())
                    .collect(),
            });
            self.succeed(claim);
        } else {
            self.emit(Event::TaskRebased {
                task: id.clone(),
                span,
            });
            self.reject(claim, Fault::Conflict { paths: conflicts });
        }
    }

    fn claim(&self, id: &TaskId) -> Option<Claim> {
        match &self.task(id)?.step {
            Step::Rebasing | Step::Working | Step::Recovering => None,
            Step::Checking(claim) | Step::Reviewing(claim) | Step::Merging(claim) => {
                Some(*claim.clone())
            }
        }
    }

    fn succeed(&mut self, claim: Claim) {
        let (id, unchecked) = (
            claim.report.task_id.clone(),
            claim.evidence.checks.is_empty(),
        );
        let state = if unchecked {
            TaskState::Unchecked
        } else {
            TaskState::Verified
        };
        self.judge(claim, Verdict::Accepted { state });
        self.end_task(&id, End::Judged { state });
    }

    fn unfinished(&mut self, claim: Claim, state: TaskState) {
        let id = claim.report.task_id.clone();
        self.judge(claim, Verdict::Accepted { state });
        self.recover_or_end(&id);
    }

    fn reject(&mut self, claim: Claim, fault: Fault) {
        let (id, agent) = (claim.report.task_id.clone(), claim.report.agent_id.clone());
        if self.task(&id).is_some_and(|task| task.round < MAX_ROUNDS) {
            let before = self.task(&id).map(|task| self.lift(task));
            self.judge(claim, Verdict::SentBack { fault });
            match self.task(&id).map(|task| self.lift(task)) {
                now if now == before => {}
                Some(Lift {
                    stronger_model: true,
                    ..
                }) => self.notice(Notice::StrongerModel { task: id }),
                _ => self.notice(Notice::MoreEffort { task: id }),
            }
            return;
        }
        self.judge(
            claim,
            Verdict::Failed {
                fault: fault.clone(),
            },
        );
        self.end_task(
            &id,
            End::Judged {
                state: TaskState::Failed,
            },
        );
        // Its agent insists on these files, so the user gets to decide. No turn waits for that.
        if let Fault::OutsideScope { paths } = fault {
            let request = PermissionRequest {
                id: format!("{}-scope-{}", self.setup.id, self.length).into(),
                turn: TurnId::default(),
                agent,
                task: Some(id),
                action: Action::KeepOutsideScope { paths },
            };
            self.emit(Event::Asked { request });
        }
    }

    fn judge(&mut self, Claim { report, evidence }: Claim, verdict: Verdict) {
        let Some(task) = self.task(&report.task_id) else {
            return;
        };
        let speaker = self.setup.speaker(&report.agent_id);
        let checked = Box::new(CheckedReport {
            title: task.spec.title.clone(),
            round: task.round,
            report,
            evidence,
            verdict,
        });
        self.emit(Event::TaskJudged {
            checked: checked.clone(),
        });
        self.show(MessageBody::Report { speaker, checked });
    }

    /// The report that failed for these files is looked at again, with no new turn.
    pub(super) fn widen(&mut self, id: &TaskId, paths: Vec<String>) {
        let Some(CheckedReport {
            report,
            evidence,
            round,
            ..
        }) = self.task(id).and_then(TaskRun::latest_report).cloned()
        else {
            return;
        };
        self.emit(Event::TaskWidened {
            task: id.clone(),
            paths,
        });
        self.move_to(id, Step::Checking(Box::new(Claim { report, evidence })));
        self.reopen(id, round);
    }
}
