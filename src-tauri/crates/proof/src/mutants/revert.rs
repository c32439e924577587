//! Mutants that put one edited statement back as it was.

use std::{collections::HashSet, ops::Range};

use super::{
    code,
    idea::{Idea, Kind},
};
use crate::syntax::{Change, Node, Token};

/// `words` are all the tokens of the new file.
pub fn idea<'a>(
    change: &Change<'a>,
    edit: &(Range<usize>, Range<usize>),
    words: &HashSet<&str>,
) -> Option<Idea<'a>> {
    let (old, new) = (&change.old[edit.0.clone()], &change.new[edit.1.clone()]);
    let statement = old;
    let same = |(old, new): &(&Token, &Token)| old.text == new.text;
    let mut head = old.iter().zip(new).take_while(same).count();
    let mut tail = old[head..]
        .iter()
        .rev()
        .zip(new[head..].iter().rev())
        .take_while(same)
        .count();
    // Two statements with nothing in common are not versions of each other.
    if head + tail == 0 && old.len().max(new.len()) > 12
        || old.len() == new.len() && head == new.len()
    {
        return None;
    }
    if head + tail == old.len().min(new.len()) {
        if head > 0 {
            head -= 1
        } else {
            tail = tail.checked_sub(1)?
        }
    }
    let (old, new) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
    let (first, last) = (new.first()?.node, new.last()?.node);
    let node = first
        .lineage()
        .find(|node| node.span().contains(&last.index))?;
    // Another name or signature would only break those who use it.
    let declares = |token: &Token| {
        code::surroundings(token.node).any(|outer| match outer.place() {
            "name" | "pattern" => !matches!(
                outer.parent_kind(),
                "keyword_argument"
                    | "method_invocation"
                    | "scoped_identifier"
                    | "match_arm"
                    | "let_condition"
            ),
            "left" => {
                outer.kind() == "identifier" && outer.parent_kind() == "assignment"
                    || outer.parent_kind() == "short_var_declaration"
                    || outer.parent_kind().starts_with("for")
            }
            "parameters" | "return_type" => token.node.place() != "value",
            _ => false,
        })
    };
    let unit = code::unit(first)?;
    let is_known = |token: &Token| match token.node.kind() {
        "identifier" if !matches!(token.node.place(), "function" | "attribute" | "name") => {
            unit.descendants().take(5000).any(|node| {
                node.kind() == "identifier"
                    && node.place() != "attribute"
                    && node.text() == token.text
            }) || token.text.starts_with(char::is_uppercase) && words.contains(&*token.text)
        }
        kind if kind.ends_with("identifier") => {
            !first.language().is_dynamic() || words.contains(&*token.text)
        }
        _ => true,
    };
    if statement.len() > 200
        || new.iter().chain(old).any(declares)
        || !statement.iter().all(is_known)
    {
        return None;
    }
    let was = old.first()?.node;
    let text = was
        .syntax
        .text
        .get(was.range().start..old.last()?.node.range().end)?;
    let is_text = new
        .iter()
        .all(|token| token.node.lineage().take(2).any(Node::is_string));
    // It is noticed where the edit mended something, and is the same code where it only tidied.
    let worth = if is_text { 18 } else { 56 };
    Some(Idea::new(Kind::Revert, worth, node, text).at(first.range().start..last.range().end))
}
