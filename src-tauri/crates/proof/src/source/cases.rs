//! Finds the tests that a file defines.

use std::{collections::HashMap, ops::Range};

use super::TestCase;
use crate::syntax::{Language, Node, Syntax, among};

/// How deep macros within macros are looked into.
const MAX_MACROS: usize = 3;

pub fn find(syntax: &Syntax) -> Vec<TestCase> {
    let mut found = Vec::new();
    collect(syntax, &[], MAX_MACROS, &mut found);
    found
}

fn collect(syntax: &Syntax, outer: &[String], macros: usize, found: &mut Vec<TestCase>) {
    let mut known = HashMap::new();
    for node in syntax.root().descendants() {
        let within = || {
            let mut names: Vec<_> = node.lineage().skip(1).filter_map(suite).collect();
            names.reverse();
            [outer, &names].concat()
        };
        if let Some(name) = test_name(node) {
            let pieces = pieces(node);
            let start = pieces.first().map_or(0, |piece| piece.range().start);
            let mut tokens = Vec::new();
            for holder in node.lineage().skip(1) {
                tokens.extend_from_slice(
                    known
                        .entry(holder.index)
                        .or_insert_with(|| switches(holder)),
                );
            }
            // A method is the same test as the function that it was.
            let skip = |part: Node| {
                part == name || part.text() == "self" && part.parent_kind() == "parameters"
            };
            tokens.extend(pieces.iter().map(|piece| piece.spelling(&skip)));
            tokens.extend(expected_output(node));
            found.push(TestCase {
                function: title(name),
                within: within(),
                text: syntax
                    .text
                    .get(start..node.range().end)
                    .unwrap_or("")
                    .to_owned(),
                tokens: tokens.join(" "),
            });
        } else if macros > 0
            && let Some(inner) = macro_block(node).and_then(|block| syntax.text.get(block))
            && let Some(inner) = Syntax::parse(Language::Rust, &typed_parameters(inner))
        {
            collect(&inner, &within(), macros - 1, found);
        }
    }
}

/// What a Go example should print, which it says in a comment. Without one it is not run.
fn expected_output(test: Node) -> impl Iterator<Item = String> {
    let is_example =
        test.language() == Language::Go && test.field_text("name").starts_with("Example");
    let comments = test
        .descendants()
        .filter(move |node| is_example && node.is_comment());
    let output =
        comments.skip_while(|comment| !comment.text().to_ascii_lowercase().contains("output:"));
    output
        .flat_map(|comment| comment.text().split_whitespace())
        .map(str::to_owned)
}

/// The inside of a Rust macro call that may hold tests.
fn macro_block(node: Node) -> Option<Range<usize>> {
    let block = (node.kind() == "token_tree" && node.parent_kind() == "macro_invocation")
        .then_some(node)?;
    (block.text().contains("test") && block.text().contains("#["))
        .then(|| block.range().start + 1..block.range().end - 1)
}

/// Proptest's `x in 0..9` is no parameter to the grammar, which can recover from `x :  0..9`.
fn typed_parameters(block: &str) -> String {
    let line = |line: &str| match line.trim_start().starts_with("fn ") {
        true => line.replace(" in ", " :  "),
        false => line.to_owned(),
    };
    block.split_inclusive('\n').map(line).collect()
}

/// The node, after its attributes or with its decorators.
fn pieces(node: Node) -> Vec<Node> {
    let mut pieces = vec![
        node.parent()
            .filter(|parent| parent.kind() == "decorated_definition")
            .unwrap_or(node),
    ];
    pieces.extend(node.preamble().filter(|piece| !piece.is_comment()));
    pieces.reverse();
    pieces
}

fn test_name(node: Node) -> Option<Node> {
    let name = || node.field("name");
    match (node.language(), node.kind()) {
        (Language::Python, "function_definition") => name().filter(|name| {
            name.text().starts_with("test") && !node.lineage().skip(1).any(Node::is_function)
        }),
        (Language::Rust, "function_item") => name().filter(|_| node.has_test_attribute()),
        (Language::Go, "function_declaration" | "method_declaration") => name().filter(|name| {
            let follows = |prefix| {
                name.text()
                    .strip_prefix(prefix)
                    .is_some_and(|rest: &str| !rest.starts_with(char::is_lowercase))
            };
            name.text() != "TestMain" && ["Test", "Example", "Fuzz"].into_iter().any(follows)
        }),
        (Language::Java, "method_declaration") => name().filter(|name| {
            let marked = annotations(node).any(|annotation| {
                let name = annotation
                    .field_text("name")
                    .rsplit('.')
                    .next()
                    .unwrap_or("");
                among(
                    name,
                    "Test ParameterizedTest RepeatedTest TestFactory TestTemplate",
                )
            });
            marked
                || name.text().starts_with("test")
                    && node
                        .lineage()
                        .any(|class| class.field_text("superclass").ends_with("TestCase"))
        }),
        (language, "call_expression") if language.is_script() => {
            titled(node, "test it xit fit xtest specify")
        }
        _ => None,
    }
}

