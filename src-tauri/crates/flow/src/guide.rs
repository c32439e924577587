//! What the app reads of a project before any agent does: above all, its rules for agents.

use serde::{Deserialize, Serialize};

/// In the project's root. A team can name further paths.
pub const RULE_FILES: [&str; 3] = ["AGENTS.md", "AGENT.md", "CLAUDE.md"];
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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleFile {
    pub path: String,
    pub text: String,
}

impl Guide {
    /// The files that are sent whole, and those that are too long for that.
    pub(crate) fn split(&self) -> (Vec<&RuleFile>, Vec<&RuleFile>) {
        let mut room = WHOLE_CHARS;
        self.rules.iter().partition(|file| {
            let left = room.checked_sub(file.text.chars().count());
            left.map(|left| room = left).is_some()
        })
    }

    pub(crate) fn long(&self) -> Vec<&RuleFile> {
        self.split().1
    }

    /// The lines of a steward's answer that really stand in the long files.
    pub(crate) fn verified(&self, answer: &str) -> Vec<String> {
        let (long, mut room, mut lines) = (self.long(), CITED_CHARS, Vec::new());
        for line in answer.lines().map(str::trim) {
            // Its own quotation mark or bullet is no part of the rule.
            let forms = [line, line.trim_start_matches(['>', '-', '*', ' '])];
            let stands = |form: &&str| {
                form.chars().any(char::is_alphanumeric)
                    && long.iter().any(|file| file.text.contains(*form))
            };
            if let Some(quote) = forms.into_iter().find(stands)
                && let Some(left) = room.checked_sub(quote.chars().count())
            {
                room = left;
                lines.push(quote.to_owned());
            }
        }
        lines
    }
}
