//! Conversations and their messages.

use convene_protocol::{AgentId, ChatId, Handle, Message, Result, RunId, TeamId};
use rusqlite::{Row, params};

use crate::{Store, id, json};

/// Where one of a team's conversations is.
#[derive(Clone, Debug, PartialEq)]
pub struct TeamChat {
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

const CONVERSATIONS: &str = "SELECT id, number, folder FROM chats WHERE team = ? ORDER BY seq DESC";
const MESSAGES: &str = "SELECT seq, run, at, body FROM messages";
pub(crate) const LAST_SEQ: u64 = i64::MAX.unsigned_abs();

impl Store {
    /// The current one.
    pub fn conversation(&self, team: &TeamId) -> Result<Option<TeamChat>> {
        self.first(
            &format!("{CONVERSATIONS} LIMIT 1"),
            [team.as_str()],
            conversation,
        )
    }

    /// The current one first.
    pub fn conversations(&self, team: &TeamId) -> Result<Vec<TeamChat>> {
        self.all(CONVERSATIONS, [team.as_str()], conversation)
    }

    pub fn make_current(&self, chat: &ChatId) -> Result<()> {
        let sql = "UPDATE chats SET seq = (SELECT max(seq) + 1 FROM chats) WHERE id = ?";
        self.write(|db| db.execute(sql, [chat.as_str()]).map(drop))
    }

    /// The runs that have applied something, whether or not it was undone since. Latest first.
    pub fn runs_that_applied(&self, chat: &ChatId) -> Result<Vec<RunId>> {
        let sql = "SELECT run FROM messages INDEXED BY applies_of_chat
                   WHERE chat = ? AND body ->> '$.notice.code' = 'applied' GROUP BY run ORDER BY max(seq) DESC";
        self.all(sql, [chat.as_str()], |row| id(row, 0))
    }

    /// Makes the conversation, or changes its folder.
    pub fn save_conversation(
        &self,
        team: &TeamId,
        chat: &ChatId,
        folder: Option<&str>,
    ) -> Result<()> {
        let sql = "INSERT INTO chats (id, team, folder, number)
                   VALUES (?1, ?2, ?3, (SELECT count(*) + 1 FROM chats WHERE team = ?2))
                   ON CONFLICT (id) DO UPDATE SET folder = excluded.folder";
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
        self.page("chat", chat.as_str(), page, limit)
    }

    /// Oldest first.
    pub fn messages_of_run(&self, run: &RunId, page: Page, limit: u32) -> Result<Vec<Message>> {
        self.page("run", run.as_str(), page, limit)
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
        let place = chat.map_or("", |_| "AND chat = ?2");
        let sql = format!("{MESSAGES} WHERE speaker = ?1 {place} ORDER BY seq DESC LIMIT ?3");
        self.all(
            &sql,
            params![agent.as_str(), chat.map(ChatId::as_str), limit],
            message,
        )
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

fn conversation(row: &Row) -> rusqlite::Result<TeamChat> {
    Ok(TeamChat {
        chat: id(row, 0)?,
        number: row.get(1)?,
        folder: row.get(2)?,
    })
}
