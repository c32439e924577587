//! Conversations that begin as a copy of another's past.

use std::collections::HashMap;

use convene_protocol::{
    AgentId, ChatId, MessageBody, Notice, Result, RunId, SessionKey, StoredStep, Usage,
};
use rusqlite::params;
use serde::Serialize;

use crate::{Batch, Json, Store, StoredChat, chats, id, json, runs};

/// A message's place in the conversation in which it was first written.
pub struct Position {
    pub chat: ChatId,
    pub seq: u64,
    pub run: RunId,
    /// How many events the run had before it.
    pub length: u64,
}

/// A new conversation. Its first run holds the copies, so that they stay when the old one is deleted.
pub struct Fork<'a, E> {
    pub chat: &'a StoredChat,
    /// The messages before this one are copied.
    pub from: &'a Position,
    /// What each agent remembers. It has been paid for, and so costs nothing here.
    pub sessions: &'a [(AgentId, SessionKey, Vec<StoredStep>)],
    pub first: &'a Batch<'a, E>,
    /// What it begins its count with.
    pub spent: Usage,
}

impl Store {
    /// `None` also for a copy whose original has been deleted.
    pub fn position(&self, chat: &ChatId, seq: u64) -> Result<Option<Position>> {
        let sql = "SELECT chat, seq, run, place FROM messages WHERE place IS NOT NULL
            AND seq = (SELECT coalesce(origin, seq) FROM messages WHERE chat = ? AND seq = ?)";
        self.first(sql, params![chat.as_str(), seq], |row| {
            Ok(Position {
                chat: id(row, 0)?,
                seq: row.get(1)?,
                run: id(row, 2)?,
                length: row.get(3)?,
            })
        })
    }

    pub fn fork<E: Serialize>(&self, fork: &Fork<E>) -> Result<()> {
        let (run, new, from) = (fork.first.run.as_str(), fork.chat.id.as_str(), fork.from);
        self.write(|db| {
            chats::enter(db, fork.chat)?;
            db.execute("UPDATE chats SET spent_before = ? WHERE id = ?", params![Json(fork.spent), new])?;
            db.execute("INSERT INTO runs (id, chat) VALUES (?, ?)", [run, new])?;
            let mut earlier = db.prepare("SELECT seq, body FROM messages WHERE chat = ? AND seq < ? ORDER BY seq")?;
            let mut earlier = earlier.query(params![from.chat.as_str(), from.seq])?;
            let mut copy = db.prepare(
                "INSERT INTO messages (chat, run, speaker, at, body, origin)
                 SELECT ?, ?, speaker, at, ?, coalesce(origin, seq) FROM messages WHERE seq = ?",
            )?;
            let mut copies = HashMap::new();
            while let Some(row) = earlier.next()? {
                let (seq, mut body): (u64, _) = (row.get(0)?, json(row, 1)?);
                if body == (MessageBody::Notice { notice: Notice::Rewound }) {
                    continue;
                }
                if let MessageBody::User { thread, .. } | MessageBody::Reply { thread, .. } = &mut body {
                    *thread = thread.and_then(|root| copies.get(&root).copied());
                }
                copies.insert(seq, copy.insert(params![new, run, Json(&body), seq])?.unsigned_abs());
            }
            let mut remember = db.prepare(
                "INSERT INTO steps (session, run, turn, agent, context, body, input, cached, output, estimated)
                 VALUES (?, ?, ?, ?, ?, ?, 0, 0, 0, 0)",
            )?;
            for (agent, session, steps) in fork.sessions {
                for StoredStep { turn, context, body, .. } in steps {
                    let context = context.as_ref().map(Json);
                    remember.execute(params![session.as_str(), run, turn.as_str(), agent.as_str(), context, Json(body)])?;
                }
            }
            runs::append(db, fork.first)
        })
    }

    /// The `seq` that a message's copy has in this fork.
    pub fn copy_in(&self, fork: &ChatId, seq: u64) -> Result<Option<u64>> {
        let sql = "SELECT seq FROM messages WHERE chat = ? AND origin = (SELECT coalesce(origin, seq) FROM messages WHERE seq = ?)";
        self.first(sql, params![fork.as_str(), seq], |row| row.get(0))
    }

    /// Whether a fork's messages or histories name this, such as the id of an image.
    pub fn is_in_a_fork(&self, text: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM messages WHERE origin IS NOT NULL AND instr(body, ?1)
            UNION ALL SELECT 1 FROM steps
            WHERE run IN (SELECT run FROM messages WHERE origin IS NOT NULL) AND instr(body, ?1) LIMIT 1";
        Ok(self.first(sql, [text], |_| Ok(()))?.is_some())
    }
}
