//! Shortening and shaping text, for briefs, the command line and the window alike.

/// The first `limit` characters, with an ellipsis where there was more.
pub fn clip(text: &str, limit: usize) -> String {
    clip_with(text, limit, "…")
}

pub fn clip_with(text: &str, limit: usize, mark: &str) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}{mark}", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// The text in a Markdown fence that it cannot close.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

/// One word of at most `limit` characters that is safe in a file's name, if it has any letters or digits.
pub fn slug(name: &str, limit: usize) -> Option<String> {
    let words = name
        .to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), " ");
    let slug = clip_with(&one_line(&words), limit, "");
    (!slug.is_empty()).then(|| slug.trim_end().replace(' ', "-"))
}

/// Spells out control characters, and those that reverse the direction of text.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        let reverses = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reverses || (c.is_control() && !matches!(c, '\n' | '\t')) {
            shown.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// 64-bit FNV-1a, for names that are stored. The standard library's hash may change between releases.
pub fn stable_hash(text: &str) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stable_hash_has_the_published_values() {
        assert_eq!(stable_hash("foobar"), 0x8594_4171_f739_67e8);
    }
}
