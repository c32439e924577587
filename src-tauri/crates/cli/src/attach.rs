//! The files that `--attach` names. The engine decides what it can read of them.

use std::{fs, io, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use convene_protocol::{DocumentError, FileError, MAX_ATTACHMENT_BYTES, Result, Upload};

pub fn read(file: &Path) -> Result<Upload> {
    let path = file.display().to_string();
    let unreadable = |error: io::Error| FileError::Unreadable {
        path: path.clone(),
        cause: error.to_string(),
    };
    let facts = fs::metadata(file).map_err(unreadable)?;
    // A pipe or a device may never end.
    if !facts.is_file() {
        return Err(FileError::NotFile { path }.into());
    }
    let name = file
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    if facts.len() > MAX_ATTACHMENT_BYTES as u64 {
        let megabytes = (MAX_ATTACHMENT_BYTES / 1_000_000) as u32;
        return Err(DocumentError::TooLarge { name, megabytes }.into());
    }
    let base64 = BASE64_STANDARD.encode(fs::read(file).map_err(unreadable)?);
    Ok(Upload { name, base64 })
}
