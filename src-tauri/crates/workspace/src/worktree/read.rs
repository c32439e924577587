//! The file tools that only look. Their output is for a model, and bounded.

use std::{
    io::{BufRead, Read},
    time::Instant,
};

use convene_documents::{Stream, TIME_LIMIT};
use globset::GlobBuilder;

use super::{Held, Worktree};
use crate::{
    blocking::blocking,
    disk::{self, Found},
    error::ToolError,
    secrets::Redacting,
};

pub(super) const MAX_OUTPUT_BYTES: usize = 48_000;
const DEFAULT_LINES: usize = 2_000;
pub(super) const MAX_LINE_BYTES: usize = 8_000;
const MAX_LISTED: usize = 500;

impl Worktree {
    /// The text as it is, with no line numbers, so that it can be quoted in an edit. Lines count
    /// from 1. A note at the end says how to go on when there is more. Documents and other encodings
    /// are read as [`convene_documents::text_of`] reads them.
    pub async fn read_file(
        &self,
        path: &str,
        first_line: Option<usize>,
        lines: Option<usize>,
    ) -> Result<String, ToolError> {
        let path = path.to_owned();
        let (first, count) = (
            first_line.unwrap_or(1).max(1),
            lines.unwrap_or(DEFAULT_LINES).max(1),
        );
        let slot = self.0.clone();
        blocking(move |caller| {
            let held = slot.hold(caller)?;
            let path = held.locate(&path)?;
            if held.expect_file(&path)?.len() == 0 {
                return Ok(format!("[{path} is empty.]"));
            }
            let file = held.disk.open_file(&path)?;
            // A long document takes a while, and others share this copy.
            drop(held);
            let stream = Stream::open(&path, file, Instant::now() + TIME_LIMIT)?;
            let stream = stream.map_err(|cause| ToolError::Refused(format!("{path} {cause}")))?;
            let redactor = slot.redactor()?;
            let text = Redacting::new(stream.text, &redactor, &path);
            let text = range(&path, text, first, count)?;
            Ok(match stream.encoding {
                Some(encoding) => {
                    let gap = if text.ends_with('\n') { "" } else { "\n" };
                    format!("{text}{gap}[Read as {}.]", encoding.name())
                }
                None => text,
            })
        })
        .await
    }

    /// The files beneath `path` that are not ignored. A glob without `/` matches names at any depth.
    pub async fn list_files(
        &self,
        path: Option<&str>,
        glob: Option<&str>,
    ) -> Result<String, ToolError> {
        let path = path.unwrap_or_default().to_owned();
        let glob = glob.filter(|glob| !glob.is_empty()).map(|glob| {
            let glob = if glob.contains('/') {
                glob.trim_start_matches("./").into()
            } else {
                format!("**/{glob}")
            };
            GlobBuilder::new(&glob).literal_separator(true).build()
        });
        let glob = glob
            .transpose()
            .map_err(|error| ToolError::Refused(error.to_string()))?;
        self.hold(move |held| {
            let root = held.locate(&path)?;
            let mut files = held.files_beneath(&root)?;
            if let Some(glob) = glob.map(|glob| glob.compile_matcher()) {
                files.retain(|path| {
                    glob.is_match(path) || glob.is_match(path[root.len()..].trim_start_matches('/'))
                });
            }
            if files.is_empty() {
                return Ok("No files. Ignored ones are not listed.".into());
            }
            // When not all fit, those near the top say most about a project.
            let total = files.len();
            files.sort_by_key(|path| path.matches('/').count());
            let mut bytes = 0;
            let fitting = files.iter().take(MAX_LISTED).take_while(|path| {
                bytes += path.len() + 1;
                bytes <= MAX_OUTPUT_BYTES
            });
            files.truncate(fitting.count());
            files.sort();
            if total > files.len() {
                files.push(format!(
                    "[{} more. Narrow the path or the glob.]",
                    total - files.len()
                ));
            }
            Ok(files.join("\n"))
        })
        .await
    }
}

impl Held<'_> {
    pub(super) fn files_beneath(&self, root: &str) -> Result<Vec<String>, ToolError> {
        if !matches!(self.disk.look(root)?, Found::Folder) {
            return self.expect_file(root).map(|_| vec![root.to_owned()]);
        }
        let files = self
            .scan(&self.tracked()?)
            .within(root)
            .run()?
            .files
            .into_iter();
        Ok(files
            .map(|file| file.0)
            .filter(|path| disk::is_within(path, root))
            .collect())
    }
}

fn range(
    path: &str,
    mut file: impl BufRead,
    first: usize,
    count: usize,
) -> Result<String, ToolError> {
    let mut skipped = 0;
    while skipped + 1 < first && file.skip_until(b'\n')? > 0 {
        skipped += 1;
    }
    let (mut text, mut shown) = (String::new(), 0);
    while !file.fill_buf()?.is_empty() {
        if shown == count || text.len() >= MAX_OUTPUT_BYTES {
            let next = first + shown;
            return Ok(format!(
                "{text}[Lines {first} to {}. The file goes on at line {next}.]",
                next - 1
            ));
        }
        text += &next_line(&mut file)?;
        shown += 1;
    }
    if shown == 0 {
        return Err(ToolError::Refused(format!(
            "{path} has only {skipped} line(s)."
        )));
    }
    Ok(text)
}

fn next_line(file: &mut impl BufRead) -> std::io::Result<String> {
    let mut line = Vec::new();
    file.take(MAX_LINE_BYTES as u64)
        .read_until(b'\n', &mut line)?;
    if !line.ends_with(b"\n") && file.skip_until(b'\n')? > 0 {
        line.extend(b"[The rest of this line is left out.]\n");
    }
    Ok(String::from_utf8_lossy(&line).into_owned())
}
