//! A team file's text, taken in only within limits that no real file comes near.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use convene_protocol::FileError;
use toml::{Spanned, de::DeTable};

use super::Result;

const MAX_MEGABYTES: u32 = 1;
const MAX_BYTES: u32 = MAX_MEGABYTES << 20;
const MAX_DEPTH: u32 = 32;

pub struct Source {
    path: String,
    text: String,
    /// Where each line but the last ends.
    breaks: Vec<usize>,
}

pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |error| unreadable(path, &error);
    // Opening a pipe waits for a writer, and a device may never end.
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err(FileError::NotFile {
            path: path.display().to_string(),
        });
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(u64::from(MAX_BYTES) + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    Ok(bytes)
}

pub fn unreadable(path: &Path, error: &io::Error) -> FileError {
    FileError::Unreadable {
        path: path.display().to_string(),
        cause: error.to_string(),
    }
}

impl Source {
    /// UTF-8, or UTF-16 where a byte order mark says so.
    pub fn decode(path: &Path, bytes: &[u8]) -> Result<Self> {
        let path = path.display().to_string();
        if bytes.len() > MAX_BYTES as usize {
            return Err(FileError::TooLarge {
                path,
                megabytes: MAX_MEGABYTES,
            });
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let source = Self {
            path,
            breaks: text.match_indices('\n').map(|(at, _)| at).collect(),
            text: text.into_owned(),
        };
        let stray = |c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER);
        match source.text.find(stray) {
            Some(offset) => Err(FileError::Encoding {
                place: source.place(offset),
            }),
            None => Ok(source),
        }
    }

    pub fn parse(&self) -> Result<Spanned<DeTable<'_>>> {
        if let Some(offset) = too_deep(self.text.as_bytes()) {
            return Err(FileError::TooDeep {
                place: self.place(offset),
                levels: MAX_DEPTH,
            });
        }
        DeTable::parse(&self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let (place, cause) = (self.place(offset), error.message().to_owned());
            // As in `"src\legacy"`, or two letters on in `"C:\Users"`.
            let mut before = self.text.bytes().take(offset).rev().take(2);
            if before.any(|byte| byte == b'\\') {
                FileError::Backslash { place }
            } else {
                FileError::Syntax { place, cause }
            }
        })
    }

    pub fn place(&self, offset: usize) -> String {
        let line = self.breaks.partition_point(|end| *end < offset) + 1;
        format!("{}:{line}", self.path)
    }
}

/// Where brackets and dotted keys together first go beyond the limit. The parser limits each
/// alone, which still lets through thousands of levels.
fn too_deep(text: &[u8]) -> Option<usize> {
    // The depth just inside each bracket that is open.
    let mut open = Vec::new();
    let (mut depth, mut at) = (0, 0);
    while let Some(byte) = text.get(at) {
        match byte {
            b'#' | b'"' | b'\'' => at += quoted(&text[at..]) - 1,
            b'.' => depth += 1,
            b'[' | b'{' => {
                depth += 1;
                open.push(depth);
            }
            b']' | b'}' => depth = open.pop().map_or(0, |inside| inside - 1),
            b',' | b'\n' => depth = open.last().copied().unwrap_or(0),
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Some(at);
        }
        at += 1;
    }
    None
}

/// The length of the comment or string that `text` begins with.
fn quoted(text: &[u8]) -> usize {
    let mark = text[0];
    let long = mark != b'#' && text.starts_with(&[mark; 3]);
    let mut at = if long { 3 } else { 1 };
    while let Some(&byte) = text.get(at) {
        if byte == b'\n' && !long {
            return at;
        } else if byte == b'\\' && mark == b'"' && text.get(at + 1) != Some(&b'\n') {
            at += 1;
        } else if byte == mark && mark != b'#' {
            if !long {
                return at + 1;
            }
            // Up to two more quotes belong to the text.
            let run = text[at..].iter().take(5).take_while(|next| **next == mark);
            if let run @ 3.. = run.count() {
                return at + run;
            }
        }
        at += 1;
    }
    text.len()
}
