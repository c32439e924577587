//! Of rules that are too long to send whole, a steward cites lines.

use convene_protocol::{Notice, Role, text::stable_hash};

use super::Citation;
use crate::{Event, Purpose, Run, brief::Brief, rules::Rules, stage::Stage};

const CITE: &str = "These rules are too long to send to every agent. Copy out the lines that bear on the goal, \
and those that hold for all work: word for word, one to a line, the most important first. The app drops any line \
that does not stand in the files.";

impl Rules<'_> {
    pub fn cite_rules(&mut self) -> bool {
        let is_needed = self.citation.is_none()
            && !matches!(self.stage, Stage::Compact { .. })
            && !self.is_at_rest();
        if !is_needed || self.guide.long().is_empty() {
            return true;
        }
        if let Some(Citation { occasion, lines }) = self.conversation.cited.clone()
            && occasion == self.citation_key()
        {
            self.emit(Event::Cited { lines, occasion });
            return true;
        }
        match self.setup.in_role(Role::Steward) {
            Some(steward) => self.try_turn(&steward.handle.clone(), Purpose::Cite),
            None => self.cited(""),
        }
        self.citation.is_some()
    }

    pub fn cited(&mut self, answer: &str) {
        let lines = self.guide.verified(answer);
        if lines.is_empty() {
            let paths = Vec::from_iter(self.guide.long().iter().map(|it| it.path.clone()));
            self.notice(Notice::RulesCut { paths });
        }
        let occasion = self.citation_key();
        self.emit(Event::Cited { lines, occasion });
    }

    /// The key under which a citation is kept: the long rule files, and the goal without what the
    /// user has added to it since.
    fn citation_key(&self) -> String {
        let goal = self.conversation.goal.split("\n\n").next();
        let text = serde_json::json!([self.guide.long(), goal]).to_string();
        format!("{:016x}", stable_hash(&text))
    }
}

pub(crate) fn cite(brief: &mut Brief, run: &Run) {
    for file in run.guide.long() {
        brief.section(&file.path, &file.text);
    }
    brief.section("Now", CITE);
}
