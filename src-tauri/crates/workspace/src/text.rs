//! Any file as text: PDF, DOCX and XLSX, and plain text in whatever encoding.

mod docx;
pub(crate) mod encoding;
mod package;
mod pdf;
mod stream;
mod transcript;
mod xlsx;

use std::{
    fmt, thread,
    time::{Duration, Instant},
};

pub(crate) use self::stream::Stream;
use self::transcript::Transcript;

const MAX_FILE_BYTES: usize = 50 << 20;
/// A file's format shows within this much of its start.
pub(crate) const HEAD_BYTES: usize = 8 << 10;
pub(crate) const TIME_LIMIT: Duration = Duration::from_mins(1);
/// The parsers bound how deep they go, but not to what a worker thread has.
const STACK_BYTES: usize = 16 << 20;

/// Why a file has no text to give. It is displayed for a model, to follow the file's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Binary,
    Damaged,
    Encrypted,
    /// Word's and Excel's formats from before 2007.
    OldFormat,
    /// A PDF whose pages are pictures.
    Scan,
    /// A PDF that draws its letters without saying which they are, or is blank.
    NoText,
    /// In itself, once unpacked, or in the time that it takes.
    TooLarge,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Binary => "is a binary file. Only text, PDF, DOCX and XLSX can be read.",
            Self::Damaged => "is damaged, or is not what its name says. Another copy is needed.",
            Self::Encrypted => "is protected by a password. A copy without one is needed.",
            Self::OldFormat => "is in an old Office format. A copy as DOCX or XLSX is needed.",
            Self::Scan => "is a scan: its pages are pictures, with no text. It needs OCR first.",
            Self::NoText => "is blank, or draws its letters only as shapes. It needs OCR first.",
            Self::TooLarge => "is too large or too complex to read. It must be split up first.",
        })
    }
}

impl std::error::Error for Unreadable {}

/// The text that `read_file` gives of such a file, whole. Of a document that is up to 8 MB.
pub async fn text_of(name: &str, bytes: Vec<u8>) -> Result<String, Unreadable> {
    let format = Format::of(name, &bytes)?;
    let work = move || format.text(&bytes, Instant::now() + TIME_LIMIT);
    let text = tokio::task::spawn_blocking(work).await;
    text.unwrap_or(Err(Unreadable::Damaged))
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Plain,
    Pdf,
    Docx,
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
            "pdf" => Some(Self::Pdf),
            "docx" | "docm" | "dotx" | "doc" => Some(Self::Docx),
            "xlsx" | "xlsm" | "xltx" | "xls" => Some(Self::Xlsx),
            _ => None,
        };
        match named {
            _ if head.starts_with(b"%PDF-") => Ok(Self::Pdf),
            Some(Self::Pdf) if contains(head, b"%PDF-") => Ok(Self::Pdf),
            Some(office @ (Self::Docx | Self::Xlsx)) if head.starts_with(b"PK\x03") => Ok(office),
            Some(_) if head.starts_with(b"\xd0\xcf\x11\xe0") => Ok(Self::Compound),
            _ if !encoding::is_binary(head) => Ok(Self::Plain),
            Some(_) => Err(Unreadable::Damaged),
            None => Err(Unreadable::Binary),
        }
    }

    pub fn text(self, bytes: &[u8], deadline: Instant) -> Result<String, Unreadable> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(Unreadable::TooLarge);
        }
        let read = match self {
            Self::Plain => return Ok(encoding::detect(bytes).decode(bytes).0.into_owned()),
            Self::Compound => return Err(why_compound(bytes)),
            Self::Pdf => pdf::read,
            Self::Docx => docx::read,
            Self::Xlsx => xlsx::read,
        };
        let work = || {
            let mut transcript = Transcript::new(deadline);
            transcript.go_on()?;
            let outcome = read(bytes, &mut transcript);
            transcript.finish(outcome)
        };
        // The thread also keeps a parser's panic to itself.
        thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let reader = builder.spawn_scoped(scope, work);
            let reader = reader.map_err(|_| Unreadable::TooLarge)?;
            reader.join().unwrap_or(Err(Unreadable::Damaged))
        })
    }
}

fn why_compound(bytes: &[u8]) -> Unreadable {
    let stream = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes);
    if contains(bytes, &stream.collect::<Vec<_>>()) {
        Unreadable::Encrypted
    } else {
        Unreadable::OldFormat
    }
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

fn damaged(error: impl fmt::Display) -> Unreadable {
    tracing::debug!(%error, "a document is damaged");
    Unreadable::Damaged
}
