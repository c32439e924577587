//! The limits within which agents ask each other and write to each other. Each refusal is for the
//! model to read.

use convene_i18n::in_english;
use convene_protocol::{
    AsideKind, Error, Handle, MessageBody, Notice, RequestId, TeamCall, TurnId,
};

use super::{Consultation, Letter, TalkEvent, pair};
use crate::{Event, Member, Purpose, Turn, brief::clip, rules::Rules};

const MAX_DEPTH: u32 = 3;
/// From one session, in one run.
const MAX_QUESTIONS: u32 = 10;
/// Between two agents, until the user speaks.
const MAX_LETTERS: u32 = 8;
/// The greatest length of a question or a message.
const MAX_CHARS: usize = 8_000;
const MAX_ANSWER_CHARS: usize = 16_000;
const MAX_THREAD_CHARS: usize = 40;

impl Rules<'_> {
    /// A resumed turn makes its last call again, which then has no second effect.
    pub fn call(&mut self, turn: &TurnId, call: RequestId, what: TeamCall) {
        let is_new = self.result_of(&call).is_none() && self.talk.consultation(&call).is_none();
        let open = self.open_turn(turn).filter(|_| is_new);
        let Some(turn) = open.map(|open| open.turn.clone()) else {
            return;
        };
        let result = match what {
            _ if turn.purpose == Purpose::Roundtable => {
                Err("At a roundtable you give your own view, in your reply.".to_owned())
            }
            _ if turn.purpose == Purpose::Accept => {
                Err("These tests are written without the team.".to_owned())
            }
            TeamCall::Ask { .. } if matches!(turn.purpose, Purpose::Discuss | Purpose::Plan) => {
                Err(
                    "Each member gives their own view first. Put your question in your reply."
                        .to_owned(),
                )
            }
            TeamCall::Ask { agent, question } => match self.consult(&turn, &call, &agent, question)
            {
                Ok(()) => return,
                Err(refusal) => Err(refusal),
            },
            TeamCall::Send {
                to,
                content,
                thread,
            } => self.send(&turn, &to, content, thread),
            TeamCall::BoardWrite { topic, content } => self.board_write(&turn, &topic, content),
        };
        self.tell(TalkEvent::Returned { call, result });
    }

    fn consult(
        &mut self,
        turn: &Turn,
        call: &RequestId,
        agent: &str,
        question: String,
    ) -> Result<(), String> {
        let (asker, teammate) = self.correspondents(turn, agent, &question)?;
        let (from, to) = (asker.handle.clone(), teammate.handle.clone());
        let asking_session = self.session_of(asker, &turn.purpose);
        let depth = self.depth_of(turn) + 1;
        let mut open = self.talk.consultations.iter();
        if self.talk.waits_for(&to, &from) {
            return Err(format!(
                "@{to} is waiting for an answer of yours, so asking would go in a circle. Decide yourself."
            ));
        } else if depth > MAX_DEPTH {
            return Err(format!(
                "Questions go at most {MAX_DEPTH} deep. Answer from what you know."
            ));
        } else if self.talk.questions_asked.get(&asking_session) >= Some(&MAX_QUESTIONS) {
            return Err(format!(
                "You have asked your {MAX_QUESTIONS} questions. Go on with what you know."
            ));
        } else if open.any(|it| it.asker == turn.id && it.to == to) {
            return Err(format!("@{to} has yet to answer your last question."));
        }
        let place = asking_session.as_str().strip_prefix(asker.session.as_str());
        let place = place.unwrap_or_default();
        let session = format!("{}:ask:{from}{place}", teammate.session).into();
        self.aside(None, &from, &to, AsideKind::Question, question.clone());
        let (call, asker) = (call.clone(), turn.id.clone());
        let consultation = Consultation {
            call,
            asker,
            from,
            to,
            question,
            session,
            asking_session,
            depth,
        };
        self.tell(TalkEvent::Consulted { consultation });
        Ok(())
    }

    fn send(
        &mut self,
        turn: &Turn,
        to: &str,
        text: String,
        thread: Option<String>,
    ) -> Result<String, String> {
        let (sender, recipient) = self.correspondents(turn, to, &text)?;
        let agents = vec![sender.name.clone(), recipient.name.clone()];
        let (from, to) = (sender.handle.clone(), recipient.handle.clone());
        let sent = *self.talk.letters_sent.get(&pair(&from, &to)).unwrap_or(&0);
        if sent >= MAX_LETTERS {
            return Err(format!(
                "Not sent: you and @{to} have sent each other {MAX_LETTERS} messages. Go on with your own work."
            ));
        }
        self.aside(None, &from, &to, AsideKind::Message, text.clone());
        if sent + 1 == MAX_LETTERS {
            let limit = MAX_LETTERS;
            self.notice(Notice::MessageLimit { agents, limit });
        }
        let done = format!("Sent. @{to} reads it at its next step; do not wait for an answer.");
        let thread = thread.map(|id| id.replace(char::is_control, ""));
        let thread = thread.map(|id| id.chars().take(MAX_THREAD_CHARS).collect());
        let letter = Letter {
            from,
            to,
            text,
            thread,
        };
        self.tell(TalkEvent::Sent { letter });
        Ok(done)
    }

    fn correspondents(
        &self,
        turn: &Turn,
        name: &str,
        text: &str,
    ) -> Result<(&Member, &Member), String> {
        if text.trim().is_empty() || text.chars().count() > MAX_CHARS {
            return Err(format!(
                "Write between 1 and {MAX_CHARS} characters. Put anything longer on the board."
            ));
        }
        let setup = &self.setup;
        let both = setup.member(&turn.agent).zip(setup.called(name.trim()));
        both.filter(|it| it.0.handle != it.1.handle).ok_or_else(|| {
            let others = setup.others(&turn.agent);
            let others = Vec::from_iter(others.iter().map(Handle::as_str)).join(", ");
            format!("Name a teammate other than yourself: [{others}].")
        })
    }

    pub fn start_answers(&mut self) {
        for Consultation { call, to, .. } in self.talk.consultations.clone() {
            if self.asker_of(&call).is_some_and(|asker| self.is_due(asker)) {
                self.try_turn(&to, Purpose::Ask(call));
            }
        }
    }

    /// Nobody pays for an answer whose asker has gone.
    pub fn drop_unwanted_answers(&mut self) {
        while let Some(call) = self.unwanted_answer() {
            self.drop_turns(|purpose| *purpose == Purpose::Ask(call.clone()));
            self.give_back(&call, Err(String::new()));
        }
    }

    fn unwanted_answer(&self) -> Option<RequestId> {
        let mut calls = self.talk.consultations.iter().map(|it| &it.call);
        calls.find(|call| self.asker_of(call).is_none()).cloned()
    }

    fn give_back(&mut self, call: &RequestId, result: Result<String, String>) {
        let call = call.clone();
        self.tell(TalkEvent::Returned { call, result });
    }

    pub fn pass_answer(&mut self, turn: &Turn, call: &RequestId, words: String) {
        if let Some(asker) = self.talk.consultation(call).map(|it| it.from.clone()) {
            let result = Ok(clip(&words, MAX_ANSWER_CHARS));
            let id = Some(turn.id.clone());
            self.aside(id, &turn.agent, &asker, AsideKind::Answer, words);
            self.give_back(call, result);
        }
    }

    pub fn leave_unanswered(&mut self, call: &RequestId, error: Error) {
        let cause = in_english(error);
        let result = Err(format!("Your teammate gave no answer. {cause}"));
        self.give_back(call, result);
    }

    pub fn tell(&mut self, event: TalkEvent) {
        self.emit(Event::Talk { event });
    }

    fn aside(
        &mut self,
        turn: Option<TurnId>,
        from: &Handle,
        to: &Handle,
        kind: AsideKind,
        text: String,
    ) {
        let (speaker, to) = (self.setup.speaker(from), self.setup.speaker(to));
        self.show(MessageBody::Aside {
            turn,
            speaker,
            to,
            kind,
            text,
        });
    }
}
