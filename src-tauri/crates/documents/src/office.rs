//! A Word document or a presentation, in lines that can be searched.

pub(crate) use office_oxide::DocumentFormat;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::{Unreadable, package, transcript::Transcript};

/// The parts of an equation, each with what stands before and after it when it is written in a line.
const EQUATION_PARTS: [(&str, &str, &str); 7] = [
    ("m:num", "(", ")/"),
    ("m:den", "(", ")"),
    ("m:sup", "^(", ")"),
    ("m:sub", "_(", ")"),
    ("m:rad", "√(", ")"),
    ("m:deg", "", ", "),
    ("m:d", "(", ")"),
];

pub(crate) fn read(
    format: DocumentFormat,
    bytes: &[u8],
    out: &mut Transcript,
) -> Result<(), Unreadable> {
    let package = package::unpacked(bytes, spell_out_equations)?;
    let document = office_oxide::Document::from_reader(package, format);
    let document = document.map_err(Unreadable::damaged)?;
    without_emphasis(&document.to_markdown(), out);
    let is_damaged = document.damage().iter().any(|it| it.is_loss());
    match (out.is_empty(), is_damaged) {
        (true, true) => return Err(Unreadable::Damaged),
        (true, false) => return Err(Unreadable::NoText),
        (false, true) => out.note("The file is damaged, and a part of it could not be read."),
        (false, false) => {}
    }
    Ok(())
}

/// The library keeps only an equation's characters, which would make 34 of three quarters.
fn spell_out_equations(mut xml: String) -> String {
    if !xml.contains("<m:oMath") {
        return xml;
    }
    for (tag, before, after) in EQUATION_PARTS {
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        xml = xml
            .replace(&open, &format!("{open}<m:t>{before}</m:t>"))
            .replace(&close, &format!("<m:t>{after}</m:t>{close}"));
    }
    xml
}

/// Keeps headings, lists, tables and addresses. Other marks and escapes would break up what a search looks for.
fn without_emphasis(markdown: &str, out: &mut Transcript) {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    // The next number of each list that is open, and the address of each link.
    let (mut lists, mut links) = (Vec::new(), Vec::new());
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) => out.push(&text),
            Event::InlineHtml(tag) if tag.starts_with("<br") => out.push(" "),
            Event::FootnoteReference(name) => out.push(&format!("[^{name}]")),
            Event::Start(Tag::FootnoteDefinition(name)) => out.push(&format!("[^{name}]: ")),
            Event::Start(Tag::Heading { level, .. }) => {
                out.push(&("#".repeat(level as usize) + " "));
            }
            Event::Start(Tag::List(first)) => lists.push(first),
            Event::End(TagEnd::List(_)) => drop(lists.pop()),
            Event::Start(Tag::Item) => {
                out.end_line();
                out.push(&"  ".repeat(lists.len().saturating_sub(1)));
                match lists.last_mut() {
                    Some(Some(number)) => {
                        out.push(&format!("{number}. "));
                        *number += 1;
                    }
                    _ => out.push("- "),
                }
            }
            Event::Start(Tag::Link { dest_url, .. }) => links.push(dest_url),
            Event::End(TagEnd::Link) => {
                if let Some(address) = links.pop().filter(|it| !it.starts_with('#')) {
                    out.push(&format!(" ({address})"));
                }
            }
            Event::Start(Tag::TableHead | Tag::TableRow) => out.push("|"),
            Event::Start(Tag::TableCell) => out.push(" "),
            Event::End(TagEnd::TableCell) => out.push(" |"),
            Event::SoftBreak
            | Event::HardBreak
            | Event::End(
                TagEnd::Paragraph
                | TagEnd::Heading(_)
                | TagEnd::Item
                | TagEnd::TableHead
                | TagEnd::TableRow,
            ) => out.end_line(),
            _ => {}
        }
    }
}
