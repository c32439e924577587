//! Sending a message, which joins the run at work or begins the next.

use std::{fs, path::Path};

use convene_flow::{Conversation, ResultAction, Run, Thread, UserMessage};
use convene_protocol::{
    ChatId, ChatOwner, MessageBody, Result, RunId, TeamId, Upload,
    command::{AgentRun, ChatRename, ChatSend, TeamSend},
};
use convene_store::{Batch, StoredChat};

use super::overview::output;
use crate::{Engine, WhichConversation, data::project_key, locks::Lockable, note_failure, now};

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
        let (chat, message, files) = (request.chat, request.message, request.files);
        let StoredChat { owner, folder, .. } = self.data.chat(&chat)?;
        let thread = request.thread.map(|seq| self.thread(&chat, seq));
        let thread = thread.transpose()?;
        let tell = async |mut said: UserMessage| {
            (said.thread, said.roundtable) = (thread, request.roundtable);
            self.tell(&chat, said).await
        };
        let outgoing = Outgoing { message, files };
        self.with_files(&owner, folder, outgoing, tell).await
    }

    pub async fn team_send(&self, TeamSend { id, message }: TeamSend) -> Result<RunId> {
        let (outgoing, which) = (message.as_str().into(), WhichConversation::Continue);
        self.team_start(&id, outgoing, which, None).await
    }

    /// `folder` is the project, in the place of the team's usual one.
    pub async fn team_start(
        &self,
        id: &TeamId,
        outgoing: Outgoing,
        which: WhichConversation,
        folder: Option<&Path>,
    ) -> Result<RunId> {
        self.data.team(id)?;
        let owner = ChatOwner::Team { id: id.clone() };
        let (folder, store) = (folder.map(project_key), self.store());
        let tell = async |said| {
            let _held = self.locks.chats(&owner).await;
            let fits =
                |chat: &StoredChat| !chat.archived && (folder.is_none() || chat.folder == folder);
            let found = match which {
                WhichConversation::New => None,
                WhichConversation::Continue => store.chats_of(&owner)?.into_iter().find(fits),
            };
            let mut chat = found.map_or_else(|| store.next_chat(&owner), Ok)?;
            chat.folder = folder.clone().or(chat.folder);
            self.send(&chat, said, None).await
        };
        let project = match (&folder, which) {
            (None, WhichConversation::Continue) => {
                store.current_chat(&owner)?.and_then(|it| it.folder)
            }
            _ => folder.clone(),
        };
        self.with_files(&owner, project, outgoing, tell).await
    }

    pub async fn agent_run(&self, request: AgentRun) -> Result<RunId> {
        let (message, key) = (request.message, request.key);
        let owner = ChatOwner::Agent { id: request.agent };
        let _held = self.locks.chats(&owner).await;
        let chat = self.data.current_chat(&owner)?;
        match self.store().run_of_key(&chat.id, &key)? {
            Some(run) => Ok(run),
            None => self.send(&chat, message.as_str().into(), Some(&key)).await,
        }
    }

    pub(super) async fn send_action(
        &self,
        chat: &ChatId,
        text: String,
        action: ResultAction,
    ) -> Result<RunId> {
        let said = UserMessage {
            text,
            action: Some(action),
            ..UserMessage::default()
        };
        self.tell(chat, said).await
    }

    pub(super) async fn tell(&self, chat: &ChatId, said: UserMessage) -> Result<RunId> {
        let _held = self.locks.chats(&self.data.chat(chat)?.owner).await;
        self.send(&self.data.chat(chat)?, said, None).await
    }

    /// Takes in the files, and the issues that the message points to, and keeps none of them if `tell` refuses it.
    /// With no `folder`, the project is the team's usual one.
    async fn with_files<F: Future<Output = Result<RunId>>>(
        &self,
        owner: &ChatOwner,
        folder: Option<String>,
        Outgoing { message, files }: Outgoing,
        tell: impl FnOnce(UserMessage) -> F,
    ) -> Result<RunId> {
        let (mut said, mut title) = (UserMessage::from(message.as_str()), None);
        if let ChatOwner::Team { id } = owner
            && let Some(folder) = folder.or(self.data.team(id)?.settings.folder)
        {
            title = self.attach_issues(&folder, &mut said).await?;
        }
        let received = self.receive(files).await;
        let received = received.map(|files| drop(said.attachments.splice(..0, files)));
        let kept = Vec::from_iter(said.attachments.iter().map(|it| it.attachment.clone()));
        let sent = async {
            received?;
            if kept.iter().any(|it| it.image_type.is_some()) {
                self.learn_about_models(owner).await?;
            }
            tell(said).await
        };
        let sent = sent.await;
        for file in kept.iter().filter(|_| sent.is_err()) {
            note_failure(fs::remove_file(self.data.image_path(file)?));
        }
        if let (Ok(run), Some(title)) = (&sent, title) {
            let chat = self.data.chat(&self.runs.driver(run)?.chat)?;
            if chat.title.is_none() && self.store().runs_of_chat(&chat.id)?.len() == 1 {
                let chat = chat.id;
                self.chat_rename(ChatRename { chat, title }).await?;
            }
        }
        sent
    }

    /// A thread has no branches: an answer to a message in one joins that one.
    fn thread(&self, chat: &ChatId, seq: u64) -> Result<Thread> {
        let message = self.store().message(chat, seq)?;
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
    async fn send(
        &self,
        stored: &StoredChat,
        mut said: UserMessage,
        key: Option<&str>,
    ) -> Result<RunId> {
        let chat = &stored.id;
        let secrets = self.keys.secrets()?;
        secrets.redact(&mut said.text);
        if let Some(ResultAction::Answer { task, .. }) = &mut said.action {
            secrets.redact(&mut task.brief);
        }
        let previous = self.runs.latest_in(chat)?;
        let mut held = None;
        if let Some(driver) = &previous {
            let both = (driver.decision_lock.lock().await, driver.claim().await?);
            if driver.say(&held.insert(both).1, &said, key)? {
                self.data.bring_back(stored)?;
                self.store().enter_chat(stored)?;
                self.data.announce(None);
                return Ok(driver.id.clone());
            }
        }
        let mut setup = self.setup_in(stored)?;
        let folder = setup.settings.folder.clone();
        let project = Lockable::Folder(folder.clone().unwrap_or_default());
        let _project = self.locks.hold(project).await;
        let mut conversation = match &previous {
            Some(driver) => driver.read(|run| run.hand_on(&mut setup))?,
            None => Conversation::default(),
        };
        conversation.keep_boards(|run| self.data.boards.exists(run));
        let (id, at) = (setup.id.clone(), now());
        let (run, commit) = Run::start(setup, conversation, said, at)?;
        // Nothing is stored for a message that is refused.
        self.data.bring_back(stored)?;
        self.store().enter_chat(&StoredChat {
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
        self.store()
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
