//! Links in an agent's words, held against the pages that were really opened.

use std::collections::BTreeSet;

/// Those of the text that are not among `opened`, each once.
pub(crate) fn unopened(text: &str, opened: &BTreeSet<String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    links(text)
        .filter(|link| !opened.contains(&page(link)) && seen.insert(*link))
        .map(str::to_owned)
        .collect()
}

/// The same for all spellings of one page's address.
pub(crate) fn page(link: &str) -> String {
    let link = link.trim().split('#').next().unwrap_or_default();
    let link = link.split_once("://").map_or(link, |(_, rest)| rest);
    let (host, path) = link.split_at(link.find(['/', '?']).unwrap_or(link.len()));
    format!("{}{}", host.to_lowercase(), path.trim_end_matches('/'))
}

fn links(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let begins = |(at, _): &(usize, &str)| {
            let after = &rest[at + "http".len()..];
            after.starts_with("://") || after.starts_with("s://")
        };
        let (start, _) = rest.match_indices("http").find(begins)?;
        let link;
        (link, rest) = rest[start..].split_at(length(&rest[start..]));
        Some(link.trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '_', '\'']))
    })
}

/// A bracket ends a link unless the link opened it, as those of Wikipedia do.
fn length(link: &str) -> usize {
    let mut open = 0_usize;
    let ends = |c: char| match c {
        '(' => {
            open += 1;
            false
        }
        ')' => open.checked_sub(1).map(|left| open = left).is_none(),
        '<' | '>' | '[' | ']' | '"' | '`' | '|' => true,
        c => c.is_whitespace() || !(c.is_ascii() || c.is_alphanumeric()),
    };
    link.find(ends).unwrap_or(link.len())
}
