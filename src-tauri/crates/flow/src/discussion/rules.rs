//! When a discussion goes on, rests, or turns to planning.

use convene_protocol::{AgentId, AppError, MessageBody, Notice, Result, Speaker};
use serde_json::Value;

use crate::{
    Event, Purpose, Run, Turn,
    conversation::Note,
    event::Course,
    reply::{Next, NextStep, Notes},
    rules::Rules,
    stage::Stage,
};

/// Rounds of discussion for one message of the user's, so that agents cannot agree for ever.
const MAX_ROUNDS: u32 = 3;

impl Run {
    pub(crate) fn can_converge(&self) -> bool {
        use Stage::{Opinions, Resting, Steer};
        let discussing = matches!(self.stage, Opinions { .. } | Steer | Resting { .. });
        discussing && self.setup.team.is_some() && !self.conversation.goal.is_empty()
    }

    /// The members that the controller proposes, while the user can still take them.
    pub fn line_up(&self) -> Option<&[AgentId]> {
        let line_up = self.discussion.line_up.as_deref();
        line_up.filter(|_| self.is_at_rest() && self.tasks.is_empty())
    }
}

impl Rules<'_> {
    pub fn converge(&mut self) -> Result<()> {
        if !self.can_converge() {
            return Err(AppError::NotNow.into());
        }
        self.drop_turns(|purpose| matches!(purpose, Purpose::Discuss | Purpose::Steer));
        self.release_opinions();
        self.go_on();
        self.begin_planning();
        Ok(())
    }

    pub fn converges_itself(&self) -> bool {
        (self.setup.settings.auto_approve || self.course == Course::Whole) && self.can_converge()
    }

    pub fn steer(&mut self, step: NextStep) {
        let stage = match step {
            _ if self.user_has_more() => Stage::Steer,
            NextStep::Discuss if self.setup.advisers().is_empty() => {
                Stage::Resting { suggested: false }
            }
            NextStep::Discuss if self.discussion.rounds >= MAX_ROUNDS => {
                self.notice(Notice::DiscussionLimit { rounds: MAX_ROUNDS });
                Stage::Resting { suggested: true }
            }
            NextStep::Discuss => Stage::Opinions {
                due: self.setup.advisers(),
            },
            NextStep::Wait => Stage::Resting { suggested: false },
            NextStep::Converge => Stage::Resting { suggested: true },
            NextStep::Direct => Stage::Merge,
            NextStep::Roundtable => Stage::Resting { suggested: true },
        };
        self.enter(stage);
    }

    /// The user spoke after the controller's turn began, so its answer is out of date.
    pub fn user_has_more(&self) -> bool {
        let mut inbox = self.conversation.inbox(&self.setup.controller).iter();
        inbox.any(|note| matches!(note, Note::User { .. }))
    }

    /// Names that are nobody's are passed over: the user sees who is proposed before confirming.
    pub fn propose_line_up(&mut self, names: &[String]) {
        let setup = &self.setup;
        let current = Vec::from_iter(setup.advisers().iter().map(|it| setup.speaker(it)));
        let reserves = setup.reserves.iter().map(|it| &it.speaker);
        let known = current.iter().chain(reserves);
        let plain = |name: &str| name.trim_start_matches('@').to_lowercase();
        let names = Vec::from_iter(names.iter().map(|name| plain(name)));
        let is_named = |it: &&Speaker| names.contains(&it.handle.as_str().to_lowercase());
        let members: Vec<_> = known.filter(is_named).cloned().collect();
        if !members.is_empty() && members != current {
            let speaker = setup.speaker(&setup.controller);
            self.emit(Event::LinedUp {
                members: members.iter().map(|it| it.id.clone()).collect(),
            });
            self.show(MessageBody::LineUp { speaker, members });
        }
    }

    pub fn release_opinions(&mut self) {
        if !self.discussion.withheld.is_empty() {
            self.emit(Event::Released);
        }
    }

    pub fn start_replies(&mut self) {
        for agent in self.discussion.owed.clone() {
            self.try_turn(&agent, Purpose::Chat);
        }
    }

    /// Passes an agent's words to the members who are to know them.
    pub fn share(&mut self, turn: &Turn, words: &str) {
        if words.is_empty() || turn.repairs > 0 {
            return;
        }
        let (handle, text) = (turn.agent.clone(), words.to_owned());
        match turn.purpose {
            Purpose::Discuss => self.emit(Event::Withheld { from: handle, text }),
            Purpose::Steer | Purpose::Summary | Purpose::Synthesis => {
                self.post(self.setup.advisers(), Note::Member { handle, text })
            }
            Purpose::Chat if handle != self.setup.controller => {
                self.post_to_controller(Note::Member { handle, text });
            }
            _ => {}
        }
    }

    /// What failed the controller most likely failed the others too, and may be mended now.
    pub fn recall_members(&mut self) {
        if self.stage == Stage::Steer
            && self.discussion.rounds > 0
            && !self.discussion.heard
            && !self.setup.advisers().is_empty()
        {
            self.drop_turns(|purpose| *purpose == Purpose::Steer);
            self.enter(Stage::Opinions {
                due: self.setup.advisers(),
            });
        }
        let failed = self.turns.failed.iter();
        let unheard = failed.filter(|it| it.purpose == Purpose::Plan);
        let due = Vec::from_iter(unheard.map(|it| it.agent.clone()));
        if self.stage == Stage::Merge && !due.is_empty() && due.len() == self.setup.advisers().len()
        {
            self.drop_turns(|purpose| *purpose == Purpose::Merge);
            self.enter(Stage::Proposals { due });
        }
        self.recall_participants();
    }

    pub fn steered(&mut self, turn: &Turn, next: Next, words: &str) {
        if words.is_empty() && turn.repairs == 0 && next.step == NextStep::Wait {
            return self.turn_failed(turn, AppError::EmptyAnswer.into());
        }
        let has_questions = next.notes.open_questions.iter().any(|it| !it.is_empty());
        self.note(turn, next.notes);
        self.propose_line_up(&next.line_up);
        match (next.step, next.tasks) {
            _ if self.user_has_more() => self.steer(next.step),
            (NextStep::Direct, Some(object)) => self.direct(turn, &object),
            (NextStep::Roundtable, _) if self.table.is_none() => self.call_table(next.topic),
            (step, _) => self.steer(step),
        }
        if matches!(self.stage, Stage::Resting { .. }) && (has_questions || ends_in_question(words))
        {
            self.emit(Event::ControllerAsked);
        }
    }

    /// A list that is of no use is asked for in a turn of its own.
    fn direct(&mut self, turn: &Turn, object: &Value) {
        match self.task_list(object) {
            Ok((plan, _)) => self.planned(turn, plan, Notes::default()),
            Err(fault) => {
                self.tell_controller(format!("Your tasks could not be used: {fault}"));
                self.enter(Stage::Merge);
            }
        }
    }
}

/// Whether a sentence of the last paragraph is a question. A list of choices belongs to the paragraph before it.
fn ends_in_question(words: &str) -> bool {
    let is_item = |text: &&str| {
        text.starts_with(|c: char| matches!(c, '-' | '•') || c.is_ascii_digit())
            || text.starts_with("* ")
    };
    let mut paragraphs = words.rsplit("\n\n").map(str::trim_start);
    let last = paragraphs.next();
    let before = paragraphs
        .next()
        .filter(|_| last.as_ref().is_some_and(is_item));
    let is_last = |word: &str| word.trim_end_matches(['*', '_', ')', '"']).ends_with('?');
    let asks = |text: &str| text.contains('？') || text.split_whitespace().any(is_last);
    last.into_iter().chain(before).any(asks)
}
