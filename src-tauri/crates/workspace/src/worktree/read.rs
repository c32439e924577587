//! The file tools that only look. Their output is for a model, and bounded.

use std::io::{BufRead, BufReader, Read};

use globset::GlobBuilder;
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks::Lossy};

use super::{Held, Worktree};
use crate::{
    disk::{self, Found},
    error::ToolError,
};

const MAX_OUTPUT_BYTES: usize = 48_000;
const DEFAULT_LINES: usize = 2_000;
const MAX_LINE_BYTES: usize = 8_000;
const MAX_LISTED: usize = 500;
const MAX_MATCHES: usize = 200;
const MAX_MATCH_BYTES: usize = 300;
const MAX_SEARCH_MEMORY: usize = 16 << 20;

impl Worktree {
    /// The text as it is, with no line numbers, so that it can be quoted in an edit. Lines count
    /// from 1. A note at the end says how to go on when there is more.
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
        self.hold(move |held| {
            let path = held.locate(&path)?;
            let size = held.expect_file(&path)?.len();
            let mut file = BufReader::new(held.disk.open_file(&path)?);
            if size == 0 {
                return Ok(format!("[{path} is empty.]"));
            } else if file.fill_buf()?.contains(&0) {
                return Err(ToolError::Refused(format!(
                    "{path} is a binary file of {size} bytes."
                )));
            }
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

    /// Lines that match a regular expression, as `path:line:text`.
    pub async fn search(&self, pattern: &str, path: Option<&str>) -> Result<String, ToolError> {
        let (pattern, path) = (pattern.to_owned(), path.unwrap_or_default().to_owned());
        self.hold(move |held| {
            let matcher = RegexMatcherBuilder::new().multi_line(true).crlf(true).build(&pattern);
            let matcher = matcher.map_err(|error| {
                let error = clip(&error.to_string(), MAX_LINE_BYTES);
                ToolError::Refused(format!("The pattern is a regular expression; escape ( [ {{ and the like with \\. {error}"))
            })?;
            let mut searcher = SearcherBuilder::new()
                .line_terminator(grep_matcher::LineTerminator::crlf())
                .binary_detection(BinaryDetection::quit(0))
                .heap_limit(Some(MAX_SEARCH_MEMORY))
                .build();
            let (mut found, mut bytes) = (Vec::new(), 0);
            for path in held.files_beneath(&held.locate(&path)?)? {
                held.caller.still_waiting()?;
                if held.expect_file(&path).is_ok_and(|metadata| metadata.is_symlink()) {
                    continue;
                }
                let mut is_full = false;
                let sink = Lossy(|line, text: &str| {
                    is_full = found.len() == MAX_MATCHES || bytes >= MAX_OUTPUT_BYTES;
                    if !is_full {
                        let text = format!("{path}:{line}:{}", clip(text.trim_end(), MAX_MATCH_BYTES));
                        bytes += text.len();
                        found.push(text);
                    }
                    Ok(!is_full)
                });
                let searched = held.disk.open_file(&path).and_then(|file| searcher.search_reader(&matcher, file, sink));
                if let Err(error) = searched {
                    tracing::debug!(path, %error, "not searched");
                } else if is_full {
                    found.push("[There are more matches. Narrow the pattern or the path.]".into());
                    break;
                }
            }
            Ok(if found.is_empty() { "No matches.".into() } else { found.join("\n") })
        })
        .await
    }
}

impl Held<'_> {
    fn files_beneath(&self, root: &str) -> Result<Vec<String>, ToolError> {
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

fn next_line(file: &mut impl BufRead) -> std::io::Result<String> {
    let mut line = Vec::new();
    file.take(MAX_LINE_BYTES as u64)
        .read_until(b'\n', &mut line)?;
    if !line.ends_with(b"\n") && file.skip_until(b'\n')? > 0 {
        line.extend(b"[The rest of this line is left out.]\n");
    }
    Ok(String::from_utf8_lossy(&line).into_owned())
}

fn clip(text: &str, bytes: usize) -> String {
    let end = text.floor_char_boundary(bytes);
    format!(
        "{}{}",
        &text[..end],
        if end < text.len() { "…" } else { "" }
    )
}
