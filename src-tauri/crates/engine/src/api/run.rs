//! The user's decisions about a run.

use std::{path::Path, time::Duration};

use convene_flow::{Input, ResultAction, Run};
use convene_protocol::{
    AppError, Change, Decision, Result, RunId, RunView, TeamDraft, Update,
    command::{
        AgentAbort, AgentWait, GetRunView, RunAdopt, RunAnswer, RunApprove, RunConverge, RunCover,
        RunDecline, RunEditContext, RunEditPlan, RunExcuse, RunLineUp, RunPlanRepair, RunRemedy,
        RunReply, RunResume, RunRetry, RunUpdate, TeamUpdate,
    },
};
use convene_store::StoredChat;

use crate::{Engine, data::project_key, now};

impl Engine {
    pub async fn run_view(&self, GetRunView { run }: GetRunView) -> Result<RunView> {
        self.runs.view(&*self.runs.driver(&run)?)
    }

    /// The latest run of the innermost project that `place` lies in, or outside any, of any team.
    pub async fn latest_run(&self, place: &Path) -> Result<RunId> {
        let latest = self.store().latest_team_run()?.ok_or(AppError::NoRuns)?;
        let Ok(place) = dunce::canonicalize(place) else {
            return Ok(latest);
        };
        let around = |(folder, run)| {
            let folder = dunce::canonicalize(folder).ok()?;
            (place.starts_with(&folder)).then(|| (folder.components().count(), run))
        };
        let projects = self.store().latest_run_by_folder()?.into_iter();
        let innermost = projects.filter_map(around).max_by_key(|project| project.0);
        Ok(innermost.map_or(latest, |project| project.1))
    }

    pub async fn agent_wait(&self, AgentWait { run, timeout_ms }: AgentWait) -> Result<RunView> {
        let driver = self.runs.driver(&run)?;
        let mut updates = self.updates(None);
        let outcome = async {
            loop {
                // The whole view is far more work than the status, and may have moved on from it.
                if driver.status()?.outcome.is_some() {
                    let view = self.runs.view(&driver)?;
                    if view.status.outcome.is_some() {
                        return Ok(view);
                    }
                }
                while !updates.next().await.iter().any(is_stored) {}
            }
        };
        let limit = timeout_ms.map_or(Duration::MAX, Duration::from_millis);
        let waited = tokio::time::timeout(limit, outcome).await;
        waited.unwrap_or_else(|_| self.runs.view(&driver))
    }

    pub async fn agent_abort(&self, AgentAbort { run }: AgentAbort) -> Result<()> {
        self.runs.driver(&run)?.submit(Input::Stop).await
    }

    pub async fn run_converge(&self, RunConverge { run }: RunConverge) -> Result<()> {
        self.decide(&run, Input::Converge).await
    }

    pub async fn run_edit_plan(&self, request: RunEditPlan) -> Result<()> {
        let (revision, plan) = (request.revision, request.plan);
        let input = Input::EditPlan { revision, plan };
        self.decide(&request.run, input).await
    }

    pub async fn run_approve(&self, RunApprove { run, revision }: RunApprove) -> Result<()> {
        self.decide(&run, Input::Approve { revision }).await
    }

    pub async fn run_decline(&self, RunDecline { run }: RunDecline) -> Result<()> {
        self.decide(&run, Input::Decline).await
    }

    pub async fn run_answer(&self, request: RunAnswer) -> Result<()> {
        let (run, decision, request) = (request.run, request.decision, request.request);
        let lasting = self.runs.read(&run, |run| {
            let asked = run.request(&request)?;
            let team = run.setup().team.clone();
            team.zip(run.grant(&asked.agent, &asked.action))
        })?;
        self.decide(&run, Input::AnswerPermission { request, decision })
            .await?;
        if let (Some((team, grant)), Decision::ForTeam) = (lasting, decision) {
            let mut team = self.data.team(&team)?;
            if !team.settings.grants.contains(&grant) {
                team.settings.grants.push(grant);
                team.updated_at = now();
                self.save_team(team)?;
            }
        }
        Ok(())
    }

    pub async fn run_reply(&self, request: RunReply) -> Result<()> {
        let (inquiry, answers) = (request.inquiry, request.answers);
        let input = Input::AnswerQuestions { inquiry, answers };
        self.decide(&request.run, input).await
    }

