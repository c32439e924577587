//! The hunks of one file's diff.

use convene_protocol::{DiffLine, FileChange, FileDiff, Gap, Hunk, count};
use git2::{DiffHunk, Patch};
use similar::{Algorithm, DiffTag};

use super::diff::is_content;
use crate::error::{GitContext, Result};

pub const MAX_LINES: usize = 5_000;
const MAX_LINE_BYTES: usize = 2_000;
/// Longer lines are minified or data, and take too long to compare.
const MAX_WORDS: usize = 300;

pub fn shown(line: &str) -> &str {
    &line[..line.floor_char_boundary(MAX_LINE_BYTES)]
}

/// A patch's hunks, with no words marked and no length for the last gap.
pub fn read(file: FileChange, patch: Option<&Patch>) -> Result<FileDiff> {
    let mut diff = FileDiff {
        file,
        hunks: Vec::new(),
        after: Gap {
            old: 1,
            new: 1,
            count: 0,
        },
        clipped: false,
    };
    let Some(patch) = patch else { return Ok(diff) };
    let mut room = MAX_LINES;
    for index in 0..patch.num_hunks() {
        let (hunk, length) = patch.hunk(index).git()?;
        diff.clipped |= length > room;
        if room == 0 {
            break;
        }
        let mut lines = Vec::new();
        for line in 0..length.min(room) {
            let line = patch.line_in_hunk(index, line).git()?;
            if is_content(&line) {
                let text = String::from_utf8_lossy(line.content());
                let text = text.trim_end_matches(['\r', '\n']);
                diff.clipped |= text.len() > MAX_LINE_BYTES;
                lines.push(DiffLine {
                    old: line.old_lineno(),
                    new: line.new_lineno(),
                    text: shown(text).to_owned(),
                });
            }
        }
        room = room.saturating_sub(length);
        let [old, new] = starts(&hunk);
        diff.hunks.push(Hunk {
            before: Gap {
                count: new.saturating_sub(diff.after.new),
                ..diff.after
            },
            header: String::from_utf8_lossy(hunk.header()).trim_end().to_owned(),
            words: vec![Vec::new(); lines.len()],
            lines,
        });
        diff.after = Gap {
            old: old + hunk.old_lines(),
            new: new + hunk.new_lines(),
            count: 0,
        };
    }
    Ok(diff)
}

/// A side with no lines is numbered by the line before it.
fn starts(hunk: &DiffHunk) -> [u32; 2] {
    [
        (hunk.old_start(), hunk.old_lines()),
        (hunk.new_start(), hunk.new_lines()),
    ]
    .map(|(start, lines)| start + u32::from(lines == 0))
}

/// Pairs removed lines with the added ones that follow, in their order.
pub fn mark_words(hunk: &mut Hunk) {
    let mut at = 0;
    while at < hunk.lines.len() {
        let removed = hunk.lines[at..]
            .iter()
            .take_while(|it| it.new.is_none())
            .count();
        let added = hunk.lines[at + removed..]
            .iter()
            .take_while(|it| it.old.is_none())
            .count();
        for old in at..at + removed.min(added) {
            [hunk.words[old], hunk.words[old + removed]] =
                differing(&hunk.lines[old].text, &hunk.lines[old + removed].text);
        }
        at += (removed + added).max(1);
    }
}

/// Nothing is marked in lines that have little in common.
fn differing(old: &str, new: &str) -> [Vec<(u32, u32)>; 2] {
    let sides = [words(old), words(new)];
    let (mut ranges, mut same) = ([Vec::new(), Vec::new()], 0);
    if sides.iter().any(|it| it.len() > MAX_WORDS) {
        return ranges;
    }
    let offset =
        |side: usize, word: usize| count(sides[side][..word].iter().map(|it| it.len()).sum());
    for change in similar::capture_diff_slices(Algorithm::Myers, &sides[0], &sides[1]) {
        for (side, range) in [change.old_range(), change.new_range()]
            .into_iter()
            .enumerate()
        {
            match change.tag() {
                DiffTag::Equal => same += sides[side][range].concat().trim().len(),
                _ if range.is_empty() => {}
                _ => ranges[side].push((offset(side, range.start), offset(side, range.end))),
            }
        }
    }
    match same * 3 >= old.trim().len() + new.trim().len() {
        true => ranges,
        false => Default::default(),
    }
}

/// A name or a number is one word, and so is each other character.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let name = text
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .unwrap_or(text.len());
        let (word, rest) = text.split_at(name.max(first.len_utf8()));
        words.push(word);
        text = rest;
    }
    words
}

/// The bytes of `new`, with those of `old` in the place of these hunks.
pub fn without(patch: &Patch, places: &[u32], old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    let [old, mut lines] =
        [old, new].map(|bytes| Vec::from_iter(bytes.split_inclusive(|byte| *byte == b'\n')));
    for index in (0..patch.num_hunks())
        .rev()
        .filter(|it| places.contains(&count(*it)))
    {
        let (hunk, _) = patch.hunk(index).git()?;
        let [from, to] = starts(&hunk).map(|start| start as usize - 1);
        lines.splice(
            to..to + hunk.new_lines() as usize,
            old[from..from + hunk.old_lines() as usize].iter().copied(),
        );
    }
    Ok(lines.concat())
}
