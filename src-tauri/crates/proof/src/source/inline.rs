//! Grafts tests that are in the same source file as the code.

use std::{collections::HashMap, ops::Range};

use super::{Edit, apply};
use crate::syntax::{Language, Node, Syntax, among};

pub fn graft(language: Language, product: &str, tests: &str) -> Option<String> {
    let signs: &[&str] = match language {
        Language::Rust => &["test", "quickcheck", "```", "~~~"],
        Language::Python => &["def test", ">>>"],
        Language::Go | Language::Java => &[],
        _ => &["import.meta.vitest"],
    };
    signs
        .iter()
        .find(|sign| product.contains(**sign) || tests.contains(**sign))?;
    let own = Syntax::parse(language, product)?;
    let other = Syntax::parse(language, tests)?;
    let (own, other) = (own.root(), other.root());
    let all_tests = |root: Node| root.has_inner_test_cfg() || root.syntax.text.is_empty();
    if all_tests(own) && all_tests(other) {
        return (own.spelling(&|_| false) != other.spelling(&|_| false)).then(|| tests.to_owned());
    }
    let mut edits = Vec::new();
    if fingerprint(own) != fingerprint(other) {
        merge(own, other, &mut edits);
    }
    if !product.is_empty() && !tests.is_empty() {
        merge_examples(own, other, &mut edits);
    }
    Some(apply(product, edits))
}

/// The items of a file or a body, each with a key that its other version has too.
fn items(body: Node) -> Vec<(String, Node)> {
    let mut counts = HashMap::new();
    body.parts()
        .filter(|item| !matches!(item.kind(), "attribute_item" | "empty_statement"))
        .map(|item| {
            let key = key(item);
            let count = counts
                .entry(key.clone())
                .and_modify(|count| *count += 1)
                .or_insert(0);
            (format!("{key} {count}"), item)
        })
        .collect()
}

fn key(item: Node) -> String {
    let inner = item.field("definition").unwrap_or(item);
    // A test's stand-in has the name of the item that it stands in for.
    let twin = item
        .attributes()
        .any(|attribute| attribute.contains("not(test)"));
    let name = match (inner.field("name"), inner.kind()) {
        (Some(name), _) => name.text().to_owned(),
        (None, "impl_item") => inner.spelling(&|part| part.kind() == "declaration_list"),
        (None, "if_statement") => inner.field_text("condition").to_owned(),
        _ => inner.spelling(&|_| false),
    };
    format!("{} {name} {twin}", inner.kind())
}

/// The body in which a module, class or the like has items of its own.
fn body(item: Node) -> Option<Node> {
    let item = item.field("definition").unwrap_or(item);
    among(
        item.kind(),
        "mod_item impl_item trait_item class_definition",
    )
    .then(|| item.field("body"))?
}

fn is_test(item: Node) -> bool {
    let call = if item.kind() == "expression_statement" {
        item.parts().next()
    } else {
        Some(item)
    };
    item.is_inline_test()
        || call.is_some_and(|call| {
            call.kind() == "macro_invocation"
                && (call.text().contains("#[test]") && call.field_text("macro").contains("test"))
        })
}

/// A test, or a module of them, as opposed to something that tests use.
fn is_case(item: Node) -> bool {
    item.language() != Language::Rust
        || item.has_test_attribute()
        || item.kind() == "mod_item" && item.field_text("name").contains("test")
}

/// An item with its attributes and the comments among them.
fn extent(item: Node) -> Range<usize> {
    let leading = item
        .preamble()
        .filter(|node| !node.is_comment() || node.field("outer").is_some());
    leading.last().unwrap_or(item).range().start..item.range().end
}

fn written(item: Node<'_>) -> &str {
    item.syntax.text.get(extent(item)).unwrap_or("")
}

fn spelled(item: Node) -> String {
    item.attributes()
        .chain([item.spelling(&|_| false)])
        .collect::<Vec<_>>()
        .join(" ")
}

/// All the tests of a body, whatever their layout, order or the names of what holds them.
fn fingerprint(holder: Node) -> Vec<String> {
    let mut tests = Vec::new();
    for item in holder.parts() {
        if is_test(item) {
            tests.push(spelled(item));
        } else if let Some(body) = body(item) {
            tests.extend(fingerprint(body));
        }
    }
    tests.sort();
    tests
}

fn merge(own: Node, other: Node, edits: &mut Vec<Edit>) {
    let (ours, theirs) = (items(own), items(other));
    let mut unmatched: HashMap<_, _> = ours.iter().map(|(key, item)| (key, *item)).collect();
    let end = match own.parent() {
        Some(_) if own.text().ends_with('}') => own.range().end - 1,
        Some(_) => own.range().end,
        None => own.syntax.text.len(),
    };
    let python = own.language() == Language::Python;
    for (key, item) in &theirs {
        match unmatched.remove(key) {
            Some(mine) => match (is_test(mine), is_test(*item)) {
                (false, false) => {
                    if let (Some(mine), Some(item)) = (body(mine), body(*item)) {
                        merge(mine, item, edits);
                    }
                }
                (true, true) if spelled(mine) == spelled(*item) => {}
                // A helper that became the product's, or the other way round, is needed as it is.
                (true, false) | (false, true) if !is_case(mine) && !is_case(*item) => {}
                _ => edits.push((extent(mine), written(*item).to_owned())),
            },
            None if python && imports_runner(*item) => {
                let at = first_test_place(own).unwrap_or(end);
                edits.push((at..at, format!("\n{}\n", item.text())));
            }
            None => {
                if let Some(text) = only_tests(*item) {
                    let at = if python {
                        main_guard(own).unwrap_or(end)
                    } else {
                        end
                    };
                    edits.push((at..at, format!("\n{text}\n")));
                }
            }
        }
    }
    for item in unmatched.into_values() {
        remove_tests(item, edits);
    }
}

