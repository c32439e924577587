//! Conversations: sending to them, and reading them.

use std::{path::Path, sync::Arc};

use convene_flow::{Carry, Input, Job, Run, Setup};
use convene_protocol::{
    AppError, BoundTeam, ChatId, ChatView, CheckedReport, Error, Message, MessageBody, Result,
    RunId, TeamContext, TeamId,
    command::{
        AgentRun, ChatHistory, GetChatView, GetTeamContext, TeamBind, TeamNewConversation,
        TeamReports, TeamSend, TeamSwitch,
    },
};
use convene_store::{Batch, Page};

use crate::{Engine, driver::RunDriver, new_id, now};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conversation {
    New,
    Continue,
}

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
        let informs_only =
            |run: &Run| matches!(&run.jobs()[..], [job @ Job::Checks { .. }] if !run.waits_on(job));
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
        let _sending = self.0.sending.lock().await;
        self.leave_conversation(&id)?;
        self.store().save_conversation(&id, &new_id(), None)?;
        let conversation = self.conversation(&id)?;
        self.announce(Some(&conversation.chat));
        self.bound(team, &conversation)
    }

    pub async fn team_switch(&self, TeamSwitch { id, chat }: TeamSwitch) -> Result<BoundTeam> {
        let sending = self.0.sending.lock().await;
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
        drop(sending);
        self.team_bind(TeamBind { id }).await
    }

    pub async fn team_send(&self, TeamSend { id, message }: TeamSend) -> Result<RunId> {
        self.team_start(&id, &message, Conversation::Continue, None)
            .await
    }

    /// Sends a message. `folder` takes the place of the team's for the rest of the conversation.
    pub async fn team_start(
        &self,
        id: &TeamId,
        message: &str,
        which: Conversation,
        folder: Option<&Path>,
    ) -> Result<RunId> {
        let team = self.team(id)?;
        let _sending = self.0.sending.lock().await;
        let folder = folder.map(|folder| folder.display().to_string());
        let current = self.store().conversation(id)?;
        let conversation = match (which, current) {
            (Conversation::Continue, Some(current)) => convene_store::Conversation {
                folder: folder.or(current.folder),
                ..current
            },
            _ => convene_store::Conversation {
                chat: new_id(),
                number: u32::try_from(self.store().conversations(id)?.len() + 1)
                    .map_err(crate::internal)?,
                // A team file's folder can be wherever it was last run, and this conversation stays.
                folder: folder.or(team.settings.folder.clone()),
            },
        };
        // Nothing is left or stored for a message that is refused.
        let enter = || {
            if which == Conversation::New {
                self.leave_conversation(id)?;
            }
            self.store()
                .save_conversation(id, &conversation.chat, conversation.folder.as_deref())
        };
        self.send(
            &conversation.chat,
            message,
            None,
            || self.team_setup(&team, &conversation),
            enter,
        )
        .await
    }

    pub async fn agent_run(
        &self,
        AgentRun {
            agent,
            message,
            key,
        }: AgentRun,
    ) -> Result<RunId> {
        let agent = self.agent(&agent)?;
        let _sending = self.0.sending.lock().await;
        let chat = self.store().personal_chat(&agent.id)?;
        match self.store().run_of_key(&chat, &key)? {
            Some(run) => Ok(run),
            None => {
                self.send(
                    &chat,
                    &message,
                    Some(&key),
                    || self.personal_setup(agent, &chat),
                    || Ok(()),
                )
                .await
            }
        }
    }

    /// Adds the message to the chat's run if that is at work, and otherwise begins the next.
    async fn send(
        &self,
        chat: &ChatId,
        text: &str,
        key: Option<&str>,
        setup: impl FnOnce() -> Result<Setup>,
        before_storing: impl FnOnce() -> Result<()>,
    ) -> Result<RunId> {
        let mut text = text.to_owned();
        self.secrets()?.blank(&mut text);
        let text = text.as_str();
        let previous = self.latest_in(chat)?;
        let mut held = None;
        if let Some(driver) = &previous {
            held = Some((driver.turnstile.lock().await, driver.claim()?));
            if driver.say(self, text, key)? {
                return Ok(driver.id.clone());
            }
        }
        let setup = setup()?;
        let moved = |run: &Run| run.setup().settings.folder != setup.settings.folder;
        if let Some(driver) = &previous
            && driver.read(self, |run| moved(run) && run.holds_work())?
        {
            return Err(AppError::FolderInUse.into());
        }
        let carry = previous.as_ref().map(|driver| {
            driver.read(self, |run| match moved(run) {
                true => run.carry().without_work(),
                false => run.carry(),
            })
        });
        let (id, at) = (setup.id.clone(), now());
        let (_, commit) = Run::start(
            setup,
            carry.transpose()?.unwrap_or_else(Carry::default),
            text,
            at,
        )?;
        before_storing()?;
        let batch = Batch {
            run: &id,
            chat,
            after: 0,
            events: &commit.events,
            messages: &commit.messages,
            at,
            key,
        };
        self.store()
            .start_run(&batch, previous.as_ref().map(|driver| &driver.id))?;
        drop(held);
        if let Some(previous) = &previous {
            previous.retire(self);
        }
        self.driver(&id)?.drive(self)?;
        self.back_up_if_due();
        self.announce(Some(chat));
        Ok(id)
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
    fn leave_conversation(&self, team: &TeamId) -> Result<()> {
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
