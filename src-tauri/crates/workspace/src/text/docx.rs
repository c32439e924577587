//! A Word document: a line for each paragraph and table row, with tracked changes accepted.

use std::{collections::HashMap, io::BufReader};

use quick_xml::{
    Reader, XmlVersion,
    escape::unescape,
    events::{BytesStart, Event},
};

use super::{
    Unreadable, damaged,
    package::{self, Package},
    transcript::Transcript,
};

/// How the names of the parts after the body begin, and their titles.
const APPENDICES: [(&str, &str); 5] = [
    ("word/footnotes", "Footnotes"),
    ("word/endnotes", "Endnotes"),
    ("word/comments", "Comments"),
    ("word/header", "Page header"),
    ("word/footer", "Page footer"),
];
/// What was removed, second copies for older programs, readings above characters, tab stops and
/// former styles.
const SKIPPED: [&str; 6] = ["del", "moveFrom", "Fallback", "rt", "tabs", "pPrChange"];

/// What begins a paragraph of each style, by the style's id.
type Markers = HashMap<String, String>;

pub(super) fn read(bytes: &[u8], out: &mut Transcript) -> Result<(), Unreadable> {
    let mut package = package::open(bytes, out)?;
    let mut markers = Markers::new();
    for part in parts(&package, "word/styles.xml") {
        read_styles(&mut package, part, &mut markers, out)?;
    }
    let body = parts(&package, "word/document").into_iter().next();
    let appendices = APPENDICES.map(|(start, title)| (parts(&package, start), title));
    let mut read = |part, title| {
        let mut body = Body {
            title,
            ..Body::default()
        };
        walk(&mut package, part, |event| body.take(event, &markers, out))
    };
    read(body.ok_or(Unreadable::Damaged)?, None)?;
    for (parts, title) in appendices {
        parts
            .into_iter()
            .try_for_each(|part| read(part, Some(title)))?;
    }
    if out.last().is_none() {
        out.note("The document has no text.");
    }
    Ok(())
}

fn parts(package: &Package, start: &str) -> Vec<usize> {
    let is_wanted = |index: &usize| {
        let name = package.name_for_index(*index).and_then(Result::ok);
        name.is_some_and(|name| name.starts_with(start) && name.ends_with(".xml"))
    };
    (0..package.len()).filter(is_wanted).collect()
}

fn walk(
    package: &mut Package,
    part: usize,
    mut take: impl FnMut(Event) -> Result<(), Unreadable>,
) -> Result<(), Unreadable> {
    let part = package.by_index(part).map_err(damaged)?;
    let mut reader = Reader::from_reader(BufReader::new(part));
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut depth) = (Vec::new(), 0_u16);
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer).map_err(damaged)?;
        depth = match event {
            Event::Eof if depth == 0 => return Ok(()),
            Event::Eof => None,
            Event::Start(_) => depth.checked_add(1),
            Event::End(_) => depth.checked_sub(1),
            _ => Some(depth),
        }
        .ok_or(Unreadable::Damaged)?;
        take(event)?;
    }
}

fn attribute(element: &BytesStart, name: &str) -> String {
    let mut attributes = element.attributes();
    let mut attributes = attributes.with_checks(false).map_while(Result::ok);
    let found = attributes.find(|found| found.key.local_name().into_inner() == name);
    let value = found.and_then(|found| found.normalized_value(XmlVersion::Implicit1_0).ok());
    value.unwrap_or_default().into_owned()
}

/// A style's id is in the author's language, but the name of a built-in one is always English.
fn read_styles(
    package: &mut Package,
    part: usize,
    markers: &mut Markers,
    out: &Transcript,
) -> Result<(), Unreadable> {
    let mut id = String::new();
    walk(package, part, |event| {
        if let Event::Start(element) = event {
            match element.local_name().into_inner() {
                "style" => id = attribute(&element, "styleId"),
                "name" => {
                    let name = attribute(&element, "val").to_lowercase();
                    let level = name.strip_prefix("heading ").and_then(|n| n.parse().ok());
                    if let Some(level @ 1..=9) = level {
                        markers.insert(std::mem::take(&mut id), "#".repeat(level) + " ");
                    } else if name.starts_with("list bullet") || name.starts_with("list number") {
                        markers.insert(std::mem::take(&mut id), "- ".into());
                    }
                }
                _ => {}
            }
        }
        out.go_on()
    })
}

#[derive(Default)]
struct Body {
    /// This and the next two wait for some text, and are dropped if none comes.
    title: Option<&'static str>,
    label: String,
    marker: String,
    in_text: bool,
    /// How deep within table cells, and within what is skipped.
    cells: usize,
    skipped: usize,
}

impl Body {
    fn take(
        &mut self,
        event: Event,
        markers: &Markers,
        out: &mut Transcript,
    ) -> Result<(), Unreadable> {
        match event {
            Event::Start(_) if self.skipped > 0 => self.skipped += 1,
            Event::End(_) if self.skipped > 0 => self.skipped -= 1,
            Event::Start(element) => self.start(&element, markers, out),
            Event::End(element) => self.end(element.local_name().into_inner(), out),
            _ if !self.in_text => {}
            Event::Text(text) => self.write(&text.xml10_content(), out),
            Event::CData(text) => self.write(&text.xml10_content(), out),
            Event::GeneralRef(name) => {
                let entity = format!("&{};", name.xml10_content());
                self.write(&unescape(&entity).map_err(damaged)?, out);
            }
            _ => {}
        }
        out.go_on()
    }

    fn start(&mut self, element: &BytesStart, markers: &Markers, out: &mut Transcript) {
        let value = |name| attribute(element, name);
        match element.local_name().into_inner() {
            name if SKIPPED.contains(&name) => self.skipped = 1,
            "t" => self.in_text = true,
            "tab" => out.push("\t"),
            "br" | "cr" | "txbxContent" => self.end_line(out),
            "noBreakHyphen" => self.write("-", out),
            "drawing" | "pict" if self.title.is_none() => self.write("[graphic]", out),
            "pStyle" => self.marker = markers.get(&value("val")).cloned().unwrap_or_default(),
            "numId" if self.marker.is_empty() && value("val") != "0" => self.marker = "- ".into(),
            "footnoteReference" | "endnoteReference" => {
                self.write(&format!("[^{}]", value("id")), out)
            }
            "footnote" | "endnote" => self.label = format!("[^{}]: ", value("id")),
            "comment" => self.label = format!("{}: ", value("author")),
            "tc" => {
                self.write("| ", out);
                self.cells += 1;
            }
            _ => {}
        }
    }

    fn end(&mut self, name: &str, out: &mut Transcript) {
        match name {
            "t" => self.in_text = false,
            "tc" => self.cells = self.cells.saturating_sub(1),
            "p" => {
                self.marker.clear();
                self.end_line(out);
            }
            "tr" => {
                out.push("|");
                self.end_line(out);
            }
            _ => {}
        }
    }

    fn end_line(&self, out: &mut Transcript) {
        if self.cells == 0 {
            out.end_line();
        } else {
            out.push(" ");
        }
    }

    fn write(&mut self, text: &str, out: &mut Transcript) {
        if let Some(title) = self.title.take() {
            out.note(title);
        }
        for pending in [&mut self.label, &mut self.marker] {
            out.push(&std::mem::take(pending));
        }
        out.push(text);
    }
}
