//! A PDF, page by page, in the order in which its text is drawn.
//!
//! `lopdf` parses, decrypts and unpacks within limits. Its own text ignores positions and nested
//! content, and the extractors built on it recurse and allocate without any, so pages are followed here.

mod font;
mod layout;
mod page;

use std::{cell::Cell, time::Instant};

use lopdf::{DecompressError, Dictionary, Document, Error, LoadOptions, Object, ObjectId};

use self::{font::Fonts, page::Page};
use super::{Unreadable, damaged, transcript::Transcript};

/// For any one stream, unpacked.
const MAX_STREAM_BYTES: usize = 16 << 20;
/// For all the objects that are kept.
const MAX_MEMORY_BYTES: usize = 512 << 20;
/// A scanner adds its name or a page number.
const MAX_STAMP_LETTERS: usize = 50;

thread_local! {
    /// The memory and time left for loading. The loader's filter cannot be a closure.
    static ALLOWANCE: Cell<Option<(usize, Instant)>> = const { Cell::new(None) };
}

pub(super) fn read(bytes: &[u8], out: &mut Transcript) -> Result<(), Unreadable> {
    let document = load(bytes, out.deadline)?;
    let (total, mut fonts) = (document.page_iter().count(), Fonts::default());
    let (mut has_text, mut has_picture) = (false, false);
    let mut fault = (total == 0).then_some(Unreadable::Damaged);
    for (index, id) in document.page_iter().enumerate() {
        out.note(&format!("Page {} of {total}", index + 1));
        let mut page = Page::new(&document, &mut fonts, out);
        let outcome = page.read(id);
        let (letters, unknown, is_picture) = (page.pen.letters, page.pen.unknown, page.is_picture);
        out.go_on()?;
        if let Err(cause) = outcome {
            out.note(&format!("This page {cause}"));
            fault = Some(cause);
        } else if unknown > letters {
            out.note("This page's fonts do not say which letters they draw. It needs OCR.");
        } else if is_picture && letters <= MAX_STAMP_LETTERS {
            out.note("This page is a scan or a picture. Any text within that cannot be read.");
        }
        has_text |= letters > 0;
        has_picture |= is_picture;
    }
    match fault {
        _ if has_text => Ok(()),
        Some(fault) => Err(fault),
        None if has_picture => Err(Unreadable::Scan),
        None => Err(Unreadable::NoText),
    }
}

fn load(bytes: &[u8], deadline: Instant) -> Result<Document, Unreadable> {
    ALLOWANCE.set(Some((MAX_MEMORY_BYTES, deadline)));
    let options = LoadOptions {
        filter: Some(keep),
        max_decompressed_size: Some(MAX_STREAM_BYTES / 2),
        ..LoadOptions::default()
    };
    let loaded = Document::load_mem_with_options(bytes, options);
    ALLOWANCE.get().ok_or(Unreadable::TooLarge)?;
    match loaded.map_err(unreadable)? {
        // One that only forbids printing or copying has been opened with the empty password.
        document if document.is_encrypted() => Err(Unreadable::Encrypted),
        document => Ok(document),
    }
}

fn keep(id: ObjectId, object: &mut Object) -> Option<(ObjectId, Object)> {
    let (memory, deadline) = ALLOWANCE.take().filter(|left| Instant::now() < left.1)?;
    // A tagged document has more of these than of all else.
    let is_needed = !object
        .as_dict()
        .is_ok_and(|found| found.has_type(b"StructElem"));
    let memory = memory.checked_sub(if is_needed { weight(object) } else { 0 })?;
    ALLOWANCE.set(Some((memory, deadline)));
    is_needed.then(|| (id, object.clone()))
}

fn weight(object: &Object) -> usize {
    let of_entries = |entries: &Dictionary| -> usize {
        let entries = entries.iter();
        entries.map(|(key, value)| key.len() + weight(value)).sum()
    };
    size_of::<Object>()
        + match object {
            Object::Name(bytes) | Object::String(bytes, _) => bytes.len(),
            Object::Array(items) => items.iter().map(weight).sum(),
            Object::Dictionary(entries) => of_entries(entries),
            Object::Stream(stream) => of_entries(&stream.dict) + stream.content.len(),
            _ => 0,
        }
}

fn unreadable(error: Error) -> Unreadable {
    match error {
        Error::Decompress(DecompressError::MemoryLimitExceeded { .. }) => Unreadable::TooLarge,
        Error::InvalidPassword | Error::Decryption(_) | Error::UnsupportedSecurityHandler(_) => {
            Unreadable::Encrypted
        }
        error => damaged(error),
    }
}

/// An entry of a dictionary, wherever it is stored.
fn entry<'a>(document: &'a Document, of: &'a Dictionary, key: &str) -> Option<&'a Object> {
    of.get_deref(key.as_bytes(), document).ok()
}
