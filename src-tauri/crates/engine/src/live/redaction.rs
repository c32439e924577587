//! Keeps keys out of a text that arrives in pieces.

use convene_protocol::Secret;

#[derive(Default)]
pub(crate) struct StreamRedaction {
    pub keys: Vec<Secret>,
    /// The end of the text, while it may be the beginning of a key.
    held: String,
}

impl StreamRedaction {
    /// Words begin like keys too, so this many bytes of one may show before the rest arrives.
    const HARMLESS_BYTES: usize = 3;

    /// Adds what can be shown of `piece`, and gives the offset from which `shown` has changed.
    pub fn append(&mut self, shown: &mut String, piece: &str) -> usize {
        let start = shown.floor_char_boundary(shown.len().saturating_sub(Self::HARMLESS_BYTES));
        let end = [&shown[start..], &self.held, piece].concat();
        let mut end = self.keys.iter().fold(end, |text, key| key.redact(&text));
        let keys = self.keys.iter().filter_map(Secret::recognizable);
        let beginnings = keys.flat_map(|key| {
            let lengths = Self::HARMLESS_BYTES + 1..key.len();
            lengths.filter_map(|length| key.get(..length))
        });
        let held = beginnings.filter(|it| end.ends_with(it)).map(str::len);
        self.held = end.split_off(end.len() - held.max().unwrap_or(0));
        let changed = match end.starts_with(&shown[start..]) {
            true => shown.len(),
            false => start,
        };
        shown.replace_range(start.., &end);
        changed
    }

    pub fn restart(&mut self) {
        self.held.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_more_than_three_bytes_of_a_key_ever_show_however_it_is_cut() {
        const KEY: &str = "sk-0123456789abcdefghij";
        let text = Vec::from_iter(format!("好 {KEY}, sk-01 ask {KEY}{KEY}.").chars());
        for size in 1..text.len() {
            let (mut redaction, mut shown) = (StreamRedaction::default(), String::new());
            redaction.keys.push(Secret::new(KEY));
            for piece in text.chunks(size) {
                let before = shown.clone();
                let changed = redaction.append(&mut shown, &String::from_iter(piece));
                assert_eq!(before[..changed], shown[..changed]);
                assert!(!shown.replace("sk-01 ", "").contains("sk-0"), "{shown}");
            }
            assert_eq!(shown, "好 [key], sk-01 ask [key][key].");
        }
    }
}
