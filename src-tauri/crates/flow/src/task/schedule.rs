//! Which tasks start, what each does next, and how one ends or is reopened.

use convene_protocol::{Error, Notice, TaskId};

use super::{AttemptStep, End, Status, TaskRun, advice, outcome::outcome_of};
use crate::{Event, Purpose, Run, Span, TaskEvent, rules::Rules, scope, stage::Stage};

impl Rules<'_> {
    /// Whether every task has ended or cannot start.
    pub fn advance_tasks(&mut self) -> bool {
        let before = self.history.length;
        self.follow_races();
        let running = self.tasks.with_entries().filter(|task| task.is_running());
        for task in Vec::from_iter(running.map(|task| task.spec.id.clone())) {
            self.advance_task(&task);
        }
        self.start_ready_tasks();
        if self.history.length > before || self.tasks.iter().any(TaskRun::is_under_way) {
            return false;
        }
        for task in self.ids(|task| task.status == Status::Pending) {
            let end = self.reported_end(&task);
            self.change(&task, TaskEvent::Ended { end });
        }
        true
    }

    pub fn ids(&self, wanted: impl Fn(&TaskRun) -> bool) -> Vec<TaskId> {
        let tasks = self.tasks.iter().filter(|task| wanted(task));
        tasks.map(|task| task.spec.id.clone()).collect()
    }

    fn start_ready_tasks(&mut self) {
        let Some(base) = self.result.span.as_ref().map(|result| result.head.clone()) else {
            return;
        };
        let succeeded = |id| self.task_is(id, |task| task.state().succeeded());
        let mut running = Vec::from_iter(self.tasks.iter().filter(|task| task.is_under_way()));
        let already = running.len();
        // Each holds a copy of the project, also while it waits for its checks.
        let held_up = running
            .iter()
            .filter(|task| !task.is_running() || self.task_is_asking(&task.spec.id));
        let most = self.setup.max_parallel().saturating_mul(2) + held_up.count();
        for task in self.tasks.iter().filter(|it| it.status == Status::Pending) {
            if running.len() >= most {
                break;
            }
            let clashes = |other: &&TaskRun| scope::overlap(&task.spec.writes, &other.spec.writes);
            // One that has reported before has the work of those it comes after, even if they are reopened.
            let has_reported = task.reports().next().is_some();
            let after = task.spec.after.iter().filter(|_| !has_reported);
            if after.chain(&task.waits_for).all(succeeded) && !running.iter().any(clashes) {
                running.push(task);
            }
        }
        for task in Vec::from_iter(running[already..].iter().map(|it| it.spec.id.clone())) {
            self.change(&task, TaskEvent::Started { base: base.clone() });
            self.begin_race(&task);
            let behind = |TaskRun { attempt, .. }: &TaskRun| {
                attempt.step == AttemptStep::Working
                    && attempt.work.iter().any(|work| work.base != base)
            };
            if self.task_is(&task, behind) {
                self.move_to(&task, AttemptStep::Rebasing);
            }
        }
    }

    fn advance_task(&mut self, id: &TaskId) {
        let Some(task) = self.task(id) else { return };
        let author = task.spec.agent.clone();
        let reviewer = match &task.attempt.step {
            AttemptStep::Reviewing(claim) => self.next_reviewer(claim),
            _ => None,
        };
        match (&task.attempt.step, reviewer) {
            _ if self.task_is_asking(id) => {}
            (AttemptStep::Recovering, _) => {
                self.try_turn(&self.setup.controller.clone(), Purpose::Recover(id.clone()))
            }
            (AttemptStep::Racing, _) => self.advance_race(id),
            (AttemptStep::Working, _) if task.latest_report().is_some() => {
                self.try_turn(&author, Purpose::Fix(id.clone()))
            }
            (AttemptStep::Working, _) => self.try_turn(&author, Purpose::Execute(id.clone())),
            (AttemptStep::Checking(claim), _)
                if task.spec.checks.is_empty() && claim.evidence.files.is_empty() =>
            {
                self.checked(id, Vec::new(), None)
            }
            // Its request went when it was skipped or stopped with its run, or its terms have changed.
            (AttemptStep::Deciding(claim), _) => self.examine(*claim.clone()),
            (AttemptStep::Rebasing | AttemptStep::Checking(_), _) => {}
            (AttemptStep::Reviewing(_), Some(reviewer)) => {
                self.try_turn(&reviewer, Purpose::Review(id.clone()))
            }
            (AttemptStep::Reviewing(claim), None) => {
                self.move_to(id, AttemptStep::Merging(claim.clone()))
            }
            (AttemptStep::Merging(claim), _) if id.is_entry() => self.succeed(*claim.clone()),
            // The user may have drawn a new boundary since the report.
            (AttemptStep::Merging(claim), _) => self.unless_at_fault(*claim.clone(), |_, _| {}),
        }
    }

    pub fn rebased(&mut self, id: &TaskId, span: Span, conflicts: &[String]) {
        self.change(id, TaskEvent::Rebased { span });
        if !conflicts.is_empty() {
            self.advise(id, advice::conflicts(conflicts));
        }
        self.move_to(id, AttemptStep::Working);
    }

    pub fn move_to(&mut self, id: &TaskId, step: AttemptStep) {
        self.change(id, TaskEvent::Moved { step });
    }

    pub fn break_task(&mut self, id: &TaskId, error: Error) {
        self.end_task(id, End::Broke { error });
    }

    pub fn end_task(&mut self, id: &TaskId, end: End) {
        self.change(id, TaskEvent::Ended { end });
        if let Some(task) = self.task(id).filter(|_| !id.is_entry()) {
            self.tell_controller(outcome_of(task));
        }
    }

    pub fn reopen(&mut self, id: &TaskId, round: u32) {
        self.change(id, TaskEvent::Reopened { round });
        for task in self.ids(|task| task.status == Status::Ended(End::Unreachable)) {
            self.change(&task, TaskEvent::Reopened { round: 1 });
        }
        if self.stage != Stage::Execute {
            self.drop_turns(|it| {
                matches!(it, Purpose::Summary | Purpose::Replan | Purpose::Triage)
            });
            self.enter(Stage::Execute);
        }
        self.go_on();
    }

    pub fn end_execution(&mut self) {
        if self.result.span.as_ref().map(|result| &result.head) == self.result.start.as_ref() {
            self.notice(Notice::NothingChanged);
        }
        self.warn_of_off_limits_changes();
        if !self.result.conflicted.is_empty() {
            self.notice(Notice::ResultConflicts {
                paths: self.result.conflicted.clone(),
            });
        }
        match self.blind_tester() {
            Some(_) => self.enter(Stage::Accept),
            None => self.judge_result(),
        }
    }

    pub fn judge_result(&mut self) {
        let nothing_to_judge = self.result.changes.is_empty()
            && self.all_checks().is_empty()
            && self.criteria().is_empty();
        self.enter(if nothing_to_judge {
            Stage::Summary
        } else {
            Stage::FinalChecks
        });
    }

    pub fn change(&mut self, id: &TaskId, event: TaskEvent) {
        let task = id.clone();
        self.emit(Event::Task { task, event });
    }
}

