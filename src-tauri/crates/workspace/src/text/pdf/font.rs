//! Which letters a font's codes stand for, and how wide they are.

use std::{
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use encoding_rs::{BIG5, EUC_JP, EUC_KR, GB18030, SHIFT_JIS, UTF_8, UTF_16BE};
use lopdf::{Dictionary, Document, Encoding, Object};

use super::entry;

const MAX_MAP_BYTES: usize = 2 << 20;
const MAX_CACHED: usize = 64;
/// Widths are in thousandths of the font's size.
const UNIT: f32 = 0.001;
/// For the standard fonts, which come without widths. Too narrow only adds a space.
const USUAL_WIDTH: f32 = 0.45;
const UNKNOWN: &str = "\u{fffd}";

/// The encodings behind the predefined CMaps, by a part of their names. The first match counts.
const PREDEFINED: [(&str, &encoding_rs::Encoding); 8] = [
    ("UCS2", UTF_16BE),
    ("UTF16", UTF_16BE),
    ("UTF8", UTF_8),
    ("GB", GB18030),
    ("B5", BIG5),
    ("RKSJ", SHIFT_JIS),
    ("KSC", EUC_KR),
    ("EUC", EUC_JP),
];

#[derive(Default)]
pub(super) struct Fonts<'a>(HashMap<*const Dictionary, Rc<Font<'a>>>);

impl<'a> Fonts<'a> {
    pub fn get(&mut self, document: &'a Document, font: &'a Dictionary) -> Rc<Font<'a>> {
        if self.0.len() > MAX_CACHED {
            self.0.clear();
        }
        let cached = self.0.entry(font);
        (cached.or_insert_with(|| Rc::new(Font::new(document, font)))).clone()
    }
}

pub(super) struct Font<'a> {
    codes: Codes<'a>,
    /// From the first code of a range to its last and their width.
    widths: BTreeMap<u16, (u16, f32)>,
    usual_width: f32,
    /// Of its letters, at size 1. A font that is drawn by the document has a scale of its own.
    pub height: f32,
    pub is_vertical: bool,
}

enum Codes<'a> {
    /// Of this many bytes each.
    Fixed(usize, Option<Encoding<'a>>),
    Predefined(&'static encoding_rs::Encoding),
    /// Of any length, by a CMap in the document.
    Mapped(Encoding<'a>),
}

pub(super) struct Glyph<'a> {
    pub text: &'a str,
    /// At size 1.
    pub width: f32,
    pub takes_word_spacing: bool,
}

impl<'a> Font<'a> {
    fn new(document: &'a Document, font: &'a Dictionary) -> Self {
        let name = |key| entry(document, font, key).and_then(|name| name.as_name().ok());
        let cmap = String::from_utf8_lossy(name("Encoding").unwrap_or_default());
        let encoding = font
            .get_font_encoding_with_limit(document, MAX_MAP_BYTES)
            .ok();
        let mut new = Self {
            codes: Codes::Fixed(1, None),
            widths: BTreeMap::new(),
            usual_width: USUAL_WIDTH,
            height: 1.0,
            is_vertical: cmap.ends_with("-V"),
        };
        if name("Subtype") != Some(b"Type0") {
            new.codes = Codes::Fixed(1, encoding);
            new.read_simple_widths(document, font);
            return new;
        }
        // Without a map of its own, a composite font would be read as if it were a Latin one.
        let map = encoding.filter(|found| matches!(found, Encoding::UnicodeMapEncoding(_)));
        let predefined = PREDEFINED.iter().find(|known| cmap.contains(known.0));
        new.codes = match (predefined, map) {
            (Some(known), _) => Codes::Predefined(known.1),
            (None, Some(map)) if !cmap.starts_with("Identity") => Codes::Mapped(map),
            (None, map) => Codes::Fixed(2, map),
        };
        new.read_composite_widths(document, font);
        new
    }

    fn read_simple_widths(&mut self, document: &Document, font: &Dictionary) -> Option<()> {
        let array = |key| entry(document, font, key)?.as_array().ok();
        let scale = array("FontMatrix").and_then(|matrix| number(document, matrix.first()?));
        let first = number(document, entry(document, font, "FirstChar")?)?;
        self.add_widths(
            document,
            first as u16,
            array("Widths")?,
            scale.unwrap_or(UNIT),
        );
        if scale.is_some() {
            self.height = self
                .widths
                .values()
                .map(|range| range.1)
                .fold(0.0, f32::max);
        }
        Some(())
    }

    fn read_composite_widths(&mut self, document: &Document, font: &Dictionary) -> Option<()> {
        let inner = entry(document, font, "DescendantFonts")?.as_array().ok()?;
        let inner = document
            .dereference(inner.first()?)
            .ok()?
            .1
            .as_dict()
            .ok()?;
        let usual = entry(document, inner, "DW").and_then(|width| number(document, width));
        self.usual_width = usual.map_or(1.0, |width| width * UNIT);
        let mut items = entry(document, inner, "W")?.as_array().ok()?.iter();
        loop {
            let first = number(document, items.next()?)? as u16;
            match document.dereference(items.next()?).ok()?.1 {
                Object::Array(widths) => self.add_widths(document, first, widths, UNIT),
                last => {
                    let (last, width) = (number(document, last)?, number(document, items.next()?)?);
                    self.widths.insert(first, (last as u16, width * UNIT));
                }
            }
        }
    }

    fn add_widths(&mut self, document: &Document, first: u16, widths: &[Object], scale: f32) {
        // Each is taken once, however often a damaged font repeats its list.
        for (code, width) in (first..=u16::MAX).zip(widths) {
            let width = number(document, width).unwrap_or_default() * scale;
            if self.widths.insert(code, (code, width)).is_some() {
                return;
            }
        }
    }

    /// Stops at the first glyph that `show` fails on.
    pub fn glyphs<E>(
        &self,
        bytes: &[u8],
        mut show: impl FnMut(Glyph) -> Result<(), E>,
    ) -> Result<(), E> {
        let text = match &self.codes {
            Codes::Fixed(length, encoding) => {
                return bytes.chunks(*length).try_for_each(|code| {
                    let text = encoding
                        .as_ref()
                        .and_then(|map| map.bytes_to_string(code).ok());
                    show(Glyph {
                        text: text.as_deref().unwrap_or(UNKNOWN),
                        width: self.width(code),
                        takes_word_spacing: code == b" ",
                    })
                });
            }
            Codes::Predefined(encoding) => encoding.decode_without_bom_handling(bytes).0,
            Codes::Mapped(map) => {
                // One code can stand for any amount of text.
                let bytes = &bytes[..bytes.len().min(1 << 10)];
                map.bytes_to_string(bytes).unwrap_or(UNKNOWN.into()).into()
            }
        };
        text.chars().try_for_each(|letter| {
            show(Glyph {
                text: letter.encode_utf8(&mut [0; 4]),
                width: if letter.is_ascii() { 0.5 } else { 1.0 },
                takes_word_spacing: false,
            })
        })
    }

    fn width(&self, code: &[u8]) -> f32 {
        let code = code
            .iter()
            .fold(0, |code, byte| code << 8 | u16::from(*byte));
        let range = self.widths.range(..=code).next_back().map(|found| found.1);
        (range.filter(|range| code <= range.0)).map_or(self.usual_width, |range| range.1)
    }
}

fn number(document: &Document, object: &Object) -> Option<f32> {
    document.dereference(object).ok()?.1.as_float().ok()
}
