//! Breaks changed code, one piece at a time. Nothing here does I/O.

mod calls;
mod choice;
mod code;
mod idea;
mod literals;
mod operators;
mod returns;
mod revert;
mod statements;
#[cfg(test)]
mod unit_tests;

use std::{
    collections::HashSet,
    ops::{Range, RangeInclusive},
};

use crate::syntax::{Change, Language, Node, Syntax};

/// Changed lines that hold code, as opposed to comments, layout, imports, types or tests.
#[derive(Clone, Debug, PartialEq)]
pub struct Hunk {
    /// In the new file, from 1.
    pub lines: RangeInclusive<u32>,
    /// At most three, on different pieces where it has them. The one that a test of this code is
    /// most likely to notice comes first.
    pub mutants: Vec<Mutant>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mutant {
    pub line: u32,
    /// The bytes of the new file that `text` takes the place of.
    pub range: Range<usize>,
    pub text: String,
}

/// `None` for a language that mutants are not made for. `old` is empty for a new file.
pub fn hunks(path: &str, old: &str, new: &str) -> Option<Vec<Hunk>> {
    let language = Language::of(path)?;
    let new = Syntax::parse(language, new)?;
    let old = Syntax::parse(language, old).or_else(|| Syntax::parse(language, ""))?;
    if [".d.ts", ".d.mts", ".d.cts"]
        .iter()
        .any(|ending| path.ends_with(ending))
        || new.root().has_inner_test_cfg()
    {
        return Some(Vec::new());
    }
    let change = Change::between(&old, &new, &code::is_inert);
    let mut chooser = choice::Chooser::new(&change);
    let hunk = |tokens: Range<usize>| {
        let lines =
            change.new[tokens.start].node.line()..=change.new[tokens.end - 1].node.last_line();
        let mutants = chooser.choose(tokens.clone(), &lines);
        let mut fresh = tokens.filter(|index| change.fresh[*index]);
        let is_signature = fresh.all(|index| code::in_signature(change.new[index].node));
        (!mutants.is_empty() || !is_signature).then_some(Hunk { lines, mutants })
    };
    Some(pieces(&change).into_iter().filter_map(hunk).collect())
}

/// The tokens of each run of changed lines within one function or top-level statement.
fn pieces(change: &Change) -> Vec<Range<usize>> {
    let fresh = change
        .new
        .iter()
        .zip(&change.fresh)
        .filter(|(_, fresh)| **fresh);
    let lines: HashSet<u32> = fresh.map(|(token, _)| token.node.line()).collect();
    let mut pieces: Vec<(Node, Range<usize>)> = Vec::new();
    for (index, token) in change.new.iter().enumerate() {
        let Some(unit) = lines
            .contains(&token.node.line())
            .then(|| code::unit(token.node))
            .flatten()
        else {
            continue;
        };
        match pieces.last_mut() {
            Some((last, tokens)) if *last == unit && tokens.end == index => tokens.end += 1,
            _ => pieces.push((unit, index..index + 1)),
        }
    }
    // A brace that closes a new block is not a piece of code by itself.
    let is_code =
        |index: usize| change.fresh[index] && !matches!(&*change.new[index].text, "{" | "}");
    let has_words = |index: usize| {
        !matches!(
            &*change.new[index].text,
            "{" | "}" | "(" | ")" | "[" | "]" | ";" | ","
        )
    };
    let pieces = pieces.into_iter().map(|(_, tokens)| tokens);
    pieces
        .filter(|tokens| tokens.clone().any(is_code) && tokens.clone().any(has_words))
        .collect()
}
