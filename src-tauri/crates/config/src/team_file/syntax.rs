//! A team file's text as TOML, within a depth and a length that no real file comes near.

use convene_documents::text_file::TextFile;
use convene_protocol::FileError;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};
use toml_parser::{Source, lexer::TokenKind};

use super::{Result, node::Node, quote::quote};

const MAX_DEPTH: u32 = 32;
/// The most entries of a list or a table.
const MAX_ENTRIES: u32 = 1000;

pub fn parse(file: &TextFile) -> Result<Spanned<DeValue<'_>>> {
    if let Some(offset) = too_deep(&file.text) {
        return Err(FileError::TooDeep {
            place: file.place(offset),
            levels: MAX_DEPTH,
        });
    }
    let table = DeTable::parse(&file.text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let (place, cause) = (file.place(offset), error.message().to_owned());
        // As in `"src\legacy"`, or two letters on in `"C:\Users"`.
        let mut before = file.text.bytes().take(offset).rev().take(2);
        match before.any(|byte| byte == b'\\') {
            true => FileError::Backslash { place },
            false => FileError::Syntax { place, cause },
        }
    })?;
    let top = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
    let is_long = |it: Node| it.children().len() > MAX_ENTRIES as usize;
    if let Some((list, _)) = Node::top(file, &top).find(&is_long) {
        return Err(FileError::TooMany {
            place: list.place(),
            key: quote(list.key),
            most: MAX_ENTRIES,
        });
    }
    Ok(top)
}

/// The offset at which brackets and dotted keys together first go beyond the limit. The parser limits each alone, which
/// still lets through thousands of levels.
fn too_deep(text: &str) -> Option<usize> {
    // The depth just inside each bracket that is open.
    let (mut open, mut depth) = (Vec::new(), 0);
    let deepest = Source::new(text).lex().find(|token| {
        match token.kind() {
            TokenKind::Dot => depth += 1,
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => {
                depth += 1;
                open.push(depth);
            }
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                depth = open.pop().map_or(0, |inside| inside - 1)
            }
            TokenKind::Comma | TokenKind::Newline => depth = open.last().copied().unwrap_or(0),
            _ => {}
        }
        depth > MAX_DEPTH
    });
    deepest.map(|token| token.span().start())
}
