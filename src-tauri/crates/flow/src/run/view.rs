//! A run as its user sees it.

use std::collections::BTreeMap;

use convene_protocol::{
    AgentId, MemberView, Need, Outcome, Proof, ResultState, RunStatus, RunView, TaskId, TaskView,
    Usage, count,
};

use crate::{
    Run,
    event::{Course, Halt},
    stage::Stage,
    task::TaskRun,
};

/// Which process is carrying out a run's jobs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Driver {
    Here,
    Elsewhere,
    Nobody,
}

/// What a run's model calls have used. The log does not hold it, since it grows within a turn.
#[derive(Clone, Debug, Default)]
pub struct Spending {
    total: Usage,
    by_agent: BTreeMap<AgentId, Usage>,
    by_task: BTreeMap<TaskId, Usage>,
}

impl Spending {
    pub fn add(&mut self, agent: AgentId, task: Option<TaskId>, usage: Usage) {
        self.total += usage;
        *self.by_agent.entry(agent).or_default() += usage;
        if let Some(task) = task {
            *self.by_task.entry(task).or_default() += usage;
        }
    }
}

impl Run {
    pub fn status(&self, driver: Driver) -> RunStatus {
        let (outcome, need) = self.standing(driver);
        let succeeded = self.tasks.iter().filter(|task| task.state().succeeded());
        RunStatus {
            phase: self.phase(),
            outcome,
            need,
            goal: self.goal().to_owned(),
            tasks_succeeded: count(succeeded.count()),
            tasks_total: count(self.tasks.iter().count()),
            verdict: self.proof().map(Proof::verdict),
            unapplied: self.result_state() == ResultState::Ready,
        }
    }

    pub(crate) fn standing(&self, driver: Driver) -> (Option<Outcome>, Option<Need>) {
        let waiting = |need| (Some(Outcome::Waiting), Some(need));
        let failed = |error| (Some(Outcome::Incomplete), Some(Need::Retry { error }));
        match &self.halt {
            Some(Halt::Stopped) => return waiting(Need::Resume),
            Some(Halt::Budget) => return waiting(Need::Budget),
            Some(Halt::Failed { error }) => {
                let error = error.clone();
                if let Some(wanted) = error.wanted() {
                    return waiting(Need::Access { error, wanted });
                }
                return match self.resumes_at().filter(|_| driver != Driver::Nobody) {
                    Some(at) => (None, Some(Need::Reset { error, at })),
                    None => failed(error),
                };
            }
            None | Some(Halt::Talking) => {}
        }
        let permission = self.open_requests().next().map(|_| Need::Permission);
        let asked = permission.or(self.open_inquiries().next().map(|_| Need::Answer));
        if self.jobs().iter().any(|job| self.waits_on(job)) {
            let awaits_user = self.stage == Stage::Approve && !self.approves_itself();
            let approval = awaits_user.then_some(Need::Approval);
            return match driver {
                Driver::Nobody => waiting(Need::Resume),
                Driver::Here | Driver::Elsewhere => (None, asked.or(approval)),
            };
        }
        match self.stage {
            // With nobody asking, only tasks that the user has stopped can be left.
            _ if !self.turns.open.is_empty() || self.stage == Stage::Execute => {
                waiting(asked.unwrap_or(Need::Resume))
            }
            Stage::Resting { suggested: true } => waiting(Need::Converge),
            Stage::Resting { suggested: false } => {
                match self.discussion.failed_replies.values().next() {
                    Some(error) => failed(error.clone()),
                    None => (Some(Outcome::Answered), None),
                }
            }
            Stage::Approve => waiting(Need::Approval),
            _ if self.is_done() => (Some(Outcome::Done), None),
            _ => (Some(Outcome::Incomplete), asked),
        }
    }

    pub(crate) fn is_done(&self) -> bool {
        self.tasks.iter().all(|task| task.state().succeeded())
            && self.result_passes()
            && !(self.course == Course::Revision && self.conversation.is_incomplete)
            && self.result.conflicted.is_empty()
            && self.off_limits_changes().is_empty()
    }

    pub fn view(&self, driver: Driver, spending: &Spending) -> RunView {
        let status = self.status(driver);
        let at_work = self.halt.is_none() && status.need != Some(Need::Resume);
        let result = self.result_state();
        let used = |usage: Option<&Usage>| usage.copied().unwrap_or_default();
        let members = self.setup.members.iter().map(|member| MemberView {
            id: member.id.clone(),
            handle: member.handle.clone(),
            name: member.name.clone(),
            role: member.role,
            can_write: member.can_write(),
            may_own_tasks: self.setup.may_own_tasks(&member.handle),
            outside: member.outside,
            unconfined: member.unconfined,
            usage: used(spending.by_agent.get(&member.id)),
        });
        let task_view = |task: &TaskRun| {
            let (mut usage, mut asking) = (Usage::default(), false);
            for part in self.tasks.entries_of(task).into_iter().chain([task]) {
                usage += used(spending.by_task.get(&part.spec.id));
                asking |= self.task_is_asking(&part.spec.id);
            }
            let view = task.view(at_work, asking, self.can_take(task), usage);
            TaskView {
                waited: self.history.waited(&view),
                race: self.race(task),
                can_pick: self.can_pick(task),
                ..view
            }
        };
        RunView {
            id: self.setup.id.clone(),
            chat: self.setup.chat.clone(),
            team: self.setup.team.clone(),
            folder: self.setup.settings.folder.clone(),
            status,
            driven_elsewhere: driver == Driver::Elsewhere,
            controller: self.setup.controller.clone(),
            members: members.collect(),
            can_converge: self.can_converge(),
            plan_only: self.course == Course::PlanOnly,
            can_adopt: self.adoption().is_some(),
            line_up: self.line_up().map(<[_]>::to_vec),
            draft: self
                .current_draft()
                .filter(|_| self.stage == Stage::Approve),
            tasks: self.tasks.iter().map(task_view).collect(),
            requests: self.open_requests().cloned().collect(),
            inquiries: self.open_inquiries().cloned().collect(),
            context: self.context(driver),
            off_limits: self.conversation.off_limits.clone(),
            team_checks: self.setup.settings.checks.clone(),
            baseline: self.baseline.results.clone(),
            baseline_pending: self.halt.is_none() && self.baseline_job().is_some(),
            known_failures: self.known_failures(),
            final_checks: self.final_checks.results.clone(),
            proof: self.final_checks.proof.clone(),
            earlier_proof: (self.conversation.proven.clone())
                .filter(|(span, _)| self.tasks.is_empty() && self.result() == Some(span))
                .map(|(_, proof)| proof),
            can_plan_repair: !self.failed_final_checks().is_empty(),
            changes: match result {
                ResultState::Ready => self.unapplied().cloned().collect(),
                _ => self.result.changes.clone(),
            },
            result,
            can_undo: !self.result.applies.is_empty(),
            has_applied: !self.result.applies.is_empty(),
            to_install: self.latest_apply().and_then(|it| it.install.clone()),
            off_limits_changes: self.off_limits_changes(),
            usage: spending.total,
            budget_tokens: self.budget,
            started_at: self.history.started_at,
            earlier_incomplete: self.tasks.is_empty()
                && (self.conversation.is_incomplete
                    || self.conversation.revision_fails && self.course != Course::Revision),
            is_revision: self.course == Course::Revision,
            documents: self.documents(true).into_iter().collect(),
            can_update: self.can_update(),
            retriable: self.retriable(),
            tester: self.setup.tester().cloned(),
            notes: self.discussion.proposed.clone(),
        }
    }
}
