//! Starting and ending turns.

use convene_protocol::{AgentId, Error, Handle, MessageBody, Notice, TurnId};

use super::{Interjection, OpenTurn, brief::write};
use crate::{
    Candidate, Event, Member, Purpose, Run, TaskEvent, Turn, TurnOutput, acceptance::BlindEvent,
    event::Halt, rules::Rules, talk::TalkEvent,
};

impl Rules<'_> {
    /// Starts the turn if its session and a slot are free.
    pub fn try_turn(&mut self, agent: &Handle, purpose: Purpose) {
        if self.is_free(agent, &purpose) {
            let brief = write(self, agent, &purpose);
            self.start_turn(agent, purpose, 0, brief);
        }
    }

    pub fn is_free(&self, agent: &Handle, purpose: &Purpose) -> bool {
        let in_team_session = self.in_team_session(agent, purpose);
        let busy = self.turns.iter().any(|turn| match purpose.task() {
            Some(task) => turn.purpose.task() == Some(task),
            None if turn.agent != *agent => false,
            None if in_team_session => self.in_team_session(agent, &turn.purpose),
            None => turn.purpose == *purpose,
        });
        let in_flight = self.due_turns().filter(|turn| !self.is_waiting(&turn.id));
        !busy && in_flight.count() < self.setup.max_parallel()
    }

    pub fn start_turn(&mut self, agent: &Handle, purpose: Purpose, repairs: u32, brief: String) {
        let id = format!("{}-{}", self.setup.id, self.turns.started + 1).into();
        let forgets = purpose.takes_inbox()
            && repairs == 0
            && self.conversation.past.to_forget.contains(agent);
        let recap = forgets.then(|| self.conversation.past.recap());
        let turn = Turn {
            id,
            agent: agent.clone(),
            purpose,
            repairs,
            brief,
            recap,
        };
        self.emit(Event::TurnStarted { turn });
    }

    /// Ends turns whose answers are no longer wanted.
    pub fn drop_turns(&mut self, unwanted: impl Fn(&Purpose) -> bool) {
        let dropped = self.turns.iter().filter(|turn| unwanted(&turn.purpose));
        for turn in Vec::from_iter(dropped.map(|turn| turn.id.clone())) {
            self.emit(Event::TurnEnded { turn });
        }
    }

    pub fn end_turn(&mut self, id: &TurnId, output: TurnOutput) {
        let Some(open) = self.open_turn(id).cloned() else {
            return;
        };
        let turn = &open.turn;
        for error in output.warnings {
            self.warn(&turn.agent, error);
        }
        if output.compacted {
            let agent = self.setup.speaker(&turn.agent).name;
            self.notice(Notice::Compacted { agent });
        }
        if let Some(model) = output.toolless_model {
            let agent = self.setup.speaker(&turn.agent).name;
            self.notice(Notice::NoTools { agent, model });
        }
        match (&output.reply, &turn.purpose) {
            (Err(_), _) if !output.began => self.emit(Event::TurnWithdrawn { turn: id.clone() }),
            (Err(_), purpose) if purpose.properties().essential_to.is_some() => {}
            _ => self.emit(Event::TurnEnded { turn: id.clone() }),
        }
        match (output.candidate, turn.purpose.own_task()) {
            (Some(candidate), Some(task)) => self.change(task, TaskEvent::Captured { candidate }),
            (Some(Candidate { commit, patch, .. }), None) => {
                self.note_blind(BlindEvent::Captured { commit, patch })
            }
            (None, _) => {}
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
        self.note_reading_list(turn, &output.tools);
        match output.reply {
            Ok(_) if turn.purpose == Purpose::Compact => {
                if output.compacted {
                    self.emit(Event::Compacted);
                }
            }
            Ok(text) => self.replied(&open, &text, output.tools, output.usage, &output.tried),
            Err(error) => self.turn_failed(turn, error),
        }
    }

    pub fn restrict(&mut self, agent: Handle, cause: Error) {
        if self.setup.is(&agent, Member::can_write) {
            self.warn(&agent, cause);
            self.tell_controller(restricted(&agent));
            self.emit(Event::Restricted { agent });
        }
    }

    pub fn warn(&mut self, agent: &Handle, error: Error) {
        let warning = (agent.clone(), error.clone());
        if !self.turns.warnings.contains(&warning) {
            let (speaker, agent) = (self.setup.speaker(agent), agent.clone());
            self.show(MessageBody::Warning {
                speaker,
                error: error.clone(),
            });
            self.emit(Event::Warned { agent, error });
        }
    }
}

impl Run {
    pub(crate) fn open_turn(&self, id: &TurnId) -> Option<&OpenTurn> {
        self.turns.open.iter().find(|open| open.turn.id == *id)
    }

    /// The open turns, but for those that a halt or the user's Stop holds up.
    pub(crate) fn due_turns(&self) -> impl Iterator<Item = &Turn> {
        self.turns.iter().filter(|turn| self.is_due(turn))
    }

    /// An answer to a teammate stops and goes on with the turn that asked.
    pub(crate) fn is_due(&self, turn: &Turn) -> bool {
        match (&self.halt, &turn.purpose) {
            (_, Purpose::Ask(call)) => self.asker_of(call).is_some_and(|asker| self.is_due(asker)),
            (None, purpose) => !self.is_stopped(purpose.subject()),
            (Some(Halt::Talking), purpose) => purpose.properties().runs_while_halted,
            (Some(_), _) => false,
        }
    }

    /// Whether a turn waits for the user or a teammate, and so holds up no other turn.
    pub fn is_waiting(&self, turn: &TurnId) -> bool {
        self.is_asking(turn) || self.talk.is_waiting(turn)
    }

    /// The turns in flight: whose each is, and whether it waits for the user.
    pub fn members_at_work(&self) -> impl Iterator<Item = (&AgentId, &TurnId, bool)> {
        self.due_turns().filter_map(|turn| {
            let member = self.setup.member(&turn.agent)?;
            Some((&member.id, &turn.id, self.is_asking(&turn.id)))
        })
    }

    /// Whether the copy that turns outside tasks share must be kept.
    pub fn needs_shared_copy(&self) -> bool {
        self.due_turns().any(|turn| turn.purpose.task().is_none())
    }
}

fn restricted(agent: &Handle) -> String {
    format!(
        "@{agent} cannot work in the project's files. Give it read-only tasks, and put in its brief what it must know of them."
    )
}
