//! Refuses an agent file in which a limit is misspelt or wrongly indented, and would otherwise be ignored.

use convene_documents::front_matter::Field;
use convene_protocol::FileError;
use serde_json::Value;

use super::{
    Result,
    limits::{KEYS, Limit, is_limit, limit},
    names, plain,
    tools::is_ours,
};
use crate::team_file::quote;

/// Parts of keys that other programs, or slips of the finger, have for the same.
const HINTS: &[&str] = &[
    "tool", "perm", "allow", "deny", "denied", "forbid", "readonly", "sandbox",
];

/// Refuses an agent's own fields where their meaning is unclear.
pub fn refuse_unclear(fields: &[Field]) -> Result<()> {
    // Where the file has that limit in its place, the same word elsewhere is only text.
    let is_absent = |meant| !fields.iter().any(|it| limit(&it.key) == Some(meant));
    refuse(fields, |field| {
        let key = plain(&field.key);
        let lists_tools =
            || names(field).is_ok_and(|all| !all.is_empty() && all.iter().all(|it| is_tool(it)));
        match (key.as_str(), &field.value) {
            ("name" | "prompt" | "system" | "hooks" | "mcpservers" | "skills", _) => None,
            _ if HINTS.iter().any(|hint| key.contains(hint)) => Some(&field.key),
            // A tool's name is an entry of a map that has lost its indentation.
            _ if near(&key).is_some() || is_ours(&key) => Some(&field.key),
            _ if key != "description" && is_absent(Limit::Tools) && lists_tools() => {
                Some(&field.key)
            }
            (_, Value::String(text)) => {
                let mut found = text.lines().filter_map(swallowed);
                found.find(|(_, meant)| is_absent(*meant)).map(|it| it.0)
            }
            (_, Value::Object(inner)) => {
                let mut keys = inner.keys().map(String::as_str);
                keys.find(|key| limit(key).is_some_and(is_absent))
            }
            _ => None,
        }
    })
}

/// Refuses a misspelt key at the top of a config file, of whose other keys we know nothing.
pub fn refuse_misspelt(fields: &[Field]) -> Result<()> {
    refuse(fields, |field| near(&field.key).map(|_| field.key.as_str()))
}

fn refuse(fields: &[Field], unclear: impl Fn(&Field) -> Option<&str>) -> Result<()> {
    let mut others = fields.iter().filter(|field| !is_limit(field));
    match others.find_map(|field| Some((field, unclear(field)?))) {
        Some((field, key)) => Err(FileError::UnclearLimit {
            place: field.place.clone(),
            key: quote(key),
        }),
        None => Ok(()),
    }
}

fn near(key: &str) -> Option<Limit> {
    let key = plain(key);
    let distances = KEYS.map(|(name, limit)| (strsim::osa_distance(&key, name), name.len(), limit));
    let (distance, length, limit) = distances.into_iter().min()?;
    (distance <= length / 4).then_some(limit)
}

/// Whether a word names a tool. In a sentence, a tool's name has no capital.
fn is_tool(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && is_ours(word)
}

/// A limit within a line of text, to which YAML joins a line that has a wrong indentation or no colon.
fn swallowed(line: &str) -> Option<(&str, Limit)> {
    const MARKS: [char; 3] = [':', '：', '='];
    let words =
        line.split(|c: char| c.is_whitespace() || MARKS.contains(&c) || ",[]\"".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let first = *words.first()?;
    let rest = line.trim_start().strip_prefix(first).unwrap_or_default();
    let as_key = near(first).filter(|_| rest.trim_start().starts_with(MARKS));
    let in_pair = |pair: &[&str]| match (pair[0], pair[1]) {
        (tool, "false") if is_ours(tool) => Some(Limit::Tools),
        (tool, "deny") if is_ours(tool) => Some(Limit::Permission),
        (key, "plan") => limit(key).filter(|it| *it == Limit::Mode),
        (key, tool) if is_tool(tool) && key == first => near(key),
        (key, tool) if is_tool(tool) => limit(key),
        _ => None,
    };
    let mut pairs = words.windows(2);
    as_key
        .map(|meant| (first, meant))
        .or_else(|| pairs.find_map(|pair| Some((pair[0], in_pair(pair)?))))
}
