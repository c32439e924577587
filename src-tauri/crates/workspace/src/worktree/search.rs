//! The search tool. It sees the same text, with the same line numbers, as `read_file`.

use std::{
    io,
    time::{Duration, Instant},
};

use convene_documents::{Stream, TIME_LIMIT, Unreadable};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{
    BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch, sinks::Lossy,
};

use super::{
    Worktree,
    list::keep_matching,
    read::{MAX_LINE_BYTES, MAX_OUTPUT_BYTES},
};
use crate::{disk, error::ToolError, secrets::Redacting};

const MAX_MATCHES: usize = 200;
const MAX_MATCH_BYTES: usize = 300;
const MAX_CONTEXT_LINES: usize = 50;
const MAX_SEARCH_MEMORY: usize = 16 << 20;
const MAX_NAMED: usize = 10;
/// For all the documents of a folder. Others wait for the copy meanwhile.
const DOCUMENTS_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default)]
pub struct Query {
    /// A regular expression.
    pub pattern: String,
    pub path: Option<String>,
    pub glob: Option<String>,
    /// How many lines are shown on either side of a match.
    pub context: usize,
    pub ignore_case: bool,
}

impl Worktree {
    /// Lines that match, as `path:line:text`, and those around them as `path-line-text`.
    pub async fn search(&self, query: Query) -> Result<String, ToolError> {
        self.hold(move |held| {
            let mut matcher = RegexMatcherBuilder::new();
            matcher
                .multi_line(true)
                .crlf(true)
                .case_insensitive(query.ignore_case);
            let matcher = matcher.build(&query.pattern).map_err(bad_pattern)?;
            let context = query.context.min(MAX_CONTEXT_LINES);
            let mut searcher = SearcherBuilder::new()
                .line_terminator(grep_matcher::LineTerminator::crlf())
                .binary_detection(BinaryDetection::quit(0))
                .heap_limit(Some(MAX_SEARCH_MEMORY))
                .before_context(context)
                .after_context(context)
                .build();
            let source = held.source(query.path.as_deref().unwrap_or_default())?;
            let mut paths = held.files_of(&source)?;
            keep_matching(&mut paths, &source.path, query.glob.as_deref())?;
            let limit = match paths.len() {
                1 => TIME_LIMIT,
                _ => DOCUMENTS_LIMIT,
            };
            let (deadline, redactor) = (Instant::now() + limit, held.slot.redactor()?);
            let (mut found, mut unread) = (Found::default(), Vec::new());
            for path in paths {
                held.caller.still_waiting()?;
                if matches!(source.disk.look(&path)?, disk::Found::File(it) if it.is_symlink()) {
                    continue;
                }
                let open = || Stream::open(&path, source.disk.open_file(&path)?, deadline);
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
                    let sink = FileSink {
                        found: &mut found,
                        matcher: &matcher,
                        name: source.name_of(&path),
                    };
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
            Ok(found.report(&unread, source.note()))
        })
        .await
    }
}

#[derive(Default)]
struct Found {
    lines: Vec<String>,
    matches: usize,
    bytes: usize,
    is_full: bool,
}

/// Takes one file's lines.
struct FileSink<'a> {
    found: &'a mut Found,
    matcher: &'a RegexMatcher,
    name: String,
}

impl FileSink<'_> {
    /// Says whether there was room. Of a long line, the part from a little before `at` is shown.
    fn add(&mut self, number: Option<u64>, line: &[u8], at: Option<usize>) -> bool {
        let found = &mut *self.found;
        found.matches += usize::from(at.is_some());
        found.is_full = found.matches > MAX_MATCHES || found.bytes >= MAX_OUTPUT_BYTES;
        if !found.is_full {
            let text = String::from_utf8_lossy(line);
            let far = at.filter(|_| text.trim_end().len() > MAX_MATCH_BYTES);
            let start =
                text.floor_char_boundary(far.unwrap_or(0).saturating_sub(MAX_MATCH_BYTES / 3));
            let mark = if at.is_some() { ':' } else { '-' };
            let gap = if start > 0 { "…" } else { "" };
            let (name, number) = (&self.name, number.unwrap_or_default());
            let text = clip(text[start..].trim_end(), MAX_MATCH_BYTES);
            let line = format!("{name}{mark}{number}{mark}{gap}{text}");
            found.bytes += line.len();
            found.lines.push(line);
        }
        !found.is_full
    }
}

impl Sink for FileSink<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch) -> io::Result<bool> {
        let place = self.matcher.find(line.bytes())?;
        let at = place.map_or(0, |it| it.start());
        Ok(self.add(line.line_number(), line.bytes(), Some(at)))
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext) -> io::Result<bool> {
        Ok(self.add(line.line_number(), line.bytes(), None))
    }
}

impl Found {
    fn report(mut self, unread: &[String], note: Option<String>) -> String {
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
        self.lines.extend(note);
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
