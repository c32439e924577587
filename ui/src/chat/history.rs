//! The stretch of a chat's messages that is held, which stays short however long the chat is.

use convene_protocol::{
    ChatId, Message, Result, RunId, TurnId,
    command::{ChatHistory, RunHistory},
};
use leptos::prelude::*;

use crate::bridge::call;

/// Messages that a chat opens with: a few screens.
const FIRST: u32 = 40;
/// Messages read at a time.
const PAGE: u32 = 100;
/// Messages held at most.
const MOST: usize = 3 * PAGE as usize;

#[derive(Clone)]
pub enum Source {
    Chat(ChatId),
    Run(RunId),
}

#[derive(Clone, Copy)]
pub struct History {
    source: StoredValue<Source>,
    /// Oldest first, with none left out between them. `None` until the first page has been read.
    pub messages: RwSignal<Option<Vec<Message>>>,
    pub has_earlier: RwSignal<bool>,
    pub has_later: RwSignal<bool>,
}

fn is_full(page: &[Message]) -> bool {
    page.len() == PAGE as usize
}

fn ended_turns(page: &[Message]) -> Vec<TurnId> {
    let turns = page.iter().filter_map(|message| message.body.turn());
    turns.cloned().collect()
}

impl History {
    pub fn new(source: Source) -> Self {
        Self {
            source: StoredValue::new(source),
            messages: RwSignal::default(),
            has_earlier: RwSignal::default(),
            has_later: RwSignal::default(),
        }
    }

    /// Nothing once the view has closed.
    async fn read(
        self,
        after: Option<u64>,
        before: Option<u64>,
        limit: u32,
    ) -> Result<Vec<Message>> {
        match self.source.try_get_value() {
            Some(Source::Chat(chat)) => {
                call(ChatHistory {
                    chat,
                    after,
                    before,
                    limit,
                })
                .await
            }
            Some(Source::Run(run)) => {
                call(RunHistory {
                    run,
                    after,
                    before,
                    limit,
                })
                .await
            }
            None => Ok(Vec::new()),
        }
    }

    fn held<T: Default>(self, pick: impl FnOnce(&[Message]) -> T) -> T {
        let picked = self
            .messages
            .try_with_untracked(|all| all.as_deref().map(pick));
        picked.flatten().unwrap_or_default()
    }

    fn first_seq(self) -> Option<u64> {
        self.held(|all| all.first().map(|message| message.seq))
    }

    fn last_seq(self) -> Option<u64> {
        self.held(|all| all.last().map(|message| message.seq))
    }

    fn is_at_end(self) -> bool {
        self.has_later.try_get_untracked() == Some(false)
    }

    pub fn is_unread(self) -> bool {
        self.messages.try_with_untracked(Option::is_none) == Some(true)
    }

    /// One message, held or not.
    pub async fn find(self, seq: u64) -> Result<Option<Message>> {
        if let Some(held) = self.held(|all| all.iter().find(|it| it.seq == seq).cloned()) {
            return Ok(Some(held));
        }
        let mut page = self.read(Some(seq.saturating_sub(1)), None, 1).await?;
        Ok(page.pop().filter(|message| message.seq == seq))
    }

    /// Those that are `wanted` from `first` on, without moving what is held.
    pub async fn collect(
        self,
        first: u64,
        wanted: impl Fn(&Message) -> bool,
    ) -> Result<Vec<Message>> {
        let (mut found, mut after) = (Vec::new(), Some(first.saturating_sub(1)));
        while after.is_some() {
            let page = self.read(after, None, PAGE).await?;
            after = page.last().filter(|_| is_full(&page)).map(|last| last.seq);
            found.extend(page.into_iter().filter(&wanted));
        }
        Ok(found)
    }

    /// Takes in what is new, and says which turns that ends.
    pub async fn catch_up(self, following: RwSignal<bool>) -> Result<Vec<TurnId>> {
        if !self.is_at_end() {
            return Ok(Vec::new());
        }
        let Some(last) = self.last_seq() else {
            return self.read_latest().await;
        };
        let page = self.read(Some(last), None, PAGE).await?;
        let following = following.try_get_untracked() == Some(true);
        if following && is_full(&page) {
            return self.read_latest().await;
        }
        let ended = ended_turns(&page);
        if !following && self.held(<[_]>::len) + page.len() > MOST {
            // Making room would take away what the user is reading.
            self.has_later.try_set(true);
        } else if !page.is_empty() {
            self.append(last, page);
        }
        Ok(ended)
    }

    pub async fn read_latest(self) -> Result<Vec<TurnId>> {
        let page = self.read(None, None, FIRST).await?;
        let ended = ended_turns(&page);
        self.has_earlier.try_set(page.len() == FIRST as usize);
        self.has_later.try_set(false);
        self.messages.try_set(Some(page));
        Ok(ended)
    }

    /// Begins at the message `seq`, with some of what led to it.
    pub async fn read_around(self, seq: u64) -> Result<()> {
        const BEFORE: u32 = PAGE / 4;
        let mut messages = self.read(None, Some(seq), BEFORE).await?;
        let rest = self.read(Some(seq.saturating_sub(1)), None, PAGE).await?;
        self.has_earlier.try_set(messages.len() == BEFORE as usize);
        self.has_later.try_set(is_full(&rest));
        messages.extend(rest);
        self.messages.try_set(Some(messages));
        Ok(())
    }

    pub async fn read_earlier(self) -> Result<()> {
        let before = self.first_seq();
        let page = self.read(None, before, PAGE).await?;
        if self.first_seq() != before {
            return Ok(());
        }
        self.has_earlier.try_set(is_full(&page));
        self.messages.try_update(|all| {
            let all = all.get_or_insert_default();
            all.splice(..0, page);
            if all.len() > MOST {
                all.truncate(MOST);
                self.has_later.set(true);
            }
        });
        Ok(())
    }

    pub async fn read_later(self) -> Result<()> {
        if let Some(last) = self.last_seq() {
            let page = self.read(Some(last), None, PAGE).await?;
            self.append(last, page);
        }
        Ok(())
    }

    /// `page` follows the message `after`, and what is held may have moved since it was asked for.
    fn append(self, after: u64, page: Vec<Message>) {
        let Some(last) = self.last_seq().filter(|last| *last >= after) else {
            return;
        };
        self.has_later.set(is_full(&page));
        self.messages.update(|all| {
            let all = all.get_or_insert_default();
            all.extend(page.into_iter().filter(|message| message.seq > last));
            if all.len() > MOST {
                all.drain(..all.len() - MOST);
                self.has_earlier.set(true);
            }
        });
    }
}