impl Run {
    /// The latest attempt at a task.
    pub fn work_of(&self, task: &TaskId) -> Option<&Span> {
        self.task(task)?.attempt.work.as_ref()
    }

    /// The place of a task in the approved plan.
    pub fn place_of(&self, task: &TaskId) -> Option<usize> {
        self.tasks.place_of(task)
    }

    /// Whether the copy of the project that a task works in must be kept. With no task: any copy.
    pub fn needs_copy(&self, task: Option<&TaskId>) -> bool {
        match task {
            Some(task) => self.task_is(task, TaskRun::is_under_way),
            None => self.tasks.iter().any(TaskRun::is_under_way) || !self.jobs().is_empty(),
        }
    }

    /// Whether the servers and the browser that a task has started may run on.
    pub fn keeps_processes(&self, task: &TaskId) -> bool {
        self.halt.is_none() && self.task_is(task, TaskRun::is_running)
    }

    pub(crate) fn task(&self, id: &TaskId) -> Option<&TaskRun> {
        self.tasks.get(id)
    }

    /// False for an id that is no task's.
    pub(crate) fn task_is(&self, id: &TaskId, holds: impl FnOnce(&TaskRun) -> bool) -> bool {
        self.task(id).is_some_and(holds)
    }

    pub(crate) fn is_stopped(&self, task: Option<&TaskId>) -> bool {
        task.and_then(|task| self.task(task))
            .is_some_and(|task| task.status == Status::Stopped)
    }
}
