//! What a rule file says of itself: when it holds, and which other files belong to it.

use std::path::Path;

use convene_documents::{front_matter, text_file::TextFile};
use convene_protocol::{Applies, text::one_line};
use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};
use serde_json::Value;

use super::Place;
use crate::{disk, patterns};

/// Its text without the front matter, and when it holds. `None` if it never does by itself, or not
/// within the `project`. One whose front matter cannot be read holds as if it had none.
pub fn scoped(text: String, place: &Place, project: &Path) -> Option<(String, Applies)> {
    let path = disk::slashed(&place.path);
    let is_cursors = path.ends_with(".mdc") || path.contains("/.cursor/rules/");
    let has_scope = place.imports == 0 && (is_cursors || path.contains("/.claude/rules/"));
    let file = TextFile::decode(&place.path, text.as_bytes())
        .ok()
        .filter(|_| has_scope);
    let Some(read) = file.and_then(|it| front_matter::parse(&it).ok()) else {
        return Some((text, place.applies.clone()));
    };
    let lists = ["paths", "globs"]
        .into_iter()
        .filter_map(|key| read.get(key));
    let items = lists.flat_map(|it| {
        it.value
            .as_array()
            .map_or(std::slice::from_ref(&it.value), Vec::as_slice)
    });
    let globs = Vec::from_iter(items.filter_map(Value::as_str).flat_map(split));
    let applies = if read
        .text("alwaysApply")
        .is_some_and(|it| it.eq_ignore_ascii_case("true"))
    {
        place.applies.clone()
    } else if !globs.is_empty() {
        let globs = Vec::from_iter(
            globs
                .iter()
                .filter_map(|it| from_project(it, &place.base, project)),
        );
        Applies::To(Some(globs).filter(|it| !it.is_empty())?)
    } else if is_cursors {
        Applies::When(one_line(&read.text("description")?))
    } else {
        place.applies.clone()
    };
    Some((read.body, applies)).filter(|it| !it.0.is_empty())
}

/// Splits globs at each comma that is not between braces.
fn split(globs: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let is_comma = |c| {
        match c {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    };
    globs
        .split(is_comma)
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .collect()
}

fn from_project(glob: &str, base: &Path, project: &Path) -> Option<String> {
    let above = project
        .strip_prefix(base)
        .map(disk::slashed)
        .unwrap_or_default();
    let below = base
        .strip_prefix(project)
        .map(disk::slashed)
        .unwrap_or_default();
    let glob = patterns::from_folder(glob.trim_start_matches("./"), &above)?;
    Some(match glob.trim_end_matches('/').contains('/') {
        true => disk::join(&below, glob.trim_start_matches('/')),
        false => disk::join(&below, &format!("**/{glob}")),
    })
}

/// The paths that follow an `@` at the start of a word, outside code.
pub fn imports(text: &str) -> Vec<String> {
    let (mut is_code, mut paths) = (false, Vec::new());
    for event in TextMergeStream::new(Parser::new(text)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) if !is_code => {
                let words =
                    text.split(|c: char| c.is_whitespace() || "(（，。、：；）".contains(c));
                let named = words.filter_map(|it| it.strip_prefix('@')?.split('#').next());
                paths.extend(named.map(|it| {
                    it.trim_end_matches(['.', ',', ';', ':', ')', '!', '?'])
                        .to_owned()
                }));
            }
            _ => {}
        }
    }
    paths
}
