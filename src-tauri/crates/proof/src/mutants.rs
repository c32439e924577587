//! Breaks changed code, one piece at a time. Nothing here does I/O.

use std::ops::{Range, RangeInclusive};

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
pub fn hunks(_path: &str, _old: &str, _new: &str) -> Option<Vec<Hunk>> {
    unimplemented!()
}
