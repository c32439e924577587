//! A plan on its way to approval.

use std::collections::BTreeSet;

use convene_i18n::in_english;
use convene_protocol::{AppError, CommitId, Draft, MessageBody, Notice, Phase, Plan, Result, Task};
use serde_json::Value;

use crate::{
    Event, Purpose, Run, Turn, design,
    event::Course,
    plan,
    reply::{self, Notes},
    rules::Rules,
    stage::Stage,
};

const DECLINED: &str = "The user dropped the plan. Nothing of it was done.";

/// Each takes as much of the disk as the project, for a plan that may be declined.
const MAX_COPIES_AHEAD: usize = 8;

impl Run {
    /// The draft with what is off limits now, which the user may have edited since.
    pub(crate) fn current_draft(&self) -> Option<Draft> {
        let mut draft = self.planning.draft.clone()?;
        draft.plan.off_limits = self.conversation.off_limits.clone();
        Some(draft)
    }

    /// What makes a fresh copy ready for work: the approved plan's command, or else the team's.
    pub fn setup_command(&self) -> Option<&String> {
        let planned = self.conversation.setup.as_ref();
        planned.or(self.setup.settings.setup.as_ref())
    }

    pub(crate) fn plans_other_setup(&self) -> bool {
        let draft = self.planning.draft.as_ref();
        draft.is_some_and(|it| it.plan.setup != self.conversation.setup)
    }

    /// The set-up of a plan that names none: the last plan's, or what installs a project that the user has not.
    pub(crate) fn standing_setup(&self, tasks: &[Task]) -> Option<String> {
        if let Some(draft) = &self.planning.draft {
            return draft.plan.setup.clone();
        }
        let usual = self.guide.surroundings.as_ref().map(|it| &it.usual);
        let is_due = self.setup_command().is_none() && tasks.iter().any(|it| !it.writes.is_empty());
        let suggested = usual
            .filter(|it| it.needs_setup && is_due)
            .and_then(|it| it.setup.clone());
        self.conversation.setup.clone().or(suggested)
    }

    /// Whatever writes needs the user's approval, unless they have set the team to give its own.
    pub(crate) fn approves_itself(&self) -> bool {
        let mut tasks = self.plan().into_iter().flat_map(|plan| &plan.tasks);
        match self.course {
            Course::PlanOnly => false,
            Course::Update | Course::Answer => true,
            Course::SingleTask if tasks.all(|task| task.writes.is_empty()) => true,
            _ => self.setup.settings.auto_approve,
        }
    }

    /// While a plan awaits approval: how many copies of the project its tasks and their checks will use at once,
    /// and the commit that they start from.
    pub fn copies_ahead(&self) -> Option<(usize, CommitId)> {
        let is_waiting = self.stage == Stage::Approve && self.halt.is_none();
        let (plan, result) = self.plan().zip(self.result()).filter(|_| is_waiting)?;
        let count = width(&plan.tasks).min(self.setup.max_parallel());
        let for_checks = usize::from(self.baseline_lists().next().is_some());
        let count = count.min(MAX_COPIES_AHEAD) + for_checks;
        Some((count, result.head.clone()))
    }
}

impl Rules<'_> {
    pub fn begin_planning(&mut self) {
        self.notice(Notice::Converged);
        self.enter(Stage::Proposals {
            due: self.setup.advisers(),
        });
    }

    pub fn read_tasks(&self, object: &Value) -> Result<(Plan, Notes), String> {
        let (mut plan, notes) = reply::tasks(object)?;
        for task in &mut plan.tasks {
            for agent in task.race.iter_mut().chain([&mut task.agent]) {
                if let Some(member) = self.setup.called(agent.as_str()) {
                    *agent = member.handle.clone();
                }
            }
        }
        plan::anchor(&mut plan, &self.setup);
        Ok((plan, notes))
    }

    /// The controller's task list. The error is for the model.
    pub fn task_list(&self, object: &Value) -> Result<(Plan, Notes), String> {
        let (plan, notes) = self.read_tasks(object)?;
        plan::validate(&plan, &self.setup).map_err(in_english)?;
        design::validate(&plan, &self.setup, &self.guide.ui_files).map_err(in_english)?;
        Ok((plan, notes))
    }

    pub fn planned(&mut self, turn: &Turn, mut plan: Plan, notes: Notes) {
        // An agent's word only ever adds to what is off limits.
        self.note(turn, notes);
        plan.off_limits = self.conversation.off_limits.clone();
        plan.setup = plan.setup.or_else(|| self.standing_setup(&plan.tasks));
        self.draft_plan(plan);
        self.enter(match self.user_has_more() {
            true => Stage::Merge,
            false => Stage::Approve,
        });
    }

    pub fn edit_plan(&mut self, revision: u32, mut plan: Plan) -> Result<()> {
        self.awaits_approval(revision)?;
        plan.criteria.retain(|it| !it.trim().is_empty());
        plan::anchor(&mut plan, &self.setup);
        plan::validate(&plan, &self.setup)?;
        self.draft(plan, true);
        Ok(())
    }

    pub fn draft_plan(&mut self, mut plan: Plan) {
        crate::add_new(&mut plan.criteria, self.conversation.unmet.clone());
        self.draft(plan, false);
    }

    fn draft(&mut self, plan: Plan, edited: bool) {
        self.emit(Event::Drafted { plan });
        if let Some(draft) = self.current_draft() {
            self.show(MessageBody::Plan {
                speaker: self.setup.speaker(&self.setup.controller),
                draft,
                edited,
            });
        }
    }

    pub fn approve(&mut self, revision: u32) -> Result<()> {
        let is_drafted = self.planning.draft.iter().any(|it| it.revision == revision);
        if self.tasks.is_empty() || !is_drafted {
            self.awaits_approval(revision)?;
            self.go_on();
            self.begin_execution();
            // The work begins from the folder as it is now, however long the plan has waited.
            self.emit(Event::SnapshotOutdated);
            self.notice(Notice::Approved);
        }
        Ok(())
    }

    pub fn decline(&mut self) -> Result<()> {
        if !matches!(self.phase(), Phase::Plan | Phase::Approve) {
            return Err(AppError::NotNow.into());
        }
        self.drop_turns(|purpose| matches!(purpose, Purpose::Plan | Purpose::Merge));
        self.go_on();
        self.tell_controller(DECLINED.to_owned());
        self.notice(Notice::Declined);
        self.enter(Stage::Resting { suggested: false });
        Ok(())
    }

    fn awaits_approval(&self, revision: u32) -> Result<()> {
        match (&self.stage, &self.planning.draft) {
            (Stage::Approve, Some(draft)) if draft.revision == revision => Ok(()),
            (Stage::Approve | Stage::Merge, Some(_)) => Err(AppError::PlanChanged.into()),
            _ => Err(AppError::NotNow.into()),
        }
    }

    pub fn begin_execution(&mut self) {
        self.emit(Event::Approved);
        self.enter(Stage::Execute);
    }
}

/// The most tasks that become ready together, if all take equally long.
fn width(tasks: &[Task]) -> usize {
    let (mut waiting, mut done, mut widest) = (Vec::from_iter(tasks), BTreeSet::new(), 0);
    loop {
        let is_ready = |task: &mut &Task| task.after.iter().all(|id| done.contains(id));
        let ready = Vec::from_iter(waiting.extract_if(.., is_ready).map(|task| &task.id));
        if ready.is_empty() {
            return widest;
        }
        widest = widest.max(ready.len());
        done.extend(ready);
    }
}
