//! A parsed file, as a flat tree of bounded depth in which a step in any direction is cheap.

mod change;
mod shape;
mod tokens;

use std::{
    collections::{HashMap, HashSet},
    iter::successors,
    ops::{ControlFlow, Range},
};

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

pub use change::Change;
pub use tokens::Token;

/// What lies deeper is one opaque token, so that walks up and down the tree are bounded.
const MAX_DEPTH: usize = 200;
/// A node with more children than this is a list, and no field is looked for past them.
const MAX_FIELDS: usize = 64;
/// The Python grammar keeps its open indents in a buffer of fixed size.
const MAX_INDENTS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Rust,
    Go,
    Java,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match extension(path) {
            "py" | "pyw" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" => Self::Java,
            _ => return None,
        })
    }

    /// JavaScript, with or without types.
    pub fn is_script(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
    }

    /// Whether no compiler checks its types.
    pub fn is_dynamic(self) -> bool {
        matches!(self, Self::Python | Self::JavaScript)
    }

    /// Gives up after a number of steps, not a time, so that the answer is always the same.
    fn parse(self, text: &str) -> Option<Tree> {
        if self == Self::Python {
            let indents: HashSet<_> = text.lines().map(indent).collect();
            if indents.len() > MAX_INDENTS {
                return None;
            }
        }
        let grammar = match self {
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).ok()?;
        let mut steps = 0;
        let mut progress = |_: &ParseState| {
            steps += 1;
            if steps > 1000 + text.len() / 10 {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        parser.parse_with_options(
            &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut progress)),
        )
    }

    /// Whether `text` has no syntax error.
    pub fn accepts(self, text: &str) -> bool {
        self.parse(text)
            .is_some_and(|tree| !tree.root_node().has_error())
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn extension(path: &str) -> &str {
    file_name(path)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
}

pub fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Whether `word` is in a list that has spaces between its words.
pub fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

pub struct Syntax<'a> {
    pub language: Language,
    pub text: &'a str,
    /// Each node comes before its children.
    nodes: Vec<NodeData>,
    /// The kinds and fields that the nodes point to.
    names: Vec<String>,
}

struct NodeData {
    kind: usize,
    field: usize,
    named: bool,
    bytes: Range<usize>,
    rows: (usize, usize),
    parent: Option<usize>,
    previous: Option<usize>,
    /// The first node that is not beneath this one.
    after: usize,
}

impl<'a> Syntax<'a> {
    pub fn parse(language: Language, text: &'a str) -> Option<Self> {
        let tree = language.parse(text)?;
        let mut names = Vec::new();
        let mut known = HashMap::new();
        let mut intern = |name| {
            *known.entry(name).or_insert_with(|| {
                names.push(String::from(name));
                names.len() - 1
            })
        };
        let mut nodes: Vec<NodeData> = Vec::new();
        let mut open = Vec::new();
        let mut previous = None;
        let mut cursor = tree.walk();
        'walk: loop {
            let node = cursor.node();
            let index = nodes.len();
            nodes.push(NodeData {
                kind: intern(node.kind()),
                field: intern(cursor.field_name().unwrap_or("")),
                named: node.is_named(),
                bytes: node.byte_range(),
                rows: (node.start_position().row, node.end_position().row),
                parent: open.last().copied(),
                previous,
                after: index + 1,
            });
            if open.len() < MAX_DEPTH && cursor.goto_first_child() {
                open.push(index);
                previous = None;
                continue;
            }
            previous = Some(index);
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else {
                    break 'walk;
                };
                cursor.goto_parent();
                nodes[parent].after = nodes.len();
                previous = Some(parent);
            }
        }
        Some(Self {
            language,
            text,
            nodes,
            names,
        })
    }

    pub fn root(&self) -> Node<'_> {
        Node {
            syntax: self,
            index: 0,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub syntax: &'a Syntax<'a>,
    /// Its place in the file's nodes, in the order in which they begin.
    pub index: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'a> Node<'a> {
    fn data(self) -> &'a NodeData {
        &self.syntax.nodes[self.index]
    }

    fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn language(self) -> Language {
        self.syntax.language
    }

    pub fn kind(self) -> &'a str {
        &self.syntax.names[self.data().kind]
    }

    /// The field of its parent that it fills, or nothing.
    pub fn place(self) -> &'a str {
        &self.syntax.names[self.data().field]
    }

    pub fn is_named(self) -> bool {
        self.data().named
    }

    pub fn range(self) -> Range<usize> {
        self.data().bytes.clone()
    }

    pub fn text(self) -> &'a str {
        self.syntax.text.get(self.range()).unwrap_or("")
    }

    /// The line on which it begins, from 1.
    pub fn line(self) -> u32 {
        u32::try_from(self.data().rows.0 + 1).unwrap_or(u32::MAX)
    }

    pub fn last_line(self) -> u32 {
        u32::try_from(self.data().rows.1 + 1).unwrap_or(u32::MAX)
    }

    pub fn parent(self) -> Option<Self> {
        self.data().parent.map(|index| self.at(index))
    }

    pub fn parent_kind(self) -> &'a str {
        self.parent().map_or("", Self::kind)
    }

    /// Itself, and then all that hold it.
    pub fn lineage(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |node| node.parent())
    }

    pub fn previous(self) -> Option<Self> {
        self.data().previous.map(|index| self.at(index))
    }

    pub fn next(self) -> Option<Self> {
        let after = self.data().after;
        (after < self.parent()?.data().after).then(|| self.at(after))
    }

    /// The indexes of itself and of all beneath it.
    pub fn span(self) -> Range<usize> {
        self.index..self.data().after
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let first = (self.span().len() > 1).then(|| self.at(self.index + 1));
        successors(first, |node| node.next())
    }

    /// Its children, less punctuation, keywords and comments.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        self.children()
            .filter(|node| node.is_named() && !node.is_comment())
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.children()
            .take(MAX_FIELDS)
            .find(|node| node.place() == name)
    }

    pub fn field_text(self, name: &str) -> &'a str {
        self.field(name).map_or("", Self::text)
    }

    /// Itself, and then all beneath it.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.span().map(move |index| self.at(index))
    }
}

/// Whether `name` stands in `text` as a word of its own.
pub(crate) fn mentions(text: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(name).any(|(at, _)| {
        !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word)
    })
}
