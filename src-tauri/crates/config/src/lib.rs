//! The files in which people describe teams, agents and skills.
//!
//! Reading one runs nothing that it names. A fault is reported with its file, line and cause.

pub mod agent_file;
pub mod skills;
pub mod team_file;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// Sorted, and without what is hidden or installed.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        if !name.as_encoded_bytes().starts_with(b".") && name != "node_modules" {
            entries.push(folder.join(name));
        }
    }
    entries.sort();
    Ok(entries)
}
