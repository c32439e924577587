//! Markdown as a tree. Of a text that grows, only the end is read again.

use convene_protocol::Figure;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag};

use super::{emphasis, latex};
use crate::components::Syntax;

/// What nests deeper is flattened, so that no reply can overflow the stack.
const DEEPEST: usize = 24;
/// More text can change the last block, and can join it to the one before, as an item to a list.
const OPEN: usize = 2;

#[derive(Clone, PartialEq)]
pub enum Node {
    Text(String),
    Element(Kind, Vec<Node>),
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    Plain(&'static str),
    Numbered {
        start: u64,
    },
    Link {
        url: String,
    },
    Image {
        url: String,
    },
    Footnote {
        label: String,
    },
    Figure(Figure),
    /// A block of Mermaid, until its end makes a figure of it.
    Diagram,
    Code(Option<Syntax>),
    Table(Vec<Alignment>),
    Head,
    Cell {
        tag: &'static str,
        align: &'static str,
    },
}

#[derive(Default)]
pub struct Blocks {
    /// Counts the times that the text changed in another way than by growing.
    pub version: u32,
    /// Those that more text cannot change.
    pub settled: Vec<Node>,
    /// The text of those.
    source: String,
    pub open: Vec<Node>,
}

impl Blocks {
    pub fn of(mut self, text: &str) -> Self {
        let text = latex::with_dollars(text);
        let text = &*emphasis::ease(&text);
        if !text.starts_with(&self.source) {
            self = Self {
                version: self.version + 1,
                ..Self::default()
            };
        }
        let rest = &text[self.source.len()..];
        let (mut blocks, starts) = parse(rest);
        let settled = blocks.len().saturating_sub(OPEN);
        self.open = blocks.split_off(settled);
        if let Some(&start) = starts.get(settled).filter(|_| settled > 0) {
            let line = rest[..start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
            self.source += &rest[..line];
        }
        self.settled.extend(blocks);
        self
    }
}

/// The words without their marks, for a preview.
pub fn plain_text(markdown: &str) -> String {
    let mut text = String::new();
    for event in events(&emphasis::ease(markdown)) {
        match event {
            Event::Text(part) | Event::Code(part) | Event::Html(part) | Event::InlineHtml(part) => {
                text.push_str(&emphasis::restore(&part))
            }
            Event::InlineMath(part) | Event::DisplayMath(part) => {
                text.push_str(&format!("${}$", emphasis::restore(&part)))
            }
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. }) | Event::End(_) => {}
            Event::SoftBreak | Event::Start(Tag::Item) if !text.trim().is_empty() => {
                text.push_str(" · ");
            }
            _ => text.push(' '),
        }
    }
    text
}

fn events(text: &str) -> Parser<'_> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_MATH
        | Options::ENABLE_FOOTNOTES;
    Parser::new_ext(text, options)
}

/// The blocks, and where each starts.
fn parse(text: &str) -> (Vec<Node>, Vec<usize>) {
    let mut parents: Vec<(Kind, Vec<Node>)> = Vec::new();
    let (mut nodes, mut starts) = (Vec::new(), Vec::new());
    let mut flattened = 0_usize;
    for (event, range) in events(text).into_offset_iter() {
        if parents.is_empty() {
            starts.push(range.start);
        }
        let leaf = |tag, children| Node::Element(Kind::Plain(tag), children);
        match event {
            Event::Start(_) if parents.len() == DEEPEST => flattened += 1,
            Event::Start(tag) => {
                let kind = kind(tag, &parents, nodes.len());
                parents.push((kind, std::mem::take(&mut nodes)));
            }
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::End(_) => {
                let is_literal = |(kind, _): &(Kind, _)| {
                    matches!(
                        kind,
                        Kind::Code(_) | Kind::Diagram | Kind::Link { .. } | Kind::Image { .. }
                    )
                };
                if !parents.iter().any(is_literal) {
                    nodes = nodes.into_iter().flat_map(with_links).collect();
                }
                if let Some((kind, siblings)) = parents.pop() {
                    let children = std::mem::replace(&mut nodes, siblings);
                    nodes.push(match kind {
                        Kind::Diagram => figure(Figure::Diagram {
                            source: text_of(&children),
                        }),
                        _ => Node::Element(kind, children),
                    });
                }
            }
            Event::InlineHtml(tag)
                if matches!(&*tag.to_ascii_lowercase(), "<br>" | "<br/>" | "<br />") =>
            {
                nodes.push(leaf("br", Vec::new()))
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                push_text(&mut nodes, &text)
            }
            // As in "$5-$10" or "$HOME/$USER".
            Event::InlineMath(_)
                if text[range.end..]
                    .starts_with(|c: char| c.is_ascii_alphanumeric() || c == '{') =>
            {
                push_text(&mut nodes, &text[range])
            }
            Event::InlineMath(source) => nodes.push(figure(Figure::Math {
                source: emphasis::restore(&source),
                is_block: false,
            })),
            Event::DisplayMath(source) => nodes.push(figure(Figure::Math {
                source: emphasis::restore(&source),
                is_block: true,
            })),
            Event::FootnoteReference(label) => {
                nodes.push(leaf("sup", vec![Node::Text(label.into_string())]))
            }
            Event::Code(code) => {
                nodes.push(leaf("code", vec![Node::Text(emphasis::restore(&code))]))
            }
            Event::SoftBreak | Event::HardBreak => nodes.push(leaf("br", Vec::new())),
            Event::Rule => nodes.push(leaf("hr", Vec::new())),
            Event::TaskListMarker(done) => {
                nodes.push(Node::Text(if done { "☑ " } else { "☐ " }.to_owned()));
            }
        }
    }
    (nodes, starts)
}

