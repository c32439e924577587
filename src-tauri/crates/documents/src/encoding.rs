//! The encoding of plain text, and how to change a file without harming it.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, GB18030, GBK, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};

/// The encoding is told from this much of a text.
pub(crate) const SAMPLE_BYTES: usize = 4 << 20;
/// With fewer bytes outside ASCII, a guess is too often wrong to write by.
const ENOUGH_EVIDENCE: usize = 16;

/// The text of these bytes, without a byte order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_of(bytes).decode(bytes).0
}

/// The text of what several programs may have printed. A line that is UTF-8 stays so whatever the others are.
pub fn decode_lines(bytes: &[u8]) -> String {
    let lines = || bytes.split_inclusive(|byte| *byte == b'\n');
    let others = lines().filter(|line| str::from_utf8(line).is_err());
    // The line break keeps their start from passing for a byte order mark.
    let encoding = encoding_of(&Vec::from_iter(
        b"\n".iter().chain(others.flatten()).copied(),
    ));
    let text = |line| match str::from_utf8(line) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => encoding.decode_without_bom_handling(line).0,
    };
    lines().map(text).collect()
}

/// `bytes` may end within a character.
pub fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    if let Some((marked, _)) = Encoding::for_bom(sample) {
        return marked;
    }
    // The detector says the same of these, but takes far longer.
    let fault = str::from_utf8(sample).err().and_then(|it| it.error_len());
    if fault.is_none() && !sample.is_ascii() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
    detector.feed(sample, false);
    detector.guess(None, Utf8Detection::Allow)
}

fn outside_ascii(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| !byte.is_ascii()).count()
}

/// A file's text, known to give back the very same bytes.
pub struct Editable {
    /// With the byte order mark, if it has one.
    pub text: String,
    encoding: &'static Encoding,
    is_certain: bool,
}

impl Editable {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let guess = encoding_of(bytes);
        let text = guess.decode_without_bom_handling_and_without_replacement(bytes)?;
        // These two are read alike.
        let mut encodings = [guess].into_iter().chain((guess == GBK).then_some(GB18030));
        let encoding = encodings.find(|encoding| encode(encoding, &text) == bytes)?;
        let is_evident = [UTF_8, UTF_16LE, UTF_16BE, ISO_2022_JP].contains(&encoding);
        Some(Self {
            text: text.into_owned(),
            encoding,
            is_certain: is_evident || outside_ascii(bytes) >= ENOUGH_EVIDENCE,
        })
    }

    /// The name of its encoding, unless that is UTF-8.
    pub fn legacy_encoding(&self) -> Option<&'static str> {
        (self.encoding != UTF_8).then(|| self.encoding.name())
    }

    /// The bytes of `text` in this file's encoding, or why there can be none.
    pub fn encode(&self, text: &str) -> Result<Vec<u8>, String> {
        let (encoding, name) = (self.encoding, self.encoding.name());
        if encoding == UTF_8 {
            return Ok(text.into());
        }
        let is_new = |c: char| !c.is_ascii() && !self.text.contains(c);
        if !self.is_certain && text.contains(is_new) {
            return Err("it is not UTF-8, and has too little text to tell its encoding by".into());
        }
        let is_marked = [UTF_16LE, UTF_16BE].contains(&encoding);
        let text = match text.starts_with('\u{feff}') {
            false if is_marked => &format!("\u{feff}{text}"),
            _ => text,
        };
        let bytes = encode(encoding, text);
        let read_back = encoding.decode_without_bom_handling(&bytes).0;
        let mut pairs = text.chars().zip(read_back.chars());
        match pairs.find(|(meant, read)| meant != read) {
            Some((lost, _)) => Err(format!("it is in {name}, which has no {lost:?}")),
            None => Ok(bytes),
        }
    }
}

fn encode(encoding: &'static Encoding, text: &str) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        encoding.encode(text).0.into_owned()
    }
}
