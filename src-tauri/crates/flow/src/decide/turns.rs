//! Starting and ending turns.

use convene_protocol::{Handle, Notice, ToolState, ToolUse, TurnId};

use super::Rules;
use crate::{Event, Purpose, Turn, TurnOutput, brief, links, run::Interjection, talk::TalkEvent};

impl Rules<'_> {
    /// Starts the turn if its session and a slot are free.
    pub(super) fn try_turn(&mut self, agent: &Handle, purpose: Purpose) {
        if self.is_free(agent, &purpose) {
            let brief = brief::write(self, agent, &purpose);
            self.start_turn(agent, purpose, 0, brief);
        }
    }

    pub(super) fn is_free(&self, agent: &Handle, purpose: &Purpose) -> bool {
        let in_team_session = self.in_team_session(agent, purpose);
        let busy = self
            .turns
            .iter()
            .map(|open| &open.turn)
            .any(|turn| match purpose.task() {
                Some(task) => turn.purpose.task() == Some(task),
                None if turn.agent != *agent => false,
                None if in_team_session => self.in_team_session(agent, &turn.purpose),
                None => turn.purpose == *purpose,
            });
        let in_flight = || {
            self.due_turns()
                .filter(|turn| !self.is_waiting(&turn.id))
                .count()
        };
        !busy && in_flight() < self.setup.max_parallel()
    }

    pub(super) fn start_turn(
        &mut self,
        agent: &Handle,
        purpose: Purpose,
        repairs: u32,
        brief: String,
    ) {
        let id = format!("{}-{}", self.setup.id, self.turns_started + 1).into();
        self.emit(Event::TurnStarted {
            turn: Turn {
                id,
                agent: agent.clone(),
                purpose,
                repairs,
                brief,
            },
        });
    }

    /// Ends turns whose answers are no longer wanted.
    pub(super) fn drop_turns(&mut self, unwanted: impl Fn(&Purpose) -> bool) {
        let dropped = self
            .turns
            .iter()
            .filter(|open| unwanted(&open.turn.purpose));
        for turn in dropped.map(|open| open.turn.id.clone()).collect::<Vec<_>>() {
            self.emit(Event::TurnEnded { turn });
        }
    }

    pub(super) fn end_turn(&mut self, id: &TurnId, output: TurnOutput) {
        let Some(open) = self.open_turn(id).cloned() else {
            return;
        };
        let turn = &open.turn;
        for error in output.warnings {
            self.warn(&turn.agent, error);
        }
        if output.compacted {
            self.notice(Notice::Compacted {
                agent: self.setup.speaker(&turn.agent).name,
            });
        }
        if let Some(model) = output.toolless_model {
            self.notice(Notice::NoTools {
                agent: self.setup.speaker(&turn.agent).name,
                model,
            });
        }
        match (&output.reply, &turn.purpose) {
            (Err(_), _) if !output.began => self.emit(Event::TurnWithdrawn { turn: id.clone() }),
            (Err(_), purpose) if purpose.properties().is_essential => {}
            _ => self.emit(Event::TurnEnded { turn: id.clone() }),
        }
        if let (Some(candidate), Some(task)) = (output.candidate, turn.purpose.own_task()) {
            self.emit(Event::TaskCaptured {
                task: task.clone(),
                candidate,
            });
        }
        // A turn that stays open reads them when it goes on.
        if self.open_turn(id).is_none() {
            for unread in open.messages.iter().skip(output.messages_read).cloned() {
                match unread {
                    Interjection::User(text) => self.owe_reply(&turn.agent, &text, None),
                    Interjection::Letter(letter) => self.tell(TalkEvent::Unread { letter }),
                }
            }
        }
        self.note_pages(&turn.agent, &output.tools);
        match output.reply {
            Ok(_) if turn.purpose == Purpose::Compact => {
                if output.compacted {
                    self.emit(Event::Compacted);
                }
            }
            Ok(text) => self.replied(&open, &text, output.tools, output.usage),
            Err(error) => self.turn_failed(turn, error),
        }
    }

    /// What an outside agent says it has opened is only its word.
    fn note_pages(&mut self, agent: &Handle, tools: &[ToolUse]) {
        let built_in = self
            .setup
            .member(agent)
            .is_some_and(|member| !member.outside);
        let opened =
            |it: &&ToolUse| built_in && it.tool == "fetch_url" && it.state == ToolState::Done;
        let pages: Vec<_> = tools
            .iter()
            .filter(opened)
            .map(|it| links::page(&it.subject))
            .collect();
        if !pages.is_empty() {
            self.emit(Event::PagesOpened { pages });
        }
    }
}