fn push_text(nodes: &mut Vec<Node>, text: &str) {
    match nodes.last_mut() {
        Some(Node::Text(before)) => before.push_str(&emphasis::restore(text)),
        _ => nodes.push(Node::Text(emphasis::restore(text))),
    }
}

fn figure(figure: Figure) -> Node {
    Node::Element(Kind::Figure(figure), Vec::new())
}

pub fn text_of(nodes: &[Node]) -> String {
    let text = |node: &Node| match node {
        Node::Text(text) => text.clone(),
        Node::Element(_, children) => text_of(children),
    };
    nodes.iter().map(text).collect()
}

/// Makes a link of each web address that stands bare in a text.
fn with_links(node: Node) -> Vec<Node> {
    let text = match node {
        Node::Text(text) if text.contains("://") => text,
        other => return vec![other],
    };
    let (mut nodes, mut done) = (Vec::new(), 0);
    for (start, _) in text.match_indices("http") {
        let rest = &text[start..];
        if start < done || !(rest.starts_with("https://") || rest.starts_with("http://")) {
            continue;
        }
        let end = rest.find(|c: char| !c.is_ascii_graphic() || "<>\"".contains(c));
        let whole = &rest[..end.unwrap_or(rest.len())];
        let has_bracket = whole.contains('(');
        let url = whole.trim_end_matches(|c| ".,:;!?']".contains(c) || (c == ')' && !has_bracket));
        nodes.push(Node::Text(text[done..start].to_owned()));
        nodes.push(Node::Element(
            Kind::Link {
                url: url.to_owned(),
            },
            Vec::new(),
        ));
        done = start + url.len();
    }
    nodes.push(Node::Text(text[done..].to_owned()));
    nodes
}

fn cell(parents: &[(Kind, Vec<Node>)], column: usize) -> Kind {
    let (alignment, is_head) = match parents {
        [.., (Kind::Table(columns), _), (row, _)] => (columns.get(column), *row == Kind::Head),
        _ => (None, false),
    };
    Kind::Cell {
        tag: if is_head { "th" } else { "td" },
        align: match alignment {
            Some(Alignment::Center) => "center",
            Some(Alignment::Right) => "right",
            _ => "left",
        },
    }
}

/// `place` is the number of elements before it in its parent.
fn kind(tag: Tag, parents: &[(Kind, Vec<Node>)], place: usize) -> Kind {
    Kind::Plain(match tag {
        Tag::Link { dest_url, .. } => {
            return Kind::Link {
                url: emphasis::restore(&dest_url),
            };
        }
        Tag::Image { dest_url, .. } => {
            return Kind::Image {
                url: emphasis::restore(&dest_url),
            };
        }
        Tag::FootnoteDefinition(label) => {
            return Kind::Footnote {
                label: label.into_string(),
            };
        }
        Tag::CodeBlock(CodeBlockKind::Fenced(language)) if language.trim() == "mermaid" => {
            return Kind::Diagram;
        }
        Tag::CodeBlock(CodeBlockKind::Fenced(language)) => {
            return Kind::Code(language.split([' ', ',']).next().and_then(Syntax::of));
        }
        Tag::CodeBlock(CodeBlockKind::Indented) | Tag::HtmlBlock => return Kind::Code(None),
        Tag::List(Some(start)) => return Kind::Numbered { start },
        Tag::Table(columns) => return Kind::Table(columns),
        Tag::Paragraph => "p",
        Tag::Heading {
            level: HeadingLevel::H1 | HeadingLevel::H2,
            ..
        } => "h3",
        Tag::Heading { .. } => "h4",
        Tag::BlockQuote(_) => "blockquote",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::TableHead => return Kind::Head,
        Tag::TableRow => "tr",
        Tag::TableCell => return cell(parents, place),
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "del",
        _ => "span",
    })
}
