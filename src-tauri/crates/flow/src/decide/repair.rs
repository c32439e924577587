//! The controller's one repair of a combined result that fails, which nobody is asked to approve.

use std::collections::BTreeMap;

use convene_protocol::{Notice, Plan, Task, TaskId};

use super::{Rules, replies::in_words};
use crate::{Event, event::Stage, plan, scope};

impl Rules<'_> {
    /// Where a task has not succeeded, that is the likelier cause, and the user's to settle.
    pub(super) fn can_repair(&self) -> bool {
        !self.repaired
            && !self.changes.is_empty()
            && !self.approved_writes().is_empty()
            && self.conflicted.is_empty()
            && self.tasks.iter().all(|task| task.state().succeeded())
    }

    /// The tasks, with no scope or command that the user has not approved. The error is for the model.
    pub(super) fn repair_tasks(&self, mut plan: Plan) -> Result<Vec<Task>, String> {
        if plan.tasks.is_empty() {
            return Ok(Vec::new());
        }
        let ids = plan.tasks.iter().map(|task| &task.id);
        let ids: BTreeMap<_, _> = ids.map(|id| (id.clone(), self.unused(id))).collect();
        let (approved, checks) = (self.approved_writes(), self.all_checks());
        let awaited: Vec<_> = plan.tasks.iter().flat_map(|it| it.after.clone()).collect();
        for task in &mut plan.tasks {
            let mut writes = task.writes.iter();
            if let Some(pattern) = writes.find(|it| !scope::is_within(it, &approved)) {
                return Err(format!("{pattern} is not within the approved scopes"));
            }
            task.after
                .retain(|id| ids.contains_key(id) || self.task(id).is_none());
            // The checks can pass only once all of the repair is done.
            task.checks = match awaited.contains(&task.id) && !task.after.contains(&task.id) {
                true => Vec::new(),
                false => checks.clone(),
            };
            task.changes_tests.clear();
            for id in task.after.iter_mut().chain([&mut task.id]) {
                *id = ids.get(id).unwrap_or(id).clone();
            }
        }
        plan::validate(&plan, &self.setup).map_err(in_words)?;
        Ok(plan.tasks)
    }

    fn unused(&self, id: &TaskId) -> TaskId {
        let mut id = id.clone();
        while self.task(&id).is_some() {
            id = format!("{id}-repair").into();
        }
        id
    }

    pub(super) fn begin_repair(&mut self, tasks: Vec<Task>) {
        if tasks.is_empty() {
            return self.enter(Stage::Summary);
        }
        let ids = tasks.iter().map(|task| task.id.to_string()).collect();
        self.emit(Event::TasksAdded { tasks });
        self.notice(Notice::RepairPlanned { tasks: ids });
        self.enter(Stage::Execute);
    }
}
