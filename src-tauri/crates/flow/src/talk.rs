//! What agents say to each other while they work: questions that wait, and messages that do not.

pub(crate) mod brief;
mod delivery;
mod rules;

use std::collections::BTreeMap;

use convene_protocol::{Handle, RequestId, SessionKey, Timestamp, TurnId};
use serde::{Deserialize, Serialize};

/// A question whose asker waits for the answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Consultation {
    pub call: RequestId,
    pub asker: TurnId,
    pub from: Handle,
    pub to: Handle,
    pub question: String,
    /// The teammate's, which is the same for all questions from one session.
    pub session: SessionKey,
    pub asking_session: SessionKey,
    /// 1 where the asker is not itself answering a question.
    pub depth: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    pub from: Handle,
    pub to: Handle,
    pub text: String,
    pub thread: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TalkEvent {
    Consulted {
        consultation: Consultation,
    },
    /// What the call returns to its model. An `Err` is a refusal.
    Returned {
        call: RequestId,
        result: Result<String, String>,
    },
    Sent {
        letter: Letter,
    },
    /// A turn ended without having read it.
    Unread {
        letter: Letter,
    },
    /// The agent's letters go to this turn, or with none, to the brief of the turn that wakes it.
    Delivered {
        to: Handle,
        turn: Option<TurnId>,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Talk {
    /// Those that have no answer yet.
    pub consultations: Vec<Consultation>,
    pub results: BTreeMap<RequestId, Result<String, String>>,
    pub questions_asked: BTreeMap<SessionKey, u32>,
    /// Between two agents, either way, since the user last spoke.
    pub letters_sent: BTreeMap<[Handle; 2], u32>,
}

/// What outlasts a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mail {
    pub undelivered: Vec<Letter>,
    pub woken: BTreeMap<Handle, Timestamp>,
}

impl Talk {
    pub fn consultation(&self, call: &RequestId) -> Option<&Consultation> {
        self.consultations.iter().find(|it| it.call == *call)
    }

    pub fn is_waiting(&self, turn: &TurnId) -> bool {
        self.consultations.iter().any(|it| it.asker == *turn)
    }

    /// Whether `agent` waits for `other`, in any of its turns and through any teammates.
    pub fn waits_for(&self, agent: &Handle, other: &Handle) -> bool {
        let mut own = self.consultations.iter().filter(|it| it.from == *agent);
        // No circle is ever let in, so this ends.
        own.any(|it| it.to == *other || self.waits_for(&it.to, other))
    }
}

pub(crate) fn pair(one: &Handle, other: &Handle) -> [Handle; 2] {
    let mut pair = [one.clone(), other.clone()];
    pair.sort();
    pair
}
