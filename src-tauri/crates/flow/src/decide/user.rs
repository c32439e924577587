//! The user's decisions.

use convene_protocol::{
    Action, AppError, ContextEdit, Decision, MessageBody, Notice, PermissionRequest, Phase, Plan,
    Remedy, RequestId, Result, ResultState, Task, TaskId, TeamSettings, TurnId,
};

use super::Rules;
use crate::{
    Event, Purpose, brief,
    event::{End, Halt, Stage},
    plan,
    run::Status,
    scope::Scope,
};

impl Rules<'_> {
    pub(super) fn converge(&mut self) -> Result<()> {
        if !self.can_converge() {
            return Err(AppError::NotNow.into());
        }
        self.drop_turns(|purpose| matches!(purpose, Purpose::Discuss | Purpose::Steer));
        self.release_opinions();
        self.go_on();
        self.begin_planning();
        Ok(())
    }

    pub(super) fn edit_plan(&mut self, revision: u32, mut plan: Plan) -> Result<()> {
        self.awaits_approval(revision)?;
        plan::anchor(&mut plan, &self.setup);
        plan::validate(&plan, &self.setup)?;
        self.draft_plan(plan);
        Ok(())
    }

    pub(super) fn draft_plan(&mut self, plan: Plan) {
        self.emit(Event::Drafted { plan });
        if let Some(draft) = self.current_draft() {
            self.show(MessageBody::Plan {
                speaker: self.setup.speaker(&self.setup.controller),
                draft,
            });
        }
    }

    pub(super) fn approve(&mut self, revision: u32) -> Result<()> {
        let again = !self.tasks.is_empty()
            && self
                .draft
                .as_ref()
                .is_some_and(|draft| draft.revision == revision);
        if !again {
            self.awaits_approval(revision)?;
            self.go_on();
            self.begin_execution();
            // The work begins from the folder as it is now, however long the plan has waited.
            self.emit(Event::SnapshotOutdated);
            self.notice(Notice::Approved);
        }
        Ok(())
    }

    pub(super) fn decline(&mut self) -> Result<()> {
        if !matches!(self.phase(), Phase::Plan | Phase::Approve) {
            return Err(AppError::NotNow.into());
        }
        self.drop_turns(|purpose| matches!(purpose, Purpose::Plan | Purpose::Merge));
        self.go_on();
        self.tell_controller(brief::DECLINED.to_owned());
        self.notice(Notice::Declined);
        self.enter(Stage::Resting { suggested: false });
        Ok(())
    }

    fn awaits_approval(&self, revision: u32) -> Result<()> {
        match (&self.stage, &self.draft) {
            (Stage::Approve, Some(draft)) if draft.revision == revision => Ok(()),
            (Stage::Approve | Stage::Merge, Some(_)) => Err(AppError::PlanChanged.into()),
            _ => Err(AppError::NotNow.into()),
        }
    }

    pub(super) fn ask(&mut self, turn: TurnId, id: RequestId, action: Action) {
        let Some(open) = self.open_turn(&turn) else {
            return;
        };
        let (agent, task) = (open.turn.agent.clone(), open.turn.purpose.task().cloned());
        if self.request(&id).is_none() && self.permits(&agent, &id, &action).is_none() {
            self.emit(Event::Asked {
                request: PermissionRequest {
                    id,
                    turn,
                    agent,
                    task,
                    action,
                },
            });
        }
    }

    pub(super) fn answer(&mut self, id: &RequestId, decision: Decision) -> Result<()> {
        let request = self.request(id).ok_or(AppError::NotNow)?.clone();
        let allowed = decision != Decision::Deny;
        if request.action.is_about_work() {
            return self.answer_about_work(request, allowed);
        }
        self.emit(Event::Answered {
            request: request.id,
            allowed,
        });
        if let (Decision::ForRun | Decision::ForTeam, Some(grant)) =
            (decision, self.grant(&request.agent, &request.action))
        {
            self.emit(Event::Granted { grant });
            let same = self
                .requests
                .iter()
                .filter(|other| other.agent == request.agent && other.action == request.action);
            for request in same.map(|other| other.id.clone()).collect::<Vec<_>>() {
                self.emit(Event::Answered { request, allowed });
            }
        }
        Ok(())
    }

    pub(super) fn remedy(&mut self, id: &TaskId, remedy: Remedy) -> Result<()> {
        let task = self.task(id).ok_or_else(|| AppError::TaskNotFound {
            task: id.to_string(),
        })?;
        match (&remedy, &task.status) {
            _ if task.state().succeeded() => return Err(AppError::NotNow.into()),
            (Remedy::Stop, Status::Stopped) => return Ok(()),
            // It stopped with its whole run, and goes on with that.
            (Remedy::Retry, Status::Running) if self.halt != Some(Halt::Budget) => {
                self.go_on();
                return Ok(());
            }
            (Remedy::Stop, Status::Running)
            | (Remedy::Retry, Status::Stopped | Status::Ended(_)) => {}
            (Remedy::Stop | Remedy::Retry, _) => return Err(AppError::NotNow.into()),
            (Remedy::Take, _) if !self.can_take(task) => return Err(AppError::NotNow.into()),
            (Remedy::Reassign { .. } | Remedy::Skip | Remedy::Amend { .. } | Remedy::Take, _) => {}
        }
        let stopped = task.status == Status::Stopped;
        self.may_reopen()?;
        if let Remedy::Reassign { agent } = &remedy {
            plan::validate_task(
                &Task {
                    agent: agent.clone(),
                    ..task.spec.clone()
                },
                &self.setup,
            )?;
        }
        let task = id.clone();
        let its_turn = |purpose: &Purpose| purpose.subject() == Some(id);
        match remedy {
            Remedy::Stop => {
                // Its own turn waits to go on. The controller's session is needed for other things.
                self.drop_turns(|purpose| *purpose == Purpose::Recover(id.clone()));
                self.emit(Event::TaskStopped { task: task.clone() });
                self.notice(Notice::TaskStopped { task });
            }
            Remedy::Retry if stopped => {
                self.emit(Event::TaskResumed { task: task.clone() });
                self.notice(Notice::TaskResumed { task });
                self.go_on();
            }
            Remedy::Retry => {
                self.notice(Notice::TaskRetried { task });
                self.reopen(id, 1);
            }
            Remedy::Reassign { agent } => {
                self.drop_turns(its_turn);
                self.notice(Notice::TaskReassigned {
                    task: task.clone(),
                    agent: self.setup.speaker(&agent).name,
                });
                self.emit(Event::TaskReassigned { task, agent });
                self.reopen(id, 1);
            }
            Remedy::Amend { terms } => return self.edit_terms(id, terms),
            Remedy::Take => self.take_as_is(id),
            Remedy::Skip => {
                self.drop_turns(its_turn);
                self.end_task(id, End::SkippedByUser);
                self.notice(Notice::TaskSkipped { task });
            }
        }
        Ok(())
    }

    /// Once the user has taken the result or thrown it away, more work is a follow-up.
    pub(super) fn may_reopen(&self) -> Result<()> {
        match self.is_settled() {
            true => Err(AppError::ResultSettled.into()),
            false => Ok(()),
        }
    }

    pub(super) fn edit_context(&mut self, mut edit: ContextEdit) -> Result<()> {
        self.setup.anchor(&mut edit.off_limits);
        Scope::any_case(&edit.off_limits)?;
        self.emit(Event::ContextEdited { edit });
        self.notice(Notice::ContextEdited);
        Ok(())
    }

    /// Takes what a run cannot get past while it is wrong. Checks that were approved stay.
    pub(super) fn edit_team(&mut self, edited: TeamSettings) {
        let own = &self.setup.settings;
        let settings = TeamSettings {
            setup: edited.setup,
            copy_files: edited.copy_files,
            shared_secrets: edited.shared_secrets,
            checks_network: edited.checks_network,
            commands_network: edited.commands_network,
            checks: match self.phase() < Phase::Execute {
                true => edited.checks,
                false => own.checks.clone(),
            },
            ..own.clone()
        };
        if settings != *own {
            let settings = Box::new(settings);
            self.emit(Event::SettingsMended { settings });
        }
    }

    pub(super) fn stop(&mut self) {
        let at_work =
            self.due_turns().next().is_some() || self.jobs().iter().any(|job| self.waits_on(job));
        if at_work {
            self.emit(Event::Halted {
                halt: Halt::Stopped,
            });
            self.notice(Notice::Stopped);
        }
    }

    /// Unlike the user's Resume, it leaves the tasks that they have stopped as they are.
    pub(super) fn resume_after_reset(&mut self) {
        self.go_on();
        self.recall_members();
        self.notice(Notice::Resumed);
    }

    /// What failed the controller most likely failed the others too, and may be mended now.
    fn recall_members(&mut self) {
        if self.stage == Stage::Steer
            && self.rounds > 0
            && !self.heard
            && !self.setup.advisers().is_empty()
        {
            self.drop_turns(|purpose| *purpose == Purpose::Steer);
            self.enter(Stage::Opinions {
                due: self.setup.advisers(),
            });
        }
        self.recall_participants();
    }

    pub(super) fn resume(&mut self, budget: Option<u64>, spent: u64) -> Result<()> {
        let budget_tokens = budget.or(self.budget);
        let too_little = budget_tokens.is_some_and(|budget| budget <= spent);
        if too_little && (budget.is_some() || self.halt == Some(Halt::Budget)) {
            return Err(AppError::BudgetSpent { spent }.into());
        }
        let before = self.length;
        let failed = matches!(&self.halt, Some(Halt::Failed { error }) if error.wanted().is_none());
        if self.halt.is_none() && self.stage == Stage::Finished && !self.is_done() {
            self.may_reopen()?;
            self.try_again();
        }
        if self.halt.is_some() || budget_tokens != self.budget {
            self.emit(Event::Resumed { budget_tokens });
        }
        if failed {
            self.recall_members();
        }
        for task in self.ids(|task| task.status == Status::Stopped) {
            self.emit(Event::TaskResumed { task });
        }
        for agent in self.failed_replies.keys().cloned().collect::<Vec<_>>() {
            self.emit(Event::ReplyOwed { agent });
        }
        if self.length > before {
            self.notice(Notice::Resumed);
        }
        Ok(())
    }

    /// All that did not succeed, but for what the user chose to skip.
    fn try_again(&mut self) {
        let tried = |status: &Status| {
            matches!(
                status,
                Status::Ended(End::Judged { .. } | End::Broke { .. })
            )
        };
        let failed = self
            .tasks
            .iter()
            .filter(|task| tried(&task.status) && !task.state().succeeded());
        let failed: Vec<_> = failed.map(|task| task.spec.id.clone()).collect();
        if failed.is_empty() && !self.result_passes() {
            self.enter(Stage::FinalChecks);
        }
        for task in failed {
            self.reopen(&task, 1);
        }
    }

    pub(super) fn discard(&mut self) -> Result<()> {
        if self.result_state() != ResultState::Ready {
            return Err(AppError::NothingToApply.into());
        }
        self.emit(Event::Discarded);
        self.close_work_requests();
        self.tell_controller(brief::DISCARDED.to_owned());
        self.notice(Notice::Discarded);
        Ok(())
    }

    /// No task's work can join a result that is settled, so there is nothing left to allow.
    pub(super) fn close_work_requests(&mut self) {
        for PermissionRequest { id, action, .. } in self.requests.clone() {
            if action.is_about_work() {
                self.emit(Event::Answered {
                    request: id,
                    allowed: false,
                });
            }
        }
    }

    /// A decision of the user's ends a halt.
    pub(super) fn go_on(&mut self) {
        if self.halt.is_some() {
            self.emit(Event::Resumed {
                budget_tokens: self.budget,
            });
        }
    }
}
