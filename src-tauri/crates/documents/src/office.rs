//! A Word document or a presentation, in lines that can be searched.

mod text;

pub(crate) use office_oxide::DocumentFormat;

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
    for line in text::lines(&document.to_ir(), format == DocumentFormat::Pptx) {
        out.push(&line);
        out.end_line();
    }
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
