//! The tool that reads a file. Its output is for a model, and bounded.

use std::{
    io::{self, BufRead, Read},
    time::Instant,
};

use convene_documents::{Stream, TIME_LIMIT};
use convene_protocol::{MAX_IMAGE_BYTES, MAX_IMAGE_SIDE};

use super::Worktree;
use crate::{blocking::blocking, disk::Found, error::ToolError, secrets::Redacting};

pub(super) const MAX_OUTPUT_BYTES: usize = 48_000;
const PICTURES: [&str; 5] = [".png", ".jpg", ".jpeg", ".gif", ".webp"];
const DEFAULT_LINES: usize = 2_000;
pub(super) const MAX_LINE_BYTES: usize = 8_000;

/// A part of a file. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Range {
    pub first_line: Option<usize>,
    pub lines: Option<usize>,
    /// The byte at which the first line is taken up.
    pub column: Option<usize>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Excerpt {
    /// Each with its number and its line ending.
    pub lines: Vec<(usize, String)>,
    /// Such as how to go on where there is more.
    pub notes: Vec<String>,
}

impl Worktree {
    /// Documents and other encodings are read as [`convene_documents::text_of`] reads them.
    pub async fn read_file(&self, path: &str, range: Range) -> Result<Excerpt, ToolError> {
        let (path, slot) = (path.to_owned(), self.0.clone());
        blocking(move |caller| {
            let held = slot.hold(caller)?;
            let source = held.source(&path)?;
            let path = &source.path;
            let Found::File(metadata) = source.disk.look(path)? else {
                return Err(ToolError::Refused(format!(
                    "{path}/ is a folder. Use list_files to see what is in it."
                )));
            };
            if metadata.len() == 0 {
                let notes = vec![format!("[{path} is empty.]")];
                return Ok(Excerpt {
                    notes,
                    lines: Vec::new(),
                });
            }
            let file = source.disk.open_file(path)?;
            // A long document takes a while, and others share this copy.
            drop(held);
            let stream = Stream::open(path, file, Instant::now() + TIME_LIMIT)?;
            let stream = stream.map_err(|cause| ToolError::Refused(format!("{path} {cause}")))?;
            let redactor = slot.redactor()?;
            let mut excerpt = excerpt(path, Redacting::new(stream.text, &redactor, path), range)?;
            let encoding = stream
                .encoding
                .map(|it| format!("[Read as {}.]", it.name()));
            excerpt
                .notes
                .extend(encoding.into_iter().chain(source.note()));
            Ok(excerpt)
        })
        .await
    }

    /// `None` unless the file is a picture that models take, by its name and by its bytes.
    pub async fn read_picture(
        &self,
        path: &str,
    ) -> Result<Option<(&'static str, Vec<u8>)>, ToolError> {
        let (path, name) = (path.to_owned(), path.to_lowercase());
        if !PICTURES.iter().any(|ending| name.ends_with(ending)) {
            return Ok(None);
        }
        self.hold(move |held| {
            let source = held.source(&path)?;
            if !matches!(source.disk.look(&source.path)?, Found::File(_)) {
                return Ok(None);
            }
            let bytes = source.disk.read(&source.path, MAX_IMAGE_BYTES as u64 + 1)?;
            match convene_documents::image_type(&bytes) {
                Some(_) if !convene_documents::fits_models(&bytes) => Err(ToolError::Refused(format!(
                    "{path} is damaged, or has more than {MAX_IMAGE_BYTES} bytes or {MAX_IMAGE_SIDE} pixels on a side, which models do not take. Make a smaller copy, and read that."
                ))),
                kind => Ok(kind.map(|kind| (kind, bytes))),
            }
        })
        .await
    }
}

fn excerpt(path: &str, mut file: impl BufRead, range: Range) -> Result<Excerpt, ToolError> {
    let first = range.first_line.unwrap_or(1).max(1);
    let count = range.lines.unwrap_or(DEFAULT_LINES).max(1);
    let mut skipped = 0;
    while skipped + 1 < first && file.skip_until(b'\n')? > 0 {
        skipped += 1;
    }
    let (mut excerpt, mut bytes) = (Excerpt::default(), 0);
    let mut column = range.column.unwrap_or(1).max(1);
    while !file.fill_buf()?.is_empty() {
        let number = first + excerpt.lines.len();
        if excerpt.lines.len() == count || bytes >= MAX_OUTPUT_BYTES {
            let last = number - 1;
            (excerpt.notes).push(format!(
                "[Lines {first} to {last}. The file goes on at line {number}.]"
            ));
            break;
        }
        let (mut line, goes_on) = next_line(&mut file, column - 1)?;
        if let Some(column) = goes_on {
            line +=
                &format!("[This line goes on: read first_line {number} with column {column}.]\n");
        }
        (bytes, column) = (bytes + line.len(), 1);
        excerpt.lines.push((number, line));
    }
    match excerpt.lines.is_empty() {
        true => Err(ToolError::Refused(format!(
            "{path} has only {skipped} line(s)."
        ))),
        false => Ok(excerpt),
    }
}

/// The next line without its first `skip` bytes, and the column at which it goes on if it is too long.
fn next_line(file: &mut impl BufRead, skip: usize) -> io::Result<(String, Option<usize>)> {
    let mut line = Vec::new();
    let mut left = skip;
    while left > 0 && !line.ends_with(b"\n") && !file.fill_buf()?.is_empty() {
        line.clear();
        left -= (file.take(left.min(MAX_LINE_BYTES) as u64)).read_until(b'\n', &mut line)?;
    }
    if line.ends_with(b"\n") {
        return Ok(("\n".to_owned(), None));
    }
    line.clear();
    (file.take(MAX_LINE_BYTES as u64)).read_until(b'\n', &mut line)?;
    let is_cut = !line.ends_with(b"\n") && file.skip_until(b'\n')? > 0;
    // A character that the cut divides belongs to the next part.
    let last = line.utf8_chunks().last().filter(|_| is_cut);
    line.truncate(line.len() - last.map_or(0, |it| it.invalid().len()));
    let goes_on = is_cut.then(|| skip + line.len() + 1);
    Ok((String::from_utf8_lossy(&line).into_owned(), goes_on))
}
