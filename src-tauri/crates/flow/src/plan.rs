//! What makes a task list valid, whether the controller or the user wrote it.

pub(crate) mod brief;
pub mod design;
mod rules;

use std::collections::{BTreeMap, BTreeSet};

use convene_protocol::{Draft, MAX_RACERS, Plan, PlanError, Task, TaskId};

use crate::{Setup, scope::Scope};

const MAX_TASKS: u32 = 2_000;
const MAX_ID_CHARS: usize = 40;
const MAX_CRITERIA: u32 = 50;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Planning {
    pub draft: Option<Draft>,
    /// The off-limits patterns that have been held against the project's files.
    pub surveyed: Vec<String>,
}

pub fn anchor(plan: &mut Plan, setup: &Setup) {
    setup.anchor(&mut plan.off_limits);
    for task in &mut plan.tasks {
        setup.anchor(&mut task.writes);
        setup.anchor(&mut task.changes_tests);
        line_up(task);
    }
}

/// A race has each agent once, and its task's own among them. One other name means a race with that agent.
fn line_up(task: &mut Task) {
    let mut seen = BTreeSet::new();
    task.race.retain(|agent| seen.insert(agent.clone()));
    match &task.race[..] {
        [only] if *only == task.agent => task.race.clear(),
        [only] if task.agent.as_str().is_empty() => {
            (task.agent, task.race) = (only.clone(), Vec::new())
        }
        [_] => task.race.insert(0, task.agent.clone()),
        [first, ..] if !task.race.contains(&task.agent) => task.agent = first.clone(),
        _ => {}
    }
}

pub fn validate(plan: &Plan, setup: &Setup) -> Result<(), PlanError> {
    if plan.tasks.is_empty() {
        return Err(PlanError::NoTasks);
    }
    if plan.tasks.len() > MAX_TASKS as usize {
        return Err(PlanError::TooManyTasks { limit: MAX_TASKS });
    }
    Scope::new(&plan.off_limits)?;
    if plan.criteria.len() > MAX_CRITERIA as usize {
        return Err(PlanError::TooManyCriteria {
            limit: MAX_CRITERIA,
        });
    }

    let mut ids = BTreeSet::new();
    for task in &plan.tasks {
        let id = task.id.to_string();
        if task.id.is_entry() {
            return Err(PlanError::BadId { task: id });
        }
        validate_task(task, setup)?;
        if !ids.insert(&task.id) {
            return Err(PlanError::DuplicateId { task: id });
        }
    }
    for task in &plan.tasks {
        if let Some(unknown) = task.after.iter().find(|id| !ids.contains(id)) {
            let (task, after) = (task.id.to_string(), unknown.to_string());
            return Err(PlanError::UnknownTask { task, after });
        }
    }
    cycle(&plan.tasks).map_or(Ok(()), |tasks| Err(PlanError::Cycle { tasks }))
}

pub fn validate_task(spec: &Task, setup: &Setup) -> Result<(), PlanError> {
    let task = spec.id.planned().to_string();
    // An id goes into the first line of a brief and into a session key.
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    if !task.chars().all(is_plain) || !(1..=MAX_ID_CHARS).contains(&task.chars().count()) {
        return Err(PlanError::BadId { task });
    }
    if spec.title.trim().is_empty() {
        return Err(PlanError::TitleMissing { task });
    }
    // A shell finds no fault with a comment, which would pass for a check.
    let does_nothing = |line: &str| line.trim().is_empty() || line.trim().starts_with('#');
    if spec.checks.iter().any(|it| it.lines().all(does_nothing)) {
        return Err(PlanError::EmptyCheck { task });
    }
    Scope::new(&spec.changes_tests)?;
    if !spec.race.is_empty() && (spec.writes.is_empty() || spec.race.len() > MAX_RACERS as usize) {
        let limit = MAX_RACERS;
        return Err(PlanError::BadRace { task, limit });
    }
    for handle in [&spec.agent].into_iter().chain(&spec.race) {
        let agent = handle.to_string();
        match setup.member(handle) {
            None => return Err(PlanError::UnknownAgent { task, agent }),
            Some(_) if !setup.may_own_tasks(handle) => {
                return Err(PlanError::ControllerTask { task, agent });
            }
            Some(member) if !spec.writes.is_empty() && !member.can_write() => {
                return Err(PlanError::CannotWrite { task, agent });
            }
            Some(_) => {}
        }
    }
    Scope::new(&spec.writes).map(drop)
}

/// One cycle, with its first task repeated at the end.
fn cycle(tasks: &[Task]) -> Option<String> {
    let mut stuck: BTreeMap<&TaskId, &Task> = tasks.iter().map(|task| (&task.id, task)).collect();
    loop {
        let before = stuck.len();
        for task in tasks {
            if !task.after.iter().any(|id| stuck.contains_key(id)) {
                stuck.remove(&task.id);
            }
        }
        if stuck.len() == before {
            break;
        }
    }
    // Each task that is left comes after another that is left, so following them must loop.
    let mut task = *stuck.values().next()?;
    let mut path = Vec::new();
    while !path.contains(&task.id.as_str()) {
        path.push(task.id.as_str());
        task = task.after.iter().find_map(|id| stuck.get(id))?;
    }
    let first = path.iter().position(|id| *id == task.id.as_str())?;
    Some(format!("{} → {}", path[first..].join(" → "), task.id))
}
