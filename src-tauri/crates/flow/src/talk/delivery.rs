//! How what agents say to each other reaches them.

use std::collections::BTreeSet;

use convene_protocol::{Handle, RequestId, Timestamp, TurnId};

use super::{TalkEvent, brief, pair};
use crate::{
    Purpose, Run, Turn, conversation::Note, rules::Rules, task::Status, turn::Interjection,
};

/// Milliseconds between two wakings of one agent.
const WAKE_PAUSE: Timestamp = 60_000;

impl Run {
    /// What a [`crate::Input::Call`] returns to its model, once that is known. An `Err` is a refusal.
    pub fn result_of(&self, call: &RequestId) -> Option<&Result<String, String>> {
        self.talk.results.get(call)
    }

    /// What the user and teammates have sent to a turn while it ran.
    pub fn messages_for(&self, turn: &TurnId) -> Vec<String> {
        let messages = self.open_turn(turn).into_iter().flat_map(|it| &it.messages);
        let text = |message: &Interjection| match message {
            Interjection::User(text) => text.clone(),
            Interjection::Letter(letter) => brief::letter(letter),
        };
        messages.map(text).collect()
    }

    pub(crate) fn asker_of(&self, call: &RequestId) -> Option<&Turn> {
        Some(&self.open_turn(&self.talk.consultation(call)?.asker)?.turn)
    }

    /// The turn at whose next step the agent reads its letters.
    pub(crate) fn reading_turn(&self, agent: &Handle) -> Option<&Turn> {
        self.due_turns().find(|turn| {
            let reads = turn.purpose.takes_inbox() || turn.purpose.task().is_some();
            turn.agent == *agent && turn.repairs == 0 && reads
        })
    }

    /// The earliest time at which teammates may wake the agent.
    pub(crate) fn wakes_at(&self, agent: &Handle) -> Timestamp {
        let woken = self.conversation.mail.woken.get(agent);
        woken.map_or(0, |at| at.saturating_add(WAKE_PAUSE))
    }

    /// The time at which the next letter that waits out such a pause can be delivered.
    pub(crate) fn next_waking(&self) -> Option<Timestamp> {
        let letters = self.conversation.mail.undelivered.iter();
        let times = letters.map(|letter| self.wakes_at(&letter.to));
        times.filter(|at| *at > self.history.updated_at).min()
    }

    pub(crate) fn apply_talk(&mut self, event: TalkEvent, at: Timestamp) {
        let (talk, mail) = (&mut self.talk, &mut self.conversation.mail);
        match event {
            TalkEvent::Consulted { consultation } => {
                let session = consultation.asking_session.clone();
                *talk.questions_asked.entry(session).or_default() += 1;
                talk.consultations.push(consultation);
            }
            TalkEvent::Returned { call, result } => {
                talk.consultations.retain(|open| open.call != call);
                talk.results.insert(call, result);
            }
            TalkEvent::Sent { letter } => {
                let between = pair(&letter.from, &letter.to);
                *talk.letters_sent.entry(between).or_default() += 1;
                mail.undelivered.push(letter);
            }
            TalkEvent::Unread { letter } => mail.undelivered.push(letter),
            TalkEvent::Delivered { to, turn } => {
                let letters = mail.undelivered.extract_if(.., |letter| letter.to == to);
                let mut open = self.turns.open.iter_mut();
                match open.find(|open| Some(&open.turn.id) == turn.as_ref()) {
                    Some(open) => open.messages.extend(letters.map(Interjection::Letter)),
                    None => {
                        let inbox = self.conversation.inboxes.entry(to.clone()).or_default();
                        inbox.extend(letters.map(|letter| Note::Letter { letter }));
                        mail.woken.insert(to, at);
                    }
                }
            }
        }
    }

    /// How many questions lead to this turn.
    pub(crate) fn depth_of(&self, turn: &Turn) -> u32 {
        match &turn.purpose {
            Purpose::Ask(call) => self.talk.consultation(call).map_or(0, |it| it.depth),
            _ => 0,
        }
    }
}

impl Rules<'_> {
    pub fn deliver_letters(&mut self) {
        if self.stage.is_blind() {
            return;
        }
        let letters = self.conversation.mail.undelivered.iter();
        for to in BTreeSet::from_iter(letters.map(|it| it.to.clone())) {
            let turn = self.reading_turn(&to).map(|turn| turn.id.clone());
            if turn.is_some() {
                self.tell(TalkEvent::Delivered { to, turn });
            } else if self.setup.member(&to).is_some()
                && !self.has_task_ahead(&to)
                && self.wakes_at(&to) <= self.now
                && self.is_free(&to, &Purpose::Wake)
            {
                self.tell(TalkEvent::Delivered {
                    to: to.clone(),
                    turn: None,
                });
                self.try_turn(&to, Purpose::Wake);
            }
        }
    }

    /// Whether a task awaits the agent. Its letters are most likely for that task, whose session would not be woken.
    fn has_task_ahead(&self, agent: &Handle) -> bool {
        self.tasks
            .iter()
            .any(|task| task.spec.agent == *agent && task.status == Status::Pending)
    }
}
