//! Turns a fetched page into text, in bounded time and memory.

use std::{
    io::{self, Read},
    time::Instant,
};

use encoding_rs::{Encoding, UTF_8};
use html2text::{Element, Handle, RcDom};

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
    drop_furniture(&dom.document);
    keep_main(&dom.document);
    let tree = config.dom_to_render_tree(&dom).map_err(failed)?;
    config.render_to_string(tree, LINE_WIDTH).map_err(failed)
}

fn drop_furniture(node: &Handle) {
    let tags = ["nav", "dialog", "template", "svg", "select"];
    let roles = ["navigation", "banner", "contentinfo", "search"];
    // Within an article, these hold its own notes.
    let of_page = is(node, &["body"], &[]);
    let mut children = node.children.borrow_mut();
    children.retain(|it| !(is(it, &tags, &roles) || of_page && is(it, &["aside", "footer"], &[])));
    children.iter().for_each(drop_furniture);
}

/// Whether the node holds what the page marks as its main content. If so, all else in it goes.
fn keep_main(node: &Handle) -> bool {
    let mut children = node.children.borrow_mut();
    if is(node, &["main"], &["main"]) {
        return !children.is_empty();
    }
    let holders = Vec::from_iter(children.iter().filter(|it| keep_main(it)).cloned());
    let holds = !holders.is_empty();
    if holds {
        *children = holders;
    }
    holds
}

fn is(node: &Handle, tags: &[&str], roles: &[&str]) -> bool {
    let Element { name, attrs, .. } = &node.data else {
        return false;
    };
    tags.contains(&&*name.local)
        || (attrs.borrow().iter())
            .any(|it| &*it.name.local == "role" && roles.contains(&&*it.value))
}

/// The encoding that a content type or a `<meta>` tag names.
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
