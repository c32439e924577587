//! Picks a hunk's mutants from all the ways to break it.

use std::{
    collections::HashSet,
    ops::{Range, RangeInclusive},
};

use super::{
    Mutant, calls, code,
    idea::{Idea, Kind},
    literals, operators, returns, revert, statements,
};
use crate::syntax::{Change, Language, Node, indent};

const MAX_MUTANTS: usize = 3;
/// In one hunk, only so many tokens are looked at, and so many ideas tried.
const MAX_TOKENS: usize = 1500;
const MAX_TRIES: usize = 12;
/// Code longer than this is not rewritten as a whole.
const MAX_PIECE: usize = 4000;
/// How many bytes are parsed again for one file. Hunks past that get no mutants.
const MAX_PARSED: usize = 8 << 20;
/// Ideas of less worth are for a hunk that has nothing better.
const FAIR: i32 = 30;

pub struct Chooser<'c, 'a> {
    change: &'c Change<'a>,
    words: HashSet<&'c str>,
    /// Where each fresh token begins.
    fresh: Vec<usize>,
    line_ends: Vec<usize>,
    parsed: usize,
}

impl<'c, 'a> Chooser<'c, 'a> {
    pub fn new(change: &'c Change<'a>) -> Self {
        let fresh = change
            .new
            .iter()
            .zip(&change.fresh)
            .filter(|(_, fresh)| **fresh);
        let text = change
            .new
            .first()
            .map_or("", |token| token.node.syntax.text);
        Self {
            change,
            words: change.new.iter().map(|token| &*token.text).collect(),
            fresh: fresh.map(|(token, _)| token.node.range().start).collect(),
            line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
            parsed: 0,
        }
    }

    pub fn choose(&mut self, tokens: Range<usize>, lines: &RangeInclusive<u32>) -> Vec<Mutant> {
        let mut ideas = self.ideas(tokens);
        let on_lines = |idea: &Idea| lines.contains(&self.line(idea.range.start));
        if ideas.iter().any(|idea| idea.worth >= 50 && on_lines(idea)) {
            ideas.retain(on_lines);
        }
        // Guesses, messages and logs are only for a hunk that has too little else.
        for (good, needed, least) in [(50, 2, 40), (FAIR, 2, FAIR), (FAIR, 1, 10)] {
            if ideas.iter().filter(|idea| idea.worth >= good).count() >= needed {
                ideas.retain(|idea| {
                    idea.worth >= least || idea.kind == Kind::Revert && idea.worth > 10
                });
            }
        }
        let mut chosen: Vec<Idea> = Vec::new();
        for _ in 0..MAX_TRIES {
            let best = (0..ideas.len())
                .rev()
                .max_by_key(|&index| self.score(&ideas[index], &chosen));
            let Some(best) = best.filter(|_| chosen.len() < MAX_MUTANTS) else {
                break;
            };
            let idea = ideas.remove(best);
            let repeats = chosen
                .iter()
                .any(|other| other.range == idea.range && other.text == idea.text);
            if !repeats && self.parses(&idea) {
                chosen.push(idea);
            }
        }
        let mutant = |idea: Idea| Mutant {
            line: self.line(idea.range.start),
            range: idea.range,
            text: idea.text,
        };
        chosen.into_iter().map(mutant).collect()
    }

    fn line(&self, at: usize) -> u32 {
        u32::try_from(self.line_ends.partition_point(|end| *end < at) + 1).unwrap_or(u32::MAX)
    }

