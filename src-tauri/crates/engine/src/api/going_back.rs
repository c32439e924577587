//! Forking and rewinding. Both begin a new conversation, so the old one stays whole.

use std::collections::{HashMap, HashSet};

use convene_agent::session::is_portable;
use convene_flow::{Logged, Run, Setup};
use convene_protocol::{
    AgentId, AppError, BoardFile, ChatDraft, ChatId, GoingBack, MessageBody, Notice, Result,
    SessionKey, StoredStep, TurnId, TurnSpan, Usage, Writing,
    command::{ChatArchive, ChatDelete, ChatGoBack, ChatSend},
};
use convene_store::{Batch, Fork, Position, StoredChat};

use super::conversations::title;
use crate::{Engine, now};

impl Engine {
    pub async fn chat_go_back(&self, ChatGoBack { chat, seq, how }: ChatGoBack) -> Result<ChatId> {
        let mut old = self.data.chat(&chat)?;
        let message = self.store().message(&chat, seq)?;
        let parting = title(Some(message.clone()));
        let MessageBody::User {
            text,
            attachments,
            thread,
            ..
        } = message.body
        else {
            return Err(AppError::MessageNotFound.into());
        };
        // A rewind takes the old one's place, and so its name, pin, spend and draft.
        // A fork is named for where it parts.
        let is_rewind = how != GoingBack::Fork;
        let (notice, spent, unsent) = if is_rewind {
            let spent = self.store().usage_of_chat(&chat)?;
            (Notice::Rewound, spent, self.store().draft(&chat)?)
        } else {
            (old.title, old.pinned) = (Some(parting), false);
            (Notice::Forked, Usage::default(), ChatDraft::default())
        };
        let (mut files, mut notices) = (Vec::new(), vec![notice]);
        for file in attachments {
            match self.data.upload_of(&file)? {
                Some(upload) => files.push(upload),
                None => notices.push(Notice::AttachmentGone { name: file.name }),
            }
        }
        let new = self.fork(old, spent, seq, notices).await?;
        let thread = thread.map_or(Ok(None), |root| self.store().copy_in(&new, root))?;
        let mut writing = Writing {
            message: unsent.writing.message,
            ..Writing::default()
        };
        let filled = match how {
            GoingBack::Resend { message } => {
                let request = ChatSend {
                    chat: new.clone(),
                    message,
                    thread,
                    files,
                    roundtable: None,
                };
                let kept = self.store().save_draft(&new, &writing, Some(&unsent.files));
                self.chat_send(request).await.and(kept)
            }
            GoingBack::Fork | GoingBack::Rewind => {
                files.extend(unsent.files);
                let message = format!("{text}\n\n{}", writing.message);
                (writing.message, writing.thread) = (message.trim_end().to_owned(), thread);
                self.store().save_draft(&new, &writing, Some(&files))
            }
        };
        if let Err(error) = filled {
            // A message that is refused leaves all as it was.
            self.chat_delete(ChatDelete { chat: new }).await?;
            return Err(error);
        }
        if is_rewind {
            self.hand_shipment_on(&chat, &new)?;
            let archived = true;
            self.chat_archive(ChatArchive { chat, archived }).await?;
        }
        Ok(new)
    }

    /// The new one gets `old`'s project, title and pin.
    async fn fork(
        &self,
        old: StoredChat,
        spent: Usage,
        seq: u64,
        notices: Vec<Notice>,
    ) -> Result<ChatId> {
        let store = self.store();
        let _held = self.locks.chats(&old.owner).await;
        let from = store.position(&old.id, seq)?;
        let from = from.ok_or(AppError::OriginalGone)?;
        let chat = StoredChat {
            folder: old.folder,
            title: old.title,
            pinned: old.pinned,
            ..store.next_chat(&old.owner)?
        };
        // The first event only says what the run began with.
        let log: Vec<Logged> = store.events(&from.run, 0)?;
        let then = Run::fold(log.into_iter().take(from.length.max(1) as usize))
            .ok_or(AppError::MessageNotFound)?;
        let (setup, at) = (self.setup_in(&chat)?, now());
        let sessions = self.sessions_until(&from, &then, &setup)?;
        let id = setup.id.clone();
        let (boards, mut texts) = (&self.data.boards, HashMap::new());
        for file in then.board_files().filter(|it| boards.exists(&it.run)) {
            texts.insert(file.name.clone(), boards.read(&file.run, &file.name)?);
        }
        let read = |file: &BoardFile| texts.get(&file.name).cloned();
        let (run, commit) = then.fork(setup, notices, read, at);
        self.data.boards.update(&run, &commit.board_files)?;
        let first = Batch {
            run: &id,
            chat: &chat.id,
            after: 0,
            events: &commit.events,
            messages: &commit.messages,
            at,
            key: None,
        };
        store.fork(&Fork {
            chat: &chat,
            from: &from,
            sessions: &sessions,
            first: &first,
            spent,
        })?;
        self.data.bring_back(&chat)?;
        self.runs.driver(&id)?.drive().await?;
        self.data.announce(Some(&chat.id));
        Ok(chat.id)
    }

    /// What each member remembered at that message, under its key in the new conversation.
    fn sessions_until(
        &self,
        from: &Position,
        then: &Run,
        next: &Setup,
    ) -> Result<Vec<(AgentId, SessionKey, Vec<StoredStep>)>> {
        let store = self.store();
        let at = store.message(&from.chat, from.seq)?.at;
        let ended = HashSet::<TurnId>::from_iter(then.ended_turns());
        let mut later = HashSet::new();
        for run in store.runs_of_chat(&from.chat)? {
            let turns = self.runs.driver(&run)?.observe(Run::timeline)?.turns;
            let is_later = |it: &TurnSpan| match run == from.run {
                true => !ended.contains(&it.turn),
                false => it.started_at > at || it.ended_at.is_none_or(|end| end > at),
            };
            later.extend(turns.into_iter().filter(is_later).map(|it| it.turn));
        }
        let mut sessions = Vec::new();
        for member in &next.members {
            if let Some(before) = then.setup().members.iter().find(|it| it.id == member.id) {
                let mut steps = store.steps(&before.session)?;
                steps.retain(|step| !later.contains(&step.turn) && is_portable(step));
                sessions.push((member.id.clone(), member.session.clone(), steps));
            }
        }
        Ok(sessions)
    }
}
