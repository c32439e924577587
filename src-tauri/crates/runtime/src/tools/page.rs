//! Turns a fetched page into text, in bounded time and memory.

use std::{
    io::{self, Read},
    time::Instant,
};

use encoding_rs::{Encoding, UTF_8};
use html2text::RcDom;

/// Wide enough that paragraphs are not wrapped.
const LINE_WIDTH: usize = 2000;
/// Each level can indent every line beneath it. Browsers stop at this depth too.
const MAX_DEPTH: usize = 512;

/// `kind` is the content type, in lower case.
pub fn text(bytes: &[u8], kind: &str, deadline: Instant) -> Result<String, String> {
    let html = kind.contains("html");
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]).to_lowercase();
    let encoding = charset(kind).or_else(|| charset(&head).filter(|_| html));
    let (text, ..) = encoding.unwrap_or(UTF_8).decode(bytes);
    if !html {
        return Ok(text.into_owned());
    }
    let failed = |error| format!("The page could not be read: {error}.");
    let config = html2text::config::plain()
        .raw_mode(true)
        .allow_width_overflow();
    let rest = text.as_bytes();
    let dom = config.parse_html(Timed { rest, deadline });
    let dom = dom.map_err(failed)?;
    if is_too_deep(&dom) {
        return Err("The page could not be read: it is nested too deeply.".into());
    }
    let tree = config.dom_to_render_tree(&dom).map_err(failed)?;
    config.render_to_string(tree, LINE_WIDTH).map_err(failed)
}

/// From a content type, or a `<meta>` tag.
fn charset(text: &str) -> Option<&'static Encoding> {
    let rest = text.split_once("charset=")?.1;
    let mut words = rest.split(['"', '\'', ';', ' ', '/', '>']);
    Encoding::for_label(words.find(|word| !word.is_empty())?.as_bytes())
}

fn is_too_deep(dom: &RcDom) -> bool {
    let mut level = vec![dom.document.clone()];
    for _ in 0..MAX_DEPTH {
        let children = level.iter().flat_map(|node| node.children.borrow().clone());
        level = children.collect();
    }
    !level.is_empty()
}

/// Parsing unclosed tags takes quadratic time, and its thread cannot be stopped from outside.
struct Timed<'a> {
    rest: &'a [u8],
    deadline: Instant,
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match Instant::now() < self.deadline {
            true => self.rest.read(buffer),
            false => Err(io::ErrorKind::TimedOut.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parsing_stops_once_nobody_waits_for_it() {
        assert!(text(b"<p>late", "text/html", Instant::now()).is_err());
    }
}
