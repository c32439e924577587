//! What an error may repeat of the file. People paste API keys anywhere, and errors get shared.

const MAX_CHARS: usize = 80;
const SHORTEST_KEY: usize = 20;
const SHORTEST_JUMBLE: usize = 12;

/// The start of `text`, with anything that could be a key left out.
pub fn quote(text: &str) -> String {
    let pieces = text.split_inclusive(|c| !is_in_key(c)).flat_map(|piece| {
        let (word, end) = piece.split_at(piece.trim_end_matches(|c| !is_in_key(c)).len());
        [if could_be_key(word) { "…" } else { word }, end]
    });
    let mut chars = pieces.flat_map(str::chars);
    let mut shown: String = chars.by_ref().take(MAX_CHARS).collect();
    shown.extend(chars.next().map(|_| '…'));
    shown
}

/// Names of models and variables are long too, but they are made of short or plain words.
pub fn could_be_key(word: &str) -> bool {
    let is_jumble = |part: &str| {
        let is_plain = part.bytes().all(|byte| byte.is_ascii_lowercase())
            || part.bytes().all(|byte| byte.is_ascii_uppercase());
        part.len() >= SHORTEST_JUMBLE && !is_plain
    };
    word.len() >= SHORTEST_KEY && word.split(['-', '_']).any(is_jumble)
}

fn is_in_key(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_')
}
