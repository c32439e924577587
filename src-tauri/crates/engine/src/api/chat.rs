//! Binding a conversation to its members, and reading it.

use std::sync::Arc;

use convene_agent::Image;
use convene_flow::{Job, Run};
use convene_protocol::{
    AppError, BoundTeam, ChatView, CheckedReport, Error, Message, MessageBody, Result,
    SessionEntry, TeamContext,
    command::{
        ChatBind, ChatFiles, ChatHistory, ChatImage, GetChatView, GetTeamContext, SessionHistory,
        TeamBind, TeamReports,
    },
};
use convene_store::Page;
use convene_workspace::Project;

use crate::{Engine, driver::RunDriver};

impl Engine {
    pub async fn team_bind(&self, TeamBind { id }: TeamBind) -> Result<BoundTeam> {
        let chat = self.data.team_chat(&id)?.id;
        self.chat_bind(ChatBind { chat }).await
    }

    pub async fn chat_bind(&self, ChatBind { chat }: ChatBind) -> Result<BoundTeam> {
        let chat = self.data.chat(&chat)?;
        if let Some(driver) = self.runs.latest_in(&chat.id)? {
            self.check_start(&driver).await?;
        }
        self.bound(self.data.team_of(&chat)?, &chat)
    }

    pub async fn chat_files(&self, ChatFiles { chat }: ChatFiles) -> Result<Vec<String>> {
        let chat = self.data.chat(&chat)?;
        let team = self.data.team_of(&chat)?;
        let folder = self.data.project_of(&team, &chat)?.folder;
        let project = Project::open(&self.data.home, folder.as_ref()).await?;
        let mut paths = project.paths(&project.snapshot().await?).await?;
        if let Some(latest) = self.runs.latest_in(&chat.id)? {
            latest.read(|run| paths.extend(run.unapplied().map(|it| it.path.clone())))?;
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// A plan that was left waiting still gets its checks on the starting snapshot.
    pub(super) async fn check_start(&self, driver: &Arc<RunDriver>) -> Result<()> {
        match driver.read(Run::only_informs)? {
            true => unless_driven_elsewhere(driver.drive().await),
            false => Ok(()),
        }
    }

    pub async fn team_reports(&self, request: TeamReports) -> Result<Vec<CheckedReport>> {
        let messages = self
            .store()
            .reports(&self.data.team_chat(&request.id)?.id)?;
        let report = |message: Message| match message.body {
            MessageBody::Report { checked, .. } => Some(*checked),
            _ => None,
        };
        Ok(messages.into_iter().filter_map(report).collect())
    }

    pub async fn team_context(&self, GetTeamContext { id }: GetTeamContext) -> Result<TeamContext> {
        let latest = self.runs.latest_in(&self.data.team_chat(&id)?.id)?;
        latest.map_or(Ok(TeamContext::default()), |it| it.observe(Run::context))
    }

    pub async fn chat_view(&self, GetChatView { chat }: GetChatView) -> Result<ChatView> {
        let usage = self.store().usage_of_chat(&chat)?;
        let (mut run, mut live) = (None, Vec::new());
        if let Some(driver) = self.runs.latest_in(&chat)? {
            live = self.runs.shared.live.in_chat(&chat);
            let due = driver.read(Run::jobs)?;
            live.retain(|turn| due.contains(&Job::Turn(turn.turn.clone())));
            run = Some(self.runs.view(&driver)?);
        }
        Ok(ChatView { run, live, usage })
    }

    pub async fn chat_image(&self, ChatImage { image }: ChatImage) -> Result<String> {
        let Image { media_type, base64 } = self.data.load_image(&image)?;
        Ok(format!("data:{media_type};base64,{base64}"))
    }

    pub async fn session_history(&self, request: SessionHistory) -> Result<Vec<SessionEntry>> {
        let steps = self.store().steps(&request.session)?;
        convene_agent::transcript(steps.iter().map(|step| &step.body), convene_tools::describe)
    }

    pub async fn chat_history(&self, request: ChatHistory) -> Result<Vec<Message>> {
        let page = Page::of(request.after, request.before);
        self.store().messages(&request.chat, page, request.limit)
    }
}

pub(super) fn unless_driven_elsewhere(result: Result<()>) -> Result<()> {
    match result {
        Err(Error::App(AppError::DrivenElsewhere)) => Ok(()),
        other => other,
    }
}
