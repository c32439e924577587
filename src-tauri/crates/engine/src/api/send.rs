//! Sending a message, which joins the run at work or begins the next.

use std::{fs, path::Path};

use convene_flow::{Conversation, Errand, Run, Said, Thread};
use convene_protocol::{
    ChatId, ChatOwner, MessageBody, Result, RunId, TeamId, Upload,
    command::{AgentRun, ChatRename, ChatSend, TeamSend},
};
use convene_store::{Batch, StoredChat};

use super::overview::output;
use crate::{Engine, data::project_key, locks::Lockable, now};

/// Where a message to a team goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WhichConversation {
    New,
    /// The one that the user last began or wrote in, on the project if one is named. With none, a new one.
    Continue,
}

/// A message with its files.
#[derive(Clone, Debug, Default)]
pub struct Outgoing {
    pub message: String,
    pub files: Vec<Upload>,
}

impl From<&str> for Outgoing {
    fn from(message: &str) -> Self {
        Self {
            message: message.to_owned(),
            files: Vec::new(),
        }
    }
}

impl Engine {
    pub async fn chat_send(&self, request: ChatSend) -> Result<RunId> {
        let ChatSend {
            chat,
            message,
            thread,
            files,
            roundtable,
        } = request;
        let StoredChat { owner, folder, .. } = self.data.chat(&chat)?;
        let thread = thread.map(|seq| self.thread(&chat, seq)).transpose()?;
        let tell = async |said| {
            self.tell(
                &chat,
                Said {
                    thread,
                    roundtable,
                    ..said
                },
            )
            .await
        };
        self.with_files(&owner, folder, Outgoing { message, files }, tell)
            .await
    }

    pub async fn team_send(&self, TeamSend { id, message }: TeamSend) -> Result<RunId> {
        self.team_start(
            &id,
            message.as_str().into(),
            WhichConversation::Continue,
            None,
        )
        .await
    }

    /// `folder` is the project, in the place of the team's usual one.
    pub async fn team_start(
        &self,
        id: &TeamId,
        outgoing: Outgoing,
        which: WhichConversation,
        folder: Option<&Path>,
    ) -> Result<RunId> {
        let owner = ChatOwner::Team {
            id: self.data.team(id)?.id,
        };
        let (folder, store) = (folder.map(project_key), &self.data.store);
        let tell = async |said| {
            let _held = self.locks.hold(Lockable::Chats(owner.clone())).await;
            let fits =
                |chat: &StoredChat| !chat.archived && (folder.is_none() || chat.folder == folder);
            let found = match which {
                WhichConversation::New => None,
                WhichConversation::Continue => store.chats_of(&owner)?.into_iter().find(fits),
            };
            let chat = found.map_or_else(|| store.next_chat(&owner), Ok)?;
            self.send(
                &StoredChat {
                    folder: folder.clone().or(chat.folder),
                    ..chat
                },
                said,
                None,
            )
            .await
        };
        let project = match (&folder, which) {
            (None, WhichConversation::Continue) => {
                store.current_chat(&owner)?.and_then(|it| it.folder)
            }
            _ => folder.clone(),
        };
        self.with_files(&owner, project, outgoing, tell).await
    }

    pub async fn agent_run(
        &self,
        AgentRun {
            agent,
            message,
            key,
        }: AgentRun,
    ) -> Result<RunId> {
        let owner = ChatOwner::Agent { id: agent };
        let _held = self.locks.hold(Lockable::Chats(owner.clone())).await;
        let chat = self.data.current_chat(&owner)?;
        match self.data.store.run_of_key(&chat.id, &key)? {
            Some(run) => Ok(run),
            None => self.send(&chat, message.as_str().into(), Some(&key)).await,
        }
    }

    pub(super) async fn send_errand(
        &self,
        chat: &ChatId,
        text: String,
        errand: Errand,
    ) -> Result<RunId> {
        let said = Said {
            text,
            errand: Some(errand),
            ..Said::default()
        };
        self.tell(chat, said).await
    }

