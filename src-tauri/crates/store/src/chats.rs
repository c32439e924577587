//! Conversations and their messages.

use convene_protocol::{AgentId, ChatId, Handle, Message, Result, TeamId};
use rusqlite::{Row, params};

use crate::{Store, id, json};

/// One of a team's chats.
#[derive(Clone, Debug, PartialEq)]
pub struct Conversation {
    pub chat: ChatId,
    /// Counted from 1 within its team.
    pub number: u32,
    /// Takes the place of the team's folder.
    pub folder: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub enum Page {
    /// The first messages past this one.
    After(u64),
    /// The last messages before this one, or the last of all.
    Before(Option<u64>),
}

const MESSAGES: &str = "SELECT seq, run, at, body FROM messages";
const LAST_SEQ: u64 = i64::MAX.unsigned_abs();

impl Store {
    /// The latest.
    pub fn conversation(&self, team: &TeamId) -> Result<Option<Conversation>> {
        let sql = "SELECT id, count(*) OVER (), folder FROM chats WHERE team = ? ORDER BY seq DESC LIMIT 1";
        self.first(sql, [team.as_str()], |row| {
            Ok(Conversation {
                chat: id(row, 0)?,
                number: row.get(1)?,
                folder: row.get(2)?,
            })
        })
    }

    /// Makes the conversation, or changes its folder.
    pub fn save_conversation(
        &self,
        team: &TeamId,
        chat: &ChatId,
        folder: Option<&str>,
    ) -> Result<()> {
        let sql = "INSERT INTO chats (id, team, folder) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET folder = excluded.folder";
        self.write(|db| {
            db.execute(sql, params![chat.as_str(), team.as_str(), folder])
                .map(drop)
        })
    }

    pub fn personal_chat(&self, agent: &AgentId) -> Result<ChatId> {
        let chat = ChatId::personal(agent);
        let sql = "INSERT INTO chats (id, agent) VALUES (?, ?) ON CONFLICT (id) DO NOTHING";
        self.write(|db| db.execute(sql, [chat.as_str(), agent.as_str()]))?;
        Ok(chat)
    }

    /// Oldest first.
    pub fn messages(&self, chat: &ChatId, page: Page, limit: u32) -> Result<Vec<Message>> {
        let (range, bound) = match page {
            Page::After(seq) => ("seq > ? ORDER BY seq", seq),
            Page::Before(seq) => ("seq < ? ORDER BY seq DESC", seq.unwrap_or(LAST_SEQ)),
        };
        let sql = format!("{MESSAGES} WHERE chat = ? AND {range} LIMIT ?");
        let mut messages = self.all(
            &sql,
            params![chat.as_str(), bound.min(LAST_SEQ), limit],
            message,
        )?;
        messages.sort_by_key(|message| message.seq);
        Ok(messages)
    }

    /// Oldest first.
    pub fn reports(&self, chat: &ChatId) -> Result<Vec<Message>> {
        self.all(
            &format!("{MESSAGES} WHERE chat = ? AND body ->> 'type' = 'report' ORDER BY seq"),
            [chat.as_str()],
            message,
        )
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
        let sql = format!(
            "{MESSAGES} WHERE speaker = ?1 AND (?2 IS NULL OR chat = ?2) ORDER BY seq DESC LIMIT ?3"
        );
        self.all(
            &sql,
            params![agent.as_str(), chat.map(ChatId::as_str), limit],
            message,
        )
    }
}

fn message(row: &Row) -> rusqlite::Result<Message> {
    Ok(Message {
        seq: row.get(0)?,
        run: id(row, 1)?,
        at: row.get(2)?,
        body: json(row, 3)?,
    })
}
