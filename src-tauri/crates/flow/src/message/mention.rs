//! The members that a user's message names.

use convene_protocol::{AT, Handle, mentions, name_at_start};

use crate::Member;

/// The members that the text names, by handle or by name. `@team` names all.
pub fn mentioned(text: &str, members: &[Member]) -> Vec<Handle> {
    let mut found = Vec::new();
    for mention in mentions(text, &names(members)) {
        let is_meant = |handle: &&Handle| mention.who.is_none_or(|who| who == *handle);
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
    let (names, mut named, mut rest) = (names(members), Vec::new(), text);
    while let Some((handle, end)) = rest
        .strip_prefix(AT)
        .and_then(|it| name_at_start(it, &names))
    {
        if !named.contains(handle) {
            named.push(handle.clone());
        }
        rest = end.trim_start_matches(|c: char| c.is_whitespace() || ",:，：、".contains(c));
    }
    (named, rest)
}

/// The handles come first, so that one wins over another member's name.
fn names(members: &[Member]) -> Vec<(&str, &Handle)> {
    let handles = members.iter().map(|it| (it.handle.as_str(), &it.handle));
    let names = members.iter().map(|it| (it.name.as_str(), &it.handle));
    handles.chain(names).collect()
}
