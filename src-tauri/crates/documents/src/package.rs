//! The zip archive around a DOCX, PPTX or XLSX.

use std::io::{Cursor, Read, Write};

use zip::{CompressionMethod, ZipArchive, ZipWriter, result::ZipError, write::SimpleFileOptions};

use crate::Unreadable;

const MAX_UNPACKED_BYTES: u64 = 200 << 20;

/// The same archive without compression, and with each XML part passed through `edit`.
pub(crate) fn unpacked(
    bytes: &[u8],
    edit: impl Fn(String) -> String,
) -> Result<Cursor<Vec<u8>>, Unreadable> {
    let mut package = ZipArchive::new(Cursor::new(bytes)).map_err(Unreadable::damaged)?;
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut left = MAX_UNPACKED_BYTES;
    for index in 0..package.len() {
        let part = package.by_index(index).map_err(|error| match error {
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Unreadable::Encrypted,
            error => Unreadable::damaged(error),
        })?;
        let size = part.size();
        left = left.checked_sub(size).ok_or(Unreadable::TooLarge)?;
        let name = String::from_utf8_lossy(part.name_raw()).into_owned();
        // The size that an archive states need not be true.
        let mut content = Vec::new();
        (part.take(size + 1).read_to_end(&mut content)).map_err(Unreadable::damaged)?;
        if content.len() as u64 > size {
            return Err(Unreadable::Damaged);
        }
        if name.ends_with(".xml") {
            let text = String::from_utf8(content).map(&edit);
            content = text.map_or_else(|it| it.into_bytes(), String::into_bytes);
        }
        copy.start_file(name, stored).map_err(Unreadable::damaged)?;
        copy.write_all(&content).map_err(Unreadable::damaged)?;
    }
    let mut copy = copy.finish().map_err(Unreadable::damaged)?;
    copy.set_position(0);
    Ok(copy)
}
