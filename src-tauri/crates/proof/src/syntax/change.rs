//! Which tokens of a file are new, whatever its layout.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Language, Node, Syntax, Token};

pub struct Change<'a> {
    pub old: Vec<Token<'a>>,
    pub new: Vec<Token<'a>>,
    /// For each of `new`: it is new, or a token beside it on its line has gone.
    pub fresh: Vec<bool>,
    /// The tokens of `old` and of `new` for each statement that was edited where it stands.
    pub edits: Vec<(Range<usize>, Range<usize>)>,
}

/// The tokens from the start of one statement to the start of the next.
#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Run<'a> {
    /// How far it is indented, where that has a meaning.
    depth: usize,
    texts: Vec<&'a str>,
}

impl<'a> Change<'a> {
    /// Statements are matched first, so that stray tokens of unrelated code are not.
    pub fn between(
        old: &'a Syntax<'a>,
        new: &'a Syntax<'a>,
        skip: &dyn Fn(Node<'a>) -> bool,
    ) -> Self {
        let tokens = |syntax: &'a Syntax<'a>| {
            let mut tokens = syntax.root().tokens(skip);
            tokens.retain(|token| token.node.kind() != "block");
            tokens
        };
        let (old, new) = (tokens(old), tokens(new));
        let ((old_runs, old_starts), (new_runs, new_starts)) = (runs(&old), runs(&new));
        let mut fresh = vec![false; new.len()];
        let mut edits = Vec::new();
        for step in capture_diff_slices(Algorithm::Myers, &old_runs, &new_runs) {
            let (tag, from, to) = step.as_tag_tuple();
            if matches!(tag, DiffTag::Equal | DiffTag::Delete) {
                continue;
            }
            if from.len() == to.len() {
                edits.extend(from.clone().zip(to.clone()).map(|(from, to)| {
                    (
                        old_starts[from]..old_starts[from + 1],
                        new_starts[to]..new_starts[to + 1],
                    )
                }));
            }
            let before = &old[old_starts[from.start]..old_starts[from.end]];
            let after = new_starts[to.start]..new_starts[to.end];
            let marks = &mut fresh[after.clone()];
            mark(before, &new[after.clone()], marks);
            if !marks.contains(&true) && before.len() == after.len() {
                // Only the indent differs.
                marks.fill(true);
            }
        }
        Self {
            old,
            new,
            fresh,
            edits,
        }
    }
}

fn mark(old: &[Token], new: &[Token], fresh: &mut [bool]) {
    let (before, after) = (texts(old), texts(new));
    for step in capture_diff_slices(Algorithm::Myers, &before, &after) {
        let (tag, from, to) = step.as_tag_tuple();
        match tag {
            DiffTag::Equal => {}
            DiffTag::Insert | DiffTag::Replace => fresh[to].fill(true),
            DiffTag::Delete => {
                let joined = |right: usize| {
                    right > 0
                        && old.get(right).is_some_and(|token| {
                            token.node.line() == old[right - 1].node.last_line()
                        })
                };
                let beside = if joined(from.start) {
                    to.start.checked_sub(1)
                } else {
                    joined(from.end).then_some(to.start)
                };
                if let Some(mark) = beside.and_then(|index| fresh.get_mut(index)) {
                    *mark = true;
                }
            }
        }
    }
}

fn texts<'a>(tokens: &'a [Token]) -> Vec<&'a str> {
    tokens.iter().map(|token| &*token.text).collect()
}

/// The runs, and where each begins, followed by where the last ends.
fn runs<'a>(tokens: &'a [Token]) -> (Vec<Run<'a>>, Vec<usize>) {
    let (mut runs, mut starts) = (Vec::<Run>::new(), Vec::new());
    let mut current = None;
    for (index, token) in tokens.iter().enumerate() {
        let node = token.node;
        let holder = node
            .lineage()
            .find(|node| node.is_statement() || node.kind() == "match_arm");
        match runs.last_mut() {
            Some(run) if holder == current => run.texts.push(&token.text),
            _ => {
                let depth = match node.language() {
                    Language::Python => {
                        node.lineage().filter(|node| node.kind() == "block").count()
                    }
                    _ => 0,
                };
                runs.push(Run {
                    depth,
                    texts: vec![&token.text],
                });
                starts.push(index);
            }
        }
        current = holder;
    }
    starts.push(tokens.len());
    (runs, starts)
}
