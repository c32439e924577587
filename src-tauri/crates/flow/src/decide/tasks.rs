//! Which tasks start, what each does next, and how one ends or is reopened.

use convene_protocol::{Error, TaskId};

use super::Rules;
use crate::{
    Event, Purpose, Span, brief,
    event::{End, Stage, Step},
    run::{Status, TaskRun},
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
            (Step::Checking(claim), _)
                if task.spec.checks.is_empty() && claim.evidence.files.is_empty() =>
            {
                self.checked(id, Vec::new(), None)
            }
            // Its request went when it was skipped or stopped with its run, or its terms have changed.
            (Step::Deciding(claim), _) => self.examine(*claim.clone()),
            (Step::Rebasing | Step::Checking(_), _) => {}
            (Step::Reviewing(_), Some(reviewer)) => {
                self.try_turn(&reviewer, Purpose::Review(id.clone()))
            }
            (Step::Reviewing(claim), None) => self.move_to(id, Step::Merging(claim.clone())),
            // The user may have drawn a new boundary since the report.
            (Step::Merging(claim), _) => self.unless_at_fault(*claim.clone(), |_, _| {}),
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

    pub(super) fn move_to(&mut self, id: &TaskId, step: Step) {
        self.emit(Event::TaskMoved {
            task: id.clone(),
            step,
        });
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

    pub(super) fn reopen(&mut self, id: &TaskId, round: u32) {
        self.emit(Event::TaskReopened {
            task: id.clone(),
            round,
        });
        for task in self.ids(|task| task.status == Status::Ended(End::Unreachable)) {
            self.emit(Event::TaskReopened { task, round: 1 });
        }
        if self.stage != Stage::Execute {
            self.drop_turns(|purpose| matches!(purpose, Purpose::Summary | Purpose::Replan));
            self.enter(Stage::Execute);
        }
        self.go_on();
    }
}
