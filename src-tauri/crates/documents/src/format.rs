//! Tells a file's format from its name and its first bytes.

use convene_protocol::{MAX_IMAGE_BYTES, MAX_IMAGE_SIDE};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use crate::Unreadable;

/// A file's format shows within this much of its start.
pub const HEAD_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Plain,
    Document(Kind),
}

/// A format that takes a parser.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Pdf,
    Docx,
    Pptx,
    Xlsx,
    /// The container of old Office files, and of new ones that have a password.
    Compound,
}

impl Format {
    /// The content decides: a `.pdf` that holds a web page or a Git LFS pointer is plain text.
    pub fn of(name: &str, head: &[u8]) -> Result<Self, Unreadable> {
        let head = &head[..head.len().min(HEAD_BYTES)];
        let ending = name.rsplit_once('.').unwrap_or_default().1.to_lowercase();
        let named = match &*ending {
            "pdf" => Some(Kind::Pdf),
            "docx" | "docm" | "dotx" | "doc" => Some(Kind::Docx),
            "pptx" | "pptm" | "ppsx" | "potx" | "ppt" => Some(Kind::Pptx),
            "xlsx" | "xlsm" | "xltx" | "xls" => Some(Kind::Xlsx),
            _ => None,
        };
        Ok(Self::Document(match named {
            _ if head.starts_with(b"%PDF-") => Kind::Pdf,
            Some(Kind::Pdf) if contains(head, b"%PDF-") => Kind::Pdf,
            Some(office) if office != Kind::Pdf && head.starts_with(b"PK\x03") => office,
            Some(_) if head.starts_with(b"\xd0\xcf\x11\xe0") => Kind::Compound,
            _ if !is_binary(head) => return Ok(Self::Plain),
            Some(_) => return Err(Unreadable::Damaged),
            None => return Err(Unreadable::Binary),
        }))
    }
}

/// Why a [`Kind::Compound`] file is not read.
pub(crate) fn why_compound(bytes: &[u8]) -> Unreadable {
    let stream = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes);
    match contains(bytes, &Vec::from_iter(stream)) {
        true => Unreadable::Encrypted,
        false => Unreadable::OldFormat,
    }
}

/// Whether a file that begins so is no text.
pub fn is_binary(head: &[u8]) -> bool {
    // The mark of UTF-32 begins like that of UTF-16.
    let is_marked = Encoding::for_bom(head).is_some() && !head.starts_with(b"\xff\xfe\0\0");
    !is_marked && head.contains(&0)
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

/// The kinds that every provider with sight takes. A pasted image has no name to go by.
pub fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [
            b'R',
            b'I',
            b'F',
            b'F',
            _,
            _,
            _,
            _,
            b'W',
            b'E',
            b'B',
            b'P',
            ..,
        ] => Some("image/webp"),
        _ => None,
    }
}

/// Whether every provider with sight takes an image of this size. One that refuses an image is sent no more in that turn.
pub fn fits_models(image: &[u8]) -> bool {
    let fits = |size: imagesize::ImageSize| size.width.max(size.height) <= MAX_IMAGE_SIDE;
    image.len() <= MAX_IMAGE_BYTES && imagesize::blob_size(image).is_ok_and(fits)
}
