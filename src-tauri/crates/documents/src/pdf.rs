//! A PDF: each page's text and comments, and then its filled-in fields.

use encoding_rs::WINDOWS_1252;
use unpdf::{
    Error,
    parser::raw::{PdfDict, RawDocument, tokenizer::dict_get},
};

use crate::{Unreadable, transcript::Transcript};

pub(crate) fn read(bytes: &[u8], out: &mut Transcript) -> Result<(), Unreadable> {
    let document = unpdf::parse_bytes(bytes).map_err(refusal)?;
    let raw = RawDocument::load(bytes).map_err(refusal)?;
    let (ids, total) = (raw.pages(), document.pages.len());
    let mut has_text = false;
    for page in &document.pages {
        out.note(&format!("Page {} of {total}", page.number));
        let text = page.plain_text();
        let is_blank = text.trim().is_empty();
        for line in text.lines() {
            out.push(line.trim_end());
            out.end_line();
        }
        if is_blank && page.image_op_count > 0 {
            out.note("This page is a scan or a picture. Any text within that cannot be read.");
        } else if !page.unreadable_fonts.is_empty() || page.undecodable_content_streams > 0 {
            out.note("Some characters of this page cannot be read.");
        }
        let entries = ids.get(&page.number).and_then(|id| raw.get_dict(*id).ok());
        let comments = entries.map(|it| comments(&raw, it)).unwrap_or_default();
        has_text |= !is_blank || !comments.is_empty();
        for comment in comments {
            out.note(&format!("Comment: {comment}"));
        }
    }
    for field in &document.form_fields {
        let value = field.display_value();
        if field.value.is_some() && !value.is_empty() {
            out.note(&format!("{}: {value}", field.name));
            has_text = true;
        }
    }
    let mut pages = document.pages.iter();
    match has_text {
        true => Ok(()),
        false if total == 0 => Err(Unreadable::Damaged),
        false if (pages.clone()).any(|it| it.undecodable_content_streams > 0) => {
            Err(Unreadable::Damaged)
        }
        false if pages.any(|it| it.image_op_count > 0) => Err(Unreadable::Scan),
        false => Err(Unreadable::NoText),
    }
}

fn comments(document: &RawDocument, page: &PdfDict) -> Vec<String> {
    let annotations = dict_get(page, b"Annots").and_then(|it| document.resolve(it).as_array());
    let texts = annotations.unwrap_or_default().iter().filter_map(|it| {
        let entry =
            |key: &[u8]| Some(document.resolve(dict_get(document.resolve(it).as_dict()?, key)?));
        let is_comment = !matches!(
            entry(b"Subtype")?.as_name()?,
            b"Link" | b"Popup" | b"Widget"
        );
        let text = entry(b"Contents")?.as_str_bytes().filter(|_| is_comment)?;
        // A text that is not marked as Unicode is in an encoding that is all but this one.
        Some(WINDOWS_1252.decode(text).0.replace(['\r', '\n'], " "))
    });
    texts.filter(|it| !it.trim().is_empty()).collect()
}

fn refusal(error: Error) -> Unreadable {
    match error {
        Error::Encrypted | Error::InvalidPassword => Unreadable::Encrypted,
        error => Unreadable::damaged(error),
    }
}
