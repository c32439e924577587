//! Which encoding a text file has, and how to change it without harm.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, GB18030, GBK, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};

/// Of the bytes outside ASCII, a guess looks at this many at most.
const MAX_EVIDENCE: usize = 16 << 10;
/// With fewer, a guess is too often wrong to write by.
const ENOUGH_EVIDENCE: usize = 16;

pub(crate) fn is_binary(head: &[u8]) -> bool {
    // The mark of UTF-32 begins like that of UTF-16.
    let is_marked = Encoding::for_bom(head).is_some() && !head.starts_with(b"\xff\xfe\0\0");
    !is_marked && head.contains(&0)
}

/// `bytes` may be only the start of the file.
pub(crate) fn detect(bytes: &[u8]) -> &'static Encoding {
    if let Some((marked, _)) = Encoding::for_bom(bytes) {
        return marked;
    }
    if let Ok(text) = str::from_utf8(bytes) {
        let is_shifted = text.is_ascii() && text.contains("\x1b$B");
        return if is_shifted { ISO_2022_JP } else { UTF_8 };
    }
    let (mut sound, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().bytes().filter(|byte| *byte >= 0xc0).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    // A stray byte or a cut does not make a file of UTF-8 something else.
    if sound >= broken * 4 {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut evidence = 0;
    let lines = bytes.split_inclusive(|byte| *byte == b'\n');
    for part in lines
        .filter(|line| !line.is_ascii())
        .flat_map(|line| line.chunks(MAX_EVIDENCE))
    {
        detector.feed(part, false);
        evidence += outside_ascii(part);
        if evidence >= MAX_EVIDENCE {
            break;
        }
    }
    detector.guess(None, Utf8Detection::Deny)
}

fn outside_ascii(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| !byte.is_ascii()).count()
}

/// A file's text, known to give back the very same bytes.
pub(crate) struct Editable {
    /// With the byte order mark, if it has one.
    pub text: String,
    pub encoding: &'static Encoding,
    is_certain: bool,
}

impl Editable {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let guess = detect(bytes);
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
