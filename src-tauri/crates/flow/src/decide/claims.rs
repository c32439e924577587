//! A REPORT's way to its verdict: boundaries, checks, review and the merge.

use convene_protocol::{
    Action, BoardFile, CONTROLLER_LINES, CheckedReport, Conclusion, Evidence, Fault, FileChange,
    MAX_ROUNDS, MessageBody, Notice, ReportStatus, Review, TaskId, TaskState, TeamReport, Verdict,
};

use super::Rules;
use crate::{
    Event, Lift, Span,
    event::{Claim, End, Step},
    run::serious,
};

impl Rules<'_> {
    pub(super) fn reported(&mut self, report: TeamReport) {
        let claim = self.claim_of(report);
        self.examine(claim);
    }

    /// A report, with what is known of the task's work before anything is run.
    pub(super) fn claim_of(&self, report: TeamReport) -> Claim {
        let files = self.task(&report.task_id).map(|it| &it.candidate.files);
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
        let evidence = Evidence {
            unopened_links,
            board_files,
            files: files.cloned().unwrap_or_default(),
            ..Evidence::default()
        };
        Claim { report, evidence }
    }

    /// Sets a claim on its way from the start.
    pub(super) fn examine(&mut self, claim: Claim) {
        if self.ask_for_files(&claim) {
            return;
        }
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
        } else if !task.candidate.placeholders.is_empty() {
            Fault::Placeholders {
                paths: task.candidate.placeholders.clone(),
            }
        } else if task.taken {
            return go_on(self, claim);
        } else if !task.candidate.moved_to_ignored.is_empty() {
            Fault::Ignored {
                paths: task.candidate.moved_to_ignored.clone(),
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

    pub(super) fn claim(&self, id: &TaskId) -> Option<Claim> {
        match &self.task(id)?.step {
            Step::Rebasing | Step::Working | Step::Recovering => None,
            Step::Checking(claim)
            | Step::Deciding(claim)
            | Step::Reviewing(claim)
            | Step::Merging(claim) => Some(*claim.clone()),
        }
    }

    pub(super) fn succeed(&mut self, claim: Claim) {
        let id = claim.report.task_id.clone();
        let state = match claim.evidence.proof.as_ref().map(|proof| proof.conclusion) {
            _ if self.task(&id).is_some_and(|task| task.taken) => TaskState::Taken,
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

    pub(super) fn reject(&mut self, claim: Claim, fault: Fault) {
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
            self.ask_about_work(agent, Some(id), Action::KeepOutsideScope { paths });
        }
    }

    pub(super) fn judge(&mut self, Claim { report, evidence }: Claim, verdict: Verdict) {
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
}
