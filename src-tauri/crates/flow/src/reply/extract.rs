//! Finding a marker's object in a reply, and leaving out the model's reasoning.

use std::ops::Range;

use serde_json::Value;

use super::{Marker, json};

/// Each failed attempt can read to the end of the reply, so this bounds the work.
const MAX_BROKEN: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// The reply without its reasoning and its object.
    pub words: String,
    pub found: Found,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Found {
    Nothing,
    /// The reason is for the model to read.
    Broken(String),
    Object(Value),
}

impl Found {
    /// The error is for the model to read.
    pub(crate) fn object(&self) -> Result<&Value, String> {
        match self {
            Self::Object(object) => Ok(object),
            Self::Broken(fault) => Err(fault.clone()),
            Self::Nothing => Err("it is missing".to_owned()),
        }
    }
}

/// Reads a reply. The last object stands, even a broken one, since it may correct an earlier one.
/// With `bare`, as after a repair turn, an object needs no marker.
pub fn read(reply: &str, marker: Option<Marker>, bare: bool) -> Reading {
    let marker = marker.map(|marker| marker.to_string());
    let mut words = 0..reply.len();
    let mut last: Option<(Range<usize>, Found)> = None;
    // After an object with no end, what looks like a marker may be inside one of its strings.
    let mut unclosed = false;
    let mut broken = 0;
    let first = reply.len() - reply.trim_start().len();
    let mut at = 0;

    while let Some(c) = reply[at..].chars().next() {
        let (before, rest) = reply.split_at(at);
        if at == first && rest.starts_with("<think>") {
            // Reasoning that never ends leaves no answer.
            at += rest
                .find("</think>")
                .map_or(rest.len(), |end| end + "</think>".len());
            words.start = at;
            continue;
        }
        // Some chat templates put the opening tag in the prompt.
        if rest.starts_with("</think>") && words.start == 0 && !before.ends_with(['`', '"', '\'']) {
            at += "</think>".len();
            (words.start, last, unclosed) = (at, None, false);
            continue;
        }
        let opening = |marker: &str| {
            let marked = object_after(marker, before, rest);
            let marked = marked.filter(|_| !unclosed || starts_line(before));
            marked.or((bare && !unclosed && matches!(c, '{' | '｛')).then_some(rest))
        };
        let marker = marker.as_deref().filter(|_| broken < MAX_BROKEN);
        let Some(object) = marker.and_then(opening) else {
            at += c.len_utf8();
            continue;
        };
        let start = reply.len() - object.len();
        let (length, parsed) = json::object_at(object);
        broken += usize::from(parsed.is_err());
        unclosed = length.is_none();
        let found = parsed.map_or_else(Found::Broken, Found::Object);
        let end = length.map_or(reply.len(), |length| start + length);
        last = Some((at..end, found));
        at = start + length.unwrap_or(object.chars().next().map_or(0, char::len_utf8));
    }

    let Some((span, found)) = last else {
        let (words, found) = (reply[words].trim().to_owned(), Found::Nothing);
        return Reading { words, found };
    };
    let lead = reply[span.clone()].split(['{', '｛']).next();
    let fenced = lead.is_some_and(|lead| lead.contains('`'));
    let words = join(&reply[words.start..span.start], &reply[span.end..], fenced);
    Reading { words, found }
}

/// The text from the object on, if `rest` begins with the marker and an object follows it.
fn object_after<'a>(marker: &str, before: &str, rest: &'a str) -> Option<&'a str> {
    let (word, rest) = rest.split_at_checked(marker.len())?;
    // `next: {` is more likely a line of code than a marker.
    let fits = word.eq_ignore_ascii_case(marker) && word.starts_with(char::is_uppercase);
    if !fits || before.ends_with(|c: char| c.is_ascii_alphanumeric()) {
        return None;
    }
    let decoration = |c: char| c.is_whitespace() || matches!(c, '*' | '_' | '`' | ':' | '：');
    let rest = rest.trim_start_matches(decoration);
    let rest = ["jsonc", "json5", "json", "JSON"]
        .iter()
        .find_map(|tag| rest.strip_prefix(tag))
        .unwrap_or(rest);
    Some(rest.trim_start()).filter(|rest| rest.starts_with(['{', '｛']))
}

fn starts_line(before: &str) -> bool {
    before
        .trim_end_matches([' ', '*', '#', '`'])
        .ends_with('\n')
}

/// The words around an object, without the Markdown that framed it.
fn join(before: &str, after: &str, mut fenced: bool) -> String {
    let mut before = before.trim_end_matches(['*', '#', '_', ' ']).trim_end();
    if !fenced && after.trim_start().starts_with('`') {
        before = before
            .strip_suffix("json")
            .unwrap_or(before)
            .trim_end_matches('`');
        fenced = true;
    }
    let after = if fenced {
        after.trim_start().trim_start_matches('`')
    } else {
        after
    };
    format!("{}\n\n{}", before.trim(), after.trim())
        .trim()
        .to_owned()
}
