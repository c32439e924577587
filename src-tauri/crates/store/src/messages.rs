//! Conversations' messages.

use convene_protocol::{AgentId, AppError, ChatId, Handle, Message, Result, RunId, Timestamp};
use rusqlite::{Row, params};

use crate::{Store, id, json};

#[derive(Clone, Copy, Debug)]
pub enum Page {
    /// The first messages past this one.
    After(u64),
    /// The last messages before this one, or the last of all.
    Before(Option<u64>),
}

impl Page {
    pub fn of(after: Option<u64>, before: Option<u64>) -> Self {
        after.map_or(Self::Before(before), Self::After)
    }
}

/// A copy goes by the run of its original while that is there, which has the turns behind it.
const MESSAGES: &str = "SELECT seq, coalesce((SELECT run FROM messages AS first WHERE first.seq = messages.origin), run),
    at, body FROM messages";
pub(crate) const LAST_SEQ: u64 = i64::MAX.unsigned_abs();

impl Store {
    /// The runs that have applied something, whether or not it was undone since. Latest first.
    pub fn runs_that_applied(&self, chat: &ChatId) -> Result<Vec<RunId>> {
        let sql = "SELECT run FROM messages INDEXED BY applies_of_chat
                   WHERE chat = ? AND body ->> '$.notice.code' = 'applied' GROUP BY run ORDER BY max(seq) DESC";
        self.texts(sql, [chat.as_str()])
    }

    pub fn message(&self, chat: &ChatId, seq: u64) -> Result<Message> {
        let sql = format!("{MESSAGES} WHERE chat = ? AND seq = ?");
        let found = self.first(&sql, params![chat.as_str(), seq.min(LAST_SEQ)], message)?;
        found.ok_or(AppError::MessageNotFound.into())
    }

    /// Oldest first.
    pub fn messages(&self, chat: &ChatId, page: Page, limit: u32) -> Result<Vec<Message>> {
        self.page("chat", chat.as_str(), page, limit)
    }

    /// Oldest first.
    pub fn messages_of_run(&self, run: &RunId, page: Page, limit: u32) -> Result<Vec<Message>> {
        self.page("run", run.as_str(), page, limit)
    }

    /// Oldest first.
    pub fn all_of_run(&self, run: &RunId) -> Result<Vec<Message>> {
        self.messages_of_run(run, Page::After(0), u32::MAX)
    }

    fn page(&self, column: &str, id: &str, page: Page, limit: u32) -> Result<Vec<Message>> {
        let (range, bound) = match page {
            Page::After(seq) => ("seq > ? ORDER BY seq", seq),
            Page::Before(seq) => ("seq < ? ORDER BY seq DESC", seq.unwrap_or(LAST_SEQ)),
        };
        let sql = format!("{MESSAGES} WHERE {column} = ? AND {range} LIMIT ?");
        let mut messages = self.all(&sql, params![id, bound.min(LAST_SEQ), limit], message)?;
        messages.sort_by_key(|message| message.seq);
        Ok(messages)
    }

    pub fn first_of_user(&self, chat: &ChatId) -> Result<Option<Message>> {
        let sql =
            format!("{MESSAGES} WHERE chat = ? AND body ->> 'type' = 'user' ORDER BY seq LIMIT 1");
        self.first(&sql, [chat.as_str()], message)
    }

    /// The time of its latest message.
    pub fn last_active(&self, chat: &ChatId) -> Result<Option<Timestamp>> {
        let sql = "SELECT at FROM messages WHERE chat = ? ORDER BY seq DESC LIMIT 1";
        self.first(sql, [chat.as_str()], |row| row.get(0))
    }

    /// Oldest first.
    pub fn reports(&self, chat: &ChatId) -> Result<Vec<Message>> {
        let sql = format!("{MESSAGES} WHERE chat = ? AND body ->> 'type' = 'report' ORDER BY seq");
        self.all(&sql, [chat.as_str()], message)
    }

    /// The latest report that this member has reviewed.
    pub fn reviewed_by(&self, reviewer: &Handle, chat: &ChatId) -> Result<Option<Message>> {
        let sql = format!(
            "{MESSAGES} WHERE chat = ? AND body ->> '$.checked.evidence.review.reviewer' = ? ORDER BY seq DESC LIMIT 1"
        );
        self.first(&sql, [chat.as_str(), reviewer.as_str()], message)
    }

    /// An agent's latest messages, newest first: in one chat, or in any.
    pub fn said_by(
        &self,
        agent: &AgentId,
        chat: Option<&ChatId>,
        limit: u32,
    ) -> Result<Vec<Message>> {
        let place = chat.map_or("", |_| "AND chat = ?2");
        let sql = format!("{MESSAGES} WHERE speaker = ?1 {place} ORDER BY seq DESC LIMIT ?3");
        let chat = chat.map(ChatId::as_str);
        self.all(&sql, (agent.as_str(), chat, limit), message)
    }
}

pub(crate) fn message(row: &Row) -> rusqlite::Result<Message> {
    Ok(Message {
        seq: row.get(0)?,
        run: id(row, 1)?,
        at: row.get(2)?,
        body: json(row, 3)?,
    })
}
