//! Where a user's message goes.

use convene_protocol::{AppError, Handle, MessageBody, Notice, Phase, Result};

use super::{Rules, commands::Errand};
use crate::{
    Event, Purpose, Said, brief,
    event::{Course, Halt, Stage},
    mention::mentioned,
    setup::Note,
};

const MAX_CHARS: u32 = 100_000;

impl Rules<'_> {
    pub(super) fn hear(&mut self, said: Said) -> Result<()> {
        let typed = within_limit(&said.text)?;
        if typed.is_empty() && said.attachments.is_empty() {
            return Err(AppError::MessageEmpty.into());
        }
        let errand = self.understand_command(typed, said.roundtable.as_ref())?;
        let thread = said.thread.as_ref().map(|thread| thread.root);
        self.show(MessageBody::User {
            text: typed.to_owned(),
            thread,
            attachments: said
                .attachments
                .iter()
                .map(|it| it.attachment.clone())
                .collect(),
        });
        if !self.talk.letters_sent.is_empty() {
            self.emit(Event::UserSpoke);
        }
        self.end_halt();

        let text = match (&said.thread, typed) {
            (Some(thread), _) => brief::user::in_thread(thread, typed),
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
        match errand {
            Some(mut errand) => {
                if let Errand::Roundtable(table) = &mut errand {
                    let documents = said
                        .attachments
                        .iter()
                        .filter(|it| it.attachment.image_type.is_none());
                    table.material = documents
                        .map(|it| brief::user::attached(it, None))
                        .collect();
                }
                self.attach(&everyone, &said.attachments);
                self.obey(errand, thread);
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
                self.emit(Event::Halted {
                    halt: Halt::Talking,
                });
            }
            _ => {
                self.go_on();
                self.notice(Notice::Resumed);
            }
        }
    }

    pub(super) fn extend_goal(&mut self, text: &str) {
        let text = text.to_owned();
        self.emit(Event::GoalExtended { text: text.clone() });
        self.post(self.setup.handles(), Note::User { text });
    }

    fn tell_team(&mut self, text: &str) {
        self.extend_goal(text);
        match self.stage {
            // A tweak must not bill the whole team.
            Stage::Resting { .. } if self.memory.earlier_goal.is_some() => self.enter(Stage::Steer),
            Stage::Resting { .. } => self.enter(Stage::Opinions {
                due: self.setup.advisers(),
            }),
            // They may have mended their folder after seeing a check fail on it.
            Stage::Approve => {
                if self.course == Course::SingleTask {
                    self.emit(Event::CourseSet {
                        course: Course::Usual,
                    });
                }
                self.emit(Event::SnapshotOutdated);
                self.enter(Stage::Merge);
            }
            _ => {}
        }
    }

    /// A working agent reads it at its next step. With `own_turn` it answers in the chat as well.
    pub(super) fn tell_members(
        &mut self,
        agents: &[Handle],
        text: &str,
        thread: Option<u64>,
        own_turn: bool,
    ) {
        for agent in agents {
            let working = self.turns.iter().map(|open| &open.turn);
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
            self.tell_controller(brief::overheard(agents, text));
        }
    }

    pub(super) fn owe_reply(&mut self, agent: &Handle, text: &str, thread: Option<u64>) {
        self.post(
            vec![agent.clone()],
            Note::Question {
                text: text.to_owned(),
                thread,
            },
        );
        self.emit(Event::ReplyOwed {
            agent: agent.clone(),
        });
    }
}

/// The user's text, trimmed.
pub(super) fn within_limit(text: &str) -> Result<&str> {
    match text.trim() {
        text if text.chars().nth(MAX_CHARS as usize).is_some() => {
            Err(AppError::MessageTooLong { limit: MAX_CHARS }.into())
        }
        text => Ok(text),
    }
}
