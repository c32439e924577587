//! The zip archive around a DOCX or XLSX.

use std::io::{self, Cursor, Read};

use zip::{ZipArchive, result::ZipError};

use super::{Unreadable, damaged, transcript::Transcript};

const MAX_UNPACKED_BYTES: u64 = 200 << 20;
/// Styles take far more room in memory than in the file.
const MAX_STYLES_BYTES: u64 = 8 << 20;

pub(super) type Package<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// Unpacks it once to nowhere, since the sizes that an archive states need not be true.
pub(super) fn open<'a>(bytes: &'a [u8], out: &Transcript) -> Result<Package<'a>, Unreadable> {
    let mut package = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut left = MAX_UNPACKED_BYTES;
    for index in 0..package.len() {
        out.go_on()?;
        let part = package.by_index(index).map_err(|error| match error {
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Unreadable::Encrypted,
            error => damaged(error),
        })?;
        let is_styles = part
            .name_raw()
            .to_ascii_lowercase()
            .ends_with(b"styles.xml");
        let limit = left.min(if is_styles { MAX_STYLES_BYTES } else { left });
        if part.size() > limit {
            return Err(Unreadable::TooLarge);
        }
        let size = io::copy(&mut part.take(limit + 1), &mut io::sink()).map_err(damaged)?;
        if size > limit {
            return Err(Unreadable::TooLarge);
        }
        left -= size;
    }
    Ok(package)
}
