//! Slips in a rewritten file: a comment that stands for code which was left out, such as
//! `// ... rest unchanged ...`, and the line numbers that `read_file` gave.

use std::{collections::HashSet, sync::LazyLock};

use convene_protocol::text::clip;
use regex::Regex;

use crate::error::ToolError;

static ELISION: LazyLock<Regex> = LazyLock::new(|| {
    let (comment, dots) = (r"(#+|//+|\{?/\*+|<!--|--|;+)\s*", r"(\.\.\.|…+)");
    let what =
        r"\s*\(?(the )?((rest|remaining|existing|previous|other|same|unchanged)\b|其余|既存|残り)";
    let code =
        r"\(?(the )?(rest of (the |this )?(file|code|class|module|function)\b|existing code\b)";
    let kept = "(其余|既存|残り).*(不变|省略|変更なし|そのまま)";
    let only = format!(r"({dots}|unchanged)\W*$");
    // Outside a comment, dots with no space after them are a spread.
    let pattern = format!(r"(?i)^\s*({comment}({dots}{what}|{code}|{kept}|{only})|{dots} {what})");
    Regex::new(&pattern).expect("the tests use this pattern")
});

/// A model that writes one in the place of `earlier` lines thinks that they are kept.
pub(super) fn refuse_elision(path: &str, earlier: &str, text: &str) -> Result<(), ToolError> {
    let is_shorter = text.lines().count() < earlier.lines().count();
    let is_elision = |line: &&str| ELISION.is_match(line) && !earlier.contains(line.trim());
    match text.lines().filter(|_| is_shorter).find(is_elision) {
        None => Ok(()),
        Some(line) => Err(ToolError::Refused(format!(
            "{path} was not changed: `{}` would take the place of the lines that it stands for. \
             Write them out, use edit_file on only what changes, or drop that comment if they are to go.",
            clip(line.trim(), 200)
        ))),
    }
}

/// Refuses text that has line numbers, but only before the file's own lines, since a table may well begin so.
pub(super) fn refuse_line_numbers(path: &str, earlier: &str, text: &str) -> Result<(), ToolError> {
    let own = HashSet::<&str>::from_iter(earlier.lines());
    let is_copied = |line: &&str| {
        let (number, rest) = line.split_once('\t').unwrap_or_default();
        number.parse::<u32>().is_ok() && own.contains(rest) && !own.contains(line)
    };
    let copied = text.lines().filter(is_copied).count();
    match copied * 2 > text.lines().count() && !path.ends_with(".tsv") {
        true => Err(ToolError::Refused(format!(
            "{path} was not changed: its lines begin with the numbers that read_file puts before them. Leave those out."
        ))),
        false => Ok(()),
    }
}
