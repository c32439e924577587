//! Members give their views, the controller steers, and those who are addressed reply.

use std::collections::{BTreeMap, BTreeSet};

use convene_protocol::{AgentId, Error, Handle};

use crate::{Conversation, Setup, conversation::Note};

pub(crate) mod brief;
mod rules;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Discussion {
    /// Since the user last spoke.
    pub rounds: u32,
    /// Someone gave an opinion in the latest round.
    pub heard: bool,
    /// Opinions that the others get once all have given theirs.
    pub withheld: Vec<(Handle, String)>,
    /// Those who owe the user a reply.
    pub owed: BTreeSet<Handle>,
    pub failed_replies: BTreeMap<Handle, Error>,
    /// The members that the controller proposes for the team.
    pub line_up: Option<Vec<AgentId>>,
    /// `/compact` has shortened a history.
    pub compacted: bool,
    /// What the user asked in later runs that only answered. The next plan's goal begins with it.
    pub asked_since: String,
    /// What the controller would have the project's notes say.
    pub learnt: Vec<String>,
    /// The notes that the user has been offered.
    pub proposed: Vec<String>,
}

impl Discussion {
    /// Posts each opinion that was withheld to every member but its author.
    pub fn release(&mut self, setup: &Setup, conversation: &mut Conversation) {
        for (handle, text) in self.withheld.drain(..) {
            conversation.post(setup.others(&handle), &Note::Member { handle, text });
        }
    }
}
