//! Markdown that begins with fields between two `---` lines, as agent files and skills do.
//!
//! The fields are meant to be YAML, but descriptions are often pasted in as they are. Where the
//! whole is not YAML each field is read alone, and only prose is then taken as it stands.

use std::{collections::HashSet, path::Path};

use convene_protocol::{FileError, text::clip};
use serde_json::{Map, Value};

use crate::text_file::TextFile;

const MAX_FIELDS: usize = 1000;
const PROSE: &[&str] = &["description", "when_to_use", "argument-hint"];
/// They begin the lines of a description's examples, in either case, and only look like keys.
const DIALOGUE: &[&str] = &["user", "assistant", "commentary", "example", "examples"];

#[derive(Clone, Debug, PartialEq)]
pub struct FrontMatter {
    /// In the order of the file.
    pub fields: Vec<Field>,
    /// Trimmed, and with `\n` between its lines.
    pub body: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub key: String,
    pub value: Value,
    /// `path:line`, for an error.
    pub place: String,
}

impl Field {
    /// Trimmed. `None` where it is blank, a list or a map.
    pub fn text(&self) -> Option<String> {
        match &self.value {
            Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
            Value::Number(_) | Value::Bool(_) => Some(self.value.to_string()),
            _ => None,
        }
    }
}

impl FrontMatter {
    pub fn get(&self, key: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.key == key)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.text()
    }
}

pub fn read(path: &Path) -> Result<FrontMatter, FileError> {
    parse(&TextFile::read(path)?)
}

pub fn parse(file: &TextFile) -> Result<FrontMatter, FileError> {
    let text = file.text.replace("\r\n", "\n");
    let lines: Vec<_> = text.split(['\n', '\r']).collect();
    let is_fence = |line: &&str| line.trim_end() == "---";
    let open = lines.iter().position(|line| !line.trim().is_empty());
    let open = open.unwrap_or_default();
    let place = file.place_of_line(open + 1);
    if !lines.get(open).is_some_and(is_fence) {
        return Err(FileError::NoFrontMatter { place });
    }
    let rest = &lines[open + 1..];
    let Some(close) = rest.iter().position(is_fence) else {
        return Err(FileError::Unclosed { place });
    };
    Ok(FrontMatter {
        fields: fields(file, &rest[..close], open + 2)?,
        body: rest[close + 1..].join("\n").trim().to_owned(),
    })
}

/// The lines of one field. What comes before the first key has none.
struct RawField<'a> {
    key: Option<&'a str>,
    line: usize,
    lines: Vec<&'a str>,
}

fn fields(file: &TextFile, lines: &[&str], first: usize) -> Result<Vec<Field>, FileError> {
    let raw_fields = raw_fields(lines, first);
    if let Some(raw) = raw_fields.get(MAX_FIELDS) {
        return Err(FileError::TooMany {
            place: file.place_of_line(raw.line),
            key: "---".to_owned(),
            most: MAX_FIELDS as u32,
        });
    }
    let field = |(key, value), line| Field {
        key,
        value,
        place: file.place_of_line(line),
    };
    if let Ok(all) = yaml(lines) {
        let placed = |(key, value): (String, Value)| {
            let raw = raw_fields.iter().find(|raw| raw.key == Some(&key));
            field((key, value), raw.map_or(first, |raw| raw.line))
        };
        return Ok(all.into_iter().map(placed).collect());
    }

    let (mut fields, mut seen) = (Vec::new(), HashSet::new());
    for raw in &raw_fields {
        let read = yaml(&raw.lines).or_else(|error| {
            let within = error.location().map_or(1, |at| at.line() as usize);
            let line = raw.line + within.min(raw.lines.len()).saturating_sub(1);
            raw.as_written().ok_or_else(|| FileError::Yaml {
                place: file.place_of_line(line),
                cause: cause(&error),
            })
        })?;
        for (key, value) in read {
            if !seen.insert(key.clone()) {
                return Err(FileError::RepeatedKey {
                    place: file.place_of_line(raw.line),
                    key: clip(&key, 80),
                });
            }
            fields.push(field((key, value), raw.line));
        }
    }
    Ok(fields)
}

fn yaml(lines: &[&str]) -> Result<Map<String, Value>, serde_saphyr::Error> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options::<Option<_>>(&lines.join("\n"), options)
        .map(Option::unwrap_or_default)
}

/// The error's text without the parser's position, which counts from the field and not from the file.
fn cause(error: &serde_saphyr::Error) -> String {
    let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    clip(message.split(" at line ").next().unwrap_or_default(), 120)
}

fn raw_fields<'a>(lines: &[&'a str], first: usize) -> Vec<RawField<'a>> {
    let mut raw_fields: Vec<RawField> = Vec::new();
    for (text, line) in lines.iter().zip(first..) {
        let key = key_of(text);
        match raw_fields.last_mut() {
            Some(last) if key.is_none_or(|key| last.is_prose() && is_dialogue(key)) => {
                last.lines.push(text);
            }
            _ => raw_fields.push(RawField {
                key,
                line,
                lines: vec![text],
            }),
        }
    }
    raw_fields
}

fn key_of(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_word = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    (is_word && !rest.starts_with("//")).then_some(key)
}

fn is_dialogue(key: &str) -> bool {
    // A skill has a `context` of its own.
    key == "Context" || DIALOGUE.contains(&key.to_lowercase().as_str())
}

impl RawField<'_> {
    fn is_prose(&self) -> bool {
        self.key.is_some_and(|key| PROSE.contains(&key))
    }

    /// Prose, or a single line that does not set out to be a list, a map or a quotation.
    fn as_written(&self) -> Option<Map<String, Value>> {
        let all = Vec::from_iter(self.lines.iter().map(|line| line.trim_end())).join("\n");
        let text = all.split_once(':')?.1.trim();
        let is_plain = !text.contains('\n') && !text.starts_with(['[', '{', '"', '\'']);
        let field = (self.key?.to_owned(), text.into());
        (self.is_prose() || is_plain).then(|| Map::from_iter([field]))
    }
}
