//! Finds the place that an edit means. Other white space is forgiven where one place fits, and is said.

use std::{collections::HashMap, ops::Range};

use regex::Regex;

pub(super) const BOM: &str = "\u{feff}";
pub(super) const MAX_FILE_BYTES: u64 = 16 << 20;
/// Characters that a model writes as the first of their kind.
const SPACES: &str = " \u{a0}\u{202f}\u{3000}";
const LOOK_ALIKES: [&str; 4] = [SPACES, "'‘’", "\"“”", "-‐‑–—"];
const MAX_PLACES: usize = 100_000;
const MAX_NAMED: usize = 10;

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

/// How `old` was found.
#[derive(Clone, Copy, PartialEq)]
enum MatchKind {
    Exact,
    /// With other line endings, or other kinds of space.
    Spaces,
    /// As whole lines, with any white space.
    Lines,
}

/// The refusal is for the model. It quotes nothing of the file, which may hold secrets.
pub(super) fn replace(text: &str, edit: &Replacement) -> Result<Replaced, String> {
    if let Some(rest) = text
        .strip_prefix(BOM)
        .filter(|_| !edit.old.starts_with(BOM))
    {
        let mut replaced = replace(rest, edit)?;
        replaced.text.insert_str(0, BOM);
        return Ok(replaced);
    }
    let (old, new) = (ended(&edit.old, false), ended(&edit.new, false));
    let (places, fit) = find(text, &old, edit)?;
    let lines = line_numbers(text, &places);
    let at = name_lines(&lines);
    if places.len() > 1 && fit != MatchKind::Exact {
        return Err(format!(
            "`old` is not in the file, but is like the text at {at}. Quote that exactly."
        ));
    } else if places.len() > 1 && !edit.all {
        return Err(format!(
            "`old` occurs more than once, at {at}. Quote more of the lines around it, or set `all`."
        ));
    }
    let growth = places
        .len()
        .saturating_mul(new.len().saturating_sub(old.len()));
    if places.len() > MAX_PLACES || text.len().saturating_add(growth) as u64 > MAX_FILE_BYTES {
        return Err(format!(
            "an edit can change {MAX_PLACES} places, and a file can have {MAX_FILE_BYTES} bytes."
        ));
    }
    let (mut edited, mut done, mostly_crlf) = (String::new(), 0, is_mostly_crlf(text));
    for place in places {
        let found = &text[place.clone()];
        let crlf = if found.contains('\n') {
            is_mostly_crlf(found)
        } else {
            mostly_crlf
        };
        let new = match fit {
            MatchKind::Exact => Some(ended(&new, crlf)),
            MatchKind::Spaces | MatchKind::Lines => adapt(&new, &old, found, fit, crlf),
        };
        let new = new.ok_or_else(|| {
            format!("`old` is indented otherwise at {at}. Read there, and quote it exactly.")
        })?;
        edited.extend([&text[done..place.start], &new]);
        done = place.end;
    }
    Ok(Replaced {
        text: edited + &text[done..],
        lines,
        is_near_miss: fit != MatchKind::Exact,
    })
}

/// The places that an edit matches, of which there is at least one.
fn find(
    text: &str,
    old: &str,
    edit: &Replacement,
) -> Result<(Vec<Range<usize>>, MatchKind), String> {
    if old.is_empty() {
        return Err("`old` is empty. Quote the text to replace, or use write_file.".into());
    }
    let by_lines = |alikes| matches(text, &line_pattern(old, alikes));
    let places = exact(text, old, edit.all);
    // One line, quoted with too little indentation, would leave the lines after it at that depth.
    if let [place] = &places[..]
        && old.starts_with([' ', '\t'])
        && text[..place.start].ends_with([' ', '\t'])
        && old.lines().count() == 1
        && edit.new.lines().count() > 1
        && let [whole] = &by_lines(&[])[..]
        && whole.contains(&place.start)
    {
        return Ok((vec![whole.clone()], MatchKind::Lines));
    } else if !places.is_empty() {
        return Ok((places, MatchKind::Exact));
    } else if !old.trim().is_empty() {
        let found = |places: Vec<_>| (!places.is_empty()).then_some(places);
        if let Some(places) = found(matches(text, &pattern(old, &[SPACES]))) {
            return Ok((places, MatchKind::Spaces));
        } else if let Some(places) = found(by_lines(&[])) {
            return Ok((places, MatchKind::Lines));
        }
        // In code, one kind of quote cannot stand for another.
        let alike = found(matches(text, &pattern(old, &LOOK_ALIKES)));
        if let Some(places) = alike.or_else(|| found(by_lines(&LOOK_ALIKES))) {
            let at = name_lines(&line_numbers(text, &places));
            return Err(format!(
                "`old` differs from {at} in the kind of its quotes or dashes. Quote it exactly, or quote less."
            ));
        }
    }
    Err(
        "`old` is not in the file. Read the file again and quote it exactly, without line numbers."
            .into(),
    )
}