    fn ideas(&self, tokens: Range<usize>) -> Vec<Idea<'a>> {
        let change = self.change;
        let mut ideas = Vec::new();
        let mut seen = HashSet::new();
        let (fresh, others): (Vec<_>, Vec<_>) =
            tokens.clone().partition(|index| change.fresh[*index]);
        for index in fresh.into_iter().chain(others).take(MAX_TOKENS) {
            for node in code::surroundings(change.new[index].node)
                .take_while(|node| seen.insert(node.index))
            {
                gather(node, &mut ideas);
            }
        }
        let first = change
            .edits
            .partition_point(|(_, new)| new.end <= tokens.start);
        let edits = change.edits[first..]
            .iter()
            .take_while(|(_, new)| new.start < tokens.end);
        ideas.extend(
            edits
                .take(MAX_TRIES)
                .filter_map(|edit| revert::idea(change, edit, &self.words)),
        );
        for idea in &mut ideas {
            if code::is_version(idea.node)
                || code::surroundings(idea.node)
                    .chain(idea.node.parts().take(1))
                    .any(code::is_aside)
            {
                idea.worth = idea.worth.min(8);
            } else if !idea.node.is_statement() && code::is_message(idea.node) {
                idea.worth = idea.worth.min(20);
            }
        }
        if ideas.is_empty() {
            let start = change.new[tokens.start].node;
            let holders = start.lineage().take_while(|node| !node.is_function());
            let mut conditions =
                holders.filter_map(|node| node.field("condition").or(node.field("pattern")));
            for node in conditions
                .next()
                .into_iter()
                .flat_map(|node| node.descendants().take(3))
            {
                operators::ideas(node, &mut ideas);
            }
        }
        ideas.retain(|idea| {
            idea.node
                .syntax
                .text
                .get(idea.range.clone())
                .is_some_and(|was| was != idea.text)
        });
        ideas
    }

    /// An idea's worth: more for being on what changed, and less for being like one that is chosen.
    fn score(&self, idea: &Idea, chosen: &[Idea]) -> i32 {
        let touches = |range: Range<usize>| {
            let next = self.fresh.partition_point(|start| *start < range.start);
            self.fresh.get(next).is_some_and(|start| *start < range.end)
        };
        let nearness = if touches(idea.range.clone()) {
            30
        } else if touches(idea.node.range()) {
            20
        } else {
            0
        };
        let statement = |idea: &Idea| code::surroundings(idea.node).last().map(|node| node.index);
        let likeness = |other: &Idea| {
            15 * i32::from(other.range == idea.range)
                + 12 * i32::from(other.kind == idea.kind)
                + 12 * i32::from(statement(other) == statement(idea))
        };
        let nearness = if idea.worth < FAIR {
            nearness / 3
        } else {
            nearness
        };
        idea.worth + nearness - chosen.iter().map(likeness).max().unwrap_or(0)
    }

    /// Judged on the smallest statement that parses by itself, which is far cheaper than the file.
    fn parses(&mut self, idea: &Idea) -> bool {
        let (text, language) = (idea.node.syntax.text, idea.node.language());
        let holds = |node: &Node| {
            node.range().start <= idea.range.start && idea.range.end <= node.range().end
        };
        let holders = idea
            .node
            .lineage()
            .filter(|node| node.is_statement() || node.parent().is_none());
        for holder in holders.filter(holds) {
            let Range { start, end } = holder.range();
            self.parsed += 2 * (end - start);
            if self.parsed > MAX_PARSED {
                return false;
            }
            let (open, close) = match language {
                Language::Python => {
                    let line = self
                        .line_ends
                        .partition_point(|end| *end < start)
                        .checked_sub(1);
                    (
                        indent(&text[line.map_or(0, |line| self.line_ends[line] + 1)..]),
                        "\n",
                    )
                }
                Language::Rust => ("fn f() {\n", "\n}"),
                _ if holder.parent_kind() == "class_body" => ("class C {\n", "\n}"),
                _ => ("", "\n"),
            };
            let (before, after) = (&text[start..idea.range.start], &text[idea.range.end..end]);
            if language.accepts(&format!("{open}{before}{}{after}{close}", idea.text)) {
                return true;
            }
            if language.accepts(&format!("{open}{}{close}", holder.text())) {
                return false;
            }
        }
        false
    }
}

fn gather<'a>(node: Node<'a>, ideas: &mut Vec<Idea<'a>>) {
    if node.range().len() > MAX_PIECE {
        return;
    }
    operators::ideas(node, ideas);
    literals::ideas(node, ideas);
    calls::ideas(node, ideas);
    ideas.extend(statements::removal(node));
    ideas.extend(returns::replacement(node));
}
