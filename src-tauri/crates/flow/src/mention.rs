//! `@name` in a user's message.

use convene_protocol::Handle;

use crate::Member;

const EVERYONE: &str = "team";

/// The members that the text names, by handle or by name, in any letter case. `@team` names all.
pub fn mentioned(text: &str, members: &[Member]) -> Vec<Handle> {
    let text = text.to_lowercase().replace('＠', "@");
    let mut found = Vec::new();
    for (at, _) in text
        .match_indices('@')
        .filter(|(at, _)| !text[..*at].ends_with(in_name))
    {
        let stands = |name: &str| {
            text[at + 1..]
                .strip_prefix(name)
                .is_some_and(|rest| !rest.starts_with(in_name))
        };
        let names = members.iter().flat_map(|member| {
            [member.name.as_str(), member.handle.as_str()]
                .map(|name| (name.to_lowercase(), &member.handle))
        });
        let fitting = names.filter(|(name, _)| stands(name));
        let longest = fitting.max_by_key(|(name, handle)| (name.len(), name == handle.as_str()));
        let meant = members
            .iter()
            .map(|member| &member.handle)
            .filter(|handle| match &longest {
                Some((_, named)) => handle == named,
                None => stands(EVERYONE),
            });
        for handle in meant {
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
    while let Some(after) = rest.strip_prefix(['@', '＠']) {
        let names = members.iter().flat_map(|member| {
            [member.name.as_str(), member.handle.as_str()].map(|name| (name, &member.handle))
        });
        let fitting = names.filter_map(|(name, handle)| {
            let (start, end) = after.split_at_checked(name.len())?;
            (start.to_lowercase() == name.to_lowercase() && !end.starts_with(in_name))
                .then_some((end, handle))
        });
        let Some((end, handle)) = fitting.min_by_key(|(end, _)| end.len()) else {
            break;
        };
        if !named.contains(handle) {
            named.push(handle.clone());
        }
        rest = end.trim_start_matches(|c: char| c.is_whitespace() || ",:，：、".contains(c));
    }
    (named, rest)
}

/// Only ASCII continues a name, because Chinese and Japanese put no space after one.
fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '/')
}
