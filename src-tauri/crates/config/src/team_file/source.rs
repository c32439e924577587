//! A team file's text as TOML, within a depth that no real file comes near.

use convene_documents::text_file::TextFile;
use convene_protocol::FileError;
use toml::{Spanned, de::DeTable};

use super::Result;

const MAX_DEPTH: u32 = 32;

pub fn parse(file: &TextFile) -> Result<Spanned<DeTable<'_>>> {
    if let Some(offset) = too_deep(file.text.as_bytes()) {
        return Err(FileError::TooDeep {
            place: file.place(offset),
            levels: MAX_DEPTH,
        });
    }
    DeTable::parse(&file.text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let (place, cause) = (file.place(offset), error.message().to_owned());
        // As in `"src\legacy"`, or two letters on in `"C:\Users"`.
        let mut before = file.text.bytes().take(offset).rev().take(2);
        if before.any(|byte| byte == b'\\') {
            FileError::Backslash { place }
        } else {
            FileError::Syntax { place, cause }
        }
    })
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
