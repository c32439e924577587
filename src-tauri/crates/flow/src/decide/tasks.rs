//! A task's way from its start to the merge: work, boundaries, checks, review.

use convene_protocol::{
    Action, BoardFile, CONTROLLER_LINES, CheckResult, CheckedReport, Error, Evidence, Fault,
    FileChange, MAX_ROUNDS, MessageBody, Notice, PermissionRequest, ReportStatus, Review, TaskId,
    TaskState, TeamReport, TurnId, Verdict,
};

use super::Rules;
use crate::{
    Event, Lift, Purpose, Span, brief,
    event::{Claim, End, Stage, Step},
    run::{Status, TaskRun, serious},
    scope,
};

impl Rules<'_> {
    /// Whether every task has ended or cannot start.
    pub(super) fn advance_tasks(&mut self) -> bool {
        let before = self.length;
        for task in self.ids(TaskRun::is_running) {
            self.advance_task(&task);
        }
        self.start_ready_tasks();
        if self.length > before || self.tasks.iter().any(TaskRun::is_under_way) {
            return false;
        }
        for task in self.ids(|task| task.status == Status::Pending) {
            self.emit(Event::TaskEnded {
                end: self.reported_end(&task),
                task,
            });
        }
        true
    }

    pub(super) fn ids(&self, wanted: impl Fn(&TaskRun) -> bool) -> Vec<TaskId> {
        self.tasks
            .iter()
            .filter(|task| wanted(task))
            .map(|task| task.spec.id.clone())
            .collect()
    }

    fn start_ready_tasks(&mut self) {
        let Some(base) = self.result.as_ref().map(|result| result.head.clone()) else {
            return;
        };
        let succeeded = |id| self.task(id).is_some_and(|task| task.state().succeeded());
        let mut running: Vec<_> = self
            .tasks
            .iter()
            .filter(|task| task.is_under_way())
            .collect();
        let already = running.len();
        // Each holds a copy of the project, also while it waits for its checks.
        let held_up = running
            .iter()
            .filter(|task| !task.is_running() || self.task_is_asking(&task.spec.id));
        let most = self.setup.max_parallel().saturating_mul(2) + held_up.count();
        for task in self
            .tasks
            .iter()
            .filter(|task| task.status == Status::Pending)
        {
            if running.len() >= most {
                break;
            }
            let clashes = |other: &&TaskRun| scope::overlap(&task.spec.writes, &other.spec.writes);
            // One that has reported before has the work of those it comes after, even if they are reopened.
            let after = task.spec.after.iter().filter(|_| task.reports.is_empty());
            if after.chain(&task.waits_for).all(succeeded) && !running.iter().any(clashes) {
                running.push(task);
            }
        }
        let ready: Vec<_> = running[already..]
            .iter()
            .map(|task| task.spec.id.clone())
            .collect();
        for task in ready {
            self.emit(Event::TaskStarted {
                task: task.clone(),
                base: base.clone(),
            });
            let behind = |task: &TaskRun| {
                task.step == Step::Working
                    && task.work.as_ref().is_some_and(|work| work.base != base)
            };
            if self.task(&task).is_some_and(behind) {
                self.move_to(&task, Step::Rebasing);
            }
        }
    }

    fn advance_task(&mut self, id: &TaskId) {
        let Some(task) = self.task(id) else { return };
        let author = task.spec.agent.clone();
        let reviewer = self
            .setup
            .reviewer_of(&author)
            .map(|member| member.handle.clone());
        match (&task.step, reviewer) {
            _ if self.task_is_asking(id) => {}
            (Step::Recovering, _) => {
                self.try_turn(&self.setup.controller.clone(), Purpose::Recover(id.clone()))
            }
            (Step::Working, _) if task.latest_report().is_some() => {
                self.try_turn(&author, Purpose::Fix(id.clone()))
            }
            (Step::Working, _) => self.try_turn(&author, Purpose::Execute(id.clone())),
            (Step::Checking(_), _) if task.spec.checks.is_empty() => self.checked(id, Vec::new()),
            (Step::Rebasing | Step::Checking(_), _) => {}
            (Step::Reviewing(_), Some(reviewer)) => {
                self.try_turn(&reviewer, Purpose::Review(id.clone()))
            }
            (Step::Reviewing(claim), None) => self.move_to(id, Step::Merging(claim.clone())),
            // The user may have drawn a new boundary since the report.
            (Step::Merging(claim), _) => self.unless_at_fault(*claim.clone(), |_, _| {}),
        }
    }

    pub(super) fn reported(&mut self, report: TeamReport) {
        let Some(task) = self.task(&report.task_id) else {
            return;
        };
        let files = task.candidate.files.clone();
        let changed_tests = task.candidate.changed_tests.clone();
        let lists = [
            &report.result,
            &report.evidence,
            &report.next_steps,
            &report.risks,
        ];
        let unopened_links = self.unopened_links(&lists.map(|list| list.join("\n")).join("\n"));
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
    fn unless_at_fault(&mut self, claim: Claim, go_on: impl FnOnce(&mut Self, Claim)) {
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

    pub(super) fn rebased(&mut self, id: &TaskId, span: Span, conflicts: &[String]) {
        self.emit(Event::TaskRebased {
            task: id.clone(),
            span,
        });
        if !conflicts.is_empty() {
            self.advise(id, brief::advice::conflicts(conflicts));
        }
        self.move_to(id, Step::Working);
    }

    fn claim(&self, id: &TaskId) -> Option<Claim> {
        match &self.task(id)?.step {
            Step::Rebasing | Step::Working | Step::Recovering => None,
            Step::Checking(claim) | Step::Reviewing(claim) | Step::Merging(claim) => {
                Some(*claim.clone())
            }
        }
    }

    pub(super) fn move_to(&mut self, id: &TaskId, step: Step) {
        self.emit(Event::TaskMoved {
            task: id.clone(),
            step,
        });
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

    pub(super) fn break_task(&mut self, id: &TaskId, error: Error) {
        self.end_task(id, End::Broke { error });
    }

    pub(super) fn end_task(&mut self, id: &TaskId, end: End) {
        self.emit(Event::TaskEnded {
            task: id.clone(),
            end,
        });
        if let Some(task) = self.task(id) {
            self.tell_controller(brief::outcome_of(task));
        }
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

    pub(super) fn reopen(&mut self, id: &TaskId, round: u32) {
        self.emit(Event::TaskReopened {
            task: id.clone(),
            round,
        });
        for task in self.ids(|task| task.status == Status::Ended(End::Unreachable)) {
            self.emit(Event::TaskReopened { task, round: 1 });
        }
        if self.stage != Stage::Execute {
            self.drop_turns(|purpose| *purpose == Purpose::Summary);
            self.enter(Stage::Execute);
        }
        self.go_on();
    }
}