    pub(super) async fn tell(&self, chat: &ChatId, said: Said) -> Result<RunId> {
        let _held = self
            .locks
            .hold(Lockable::Chats(self.data.chat(chat)?.owner))
            .await;
        self.send(&self.data.chat(chat)?, said, None).await
    }

    /// Takes in the files, and the issues that the message points to, and keeps none of them if `tell` refuses it.
    /// With no `folder`, the project is the team's usual one.
    async fn with_files<F: Future<Output = Result<RunId>>>(
        &self,
        owner: &ChatOwner,
        folder: Option<String>,
        Outgoing { message, files }: Outgoing,
        tell: impl FnOnce(Said) -> F,
    ) -> Result<RunId> {
        let (mut said, mut title) = (Said::from(message.as_str()), None);
        if let ChatOwner::Team { id } = owner
            && let Some(folder) = folder.or(self.data.team(id)?.settings.folder)
        {
            title = self.attach_issues(&folder, &mut said).await?;
        }
        let received = self
            .receive(files)
            .await
            .map(|it| _ = said.attachments.splice(..0, it));
        let attachments = &said.attachments;
        let kept = attachments
            .iter()
            .map(|it| self.data.image_path(&it.attachment))
            .collect::<Result<Vec<_>>>()?;
        let has_images = attachments
            .iter()
            .any(|it| it.attachment.image_type.is_some());
        let sent = async {
            received?;
            if has_images {
                self.learn_about_models(owner).await?;
            }
            tell(said).await
        };
        let sent = sent.await;
        if sent.is_err() {
            kept.iter()
                .map(fs::remove_file)
                .for_each(super::note_failure);
        }
        if let (Ok(run), Some(title)) = (&sent, title) {
            let chat = self
                .data
                .chat(&self.runs.read(run, |run| run.setup().chat.clone())?)?;
            if chat.title.is_none() && self.data.store.runs_of_chat(&chat.id)?.len() == 1 {
                self.chat_rename(ChatRename {
                    chat: chat.id,
                    title,
                })
                .await?;
            }
        }
        sent
    }

    /// A thread has no branches: an answer to a message in one joins that one.
    fn thread(&self, chat: &ChatId, seq: u64) -> Result<Thread> {
        let message = self.data.store.message(chat, seq)?;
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

    /// Adds the message to the chat's run if that is at work, and otherwise begins the next.
    /// The caller holds the lock on its owner's conversations.
    async fn send(&self, stored: &StoredChat, mut said: Said, key: Option<&str>) -> Result<RunId> {
        let chat = &stored.id;
        let secrets = self.keys.secrets()?;
        secrets.redact(&mut said.text);
        if let Some(Errand::Answer { task, .. }) = &mut said.errand {
            secrets.redact(&mut task.brief);
        }
        let previous = self.runs.latest_in(chat)?;
        let mut held = None;
        if let Some(driver) = &previous {
            let both = (driver.decision_lock.lock().await, driver.claim().await?);
            if driver.say(&held.insert(both).1, &said, key)? {
                self.data.bring_back(stored)?;
                self.data.store.enter_chat(stored)?;
                self.data.announce(None);
                return Ok(driver.id.clone());
            }
        }
        let mut setup = self.setup_in(stored)?;
        let folder = setup.settings.folder.clone();
        let _folder = self
            .locks
            .hold(Lockable::Folder(folder.clone().unwrap_or_default()))
            .await;
        let mut conversation = match &previous {
            Some(driver) => driver.read(|run| run.hand_on(&mut setup))?,
            None => Conversation::default(),
        };
        conversation.keep_boards(|run| self.data.boards.exists(run));
        let (id, at) = (setup.id.clone(), now());
        let (run, commit) = Run::start(setup, conversation, said, at)?;
        // Nothing is stored for a message that is refused.
        self.data.bring_back(stored)?;
        self.data.store.enter_chat(&StoredChat {
            folder,
            ..stored.clone()
        })?;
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
