//! A run as its user sees it.

use convene_protocol::{
    CheckResult, Draft, MemberView, Need, Outcome, Plan, ResultState, RunStatus, RunView,
    TeamContext, Usage,
};

use super::{Run, TaskRun};
use crate::event::{Halt, Stage};

/// Which process is carrying out a run's jobs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Driver {
    Here,
    Elsewhere,
    Nobody,
}

impl Run {
    pub fn status(&self, driver: Driver) -> RunStatus {
        let (outcome, need) = self.standing(driver);
        let count = |count: usize| count.try_into().unwrap_or(u32::MAX);
        RunStatus {
            phase: self.phase(),
            outcome,
            need,
            goal: self.goal().to_owned(),
            tasks_succeeded: count(
                self.tasks
                    .iter()
                    .filter(|task| task.state().succeeded())
                    .count(),
            ),
            tasks_total: count(self.tasks.len()),
        }
    }

    fn standing(&self, driver: Driver) -> (Option<Outcome>, Option<Need>) {
        let waiting = |need| (Some(Outcome::Waiting), Some(need));
        let failed = |error: &convene_protocol::Error| {
            (
                Some(Outcome::Incomplete),
                Some(Need::Retry {
                    error: error.clone(),
                }),
            )
        };
        match &self.halt {
            Some(Halt::Stopped) => return waiting(Need::Resume),
            Some(Halt::Budget) => return waiting(Need::Budget),
            Some(Halt::Failed { error }) => return failed(error),
            None => {}
        }
        let permission = (!self.requests.is_empty()).then_some(Need::Permission);
        if self.jobs().iter().any(|job| self.waits_on(job)) {
            let approval = (self.stage == Stage::Approve).then_some(Need::Approval);
            return match driver {
                Driver::Nobody => waiting(Need::Resume),
                Driver::Here | Driver::Elsewhere => (None, permission.or(approval)),
            };
        }
        match self.stage {
            _ if !self.turns.is_empty() => waiting(Need::Permission),
            Stage::Resting { suggested: true } => waiting(Need::Converge),
            Stage::Resting { suggested: false } => match self.failed_replies.values().next() {
                Some(error) => failed(error),
                None => (Some(Outcome::Answered), None),
            },
            Stage::Approve => waiting(Need::Approval),
            _ if self.is_done() => (Some(Outcome::Done), None),
            _ => (Some(Outcome::Incomplete), permission),
        }
    }

    pub(crate) fn is_done(&self) -> bool {
        self.tasks.iter().all(|task| task.state().succeeded())
            && self.failed_final_checks().is_empty()
    }

    pub(crate) fn failed_final_checks(&self) -> Vec<&CheckResult> {
        self.final_checks
            .iter()
            .flatten()
            .filter(|check| !check.passed())
            .collect()
    }

    fn goal(&self) -> &str {
        match &self.memory.earlier_goal {
            Some(earlier) if self.keeps_earlier_goal() => earlier,
            _ => &self.memory.goal,
        }
    }

    /// Only what the app has accepted enters it: a claim that did not hold is no fact.
    pub(super) fn plan_lines(&self) -> Vec<String> {
        if self.keeps_earlier_goal() {
            return self.memory.earlier_plan.clone();
        }
        let line = |task: &TaskRun| {
            let head = format!(
                "{} {} (@{})",
                task.spec.id, task.spec.title, task.spec.agent
            );
            match task.latest_report().filter(|_| task.state().succeeded()) {
                Some(checked) => format!("{head} ✓ {}", checked.report.result.join("; "))
                    .trim_end()
                    .to_owned(),
                None => head,
            }
        };
        self.tasks.iter().map(line).collect()
    }

    pub fn context(&self, driver: Driver) -> TeamContext {
        let roles = self.setup.members.iter();
        let (outcome, _) = self.standing(driver);
        TeamContext {
            goal: self.goal().to_owned(),
            plan: self.plan_lines(),
            roles: roles
                .map(|member| format!("{}: {}", member.handle, <&str>::from(member.role)))
                .collect(),
            status: outcome
                .map_or_else(|| <&str>::from(self.phase()), <&str>::from)
                .to_owned(),
            decisions: self.memory.decisions.clone(),
            open_questions: self.memory.open_questions.clone(),
            artifacts: self.memory.artifacts.clone(),
            updated_at: self.updated_at,
        }
    }

    /// `usage` includes the turns in flight, which the log does not have yet.
    pub fn view(&self, driver: Driver, usage: Usage) -> RunView {
        let status = self.status(driver);
        let at_work = !matches!(
            status.need,
            Some(Need::Resume | Need::Budget | Need::Retry { .. })
        );
        let result = self.result_state();
        let members = self.setup.members.iter().map(|member| MemberView {
            id: member.id.clone(),
            handle: member.handle.clone(),
            name: member.name.clone(),
            role: member.role,
            can_write: member.can_write(),
        });
        RunView {
            id: self.setup.id.clone(),
            chat: self.setup.chat.clone(),
            team: self.setup.team.clone(),
            status,
            driven_elsewhere: driver == Driver::Elsewhere,
            controller: self.setup.controller.clone(),
            members: members.collect(),
            can_converge: self.can_converge(),
            draft: self
                .current_draft()
                .filter(|_| self.stage == Stage::Approve),
            tasks: self.tasks.iter().map(|task| task.view(at_work)).collect(),
            requests: if self.halt.is_some() {
                Vec::new()
            } else {
                self.requests.clone()
            },
            context: self.context(driver),
            off_limits: self.memory.off_limits.clone(),
            team_checks: self.setup.settings.checks.clone(),
            baseline: self.baseline.clone(),
            final_checks: self.final_checks.clone(),
            changes: match result {
                ResultState::Ready => self.unapplied().cloned().collect(),
                _ => self.changes.clone(),
            },
            result,
            can_undo: self.undoable().is_some(),
            usage,
            budget_tokens: self.budget,
            started_at: self.started_at,
        }
    }

    /// With what is off limits now, which the user may have edited since.
    pub(crate) fn current_draft(&self) -> Option<Draft> {
        let Draft { revision, plan } = self.draft.clone()?;
        let plan = Plan {
            off_limits: self.memory.off_limits.clone(),
            ..plan
        };
        Some(Draft { revision, plan })
    }
}