fn imports_runner(item: Node) -> bool {
    item.kind().starts_with("import_")
        && item.parent_kind() == "module"
        && item
            .descendants()
            .any(|node| among(node.text(), "unittest pytest"))
}

fn main_guard(module: Node) -> Option<usize> {
    let guard = module
        .parts()
        .find(|item| item.field_text("condition").starts_with("__name__"));
    guard.map(|guard| guard.range().start)
}

fn first_test_place(module: Node) -> Option<usize> {
    let test = module
        .parts()
        .find(|item| is_test(*item))
        .map(|test| test.range().start);
    test.into_iter().chain(main_guard(module)).min()
}

/// The item if it is a test, or a Rust module with nothing but its tests.
fn only_tests(item: Node) -> Option<String> {
    if is_test(item) {
        return Some(written(item).to_owned());
    }
    let body = body(item).filter(|_| among(item.kind(), "mod_item impl_item"))?;
    let tests: Vec<_> = body.parts().filter_map(only_tests).collect();
    let head = item
        .syntax
        .text
        .get(item.range().start..body.range().start)?;
    (!tests.is_empty()).then(|| format!("{head}{{\n{}\n}}", tests.join("\n")))
}

fn remove_tests(item: Node, edits: &mut Vec<Edit>) {
    if is_test(item) {
        edits.push((extent(item), String::new()));
    } else if let Some(body) = body(item) {
        body.parts().for_each(|item| remove_tests(item, edits));
    }
}

/// Gives each item that both have the documentation of `other`, where their examples differ.
fn merge_examples(own: Node, other: Node, edits: &mut Vec<Edit>) {
    if own.language() == Language::Python {
        swap_docstring(own, other, edits);
    } else {
        let inner = |node: &Node| node.field("inner").is_some();
        let (mine, theirs): (Vec<_>, Vec<_>) = (
            own.children().filter(inner).collect(),
            other.children().filter(inner).collect(),
        );
        let start = own.parent().map_or(0, |_| own.range().start + 1);
        swap_comments(&mine, &theirs, start, edits);
    }
    let theirs: HashMap<_, _> = items(other).into_iter().collect();
    for (key, mine) in items(own) {
        let Some(&item) = theirs
            .get(&key)
            .filter(|item| !is_test(**item) && !is_test(mine))
        else {
            continue;
        };
        swap_comments(
            &doc_comments(mine),
            &doc_comments(item),
            extent(mine).start,
            edits,
        );
        if let (Some(mine), Some(item)) = (body(mine), body(item)) {
            merge_examples(mine, item, edits);
        } else if let (Some(mine), Some(item)) = (python_function(mine), python_function(item)) {
            swap_docstring(mine, item, edits);
        }
    }
}

fn python_function(item: Node) -> Option<Node> {
    let item = item.field("definition").unwrap_or(item);
    item.field("body")
        .filter(|_| item.kind() == "function_definition")
}

fn doc_comments(item: Node) -> Vec<Node> {
    let mut comments: Vec<_> = item
        .preamble()
        .filter(|node| node.field("outer").is_some())
        .collect();
    comments.reverse();
    comments
}

fn swap_comments(mine: &[Node], theirs: &[Node], start: usize, edits: &mut Vec<Edit>) {
    if fenced(mine) == fenced(theirs) {
        return;
    }
    let at = mine.first().map_or(start, |first| first.range().start);
    let text = theirs
        .iter()
        .map(|comment| format!("{}\n", comment.text().trim_end()));
    edits.push((at..at, text.collect()));
    edits.extend(mine.iter().map(|comment| (comment.range(), String::new())));
}

/// The code blocks of Rust documentation, without any space.
fn fenced(comments: &[Node]) -> String {
    let mut inside = false;
    let lines = comments
        .iter()
        .flat_map(|comment| comment.field_text("doc").lines());
    let code = lines.filter(|line| {
        let fence = line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
        inside ^= fence;
        inside || fence
    });
    code.flat_map(str::split_whitespace).collect()
}

fn swap_docstring(own: Node, other: Node, edits: &mut Vec<Edit>) {
    let (Some(first), Some(theirs)) = (own.parts().next(), other.parts().next()) else {
        return;
    };
    let [mine, theirs] = [first, theirs].map(|node| Some(node).filter(|node| node.is_docstring()));
    if mine.map(prompts).unwrap_or_default() == theirs.map(prompts).unwrap_or_default() {
        return;
    }
    let text = theirs.map_or("\"\"", Node::text);
    let start = first.range().start;
    let margin = own.syntax.text[..start].rsplit('\n').next().unwrap_or("");
    edits.push(match mine {
        Some(mine) => (mine.range(), text.to_owned()),
        None if margin.trim().is_empty() => (start..start, format!("{text}\n{margin}")),
        None => (start..start, format!("{text}; ")),
    });
}

/// The lines of a docstring's examples, with what they should print.
fn prompts(docstring: Node<'_>) -> Vec<&str> {
    let mut inside = false;
    let lines = docstring
        .parts()
        .flat_map(|string| string.unquoted().lines())
        .map(str::trim);
    lines
        .filter(|line| {
            inside = line.starts_with(">>>") || inside && !line.is_empty();
            inside
        })
        .collect()
}
