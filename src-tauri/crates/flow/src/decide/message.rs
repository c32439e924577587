//! Where a user's message goes.

use convene_protocol::{AppError, Handle, MessageBody, Notice, Phase, Result};

use super::Rules;
use crate::{
    Event, Purpose, brief,
    event::{Halt, Stage},
    mention::mentioned,
    setup::Note,
};

const MAX_CHARS: u32 = 100_000;

impl Rules<'_> {
    pub(super) fn hear(&mut self, text: &str) -> Result<()> {
        let text = within_limit(text)?;
        if text.is_empty() {
            return Err(AppError::MessageEmpty.into());
        }
        self.show(MessageBody::User {
            text: text.to_owned(),
        });
        match (&self.halt, self.budget) {
            (None | Some(Halt::Talking), _) => {}
            // The message is held: only more budget ends a wait for it.
            (Some(Halt::Budget), Some(budget)) => self.notice(Notice::BudgetReached { budget }),
            // Asking what happened must not set going again what the user has just stopped.
            _ if self.stage == Stage::Execute && !self.awaits_snapshot() => {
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
        let mut named = mentioned(text, &self.setup.members);
        if named.is_empty() && (self.setup.team.is_none() || self.phase() >= Phase::Execute) {
            named.push(self.setup.controller.clone());
        }
        if named.is_empty() {
            self.tell_team(text);
        } else {
            self.tell_members(&named, text);
        }
        Ok(())
    }

    fn tell_team(&mut self, text: &str) {
        self.emit(Event::GoalExtended {
            text: text.to_owned(),
        });
        self.post(
            self.setup.handles(),
            Note::User {
                text: text.to_owned(),
            },
        );
        match self.stage {
            // A tweak must not bill the whole team.
            Stage::Resting { .. } if self.memory.earlier_goal.is_some() => self.enter(Stage::Steer),
            Stage::Resting { .. } => self.enter(Stage::Opinions {
                due: self.setup.advisers(),
            }),
            // They may have mended their folder after seeing a check fail on it.
            Stage::Approve => {
                self.emit(Event::SnapshotOutdated);
                self.enter(Stage::Merge);
            }
            _ => {}
        }
    }

    fn tell_members(&mut self, agents: &[Handle], text: &str) {
        for agent in agents {
            let working = self.turns.iter().map(|open| &open.turn);
            let working = working.filter(|turn| {
                turn.agent == *agent && turn.purpose.own_task().is_some() && turn.repairs == 0
            });
            let turns: Vec<_> = working.map(|turn| turn.id.clone()).collect();
            if turns.is_empty() || self.halt.is_some() {
                self.owe_reply(agent, text);
            }
            if self.stage == Stage::Execute {
                self.emit(Event::Guided {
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

    pub(super) fn owe_reply(&mut self, agent: &Handle, text: &str) {
        self.post(
            vec![agent.clone()],
            Note::Question {
                text: text.to_owned(),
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
