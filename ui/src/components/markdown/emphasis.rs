//! Bold beside Chinese and Japanese punctuation.
//!
//! CommonMark takes `**` next to punctuation for a mark only where a space is on its other side, and
//! these scripts have none. So such punctuation is parted from the mark while the text is parsed.

use std::borrow::Cow;

/// Unicode keeps it for a program's own use. The parser takes it for a letter.
const FILLER: char = '\u{fdd0}';

pub fn ease(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains("**") {
        return text.into();
    }
    let is_cjk = |c: char| matches!(c, '\u{2e80}'..='\u{d7af}' | '\u{f900}'..='\u{ffef}' | '\u{20000}'..='\u{3ffff}');
    let is_punctuation = |c: char| !c.is_alphanumeric() && !c.is_whitespace() && c != '\\';
    let (mut eased, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest.find("**") {
        let (before, after) = (&rest[..at], rest[at..].trim_start_matches('*'));
        let sides = [before.chars().next_back(), after.chars().next()];
        let has_cjk = sides.iter().flatten().any(|c| is_cjk(*c));
        let [left, right] = sides.map(|side| {
            side.filter(|c| has_cjk && is_punctuation(*c))
                .map(|_| FILLER)
        });
        eased += before;
        eased.extend(left);
        eased += &rest[at..rest.len() - after.len()];
        eased.extend(right);
        rest = after;
    }
    (eased + rest).into()
}

/// A part of an eased text as it was written.
pub fn restore(text: &str) -> String {
    text.replace(FILLER, "")
}
