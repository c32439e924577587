//! A page has letters at positions. Spaces and lines are told from the gaps between them.

use unicode_normalization::UnicodeNormalization;

use crate::text::transcript::Transcript;

/// Gaps, as parts of a letter's height.
const LINE_GAP: f32 = 0.6;
const COLUMN_GAP: f32 = 1.5;
const WORD_GAP: f32 = 0.15;
/// Chinese and Japanese are spread out to fill a line, and set apart from Latin letters.
const WIDE_WORD_GAP: f32 = 0.6;

#[derive(Clone, Copy)]
pub(super) struct Matrix(pub [f32; 6]);

impl Matrix {
    pub const IDENTITY: Self = Self([1.0, 0.0, 0.0, 1.0, 0.0, 0.0]);

    pub fn then(self, outer: Self) -> Self {
        let ([a, b, c, d, e, f], [g, h, i, j, k, l]) = (self.0, outer.0);
        let turn = |x: f32, y: f32| (x * g + y * i, x * h + y * j);
        let ((a, b), (c, d), (e, f)) = (turn(a, b), turn(c, d), turn(e, f));
        Self([a, b, c, d, e + k, f + l])
    }

    pub fn moved(self, x: f32, y: f32) -> Self {
        Self([1.0, 0.0, 0.0, 1.0, x, y]).then(self)
    }

    /// Of the unit square.
    pub fn area(self) -> f32 {
        let [a, b, c, d, ..] = self.0;
        (a * d - b * c).abs()
    }
}

/// Where a glyph is on the page.
pub(super) struct Place {
    pub start: (f32, f32),
    pub end: (f32, f32),
    /// In which the line runs.
    pub direction: (f32, f32),
    pub height: f32,
}

#[derive(Default)]
pub(super) struct Pen {
    last: Option<Place>,
    pub letters: usize,
    /// Glyphs that stand for no known letter.
    pub unknown: usize,
}

impl Pen {
    pub fn write(&mut self, text: &str, place: Place, out: &mut Transcript) {
        let Some(first) = text.chars().next() else {
            return;
        };
        if let (Some(last), Some(before)) = (&self.last, out.last()) {
            let (x, y) = (place.start.0 - last.end.0, place.start.1 - last.end.1);
            let (dx, dy) = last.direction;
            let unit = dx.hypot(dy) * last.height.max(place.height);
            let (along, across) = ((x * dx + y * dy) / unit, (y * dx - x * dy) / unit);
            let is_wide = is_wide(before) || is_wide(first);
            let is_spaced = before.is_whitespace() || first.is_whitespace();
            if across.abs() > LINE_GAP {
                out.end_line();
            } else if along.abs() > COLUMN_GAP {
                out.push("\t");
            } else if !is_spaced && along > if is_wide { WIDE_WORD_GAP } else { WORD_GAP } {
                out.push(" ");
            }
        }
        self.last = Some(place);
        if first == char::REPLACEMENT_CHARACTER {
            self.unknown += 1;
        } else if !(first.is_whitespace() || first.is_control()) {
            self.letters += 1;
        }
        // Ligatures, and the radicals that some programs give for the characters that look the same.
        if matches!(first, '\u{fb00}'..='\u{fb06}' | '\u{2f00}'..='\u{2fd5}') {
            out.push(&text.nfkc().collect::<String>());
        } else {
            out.push(text);
        }
    }
}

fn is_wide(letter: char) -> bool {
    matches!(letter, '\u{2e80}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}' | '\u{20000}'..='\u{3ffff}')
}
