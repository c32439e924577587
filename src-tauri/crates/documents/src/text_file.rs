//! A file that a person wrote, taken in only within limits that no real one comes near.

use std::{
    fmt::Display,
    fs::{self, File},
    io::Read,
    path::Path,
};

use convene_protocol::FileError;

const MAX_MEGABYTES: u32 = 1;
const MAX_BYTES: u32 = MAX_MEGABYTES << 20;

pub struct TextFile {
    path: String,
    pub text: String,
    /// Where each line but the last ends.
    breaks: Vec<usize>,
}

impl TextFile {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::decode(path, &bytes(path)?)
    }

    /// UTF-8, or UTF-16 where a byte order mark says so.
    pub fn decode(path: &Path, bytes: &[u8]) -> Result<Self, FileError> {
        let path = path.display().to_string();
        if bytes.len() > MAX_BYTES as usize {
            return Err(FileError::TooLarge {
                path,
                megabytes: MAX_MEGABYTES,
            });
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let file = Self {
            path,
            breaks: text.match_indices('\n').map(|(at, _)| at).collect(),
            text: text.into_owned(),
        };
        let stray = |c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER);
        match file.text.find(stray) {
            Some(offset) => Err(FileError::Encoding {
                place: file.place(offset),
            }),
            None => Ok(file),
        }
    }

    /// `path:line` of a byte of the text.
    pub fn place(&self, offset: usize) -> String {
        self.place_of_line(self.breaks.partition_point(|end| *end < offset) + 1)
    }

    pub fn place_of_line(&self, line: usize) -> String {
        format!("{}:{line}", self.path)
    }
}

/// A file's bytes, and at most one more than [`TextFile::decode`] takes.
pub fn bytes(path: &Path) -> Result<Vec<u8>, FileError> {
    let unreadable = |error| unreadable(path, error);
    // Opening a pipe waits for a writer, and a device may never end.
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err(FileError::NotFile {
            path: path.display().to_string(),
        });
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(u64::from(MAX_BYTES) + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    Ok(bytes)
}

pub fn unreadable(path: &Path, cause: impl Display) -> FileError {
    FileError::Unreadable {
        path: path.display().to_string(),
        cause: cause.to_string(),
    }
}
