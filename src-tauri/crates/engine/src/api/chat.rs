//! Conversations: binding, switching and reading them.

use std::sync::Arc;

use convene_agent::Image;
use convene_flow::{Input, Job, Run};
use convene_protocol::{
    AppError, BoundTeam, ChatView, CheckedReport, Error, Message, MessageBody, Result,
    SessionEntry, TeamContext, TeamId,
    command::{
        ChatHistory, ChatImage, GetChatView, GetTeamContext, SessionHistory, TeamBind,
        TeamNewConversation, TeamReports, TeamSwitch,
    },
};
use convene_store::Page;

use crate::{Engine, driver::RunDriver, locks::Lockable, new_id};

impl Engine {
    pub async fn team_bind(&self, TeamBind { id }: TeamBind) -> Result<BoundTeam> {
        let (team, conversation) = (self.data.team(&id)?, self.data.conversation(&id)?);
        if let Some(driver) = self.runs.latest_in(&conversation.chat)? {
            self.check_start(&driver).await?;
        }
        self.bound(team, &conversation)
    }

    /// A plan that was left waiting still gets its checks on the starting snapshot.
    pub(super) async fn check_start(&self, driver: &Arc<RunDriver>) -> Result<()> {
        match driver.read(Run::only_informs)? {
            true => unless_driven_elsewhere(driver.drive().await),
            false => Ok(()),
        }
    }

    pub async fn team_new_conversation(
        &self,
        TeamNewConversation { id }: TeamNewConversation,
    ) -> Result<BoundTeam> {
        let team = self.data.team(&id)?;
        let _held = self.locks.hold(Lockable::Team(id.clone())).await;
        self.leave_conversation(&id).await?;
        self.data.store.save_conversation(&id, &new_id(), None)?;
        let conversation = self.data.conversation(&id)?;
        self.data.announce(Some(&conversation.chat));
        self.bound(team, &conversation)
    }

    pub async fn team_switch(&self, TeamSwitch { id, chat }: TeamSwitch) -> Result<BoundTeam> {
        let held = self.locks.hold(Lockable::Team(id.clone())).await;
        let conversations = self.data.store.conversations(&id)?;
        match conversations
            .iter()
            .position(|conversation| conversation.chat == chat)
        {
            None => return Err(AppError::ConversationNotFound.into()),
            Some(0) => {}
            Some(_) => {
                self.leave_conversation(&id).await?;
                self.data.store.make_current(&chat)?;
                self.data.announce(Some(&chat));
            }
        }
        drop(held);
        self.team_bind(TeamBind { id }).await
    }

    /// A run that is out of sight must not go on spending. Another process still shows its own.
    pub(super) async fn leave_conversation(&self, team: &TeamId) -> Result<()> {
        let current = self.data.store.conversation(team)?;
        let latest = current.map(|current| self.runs.latest_in(&current.chat));
        match latest.transpose()?.flatten() {
            Some(driver) => unless_driven_elsewhere(driver.submit(Input::Stop).await),
            None => Ok(()),
        }
    }

    pub async fn team_reports(
        &self,
        TeamReports { id }: TeamReports,
    ) -> Result<Vec<CheckedReport>> {
        let chat = self.data.conversation(&self.data.team(&id)?.id)?.chat;
        let reports =
            self.data
                .store
                .reports(&chat)?
                .into_iter()
                .filter_map(|message| match message.body {
                    MessageBody::Report { checked, .. } => Some(*checked),
                    _ => None,
                });
        Ok(reports.collect())
    }

    pub async fn team_context(&self, GetTeamContext { id }: GetTeamContext) -> Result<TeamContext> {
        let latest = self
            .runs
            .latest_in(&self.data.conversation(&self.data.team(&id)?.id)?.chat)?;
        Ok(latest
            .map(|driver| driver.observe(Run::context))
            .transpose()?
            .unwrap_or_default())
    }

    pub async fn chat_view(&self, GetChatView { chat }: GetChatView) -> Result<ChatView> {
        let Some(driver) = self.runs.latest_in(&chat)? else {
            return Ok(ChatView {
                run: None,
                live: Vec::new(),
            });
        };
        let (mut live, due) = (
            self.runs.shared.live.in_chat(&chat),
            driver.read(Run::jobs)?,
        );
        live.retain(|turn| due.contains(&Job::Turn(turn.turn.clone())));
        Ok(ChatView {
            run: Some(self.runs.view(&driver)?),
            live,
        })
    }

    pub async fn chat_image(&self, ChatImage { image }: ChatImage) -> Result<String> {
        let Image { media_type, base64 } = self.data.load_image(&image)?;
        Ok(format!("data:{media_type};base64,{base64}"))
    }

    pub async fn session_history(
        &self,
        SessionHistory { session }: SessionHistory,
    ) -> Result<Vec<SessionEntry>> {
        let steps = self.data.store.steps(&session)?;
        convene_agent::transcript(steps.iter().map(|step| &step.body), convene_tools::subject)
    }

    pub async fn chat_history(
        &self,
        ChatHistory {
            chat,
            after,
            before,
            limit,
        }: ChatHistory,
    ) -> Result<Vec<Message>> {
        self.data.store.messages(
            &chat,
            after.map_or(Page::Before(before), Page::After),
            limit,
        )
    }
}

pub(super) fn unless_driven_elsewhere(result: Result<()>) -> Result<()> {
    match result {
        Err(Error::App(AppError::DrivenElsewhere)) => Ok(()),
        other => other,
    }
}
