//! `@name` in a user's message.

use convene_protocol::Handle;

use crate::Member;

const EVERYONE: &str = "team";

/// The members that the text names, by handle or by name, in any letter case. `@team` names all.
pub fn mentioned(text: &str, members: &[Member]) -> Vec<Handle> {
    let text = text.to_lowercase().replace('＠', "@");
    // Only ASCII continues a name, because Chinese and Japanese put no space after one.
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '/');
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
