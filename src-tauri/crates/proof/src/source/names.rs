//! The names of what changed in a file.

use std::collections::HashSet;

use crate::syntax::{Change, Language, Node, Syntax, file_name};

pub fn changed(path: &str, old: &str, new: &str) -> Vec<String> {
    let parse = |text| Syntax::parse(Language::of(path)?, text);
    let (Some(old), Some(new)) = (parse(old), parse(new)) else {
        return vec![file_name(path).to_owned()];
    };
    let mut names = Vec::new();
    // What was taken out is new when the change is read backwards.
    for (from, to) in [(&old, &new), (&new, &old)] {
        let change = Change::between(from, to, &is_test);
        let fresh = change
            .new
            .iter()
            .zip(&change.fresh)
            .filter(|(_, fresh)| **fresh);
        let mut seen = HashSet::new();
        for (token, _) in fresh {
            let holders = token
                .node
                .lineage()
                .take_while(|node| seen.insert(node.index));
            names.extend(holders.filter_map(Node::defined_name));
        }
    }
    if names.is_empty() {
        let mut tests_end = 0;
        for node in new.root().descendants() {
            if node.index >= tests_end && node.is_inline_test() {
                tests_end = node.span().end;
            }
            names.extend(
                (node.index >= tests_end)
                    .then(|| node.defined_name())
                    .flatten(),
            );
        }
    }
    let mut seen = HashSet::new();
    names
        .into_iter()
        .filter(|name| seen.insert(*name))
        .map(str::to_owned)
        .collect()
}

fn is_test(node: Node) -> bool {
    node.is_inline_test()
}
