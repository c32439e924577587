//! Writes the library's model of a document as lines, with its characters exactly as they are.

use office_oxide::ir::{
    DocumentIR, Element, InlineContent, List, ListStyle, Note, Section, Table, TextSpan,
    VerticalAlign,
};

pub(super) fn lines(document: &DocumentIR, has_slides: bool) -> Vec<String> {
    let (mut lines, total) = (Vec::new(), document.sections.len());
    for (number, section) in (1..).zip(&document.sections) {
        if has_slides {
            let hidden = if section.hidden { ", hidden" } else { "" };
            lines.push(format!("[Slide {number} of {total}{hidden}]"));
        }
        lines.extend(blocks(&section.elements));
        lines.extend(labelled(
            "Notes",
            section.speaker_notes.as_deref().unwrap_or_default(),
        ));
    }
    // Each section repeats those of the one before it.
    let mut margins = Vec::new();
    for margin in document.sections.iter().flat_map(margins_of) {
        if !margins.contains(&margin) {
            margins.push(margin);
        }
    }
    lines.extend(margins.concat());
    lines
}

fn margins_of(section: &Section) -> impl Iterator<Item = Vec<String>> {
    let all = [
        ("Page header", &section.first_page_header),
        ("Page header", &section.header),
        ("Page header", &section.even_page_header),
        ("Page footer", &section.first_page_footer),
        ("Page footer", &section.footer),
        ("Page footer", &section.even_page_footer),
    ];
    (all.into_iter()).filter_map(|(label, part)| Some(labelled(label, &part.as_ref()?.content)))
}

fn labelled(label: &str, content: &[Element]) -> Vec<String> {
    let lines = blocks(content);
    let label = (!lines.is_empty()).then(|| format!("[{label}]"));
    label.into_iter().chain(lines).collect()
}

fn blocks(elements: &[Element]) -> Vec<String> {
    let lines = elements.iter().flat_map(block);
    lines.filter(|line| !line.trim().is_empty()).collect()
}

fn block(element: &Element) -> Vec<String> {
    match element {
        Element::Heading(it) => vec![format!(
            "{} {}",
            "#".repeat(it.level.into()),
            inline(&it.content)
        )],
        Element::Paragraph(it) => vec![inline(&it.content)],
        Element::CodeBlock(it) => vec![it.content.clone()],
        Element::TextBox(it) => blocks(&it.content),
        Element::Table(it) => rows(it),
        Element::List(it) => items(it),
        Element::Image(it) => vec![match it.alt_text.as_deref().map(str::trim) {
            None | Some("") => "[graphic]".to_owned(),
            Some(text) => format!("[graphic: {text}]"),
        }],
        Element::Footnote(it) => vec![note("", it)],
        Element::Endnote(it) => vec![note("end", it)],
        _ => Vec::new(),
    }
}

/// The library gives a comment as an endnote with an author.
fn note(kind: &str, note: &Note) -> String {
    let text = blocks(&note.content).join(" ");
    match &note.author {
        Some(author) => format!("[Comment by {author}: {}]", text.trim()),
        None => format!("[^{kind}{}]: {}", note.id, text.trim()),
    }
}

fn rows(table: &Table) -> Vec<String> {
    let rows = table.rows.iter().map(|row| {
        let cells = row.cells.iter().map(|cell| {
            let text = blocks(&cell.content).join(" ").replace('\n', " ");
            let merged = " |".repeat(cell.col_span.clamp(1, 64) as usize);
            format!(" {}{merged}", text.replace('|', "\\|"))
        });
        format!("|{}", String::from_iter(cells))
    });
    rows.collect()
}

/// A list's lines. Only plain numbers are given, since a wrong label for a clause is worse than none.
fn items(list: &List) -> Vec<String> {
    let is_numbered = list.ordered
        && list.marker_pattern.is_none()
        && matches!(list.style, None | Some(ListStyle::Decimal));
    let mut lines = Vec::new();
    for (number, item) in (u64::from(list.start_number.unwrap_or(1))..).zip(&list.items) {
        let text = blocks(&item.content).join(" ");
        lines.push(match is_numbered {
            true => format!("{number}. {text}"),
            false => format!("- {text}"),
        });
        let nested = item.nested.iter().flat_map(items);
        lines.extend(nested.map(|line| format!("  {line}")));
    }
    lines
}

fn inline(content: &[InlineContent]) -> String {
    fn address(piece: &InlineContent) -> Option<&str> {
        match piece {
            InlineContent::Text(span) => {
                span.hyperlink.as_deref().filter(|it| !it.starts_with('#'))
            }
            _ => None,
        }
    }
    let mut text = String::new();
    for link in content.chunk_by(|one, next| address(one) == address(next)) {
        for piece in link {
            match piece {
                InlineContent::Text(span) => text += &marked(span),
                InlineContent::LineBreak => text.push('\n'),
                InlineContent::FootnoteRef(it) => text += &format!("[^{}]", it.note_id),
                InlineContent::EndnoteRef(it) => text += &format!("[^end{}]", it.note_id),
                _ => {}
            }
        }
        if let Some(address) = address(&link[0]).filter(|it| !text.ends_with(it)) {
            text += &format!(" ({address})");
        }
    }
    text
}

/// A span's text, with the two kinds of formatting that change what it says.
fn marked(span: &TextSpan) -> String {
    match span.vertical_align {
        _ if span.strikethrough => format!("~~{}~~", span.text),
        Some(VerticalAlign::Superscript) => format!("^{}", span.text),
        _ => span.text.clone(),
    }
}
