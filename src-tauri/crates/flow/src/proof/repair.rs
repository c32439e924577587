//! The controller's one repair of a combined result that fails, which nobody is asked to approve.

use convene_i18n::in_english;
use convene_protocol::{Notice, Plan, Task, TaskId};

use super::brief::result;
use crate::{
    Event, Run,
    brief::{Brief, progress},
    plan::{self, brief::owners},
    rules::Rules,
    scope,
    stage::Stage,
};

const REPLAN: &str = "The tasks' work fails together. Write the tasks that repair it, as few as do the job, or none if \
that cannot be done. Nobody is asked to approve them, so their writes must lie within the approved scopes. They run in your order, and the last gets the checks above. \
In brief, give each agent all that it needs.";

pub fn replan(brief: &mut Brief, run: &Run) {
    progress(brief, run);
    result(brief, run);
    owners(brief, run);
    brief.list("The approved scopes", run.approved_writes());
    brief.section("Now", REPLAN);
}

impl Rules<'_> {
    /// Whether a repair can be planned. A task that has not succeeded is the likelier cause, and the user's to settle.
    pub fn can_repair(&self) -> bool {
        !self.final_checks.repaired
            && !self.result.changes.is_empty()
            && !self.approved_writes().is_empty()
            && self.result.conflicted.is_empty()
            && self.tasks.iter().all(|task| task.state().succeeded())
    }

    /// The tasks, with no scope or command that the user has not approved. The error is for the model.
    pub fn repair_tasks(&self, mut plan: Plan) -> Result<Vec<Task>, String> {
        if plan.tasks.is_empty() {
            return Ok(Vec::new());
        }
        let (approved, last) = (self.approved_writes(), plan.tasks.len() - 1);
        let mut before = None;
        for (place, task) in plan.tasks.iter_mut().enumerate() {
            let mut writes = task.writes.iter();
            if let Some(pattern) = writes.find(|it| !scope::is_within(it, &approved)) {
                return Err(format!("{pattern} is not within the approved scopes"));
            }
            task.id = self.unused(&task.id);
            task.changes_tests.clear();
            task.race.clear();
            // The checks can pass only once all of the repair is done, so the last task has them.
            task.after = Vec::from_iter(before.replace(task.id.clone()));
            task.checks = match place == last {
                true => self.all_checks(),
                false => Vec::new(),
            };
        }
        plan::validate(&plan, &self.setup).map_err(in_english)?;
        Ok(plan.tasks)
    }

    fn unused(&self, id: &TaskId) -> TaskId {
        let mut id = id.clone();
        while self.task(&id).is_some() {
            id = format!("{id}-repair").into();
        }
        id
    }

    pub fn begin_repair(&mut self, tasks: Vec<Task>) {
        if tasks.is_empty() {
            return self.enter(Stage::Summary);
        }
        let ids = tasks.iter().map(|task| task.id.to_string()).collect();
        self.emit(Event::TasksAdded { tasks });
        self.notice(Notice::RepairPlanned { tasks: ids });
        self.enter(Stage::Execute);
    }
}
