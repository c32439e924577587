//! Where a user's message goes.

mod commands;
pub(crate) mod inspect;
mod mention;
mod slash;
mod ways;

use convene_protocol::{AppError, Handle, MessageBody, Notice, Phase, Result};

use self::{commands::Command, mention::mentioned};
use crate::{
    Event, Purpose, ResultAction, Thread, UserMessage,
    brief::{MAX_NOTE_CHARS, clip},
    conversation::{Note, attachments::attachment_note},
    event::{Course, Halt},
    rules::Rules,
    stage::Stage,
};

const MAX_CHARS: u32 = 100_000;
const QUOTE_CHARS: usize = 1_500;

impl Rules<'_> {
    pub fn hear(&mut self, said: UserMessage) -> Result<()> {
        let typed = within_limit(&said.text)?;
        if typed.is_empty() && said.attachments.is_empty() {
            return Err(AppError::MessageEmpty.into());
        }
        if let Some(action) = &said.action {
            if !self.is_at_rest() {
                return Err(AppError::NotNow.into());
            }
            if let ResultAction::Update(task) | ResultAction::Answer { task, .. } = action {
                crate::plan::validate_task(task, &self.setup)?;
            }
        }
        let command = self.understand_command(typed, said.roundtable.as_ref())?;
        let thread = said.thread.as_ref().map(|thread| thread.root);
        let attachments = said.attachments.iter().map(|it| it.attachment.clone());
        self.show(MessageBody::User {
            text: typed.to_owned(),
            thread,
            attachments: attachments.collect(),
        });
        if !self.talk.letters_sent.is_empty() {
            self.emit(Event::UserSpoke);
        }
        self.end_halt();

        for error in &said.unread {
            self.show_failure(None, None, error);
        }
        if let Some(action) = said.action {
            self.run_action(action, typed);
            return Ok(());
        }
        let text = match (&said.thread, typed) {
            (Some(thread), _) => in_thread(thread, typed),
            (None, "") => "See what I have attached.".to_owned(),
            (None, _) => typed.to_owned(),
        };
        let mut named = mentioned(typed, &self.setup.members);
        if named.is_empty()
            && (self.setup.team.is_none() || self.phase() >= Phase::Execute || thread.is_some())
        {
            let author = said.thread.and_then(|thread| thread.author);
            let author = author.filter(|author| self.setup.member(author).is_some());
            named.push(author.unwrap_or_else(|| self.setup.controller.clone()));
        }
        let everyone = self.setup.handles();
        match command {
            Some(mut command) => {
                if let Command::Roundtable(table) = &mut command {
                    let attached = said.attachments.iter();
                    let documents = attached.filter(|it| it.attachment.image_type.is_none());
                    table.material = documents.map(|it| attachment_note(it, None)).collect();
                }
                self.attach(&everyone, &said.attachments);
                self.obey(command, thread);
            }
            None if named.is_empty() => {
                self.tell_team(&text);
                self.attach(&everyone, &said.attachments);
            }
            None => {
                self.tell_members(&named, &text, thread, !said.attachments.is_empty());
                self.attach(&named, &said.attachments);
            }
        }
        Ok(())
    }

    fn end_halt(&mut self) {
        match (&self.halt, self.budget) {
            (None | Some(Halt::Talking), _) => {}
            // The message is held: only more budget ends a wait for it.
            (Some(Halt::Budget), Some(budget)) => self.notice(Notice::BudgetReached { budget }),
            // Asking what happened must not set going again what the user has just stopped, nor
            // stop what would have gone on by itself.
            _ if self.stage == Stage::Execute
                && !self.awaits_snapshot()
                && self.resumes_at().is_none() =>
            {
                self.drop_turns(|purpose| matches!(purpose, Purpose::Recover(_)));
                self.halt(Halt::Talking);
            }
            _ => {
                self.go_on();
                self.notice(Notice::Resumed);
            }
        }
    }

    fn tell_team(&mut self, text: &str) {
        let is_for_controller = self.conversation.goes_to_controller();
        self.extend_goal(text);
        match self.stage {
            Stage::Resting { .. } if is_for_controller => self.enter(Stage::Steer),
            Stage::Resting { .. } => self.enter(Stage::Opinions {
                due: self.setup.advisers(),
            }),
            // They may have mended their folder after seeing a check fail on it.
            Stage::Approve => {
                if self.course.is_scripted() {
                    self.set_course(Course::Usual);
                }
                self.emit(Event::SnapshotOutdated);
                self.enter(Stage::Merge);
            }
            _ => {}
        }
    }

    /// A working agent reads it at its next step. With `own_turn` it answers in the chat as well.
    pub fn tell_members(
        &mut self,
        agents: &[Handle],
        text: &str,
        thread: Option<u64>,
        own_turn: bool,
    ) {
        for agent in agents {
            let working = self.turns.iter();
            let working = working.filter(|turn| {
                turn.agent == *agent && turn.purpose.own_task().is_some() && turn.repairs == 0
            });
            let turns: Vec<_> = working.map(|turn| turn.id.clone()).collect();
            if own_turn || turns.is_empty() || self.halt.is_some() {
                self.owe_reply(agent, text, thread);
            }
            if self.stage == Stage::Execute {
                self.emit(Event::UserInstructed {
                    agent: agent.clone(),
                    text: text.to_owned(),
                    turns,
                });
            }
        }
        if !agents.contains(&self.setup.controller) {
            self.tell_controller(overheard(agents, text));
        }
    }

    pub fn owe_reply(&mut self, agent: &Handle, text: &str, thread: Option<u64>) {
        let (agent, text) = (agent.clone(), text.to_owned());
        self.post(vec![agent.clone()], Note::Question { text, thread });
        self.emit(Event::ReplyOwed { agent });
    }
}

/// The user's text, trimmed.
pub(crate) fn within_limit(text: &str) -> Result<&str> {
    match text.trim() {
        text if text.chars().nth(MAX_CHARS as usize).is_some() => {
            Err(AppError::MessageTooLong { limit: MAX_CHARS }.into())
        }
        text => Ok(text),
    }
}

fn in_thread(thread: &Thread, text: &str) -> String {
    let author = thread.author.as_ref();
    let author = author.map_or("this".to_owned(), |it| format!("@{it}"));
    let quote = clip(&thread.quote, QUOTE_CHARS).replace('\n', "\n> ");
    format!("In reply to {author}:\n> {quote}\n\n{text}")
}

fn overheard(agents: &[Handle], text: &str) -> String {
    let names = Vec::from_iter(agents.iter().map(|agent| format!("@{agent}"))).join(", ");
    format!("The user wrote to {names}:\n{}", clip(text, MAX_NOTE_CHARS))
}
