//! `@name` in a user's message.

use convene_protocol::{AT, Handle};

use crate::Member;

const EVERYONE: &str = "team";

/// The members that the text names, by handle or by name, in any letter case. `@team` names all.
pub fn mentioned(text: &str, members: &[Member]) -> Vec<Handle> {
    let mut found = Vec::new();
    let marks = text.match_indices(AT);
    for (at, mark) in marks.filter(|(at, _)| !text[..*at].ends_with(in_name)) {
        let after = &text[at + mark.len()..];
        let named = member_at(after, members).map(|(handle, _)| handle);
        let is_meant = |handle: &&Handle| match named {
            Some(named) => *handle == named,
            None => past(EVERYONE, after).is_some(),
        };
        for handle in members.iter().map(|member| &member.handle).filter(is_meant) {
            if !found.contains(handle) {
                found.push(handle.clone());
            }
        }
    }
    found
}

/// The members that are named at the start of the text, and the rest of it. A name further on is
/// only talked about.
pub fn leading<'a>(text: &'a str, members: &[Member]) -> (Vec<Handle>, &'a str) {
    let (mut named, mut rest) = (Vec::new(), text);
    while let Some((handle, end)) = rest.strip_prefix(AT).and_then(|it| member_at(it, members)) {
        if !named.contains(handle) {
            named.push(handle.clone());
        }
        rest = end.trim_start_matches(|c: char| c.is_whitespace() || ",:，：、".contains(c));
    }
    (named, rest)
}

/// The member whose name the text starts with, and the rest. The longest name wins, and then a handle.
fn member_at<'a, 'm>(text: &'a str, members: &'m [Member]) -> Option<(&'m Handle, &'a str)> {
    let handles = members.iter().map(|it| (it.handle.as_str(), &it.handle));
    let names = members.iter().map(|it| (it.name.as_str(), &it.handle));
    let fitting = handles
        .chain(names)
        .filter_map(|(name, handle)| Some((handle, past(name, text)?)));
    fitting.min_by_key(|(_, rest)| rest.len())
}

fn past<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(name.len())?;
    // `@team.toml` names a file.
    let has_ending = rest
        .strip_prefix('.')
        .is_some_and(|it| it.starts_with(|c: char| c.is_ascii_lowercase() || c.is_ascii_digit()));
    (start.to_lowercase() == name.to_lowercase() && !rest.starts_with(in_name) && !has_ending)
        .then_some(rest)
}

/// Only ASCII continues a name, because Chinese and Japanese put no space after one.
fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '/')
}
