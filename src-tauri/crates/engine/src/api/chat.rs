//! Conversations: binding, switching and reading them.

use std::sync::Arc;

use convene_flow::{Input, Job, Run};
use convene_protocol::{
    AppError, BoundTeam, ChatId, ChatView, CheckedReport, Error, Message, MessageBody, Result,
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
        let (team, conversation) = (self.team(&id)?, self.conversation(&id)?);
        if let Some(driver) = self.latest_in(&conversation.chat)? {
            self.check_start(&driver)?;
        }
        self.bound(team, &conversation)
    }

    /// A plan that was left waiting still gets its checks on the starting snapshot.
    pub(super) fn check_start(&self, driver: &Arc<RunDriver>) -> Result<()> {
        let informs_only = |run: &Run| matches!(&run.jobs()[..], [job @ Job::Baseline { .. }] if !run.waits_on(job));
        match driver.read(self, informs_only)? {
            true => unless_driven_elsewhere(driver.drive(self)),
            false => Ok(()),
        }
    }

    pub async fn team_new_conversation(
        &self,
        TeamNewConversation { id }: TeamNewConversation,
    ) -> Result<BoundTeam> {
        let team = self.team(&id)?;
        let _held = self.0.locks.hold(Lockable::Team(id.clone())).await;
        self.leave_conversation(&id)?;
        self.store().save_conversation(&id, &new_id(), None)?;
        let conversation = self.conversation(&id)?;
        self.announce(Some(&conversation.chat));
        self.bound(team, &conversation)
    }

    pub async fn team_switch(&self, TeamSwitch { id, chat }: TeamSwitch) -> Result<BoundTeam> {
        let held = self.0.locks.hold(Lockable::Team(id.clone())).await;
        let conversations = self.store().conversations(&id)?;
        match conversations
            .iter()
            .position(|conversation| conversation.chat == chat)
        {
            None => return Err(AppError::ConversationNotFound.into()),
            Some(0) => {}
            Some(_) => {
                self.leave_conversation(&id)?;
                self.store().make_current(&chat)?;
                self.announce(Some(&chat));
            }
        }
        drop(held);
        self.team_bind(TeamBind { id }).await
    }

    /// A team's current conversation, which is made when it is first needed.
    pub(crate) fn conversation(&self, team: &TeamId) -> Result<convene_store::Conversation> {
        if let Some(conversation) = self.store().conversation(team)? {
            return Ok(conversation);
        }
        // Its id is fixed, so that two callers at once make the same one.
        let chat = ChatId::from(format!("team:{team}"));
        self.store().save_conversation(team, &chat, None)?;
        Ok(convene_store::Conversation {
            chat,
            number: 1,
            folder: None,
        })
    }

    /// A run that is out of sight must not go on spending. Another process still shows its own.
    pub(super) fn leave_conversation(&self, team: &TeamId) -> Result<()> {
        let current = self.store().conversation(team)?;
        match current
            .map(|current| self.latest_in(&current.chat))
            .transpose()?
            .flatten()
        {
            Some(driver) => unless_driven_elsewhere(driver.submit(self, Input::Stop)),
            None => Ok(()),
        }
    }

    pub async fn team_reports(
        &self,
        TeamReports { id }: TeamReports,
    ) -> Result<Vec<CheckedReport>> {
        let chat = self.conversation(&self.team(&id)?.id)?.chat;
        let reports = self
            .store()
            .reports(&chat)?
            .into_iter()
            .filter_map(|message| match message.body {
                MessageBody::Report { checked, .. } => Some(*checked),
                _ => None,
            });
        Ok(reports.collect())
    }

    pub async fn team_context(&self, GetTeamContext { id }: GetTeamContext) -> Result<TeamContext> {
        let latest = self.latest_in(&self.conversation(&self.team(&id)?.id)?.chat)?;
        Ok(latest
            .map(|driver| driver.observe(self, Run::context))
            .transpose()?
            .unwrap_or_default())
    }

    pub async fn chat_view(&self, GetChatView { chat }: GetChatView) -> Result<ChatView> {
        let Some(driver) = self.latest_in(&chat)? else {
            return Ok(ChatView {
                run: None,
                live: Vec::new(),
            });
        };
        let (mut live, due) = (self.0.live.in_chat(&chat), driver.read(self, Run::jobs)?);
        live.retain(|turn| due.contains(&Job::Turn(turn.turn.clone())));
        Ok(ChatView {
            run: Some(driver.view(self)?),
            live,
        })
    }

    pub async fn chat_image(&self, ChatImage { image }: ChatImage) -> Result<String> {
        let (kind, base64) = self.image(&image)?;
        Ok(format!("data:{kind};base64,{base64}"))
    }

    pub async fn session_history(
        &self,
        SessionHistory { session }: SessionHistory,
    ) -> Result<Vec<SessionEntry>> {
        let steps = self.store().steps(&session)?;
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
        self.store().messages(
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
