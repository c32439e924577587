//! What the app reads of a project before any agent does: above all, its rules for agents.

pub(crate) mod citation;
mod surroundings;
pub(crate) mod system;

use convene_protocol::{Applies, RuleFile};
use serde::{Deserialize, Serialize};

pub use self::surroundings::Surroundings;

/// Characters of rules that are read at all, which is what a steward is sent.
pub const MAX_READ_CHARS: usize = 200_000;
/// Characters that are sent whole with every request.
const WHOLE_CHARS: usize = 24_000;
/// Characters that stand for the rest: a steward's citations, or the start of each file.
pub(crate) const CITED_CHARS: usize = 8_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Guide {
    /// The most important first.
    pub rules: Vec<RuleFile>,
    /// See [`crate::design::samples`].
    pub ui_files: Vec<String>,
    pub surroundings: Option<Surroundings>,
}

/// What a steward has cited, which later runs use for as long as the rules and the goal are the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    /// A key made from the rules and the goal.
    pub occasion: String,
    pub lines: Vec<String>,
}

impl Guide {
    /// The files that always hold: those that are sent whole, and those that are too long for that.
    pub(crate) fn split(&self) -> (Vec<&RuleFile>, Vec<&RuleFile>) {
        let mut room = WHOLE_CHARS;
        let always = self.rules.iter().filter(|it| it.applies == Applies::Always);
        always.partition(|file| {
            let left = room.checked_sub(file.text.chars().count());
            left.map(|left| room = left).is_some()
        })
    }

    pub(crate) fn long(&self) -> Vec<&RuleFile> {
        self.split().1
    }

    /// The whole lines of the long files that a steward's answer quotes from: a part of a rule, as
    /// in "push to main", can say the opposite of it.
    pub(crate) fn verified(&self, answer: &str) -> Vec<String> {
        let (long, mut room, mut lines) = (self.long(), CITED_CHARS, Vec::<String>::new());
        for quote in answer.lines() {
            // Its own quotation mark or bullet is no part of the rule.
            let quote = quote.trim_start_matches(['>', '-', '*', ' ']).trim();
            let rules = long.iter().flat_map(|it| it.text.lines()).map(str::trim);
            let holding = rules.filter(|rule| rule.contains(quote));
            if quote.chars().any(char::is_alphanumeric)
                && let Some(rule) = holding.min_by_key(|rule| rule.len())
                && !lines.iter().any(|line| line == rule)
                && let Some(left) = room.checked_sub(rule.chars().count())
            {
                room = left;
                lines.push(rule.to_owned());
            }
        }
        lines
    }
}