    pub async fn run_resume(&self, RunResume { run, budget_tokens }: RunResume) -> Result<()> {
        let usage = self.store().usage(&run, None)?;
        let input = Input::Resume {
            budget_tokens,
            spent: usage.unwrap_or_default().counted(),
        };
        self.decide(&run, input).await
    }

    pub async fn run_retry(&self, RunRetry { run, turn }: RunRetry) -> Result<()> {
        self.decide(&run, Input::Retry { turn }).await
    }

    pub async fn run_remedy(&self, RunRemedy { run, task, remedy }: RunRemedy) -> Result<()> {
        self.decide(&run, Input::Remedy { task, remedy }).await
    }

    pub async fn run_edit_context(&self, request: RunEditContext) -> Result<()> {
        let RunEditContext { run, edit } = request;
        self.decide(&run, Input::EditContext { edit }).await
    }

    pub async fn run_plan_repair(&self, request: RunPlanRepair) -> Result<()> {
        let opening = (self.translations)(request.language).text("requests.repair");
        let (chat, message) = self.follow_on(&request.run, |run| run.repair_request(&opening))?;
        self.tell(&chat.id, message.as_str().into()).await.map(drop)
    }

    pub async fn run_cover(&self, RunCover { run, language }: RunCover) -> Result<()> {
        let opening = (self.translations)(language).text("requests.cover");
        let (chat, message) = self.follow_on(&run, |run| run.cover_request(&opening))?;
        self.tell(&chat.id, message.as_str().into()).await.map(drop)
    }

    pub async fn run_update(&self, RunUpdate { run, language }: RunUpdate) -> Result<()> {
        let text = (self.translations)(language).text("requests.update");
        let (chat, task) = self.follow_on(&run, |run| {
            run.can_update().then(|| run.update_task(text.clone()))
        })?;
        let action = ResultAction::Update(task.ok_or(AppError::NobodyWrites)?.into());
        self.send_action(&chat.id, text, action).await.map(drop)
    }

    pub async fn run_excuse(&self, request: RunExcuse) -> Result<()> {
        let (run, tests, excused) = (&request.run, request.tests.clone(), request.excused);
        let project = project_key(self.runs.driver(run)?.folder()?.as_ref());
        self.decide(run, Input::Excuse { tests, excused }).await?;
        self.store().excuse(&project, &request.tests, excused)
    }

    pub async fn run_adopt(&self, RunAdopt { run }: RunAdopt) -> Result<RunId> {
        let (chat, message) = self.follow_on(&run, Run::adoption)?;
        self.tell(&chat.id, message.as_str().into()).await
    }

    pub async fn run_line_up(&self, RunLineUp { run }: RunLineUp) -> Result<RunId> {
        let (chat, members) = self.follow_on(&run, |run| run.line_up().map(<[_]>::to_vec))?;
        let team = self.data.team_of(&chat)?;
        let draft = TeamDraft {
            name: team.name,
            member_ids: [vec![team.controller_id.clone()], members].concat(),
            controller_id: team.controller_id,
            settings: team.settings,
        };
        self.team_update(TeamUpdate { id: team.id, draft }).await?;
        self.tell(&chat.id, "/run".into()).await
    }

    /// What a run offers as the start of the next, which only its conversation's latest run can.
    pub(super) fn follow_on<T>(
        &self,
        run: &RunId,
        offer: impl FnOnce(&Run) -> Option<T>,
    ) -> Result<(StoredChat, T)> {
        let driver = self.runs.driver(run)?;
        let offered = driver.read(offer)?.ok_or(AppError::NotNow)?;
        if self.store().is_superseded(run)? {
            return Err(AppError::Superseded.into());
        }
        Ok((self.data.chat(&driver.chat)?, offered))
    }

    pub(crate) async fn decide(&self, run: &RunId, input: Input) -> Result<()> {
        let driver = self.runs.driver(run)?;
        let _held = driver.decision_lock.lock().await;
        driver.submit(input).await?;
        // A team must not work, or ask, out of sight.
        self.data.bring_back(&self.data.chat(&driver.chat)?)
    }
}

fn is_stored(Update { change, .. }: &Update) -> bool {
    matches!(
        change,
        Change::Everything | Change::Workspace | Change::Chat { .. }
    )
}
