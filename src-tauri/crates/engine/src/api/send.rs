//! Sending a message, which joins the run at work or begins the next.

use std::{fs, path::Path};

use convene_flow::{Conversation, Run, Said, Setup, Thread};
use convene_protocol::{
    Addressee, AgentId, AppError, ChatId, MessageBody, Result, RunId, TeamId,
    command::{AgentRun, ChatSend, TeamSend},
};
use convene_store::{Batch, Page, TeamChat};

use super::overview::output;
use crate::{Engine, locks::Lockable, new_id, now};

/// Where a message to a team goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WhichConversation {
    New,
    Continue,
}

impl Engine {
    pub async fn chat_send(&self, request: ChatSend) -> Result<RunId> {
        self.chat_start(request, WhichConversation::Continue, None)
            .await
    }

    /// [`Self::chat_send`], with the choices of [`Self::team_start`].
    pub async fn chat_start(
        &self,
        request: ChatSend,
        which: WhichConversation,
        folder: Option<&Path>,
    ) -> Result<RunId> {
        let ChatSend {
            to,
            message,
            thread,
            files,
            roundtable,
        } = request;
        let thread = thread.map(|seq| self.thread(&to, seq)).transpose()?;
        let attachments = self.receive(files).await?;
        let images = attachments
            .iter()
            .filter(|it| it.attachment.image_type.is_some());
        let images = images
            .map(|it| self.data.image_path(&it.attachment))
            .collect::<Result<Vec<_>>>()?;
        if !images.is_empty() {
            self.runners.learn_about_models(&to).await;
        }
        let said = Said {
            text: message,
            thread,
            attachments,
            roundtable,
        };
        let sent = match &to {
            Addressee::Team { id } => self.tell_team(id, said, which, folder).await,
            Addressee::Agent { id } => self.tell_agent(id, said, None).await,
        };
        if sent.is_err() {
            images
                .iter()
                .map(fs::remove_file)
                .for_each(super::note_failure);
        }
        sent
    }

    /// A thread has no branches: an answer to a message in one joins that one.
    fn thread(&self, to: &Addressee, seq: u64) -> Result<Thread> {
        let chat = match to {
            Addressee::Team { id } => self.data.conversation(&self.data.team(id)?.id)?.chat,
            Addressee::Agent { id } => ChatId::personal(id),
        };
        let found = self
            .data
            .store
            .messages(&chat, Page::After(seq.saturating_sub(1)), 1)?
            .pop();
        let message = found
            .filter(|message| message.seq == seq)
            .ok_or(AppError::MessageNotFound)?;
        let (root, typed) = match &message.body {
            MessageBody::User { thread, text, .. } => (*thread, Some(text.clone())),
            MessageBody::Reply { thread, .. } => (*thread, None),
            _ => (None, None),
        };
        Ok(Thread {
            root: root.unwrap_or(seq),
            author: message.body.speaker().map(|speaker| speaker.handle.clone()),
            quote: typed.or_else(|| output(&message)).unwrap_or_default(),
        })
    }

    pub async fn team_send(&self, TeamSend { id, message }: TeamSend) -> Result<RunId> {
        self.team_start(&id, &message, WhichConversation::Continue, None)
            .await
    }

    /// Sends a message. `folder` takes the place of the team's for the rest of the conversation.
    pub async fn team_start(
        &self,
        id: &TeamId,
        message: &str,
        which: WhichConversation,
        folder: Option<&Path>,
    ) -> Result<RunId> {
        self.tell_team(id, message.into(), which, folder).await
    }

    async fn tell_team(
        &self,
        id: &TeamId,
        said: Said,
        which: WhichConversation,
        folder: Option<&Path>,
    ) -> Result<RunId> {
        let team = self.data.team(id)?;
        let _held = self.locks.hold(Lockable::Team(id.clone())).await;
        let folder = folder.map(|folder| folder.display().to_string());
        let current = self.data.store.conversation(id)?;
        let conversation = match (which, current) {
            (WhichConversation::Continue, Some(current)) => TeamChat {
                folder: folder.or(current.folder),
                ..current
            },
            _ => TeamChat {
                chat: new_id(),
                number: u32::try_from(self.data.store.conversations(id)?.len() + 1)
                    .map_err(crate::internal)?,
                // A team file's folder can be wherever it was last run, and this conversation stays.
                folder: folder.or(team.settings.folder.clone()),
            },
        };
        // Nothing is left or stored for a message that is refused.
        let enter = async {
            if which == WhichConversation::New {
                self.leave_conversation(id).await?;
            }
            self.data.bring_back(id)?;
            self.data.store.save_conversation(
                id,
                &conversation.chat,
                conversation.folder.as_deref(),
            )
        };
        self.send(
            &conversation.chat,
            said,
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
        self.tell_agent(&agent, message.as_str().into(), Some(&key))
            .await
    }

    async fn tell_agent(&self, agent: &AgentId, said: Said, key: Option<&str>) -> Result<RunId> {
        let agent = self.data.agent(agent)?;
        let _held = self.locks.hold(Lockable::Agent(agent.id.clone())).await;
        let chat = self.data.store.personal_chat(&agent.id)?;
        match key
            .map(|key| self.data.store.run_of_key(&chat, key))
            .transpose()?
            .flatten()
        {
            Some(run) => Ok(run),
            None => {
                self.send(
                    &chat,
                    said,
                    key,
                    || self.personal_setup(agent, &chat),
                    async { Ok(()) },
                )
                .await
            }
        }
    }

    /// Adds the message to the chat's run if that is at work, and otherwise begins the next.
    async fn send(
        &self,
        chat: &ChatId,
        mut said: Said,
        key: Option<&str>,
        setup: impl FnOnce() -> Result<Setup>,
        before_storing: impl Future<Output = Result<()>>,
    ) -> Result<RunId> {
        self.keys.secrets()?.redact(&mut said.text);
        let previous = self.runs.latest_in(chat)?;
        let mut held = None;
        if let Some(driver) = &previous {
            let both = (driver.decision_lock.lock().await, driver.claim().await?);
            if driver.say(&held.insert(both).1, &said, key)? {
                return Ok(driver.id.clone());
            }
        }
        let mut setup = setup()?;
        let folder = setup.settings.folder.clone().unwrap_or_default();
        let _folder = self.locks.hold(Lockable::Folder(folder)).await;
        let mut conversation = match &previous {
            Some(driver) => driver.read(|run| run.hand_on(&mut setup))??,
            None => Conversation::default(),
        };
        conversation.keep_boards(|run| self.data.boards.exists(run));
        let (id, at) = (setup.id.clone(), now());
        let (run, commit) = Run::start(setup, conversation, said, at)?;
        before_storing.await?;
        self.data.boards.update(&run, &commit.board_files)?;
        let batch = Batch {
            run: &id,
            chat,
            after: 0,
            events: &commit.events,
            messages: &commit.messages,
            at,
            key,
        };
        self.data
            .store
            .start_run(&batch, previous.as_ref().map(|driver| &driver.id))?;
        drop(held);
        if let Some(previous) = &previous {
            previous.retire();
        }
        self.runs.driver(&id)?.drive().await?;
        self.data.back_up_if_due();
        self.data.announce(Some(chat));
        Ok(id)
    }
}
