//! The search tool. It sees the same text, with the same line numbers, as `read_file`.

use std::{
    io,
    time::{Duration, Instant},
};

use convene_documents::{Stream, TIME_LIMIT, Unreadable};
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks::Lossy};

use super::{
    Worktree,
    read::{MAX_LINE_BYTES, MAX_OUTPUT_BYTES},
};
use crate::{error::ToolError, secrets::Redacting};

const MAX_MATCHES: usize = 200;
const MAX_MATCH_BYTES: usize = 300;
const MAX_SEARCH_MEMORY: usize = 16 << 20;
const MAX_NAMED: usize = 10;
/// For all the documents of a folder. Others wait for the copy meanwhile.
const DOCUMENTS_LIMIT: Duration = Duration::from_secs(30);

impl Worktree {
    /// Lines that match a regular expression, as `path:line:text`.
    pub async fn search(&self, pattern: &str, path: Option<&str>) -> Result<String, ToolError> {
        let (pattern, path) = (pattern.to_owned(), path.unwrap_or_default().to_owned());
        self.hold(move |held| {
            let mut matcher = RegexMatcherBuilder::new();
            let matcher = matcher.multi_line(true).crlf(true).build(&pattern);
            let matcher = matcher.map_err(bad_pattern)?;
            let mut searcher = SearcherBuilder::new()
                .line_terminator(grep_matcher::LineTerminator::crlf())
                .binary_detection(BinaryDetection::quit(0))
                .heap_limit(Some(MAX_SEARCH_MEMORY))
                .build();
            let paths = held.files_beneath(&held.locate(&path)?)?;
            let limit = match paths.len() {
                1 => TIME_LIMIT,
                _ => DOCUMENTS_LIMIT,
            };
            let (deadline, redactor) = (Instant::now() + limit, held.slot.redactor()?);
            let (mut found, mut unread) = (Found::default(), Vec::new());
            for path in paths {
                held.caller.still_waiting()?;
                if held.expect_file(&path).is_ok_and(|file| file.is_symlink()) {
                    continue;
                }
                let open = || Stream::open(&path, held.disk.open_file(&path)?, deadline);
                let mut search = || -> io::Result<Result<(), Unreadable>> {
                    // Redacting is slow, so it is kept for the files that match.
                    let mut matches = false;
                    let first = Lossy(|_, _: &str| {
                        matches = true;
                        Ok(false)
                    });
                    match open()? {
                        Ok(stream) => searcher.search_reader(&matcher, stream.text, first)?,
                        Err(cause) => return Ok(Err(cause)),
                    }
                    if !matches {
                        return Ok(Ok(()));
                    }
                    let sink = Lossy(|line, text: &str| Ok(found.add(&path, line, text)));
                    let text = open()?.map(|it| Redacting::new(it.text, &redactor, &path));
                    match text {
                        Ok(text) => searcher.search_reader(&matcher, text, sink).map(Ok),
                        Err(cause) => Ok(Err(cause)),
                    }
                };
                let searched = search();
                match searched {
                    Err(error) => tracing::debug!(path, %error, "not searched"),
                    Ok(Ok(()) | Err(Unreadable::Binary)) => {}
                    Ok(Err(_)) => unread.push(path),
                }
                if found.is_full {
                    break;
                }
            }
            Ok(found.report(&unread))
        })
        .await
    }
}

#[derive(Default)]
struct Found {
    lines: Vec<String>,
    bytes: usize,
    is_full: bool,
}

impl Found {
    /// Says whether there was room.
    fn add(&mut self, path: &str, line: u64, text: &str) -> bool {
        self.is_full = self.lines.len() == MAX_MATCHES || self.bytes >= MAX_OUTPUT_BYTES;
        if !self.is_full {
            let text = format!("{path}:{line}:{}", clip(text.trim_end(), MAX_MATCH_BYTES));
            self.bytes += text.len();
            self.lines.push(text);
        }
        !self.is_full
    }

    fn report(mut self, unread: &[String]) -> String {
        if self.is_full {
            let note = "[There are more matches. Narrow the pattern or the path.]";
            self.lines.push(note.into());
        } else if self.lines.is_empty() {
            self.lines.push("No matches.".into());
        }
        if !unread.is_empty() {
            self.lines.push(format!(
                "[{} document(s) could not be searched. Try read_file on: {}]",
                unread.len(),
                unread[..unread.len().min(MAX_NAMED)].join(", ")
            ));
        }
        self.lines.join("\n")
    }
}

fn bad_pattern(error: grep_regex::Error) -> ToolError {
    let error = clip(&error.to_string(), MAX_LINE_BYTES);
    ToolError::Refused(format!(
        "The pattern is a regular expression; escape ( [ {{ and the like with \\. {error}"
    ))
}

fn clip(text: &str, bytes: usize) -> String {
    let end = text.floor_char_boundary(bytes);
    let more = if end < text.len() { "…" } else { "" };
    format!("{}{more}", &text[..end])
}
