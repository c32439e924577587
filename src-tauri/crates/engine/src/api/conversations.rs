//! Beginning, listing and filing conversations.

use convene_flow::{Input, Run};
use convene_protocol::{
    BoundTeam, ChatId, ChatOwner, ConversationCard, Message, MessageBody, Need, Outcome, Overlap,
    Phase, Result, RunStatus,
    command::{
        AgentChat, AgentNewChat, ChatArchive, ChatCard, ChatOverlaps, ChatPin, ChatRename,
        Conversations, TeamNewConversation,
    },
    text::{clip, one_line},
};
use convene_store::StoredChat;

use super::chat::unless_driven_elsewhere;
use crate::Engine;

const TITLE_CHARS: usize = 200;

impl Engine {
    pub async fn team_new_conversation(&self, request: TeamNewConversation) -> Result<BoundTeam> {
        let TeamNewConversation { id, folder } = request;
        let team = self.data.team(&id)?;
        let folder = folder.map(|it| self.project_folder(&it)).transpose()?;
        let chat = self.new_chat(&ChatOwner::Team { id }, folder).await?;
        self.bound(team, &chat)
    }

    pub async fn agent_chat(&self, AgentChat { id }: AgentChat) -> Result<ChatId> {
        Ok(self.data.current_chat(&ChatOwner::Agent { id })?.id)
    }

    pub async fn agent_new_chat(&self, AgentNewChat { id }: AgentNewChat) -> Result<ChatId> {
        self.data.agent(&id)?;
        Ok(self.new_chat(&ChatOwner::Agent { id }, None).await?.id)
    }

    /// One in which nothing has been said is new still, and keeps its draft.
    pub(super) async fn new_chat(
        &self,
        owner: &ChatOwner,
        folder: Option<String>,
    ) -> Result<StoredChat> {
        let _held = self.locks.chats(owner).await;
        let chats = self.store().chats_of(owner)?;
        let unused = chats.into_iter().find(|it| it.version == 0);
        let chat = unused.map_or_else(|| self.store().next_chat(owner), Ok)?;
        let chat = StoredChat { folder, ..chat };
        self.store().enter_chat(&chat)?;
        self.data.announce(Some(&chat.id));
        Ok(chat)
    }

    pub async fn conversations(&self, request: Conversations) -> Result<Vec<ConversationCard>> {
        let chats = self
            .store()
            .chats(&request.filter, request.archived, request.limit)?;
        let cards = chats.into_iter().map(|chat| self.conversation_card(chat));
        cards.collect()
    }

    pub async fn chat_card(&self, ChatCard { chat }: ChatCard) -> Result<ConversationCard> {
        self.conversation_card(self.data.chat(&chat)?)
    }

    pub(super) fn conversation_card(&self, chat: StoredChat) -> Result<ConversationCard> {
        Ok(ConversationCard {
            usage: Some(self.store().usage_of_chat(&chat.id)?),
            ..self.card_without_usage(chat)?
        })
    }

    pub(super) fn card_without_usage(&self, chat: StoredChat) -> Result<ConversationCard> {
        let (store, id) = (self.store(), &chat.id);
        Ok(ConversationCard {
            name: self.data.name_of(&chat.owner)?,
            title: self.title_of_chat(&chat)?,
            run: store.latest_run(id)?,
            status: self.status_of(id),
            usage: None,
            last_active: store.last_active(id)?,
            chat: chat.id,
            owner: chat.owner,
            folder: chat.folder,
            pinned: chat.pinned,
            archived: chat.archived,
        })
    }

    pub(super) fn title_of_chat(&self, chat: &StoredChat) -> Result<String> {
        match &chat.title {
            Some(title) => Ok(title.clone()),
            None => Ok(title(self.store().first_of_user(&chat.id)?)),
        }
    }

    /// The status of the chat's latest run. A log that cannot be read shows as that, and no other card suffers.
    pub(super) fn status_of(&self, chat: &ChatId) -> Option<RunStatus> {
        let latest = self.runs.latest_in(chat);
        let status = latest.and_then(|it| it.map(|driver| driver.status()).transpose());
        status.unwrap_or_else(|error| {
            Some(RunStatus {
                phase: Phase::Discuss,
                outcome: Some(Outcome::Incomplete),
                need: Some(Need::Retry { error }),
                goal: String::new(),
                tasks_succeeded: 0,
                tasks_total: 0,
                verdict: None,
                unapplied: false,
            })
        })
    }

    pub async fn chat_rename(&self, ChatRename { chat, title }: ChatRename) -> Result<()> {
        let mut title = one_line(&title);
        convene_process::user_env::load().await;
        self.keys.secrets()?.redact(&mut title);
        let title = Some(clip(&title, TITLE_CHARS)).filter(|it| !it.is_empty());
        self.data.chat(&chat)?;
        self.store().rename_chat(&chat, title.as_deref())?;
        self.data.announce(Some(&chat));
        Ok(())
    }

    pub async fn chat_pin(&self, ChatPin { chat, pinned }: ChatPin) -> Result<()> {
        self.store().pin_chat(&self.data.chat(&chat)?.id, pinned)?;
        self.data.announce(Some(&chat));
        Ok(())
    }

    pub async fn chat_archive(&self, ChatArchive { chat, archived }: ChatArchive) -> Result<()> {
        let stored = self.data.chat(&chat)?;
        let _held = self.locks.chats(&stored.owner).await;
        if archived {
            self.stop_chat(&chat).await?;
            self.store().archive_chat(&chat, true)?;
        } else {
            self.data.bring_back(&stored)?;
        }
        self.data.announce(Some(&chat));
        Ok(())
    }

    /// What is archived must not go on spending out of sight. Another process still shows its own.
    pub(super) async fn stop_chat(&self, chat: &ChatId) -> Result<()> {
        self.trials.stop(chat).await;
        match self.runs.latest_in(chat)? {
            Some(driver) => unless_driven_elsewhere(driver.submit(Input::Stop).await),
            None => Ok(()),
        }
    }

    pub async fn chat_overlaps(&self, ChatOverlaps { chat }: ChatOverlaps) -> Result<Vec<Overlap>> {
        let folder = self.data.chat(&chat)?.folder;
        let mut others = self.store().open_chats()?;
        others.retain(|other| other.id != chat && folder.is_some() && other.folder == folder);
        let Some(own) = self.runs.latest_in(&chat)?.filter(|_| !others.is_empty()) else {
            return Ok(Vec::new());
        };
        // Two runs' locks are never held at once.
        let (own, mut overlaps) = (own.read(Run::footprint)?, Vec::new());
        for other in others {
            // One whose log cannot be read says so on its own card.
            let Ok(Some(theirs)) = self.runs.latest_in(&other.id) else {
                continue;
            };
            let paths = own.overlap(&theirs.read(Run::footprint)?);
            if !paths.is_empty() {
                overlaps.push(Overlap {
                    title: self.title_of_chat(&other)?,
                    chat: other.id,
                    paths,
                });
            }
        }
        Ok(overlaps)
    }
}

/// The title of what began with this message.
pub(super) fn title(first: Option<Message>) -> String {
    let Some(MessageBody::User {
        text, attachments, ..
    }) = first.map(|message| message.body)
    else {
        return String::new();
    };
    let file = attachments.first().filter(|_| text.is_empty());
    let line = one_line(file.map_or(&text, |file| &file.name));
    line.chars().take(TITLE_CHARS).collect()
}
