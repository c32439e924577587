//! One JSON object as models write it: strict if it is, and mended only if it is not.

use std::{iter::Peekable, str::CharIndices};

use serde_json::Value;

const MAX_DEPTH: usize = 64;

type Chars<'a> = Peekable<CharIndices<'a>>;

/// The length of the object that `text` begins with, if it ends, and its value or its fault.
/// An object that is cut off is never completed.
pub fn object_at(text: &str) -> (Option<usize>, Result<Value, String>) {
    let mut strict = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    if let Some(Ok(value)) = strict.next() {
        return (Some(strict.byte_offset()), Ok(value));
    }
    match straighten(text) {
        Err(fault) => (None, Err(fault.to_owned())),
        Ok((length, json)) => {
            let value = jsonc_parser::parse_to_serde_value::<Value>(&json, &Default::default());
            (
                Some(length),
                value.map_err(|error| format!("it is not valid JSON: {error}")),
            )
        }
    }
}

/// Finds the object's end, drops comments, and turns other quotes and full-width punctuation into
/// JSON's where they are syntax.
fn straighten(text: &str) -> Result<(usize, String), &'static str> {
    let mut json = String::new();
    let mut depth = 0;
    let mut chars = text.char_indices().peekable();
    while let Some((at, written)) = chars.next() {
        let c = match written {
            '｛' => '{',
            '｝' => '}',
            '［' => '[',
            '］' => ']',
            '：' => ':',
            '，' => ',',
            '\u{3000}' | '\u{a0}' => ' ',
            other => other,
        };
        match c {
            '"' | '\'' => string(&mut chars, &[c], &mut json),
            '“' | '”' => string(&mut chars, &['”', '“'], &mut json),
            '‘' => string(&mut chars, &['’'], &mut json),
            '/' if text[at..].starts_with("//") => {
                while chars.next_if(|(_, c)| *c != '\n').is_some() {}
            }
            '/' if text[at..].starts_with("/*") => {
                let end = text[at..].find("*/").map_or(text.len(), |end| at + end + 2);
                while chars.next_if(|(at, _)| *at < end).is_some() {}
            }
            _ => json.push(c),
        }
        match c {
            '{' | '[' if depth == MAX_DEPTH => return Err("it is nested too deeply"),
            '{' | '[' => depth += 1,
            '}' | ']' if depth <= 1 => return Ok((at + written.len_utf8(), json)),
            '}' | ']' => depth -= 1,
            _ => {}
        }
    }
    Err("it is cut off, or a quote or bracket is not closed")
}

fn string(chars: &mut Chars, closers: &[char], json: &mut String) {
    json.push('"');
    while let Some((_, c)) = chars.next() {
        match c {
            _ if closers.contains(&c) => break,
            '\\' => match chars.next_if(|(_, c)| "\"\\/bfnrtu'".contains(*c)) {
                Some((_, '\'')) => json.push('\''),
                Some((_, escaped)) => json.extend(['\\', escaped]),
                // As in a regular expression or a Windows path.
                None => json.push_str("\\\\"),
            },
            '"' => json.push_str("\\\""),
            _ if c.is_ascii_control() => json.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => json.push(c),
        }
    }
    json.push('"');
}