/// The places of `old`, with either line ending. Places that overlap count as two, unless `all` are to be replaced.
fn exact(text: &str, old: &str, all: bool) -> Vec<Range<usize>> {
    let mut spellings = vec![old.to_owned(), ended(old, true)];
    spellings.dedup();
    let mut places = Vec::new();
    for old in &spellings {
        places.extend(
            text.match_indices(old)
                .take(MAX_PLACES + 1)
                .map(|(at, _)| at..at + old.len()),
        );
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
    let Ok(pattern) = Regex::new(pattern) else {
        return Vec::new();
    };
    let found = pattern.find_iter(text).take(MAX_PLACES);
    found.map(|it| it.range()).collect()
}

/// A pattern for this text with any line endings, and any character of each kind in `alikes`.
fn pattern(text: &str, alikes: &[&str]) -> String {
    let class = |c: char| match alikes.iter().find(|kind| kind.contains(c)) {
        Some(kind) => format!("[{}]", regex::escape(kind)),
        None if c == '\n' => r"\r?\n".to_owned(),
        None => regex::escape(c.encode_utf8(&mut [0; 4])),
    };
    text.chars().map(class).collect()
}

/// A pattern for these whole lines with any white space around and between their words.
fn line_pattern(old: &str, alikes: &[&str]) -> String {
    const BLANK: &str = r"[^\S\r\n]";
    let line = |line: &str| {
        let words = Vec::from_iter(line.split_whitespace().map(|it| pattern(it, alikes)));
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

/// `new` for the place where the file has `found`. A line that it keeps from `old` stays as the file
/// has it, and the others get the file's indentation. `None` where that would take a guess.
fn adapt(new: &str, old: &str, found: &str, fit: MatchKind, crlf: bool) -> Option<String> {
    fn indent(line: &str) -> &str {
        &line[..line.len() - line.trim_start().len()]
    }
    let is_blank = |line: &str| line.trim().is_empty();
    let mut pairs = Vec::from_iter(old.split_inclusive('\n').zip(found.split_inclusive('\n')));
    let mut real = HashMap::new();
    for (quoted, line) in pairs
        .iter()
        .filter(|it| fit == MatchKind::Lines && !is_blank(it.0))
    {
        if *real.entry(indent(quoted)).or_insert(indent(line)) != indent(line) {
            return None;
        }
    }
    let is_same = real.iter().all(|(quoted, real)| quoted == real);
    let line = |line: &str| {
        let text = line.trim_end_matches('\n');
        let kept = (pairs.iter()).position(|it| it.0.trim_end_matches('\n') == text);
        let end = ended(&line[text.len()..], crlf);
        let text = match kept.map(|at| pairs.remove(at).1) {
            Some(own) if own.ends_with('\n') && line.ends_with('\n') => {
                return Some(own.to_owned());
            }
            Some(own) => own.trim_end_matches(['\r', '\n']).to_owned(),
            None if is_same || is_blank(text) => text.to_owned(),
            None => format!("{}{}", real.get(indent(text))?, text.trim_start()),
        };
        Some(text + &end)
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

/// Names lines, as in "line 3" or "lines 3, 8".
pub(super) fn name_lines(lines: &[usize]) -> String {
    let lines = std::collections::BTreeSet::from_iter(lines);
    let named = Vec::from_iter(lines.iter().take(MAX_NAMED).map(|it| it.to_string())).join(", ");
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
