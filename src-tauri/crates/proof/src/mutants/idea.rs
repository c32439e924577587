//! A way to break one piece of code, before it is known whether it is among the best.

use std::ops::Range;

use crate::syntax::Node;

/// Mutants of different kinds tell more than several of one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Condition,
    Operator,
    Literal,
    Call,
    Value,
    Removal,
    Revert,
}

pub struct Idea<'a> {
    /// The code whose meaning it changes.
    pub node: Node<'a>,
    pub range: Range<usize>,
    pub text: String,
    pub kind: Kind,
    /// From 0 to 100: how likely it is to build, and to be noticed by a test of this code.
    pub worth: i32,
}

impl<'a> Idea<'a> {
    pub fn new(kind: Kind, worth: i32, node: Node<'a>, text: impl Into<String>) -> Self {
        Self {
            node,
            range: node.range(),
            text: text.into(),
            kind,
            worth,
        }
    }

    /// The same idea, rewriting only these bytes.
    pub fn at(self, range: Range<usize>) -> Self {
        Self { range, ..self }
    }
}

/// The other word of the first `a=b` (either way) or `a>b` (one way) in a list that has `word`.
pub fn counterpart<'a>(word: &str, pairs: &'a str) -> Option<&'a str> {
    pairs
        .split_ascii_whitespace()
        .find_map(|pair| match pair.split_once(['=', '>'])? {
            (left, right) if left == word => Some(right),
            (left, right) if right == word && pair.contains('=') => Some(left),
            _ => None,
        })
}
