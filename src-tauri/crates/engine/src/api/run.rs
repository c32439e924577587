//! The user's decisions about a run.

use std::time::Duration;

use convene_flow::Input;
use convene_i18n::Words;
use convene_protocol::{
    AppError, Change, Decision, Result, RunId, RunView,
    command::{
        AgentAbort, AgentWait, GetRunView, RunAnswer, RunApprove, RunConverge, RunDecline,
        RunEditContext, RunEditPlan, RunPlanRepair, RunRemedy, RunReply, RunResume, TeamSend,
    },
};

use crate::{Engine, now};

impl Engine {
    pub async fn run_view(&self, GetRunView { run }: GetRunView) -> Result<RunView> {
        self.driver(&run)?.view(self)
    }

    /// Of any team.
    pub async fn latest_run(&self) -> Result<RunId> {
        Ok(self.store().latest_team_run()?.ok_or(AppError::NoRuns)?)
    }

    pub async fn agent_wait(&self, AgentWait { run, timeout_ms }: AgentWait) -> Result<RunView> {
        let driver = self.driver(&run)?;
        let mut updates = self.updates(None);
        let outcome = async {
            loop {
                let view = driver.view(self)?;
                if view.status.outcome.is_some() {
                    return Ok(view);
                }
                while updates.next().await.iter().all(|update| {
                    matches!(update.change, Change::Text { .. } | Change::Turn { .. })
                }) {}
            }
        };
        let limit = timeout_ms.map_or(Duration::MAX, Duration::from_millis);
        tokio::time::timeout(limit, outcome)
            .await
            .unwrap_or_else(|_| driver.view(self))
    }

    pub async fn agent_abort(&self, AgentAbort { run }: AgentAbort) -> Result<()> {
        self.driver(&run)?.submit(self, Input::Stop)
    }

    pub async fn run_converge(&self, RunConverge { run }: RunConverge) -> Result<()> {
        self.decide(&run, Input::Converge).await
    }

    pub async fn run_edit_plan(
        &self,
        RunEditPlan {
            run,
            revision,
            plan,
        }: RunEditPlan,
    ) -> Result<()> {
        self.decide(&run, Input::EditPlan { revision, plan }).await
    }

    pub async fn run_approve(&self, RunApprove { run, revision }: RunApprove) -> Result<()> {
        self.decide(&run, Input::Approve { revision }).await
    }

    pub async fn run_decline(&self, RunDecline { run }: RunDecline) -> Result<()> {
        self.decide(&run, Input::Decline).await
    }

    pub async fn run_answer(
        &self,
        RunAnswer {
            run,
            request,
            decision,
        }: RunAnswer,
    ) -> Result<()> {
        let lasting = self.driver(&run)?.read(self, |run| {
            let request = run
                .request(&request)
                .filter(|_| decision == Decision::ForTeam)?;
            run.setup()
                .team
                .clone()
                .zip(run.grant(&request.agent, &request.action))
        })?;
        self.decide(&run, Input::Answer { request, decision })
            .await?;
        if let Some((team, grant)) = lasting {
            let mut team = self.team(&team)?;
            if !team.settings.grants.contains(&grant) {
                team.settings.grants.push(grant);
                team.updated_at = now();
                self.store().save_team(&team)?;
                self.announce(None);
            }
        }
        Ok(())
    }

    pub async fn run_reply(
        &self,
        RunReply {
            run,
            inquiry,
            answers,
        }: RunReply,
    ) -> Result<()> {
        self.decide(&run, Input::Reply { inquiry, answers }).await
    }

    pub async fn run_resume(&self, RunResume { run, budget_tokens }: RunResume) -> Result<()> {
        let spent = self.store().usage(&run, None)?.unwrap_or_default().total();
        self.decide(
            &run,
            Input::Resume {
                budget_tokens,
                spent,
            },
        )
        .await
    }

    pub async fn run_remedy(&self, RunRemedy { run, task, remedy }: RunRemedy) -> Result<()> {
        self.decide(&run, Input::Remedy { task, remedy }).await
    }

    pub async fn run_edit_context(
        &self,
        RunEditContext { run, edit }: RunEditContext,
    ) -> Result<()> {
        self.decide(&run, Input::EditContext { edit }).await
    }

    pub async fn run_plan_repair(
        &self,
        RunPlanRepair { run, language }: RunPlanRepair,
    ) -> Result<()> {
        let opening = Words::of(language).text("requests.repair");
        let driver = self.driver(&run)?;
        let (chat, request) = driver.read(self, |run| {
            (
                run.setup().chat.clone(),
                run.setup().team.clone().zip(run.repair_request(&opening)),
            )
        })?;
        let (id, message) = request.ok_or(AppError::NotNow)?;
        if self.store().latest_run(&chat)? != Some(run) || self.conversation(&id)?.chat != chat {
            return Err(AppError::Superseded.into());
        }
        self.team_send(TeamSend { id, message }).await.map(drop)
    }

    async fn decide(&self, run: &RunId, input: Input) -> Result<()> {
        let driver = self.driver(run)?;
        let _turnstile = driver.turnstile.lock().await;
        driver.submit(self, input)
    }
}
