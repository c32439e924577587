//! Sending a message, which joins the run at work or begins the next.

use std::{fs, path::Path};

use convene_flow::{Carry, Run, Said, Setup, Thread};
use convene_protocol::{
    Addressee, AgentId, AppError, ChatId, MessageBody, Result, RunId, TeamId,
    command::{AgentRun, ChatSend, TeamSend},
};
use convene_store::{Batch, Page};

use super::overview::output;
use crate::{Engine, locks::Lockable, new_id, now};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conversation {
    New,
    Continue,
}

impl Engine {
    pub async fn chat_send(&self, request: ChatSend) -> Result<RunId> {
        self.chat_start(request, Conversation::Continue, None).await
    }

    /// [`Self::chat_send`], with the choices of [`Self::team_start`].
    pub async fn chat_start(
        &self,
        request: ChatSend,
        which: Conversation,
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
            .map(|it| self.image_path(&it.attachment))
            .collect::<Result<Vec<_>>>()?;
        if !images.is_empty() {
            self.learn_about_models(&to).await;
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
            Addressee::Team { id } => self.conversation(&self.team(id)?.id)?.chat,
            Addressee::Agent { id } => ChatId::personal(id),
        };
        let found = self
            .store()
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
        self.tell_team(id, message.into(), which, folder).await
    }

    async fn tell_team(
        &self,
        id: &TeamId,
        said: Said,
        which: Conversation,
        folder: Option<&Path>,
    ) -> Result<RunId> {
        let team = self.team(id)?;
        let _held = self.0.locks.hold(Lockable::Team(id.clone())).await;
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
            self.bring_back(id)?;
            self.store()
                .save_conversation(id, &conversation.chat, conversation.folder.as_deref())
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
        let agent = self.agent(agent)?;
        let _held = self.0.locks.hold(Lockable::Agent(agent.id.clone())).await;
        let chat = self.store().personal_chat(&agent.id)?;
        match key
            .map(|key| self.store().run_of_key(&chat, key))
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
        mut said: Said,
        key: Option<&str>,
        setup: impl FnOnce() -> Result<Setup>,
        before_storing: impl FnOnce() -> Result<()>,
    ) -> Result<RunId> {
        self.secrets()?.redact(&mut said.text);
        let previous = self.latest_in(chat)?;
        let mut held = None;
        if let Some(driver) = &previous {
            held = Some((driver.decision_lock.lock().await, driver.claim()?));
            if driver.say(self, &said, key)? {
                return Ok(driver.id.clone());
            }
        }
        let mut setup = setup()?;
        let folder = setup.settings.folder.clone().unwrap_or_default();
        let _folder = self.0.locks.hold(Lockable::Folder(folder)).await;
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
        if let Some(driver) = &previous {
            driver.read(self, |run| run.hand_on_branch(&mut setup))?;
        }
        let (id, at) = (setup.id.clone(), now());
        let mut carry: Carry = carry.transpose()?.unwrap_or_default();
        carry.keep_boards(|run| self.0.boards.exists(run));
        let (run, commit) = Run::start(setup, carry, said, at)?;
        before_storing()?;
        self.0.boards.update(&run, &commit.board_files)?;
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
}