fn annotations(node: Node) -> impl Iterator<Item = Node> {
    let modifiers = node.parts().filter(|part| part.kind() == "modifiers");
    modifiers
        .flat_map(Node::parts)
        .filter(|part| part.kind().ends_with("annotation"))
}

/// The title of a call such as `it.skip.each(rows)("title", ...)`, if it begins with one of `heads`.
fn titled<'a>(call: Node<'a>, heads: &str) -> Option<Node<'a>> {
    if call.place() == "function" {
        return None;
    }
    let mut callee = call.field("function")?;
    while let Some(inner) = callee.field("function").or(callee.field("object")) {
        let property = callee.field_text("property");
        let subtest = property == "test" && inner.text() == "t" && among("test", heads);
        if subtest || property == "describe" && among(property, heads) {
            callee = callee.field("property")?;
            break;
        }
        let modifiers =
            "skip only todo each for concurrent sequential serial failing fails skipIf runIf fixme";
        if !property.is_empty() && !among(property, modifiers) {
            return None;
        }
        callee = inner;
    }
    let mut arguments = call
        .field("arguments")
        .filter(|_| among(callee.text(), heads))?
        .parts();
    let first = arguments.next()?;
    if first.is_function() {
        return first.field("name");
    }
    (first.is_string() || arguments.any(Node::is_function)).then_some(first)
}

fn title(name: Node) -> String {
    let mut title = String::new();
    let mut characters = name.unquoted().chars();
    while let Some(character) = characters.next() {
        title.push(
            match (character == '\\').then(|| characters.next()).flatten() {
                Some('n') => '\n',
                Some('t') => '\t',
                Some('u') => {
                    let code = characters
                        .as_str()
                        .get(..4)
                        .and_then(|hex| u32::from_str_radix(hex, 16).ok());
                    code.and_then(char::from_u32)
                        .inspect(|_| {
                            characters.nth(3);
                        })
                        .unwrap_or('u')
                }
                Some(escaped) => escaped,
                None => character,
            },
        );
    }
    title
}

const SUITES: &str = "describe xdescribe fdescribe suite context xcontext";

fn suite(node: Node) -> Option<String> {
    match node.kind() {
        "class_definition" | "class_declaration" | "mod_item" => node.field("name").map(title),
        "call_expression" if node.language().is_script() => {
            titled(node, SUITES).or_else(|| test_name(node)).map(title)
        }
        _ => None,
    }
}

/// What a class, module or suite has on it that can keep its tests from running.
fn switches(node: Node) -> Vec<String> {
    let marks: Vec<Node> = match node.kind() {
        "decorated_definition"
            if node
                .field("definition")
                .is_some_and(|inner| inner.kind() == "class_definition") =>
        {
            node.parts()
                .filter(|part| part.kind() == "decorator")
                .collect()
        }
        "module" | "block" if node.language() == Language::Python => {
            let marks = |part: &Node| {
                part.text().starts_with("pytestmark") || part.text().starts_with("pytest.skip")
            };
            node.parts().filter(marks).collect()
        }
        "class_declaration" => annotations(node).collect(),
        "mod_item" => node.preamble().filter(|mark| !mark.is_comment()).collect(),
        "call_expression" if node.language().is_script() && titled(node, SUITES).is_some() => {
            let options = node
                .field("arguments")
                .into_iter()
                .flat_map(Node::parts)
                .filter(|part| part.kind() == "object");
            node.field("function").into_iter().chain(options).collect()
        }
        _ => return Vec::new(),
    };
    let stops = |mark: &String| {
        let signs = [
            "skip",
            "xfail",
            "Disabled",
            "Ignore",
            "only",
            "todo",
            "xdescribe",
            "xcontext",
            "cfg",
        ];
        mark != "# [ cfg ( test ) ]" && signs.iter().any(|sign| mark.contains(sign))
    };
    marks
        .into_iter()
        .map(|mark| mark.spelling(&|_| false))
        .filter(stops)
        .collect()
}
