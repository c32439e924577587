//! Finds the place that an edit means. A near miss is forgiven only where one place fits, and is said.

use std::{collections::HashMap, ops::Range};

use regex::Regex;

/// Characters that a model writes as the first of their kind.
const LOOK_ALIKES: [&str; 4] = [" \u{a0}\u{202f}\u{3000}", "'‘’", "\"“”", "-‐‑–—"];
const MAX_NAMED: usize = 10;
const MAX_QUOTED_BYTES: usize = 2_000;

#[derive(Clone, Debug)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    /// Every place, and not just the only one.
    pub all: bool,
}

pub(super) struct Replaced {
    pub text: String,
    /// Where each change begins, counted from 1.
    pub lines: Vec<usize>,
    /// `old` was not quite what the file had.
    pub is_near_miss: bool,
}

/// The refusal is for the model.
pub(super) fn replace(text: &str, edit: &Replacement) -> Result<Replaced, String> {
    if edit.old.is_empty() {
        return Err("`old` is empty. Quote the text to replace, or use write_file.".into());
    }
    let old = ended(&edit.old, false);
    let mut places = exact(text, &old, edit.all);
    let is_near_miss = places.is_empty();
    if places.is_empty() {
        places = matches(text, &pattern(&old));
    }
    let is_by_lines = places.is_empty();
    if is_by_lines {
        places = matches(text, &line_pattern(&old));
    }
    let lines = line_numbers(text, &places);
    match (places.len(), edit.all && !is_near_miss) {
        (0, _) => return Err("`old` is not in the file. Read the file again and quote it exactly, without line numbers.".into()),
        (1, _) | (_, true) => {}
        (_, false) if is_near_miss => return Err(format!("`old` is not in the file, but is like the text at {}. Quote that exactly.", name_lines(&lines))),
        (_, false) => return Err(format!("`old` occurs more than once, at {}. Quote more of the lines around it, or set `all`.", name_lines(&lines))),
    }
    let (mut edited, mut done, mostly_crlf) = (String::new(), 0, is_mostly_crlf(text));
    for place in places {
        let found = &text[place.clone()];
        let new = match is_by_lines {
            false => edit.new.clone(),
            true => reindent(&ended(&edit.new, false), &old, found).ok_or_else(|| {
                let real = &found[..found.floor_char_boundary(MAX_QUOTED_BYTES)];
                format!(
                    "`old` is indented otherwise at {}. Quote it as it is:\n{real}",
                    name_lines(&lines)
                )
            })?,
        };
        let crlf = if found.contains('\n') {
            is_mostly_crlf(found)
        } else {
            mostly_crlf
        };
        edited.extend([&text[done..place.start], &ended(&new, crlf)]);
        done = place.end;
    }
    Ok(Replaced {
        text: edited + &text[done..],
        lines,
        is_near_miss,
    })
}

/// With either line ending. Places that overlap count as two, unless `all` are to be replaced.
fn exact(text: &str, old: &str, all: bool) -> Vec<Range<usize>> {
    let mut spellings = vec![old.to_owned(), ended(old, true)];
    spellings.dedup();
    let mut places = Vec::new();
    for old in &spellings {
        places.extend(text.match_indices(old).map(|(at, _)| at..at + old.len()));
        places.extend(
            text.rfind(old)
                .filter(|_| !all)
                .map(|at| at..at + old.len()),
        );
    }
    places.sort_by_key(|place| (place.end, place.start));
    // A text that begins with a line break is found both with and without the carriage return.
    places.dedup_by(|later, earlier| later.end == earlier.end || all && later.start < earlier.end);
    places
}

/// A pattern that is too large for the library matches nothing.
fn matches(text: &str, pattern: &str) -> Vec<Range<usize>> {
    let found =
        Regex::new(pattern).map(|it| Vec::from_iter(it.find_iter(text).map(|it| it.range())));
    found.unwrap_or_default()
}

/// For this text with any line endings and look-alikes.
fn pattern(text: &str) -> String {
    let class = |c: char| match LOOK_ALIKES.iter().find(|kind| kind.contains(c)) {
        Some(kind) => format!("[{}]", regex::escape(kind)),
        None if c == '\n' => r"\r?\n".to_owned(),
        None => regex::escape(c.encode_utf8(&mut [0; 4])),
    };
    text.chars().map(class).collect()
}

/// For these whole lines with any white space around and between their words.
fn line_pattern(old: &str) -> String {
    const BLANK: &str = r"[^\S\r\n]";
    let line = |line: &str| {
        let words = Vec::from_iter(line.split_whitespace().map(pattern));
        format!("{BLANK}*{}{BLANK}*", words.join(&format!("{BLANK}+")))
    };
    let lines = Vec::from_iter(old.lines().map(line)).join(r"\r?\n");
    let end = if old.ends_with('\n') {
        r"(?:\r?\n|\z)"
    } else {
        "$"
    };
    format!("(?mR)^{lines}{end}")
}

/// `new` with the file's indentation in the place of `old`'s, unless that would take a guess.
fn reindent(new: &str, old: &str, found: &str) -> Option<String> {
    fn indent(line: &str) -> &str {
        &line[..line.len() - line.trim_start().len()]
    }
    let is_blank = |line: &str| line.trim().is_empty();
    let mut real = HashMap::new();
    for (quoted, line) in old.lines().zip(found.lines()).filter(|it| !is_blank(it.0)) {
        if *real.entry(indent(quoted)).or_insert(indent(line)) != indent(line) {
            return None;
        }
    }
    let is_same = real.iter().all(|(quoted, real)| quoted == real);
    let line = |line: &str| match is_same || is_blank(line) {
        true => Some(line.to_owned()),
        false => Some(format!("{}{}", real.get(indent(line))?, line.trim_start())),
    };
    new.split_inclusive('\n').map(line).collect()
}

fn line_numbers(text: &str, places: &[Range<usize>]) -> Vec<usize> {
    let (mut line, mut counted) = (1, 0);
    let number = |place: &Range<usize>| {
        line += text[counted..place.start.max(counted)]
            .matches('\n')
            .count();
        counted = place.start.max(counted);
        line
    };
    places.iter().map(number).collect()
}

/// As in "line 3" or "lines 3, 8".
pub(super) fn name_lines(lines: &[usize]) -> String {
    let named = Vec::from_iter(lines.iter().take(MAX_NAMED).map(usize::to_string)).join(", ");
    match lines.len() {
        1 => format!("line {named}"),
        ..=MAX_NAMED => format!("lines {named}"),
        count => format!("lines {named} and {} more", count - MAX_NAMED),
    }
}

pub(super) fn is_mostly_crlf(text: &str) -> bool {
    text.matches("\r\n").count() * 2 > text.matches('\n').count()
}

/// Models write LF whatever they were shown.
pub(super) fn ended(text: &str, crlf: bool) -> String {
    text.replace("\r\n", "\n")
        .replace('\n', if crlf { "\r\n" } else { "\n" })
}
