//! A series of runs with one history.

use std::collections::{BTreeMap, BTreeSet};

use convene_protocol::{Attachment, ChangedTest, Handle, Proof, Proposal, RunId};
use serde::{Deserialize, Serialize};

use crate::{
    Span, add_new,
    board::Board,
    guide::Citation,
    reply::Notes,
    talk::{Letter, Mail},
};

pub(crate) mod attachments;
mod context;
mod fork;
mod handover;
mod overlap;
mod past;

pub use self::{handover::Handback, overlap::Footprint};

/// What outlasts a run. A run's first event records the conversation as the run found it, so that its log
/// can be folded by itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    /// What the user has asked since the last plan was carried out.
    pub(crate) goal: String,
    /// The goal of that plan. With one, the next run is a follow-up.
    pub(crate) earlier_goal: Option<String>,
    /// That plan, as the shared context had it.
    pub(crate) earlier_plan: Vec<String>,
    pub(crate) decisions: Vec<String>,
    pub(crate) open_questions: Vec<String>,
    pub(crate) artifacts: Vec<String>,
    /// The team's own are among them only while a run has the conversation.
    pub(crate) off_limits: Vec<String>,
    pub(crate) inboxes: BTreeMap<Handle, Vec<Note>>,
    pub(crate) unapplied: Option<Span>,
    /// How the user's folder changed each time that a part of that result was applied.
    pub(crate) applied_parts: Vec<Span>,
    /// The changes to existing tests that the unapplied result may hold.
    pub(crate) allowed_tests: Vec<ChangedTest>,
    /// The checks of the tasks whose work is in the unapplied result.
    pub(crate) checks: Vec<String>,
    /// The criteria that the unapplied result has failed. They stay failed until they are proven, or the user drops them.
    pub(crate) unmet: Vec<String>,
    /// The latest proof, and the result that it is about.
    pub(crate) proven: Option<(Span, Proof)>,
    /// The unapplied result is of work that failed or was cut short.
    pub(crate) is_incomplete: bool,
    /// The checks have not passed on it since the user last changed it.
    pub(crate) revision_fails: bool,
    /// The paths of the documents that its results have put in the user's folder.
    pub(crate) documents: BTreeSet<String>,
    /// A run that ended incomplete. After a mere question the conversation returns to it.
    pub(crate) unfinished: Option<RunId>,
    pub(crate) board: Board,
    pub(crate) mail: Mail,
    /// The pages that built-in agents have opened. See [`crate::links::page`].
    pub(crate) opened: BTreeSet<String>,
    pub(crate) pictures: Vec<Picture>,
    pub(crate) cited: Option<Citation>,
    /// The set-up command of the last approved plan. It gives way once the team has one of its own.
    pub(crate) setup: Option<String>,
    /// The latest that a member has said to the team, which "/implement that" may be about.
    pub(crate) last_words: Option<(Handle, String)>,
    /// The controller has asked the user something, and nothing has been said to the team since.
    pub(crate) awaits_answer: bool,
    /// The files that members have read since the last plan was carried out.
    pub(crate) read: Vec<String>,
    pub(crate) past: past::Past,
}

/// An image that the user has attached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    pub image: Attachment,
    /// The interpreter has yet to describe it.
    pub pending: bool,
    pub description: Option<String>,
}

impl Conversation {
    /// Forgets the files of boards that have been swept.
    pub fn keep_boards(&mut self, exists: impl Fn(&RunId) -> bool) {
        self.board.retain(|file| exists(&file.run));
    }

    /// Takes what has been said since in `later`, and keeps the goal and the work, which are this one's.
    pub(crate) fn catch_up(&mut self, later: Self) {
        let own = std::mem::replace(self, later);
        (self.goal, self.earlier_goal) = (own.goal, own.earlier_goal);
        (self.earlier_plan, self.artifacts) = (own.earlier_plan, own.artifacts);
        (self.unapplied, self.applied_parts) = (own.unapplied, own.applied_parts);
        (self.allowed_tests, self.unfinished) = (own.allowed_tests, own.unfinished);
        (self.checks, self.is_incomplete) = (own.checks, own.is_incomplete);
        (self.revision_fails, self.proven) = (own.revision_fails, own.proven);
        (self.cited, self.last_words) = (own.cited, own.last_words);
        self.unmet = own.unmet;
        self.past.return_to(own.past);
    }

    pub(crate) fn extend_goal(&mut self, text: &str) {
        if !self.goal.is_empty() {
            self.goal += "\n\n";
        }
        self.goal += text;
    }

    pub(crate) fn note(&mut self, notes: Notes) {
        add_new(&mut self.decisions, notes.decisions);
        add_new(&mut self.off_limits, notes.off_limits);
        if let Some(questions) = notes.open_questions {
            self.open_questions = questions;
        }
    }

    /// Puts the team's patterns before its own.
    pub(crate) fn add_off_limits(&mut self, of_team: &[String]) {
        let own = std::mem::replace(&mut self.off_limits, of_team.to_vec());
        add_new(&mut self.off_limits, own);
    }

    pub(crate) fn post(&mut self, to: impl IntoIterator<Item = Handle>, note: &Note) {
        for agent in to {
            self.inboxes.entry(agent).or_default().push(note.clone());
        }
    }

    pub(crate) fn inbox(&self, agent: &Handle) -> &[Note] {
        self.inboxes.get(agent).map_or(&[], Vec::as_slice)
    }
}

/// Something that a member has not yet been told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "from", rename_all = "snake_case")]
pub enum Note {
    User {
        text: String,
    },
    /// From the user, to this member by name.
    Question {
        text: String,
        #[serde(default)]
        thread: Option<u64>,
    },
    /// The user's too, by its place among the conversation's pictures.
    Picture {
        place: usize,
    },
    Letter {
        letter: Letter,
    },
    Member {
        handle: Handle,
        text: String,
    },
    /// It has no author, so that the controller weighs the plan and not the name.
    Proposal {
        proposal: Proposal,
    },
    App {
        text: String,
    },
}
