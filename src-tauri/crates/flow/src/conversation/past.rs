//! What stands for a long conversation's finished work, so that a follow-up does not pay for all of it.

use std::collections::BTreeSet;

use convene_protocol::Handle;
use serde::{Deserialize, Serialize};

use crate::brief::{bullets, clip};

/// Members forget their histories each time that this many plans have been carried out.
const PERIOD: u32 = 4;

/// The first goal often says what holds for all the rest.
const FIRST_CHARS: usize = 2_000;
const LATER_CHARS: usize = 400;
const MAX_LATER: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Past {
    count: u32,
    /// The first goal and the latest, each with what came of it.
    jobs: Vec<String>,
    /// Those whose next turn begins with the recap alone.
    pub to_forget: BTreeSet<Handle>,
}

impl Past {
    /// Returns whether it is time to forget.
    pub fn add(&mut self, goal: &str, plan: &[String]) -> bool {
        let room = if self.jobs.is_empty() {
            FIRST_CHARS
        } else {
            LATER_CHARS
        };
        let (goal, plan) = (clip(goal, room), clip(&plan.join("; "), LATER_CHARS));
        self.jobs.push(format!("{goal} → {plan}"));
        if self.jobs.len() > MAX_LATER + 1 {
            self.jobs.remove(1);
        }
        self.count += 1;
        self.count.is_multiple_of(PERIOD)
    }

    /// The conversation is back with a run whose own job is yet to be added.
    pub fn return_to(&mut self, own: Self) {
        (self.count, self.jobs) = (own.count, own.jobs);
    }

    pub fn recap(&self) -> String {
        format!(
            "This takes the place of the conversation before the message above. Plans carried out: {}. The first and the \
             latest, with what the user asked:\n{}",
            self.count,
            bullets(&self.jobs)
        )
    }
}
