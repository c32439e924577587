//! A model's Markdown as elements. Its text only ever becomes text nodes, and nothing is fetched.

use convene_protocol::command::LinkOpen;
use leptos::{html, prelude::*};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag};

use super::Syntax;
use crate::{app::App, bridge::call};

/// What nests deeper is flattened, so that no reply can overflow the stack.
const DEEPEST: usize = 24;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Text(String),
    Element(Kind, Vec<Node>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Kind {
    Plain(&'static str),
    Numbered { start: u64 },
    Link { url: String },
    Code(Option<Syntax>),
    Table,
}

/// As `text` grows, only its last block is drawn again.
#[component]
pub fn Markdown(
    #[prop(into)] text: Signal<String>,
    /// Links to mark as opened by no built-in agent.
    #[prop(optional)]
    unopened: Vec<String>,
) -> impl IntoView {
    let app = App::get();
    view! {
        <div class="markdown" data-test="markdown">
            <For
                each=move || parse(&text.read()).into_iter().enumerate()
                key=Clone::clone
                children=move |(_, block)| draw(block, app, &unopened)
            />
        </div>
    }
}

/// The words without their marks, for a preview.
pub fn plain_text(markdown: &str) -> String {
    let mut text = String::new();
    for event in events(markdown) {
        match event {
            Event::Text(part) | Event::Code(part) | Event::Html(part) | Event::InlineHtml(part) => {
                text.push_str(&part);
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
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(text, options)
}

fn parse(text: &str) -> Vec<Node> {
    let mut parents: Vec<(Kind, Vec<Node>)> = Vec::new();
    let mut nodes = Vec::new();
    let mut flattened = 0_usize;
    for event in events(text) {
        let leaf = |tag, children| Node::Element(Kind::Plain(tag), children);
        match event {
            Event::Start(_) if parents.len() == DEEPEST => flattened += 1,
            Event::Start(tag) => {
                let kind = kind(tag, parents.last().map(|parent| &parent.0));
                parents.push((kind, std::mem::take(&mut nodes)));
            }
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::End(_) => {
                if let Some((kind, siblings)) = parents.pop() {
                    let children = std::mem::replace(&mut nodes, siblings);
                    nodes.push(Node::Element(kind, children));
                }
            }
            Event::Text(text)
            | Event::Html(text)
            | Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => match nodes.last_mut() {
                Some(Node::Text(before)) => before.push_str(&text),
                _ => nodes.push(Node::Text(text.into_string())),
            },
            Event::Code(code) => nodes.push(leaf("code", vec![Node::Text(code.into_string())])),
            Event::SoftBreak | Event::HardBreak => nodes.push(leaf("br", Vec::new())),
            Event::Rule => nodes.push(leaf("hr", Vec::new())),
            Event::TaskListMarker(done) => {
                nodes.push(Node::Text(if done { "☑ " } else { "☐ " }.to_owned()));
            }
        }
    }
    nodes
}

fn kind(tag: Tag, parent: Option<&Kind>) -> Kind {
    Kind::Plain(match tag {
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
            return Kind::Link {
                url: dest_url.into_string(),
            };
        }
        Tag::CodeBlock(CodeBlockKind::Fenced(language)) => {
            return Kind::Code(Syntax::of(&language));
        }
        Tag::CodeBlock(CodeBlockKind::Indented) | Tag::HtmlBlock => return Kind::Code(None),
        Tag::List(Some(start)) => return Kind::Numbered { start },
        Tag::Table(_) => return Kind::Table,
        Tag::Paragraph => "p",
        Tag::Heading {
            level: HeadingLevel::H1 | HeadingLevel::H2,
            ..
        } => "h3",
        Tag::Heading { .. } => "h4",
        Tag::BlockQuote(_) => "blockquote",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::TableHead => "thead",
        Tag::TableRow => "tr",
        Tag::TableCell if parent == Some(&Kind::Plain("thead")) => "th",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "del",
        _ => "span",
    })
}

fn draw(node: Node, app: App, unopened: &[String]) -> AnyView {
    let (kind, children) = match node {
        Node::Text(text) => return marked(text, unopened),
        Node::Element(kind, children) => (kind, children),
    };
    let empty = children.is_empty();
    let children = children.into_iter().map(|child| match (&kind, child) {
        (Kind::Code(syntax @ Some(_)), Node::Text(code)) => {
            let lines = code.split_inclusive('\n');
            lines
                .map(|line| Syntax::colour(*syntax, line))
                .collect_view()
                .into_any()
        }
        // A link is marked once, whatever its label says.
        (Kind::Link { .. }, child) => draw(child, app, &[]),
        (_, child) => draw(child, app, unopened),
    });
    let children = children.collect_view();
    match kind {
        Kind::Plain(tag) => html::custom(tag).child(children).into_any(),
        Kind::Numbered { start } => view! { <ol start=start>{children}</ol> }.into_any(),
        Kind::Code(_) => view! { <pre tabindex="0">{children}</pre> }.into_any(),
        Kind::Table => view! { <div class="wide"><table>{children}</table></div> }.into_any(),
        Kind::Link { url } => {
            let mark = unopened_end(&url, unopened).map(|_| unopened_mark());
            let label = if empty {
                url.clone().into_any()
            } else {
                children.into_any()
            };
            (link(url, label, app), mark).into_any()
        }
    }
}

/// Text with a mark after each of the `unopened` addresses that stands bare in it.
fn marked(text: String, unopened: &[String]) -> AnyView {
    if unopened.is_empty() {
        return text.into_any();
    }
    let (mut parts, mut rest) = (Vec::new(), text.as_str());
    while let Some(end) = unopened_end(rest, unopened) {
        parts.push((rest[..end].to_owned(), unopened_mark()));
        rest = &rest[end..];
    }
    (parts, rest.to_owned()).into_any()
}

/// Where the first of these addresses ends in `text`. The start of a longer address is not one.
fn unopened_end(text: &str, unopened: &[String]) -> Option<usize> {
    let goes_on = |rest: &str| {
        let rest = rest.trim_start_matches(['.', ',', ':', ';', '!', '?', '/']);
        rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "-_%&=".contains(c))
    };
    let urls = unopened.iter().filter(|url| !url.is_empty());
    urls.flat_map(|url| text.match_indices(url.as_str()))
        .map(|(at, url)| at + url.len())
        .filter(|&end| !goes_on(&text[end..]))
        .min()
}

fn unopened_mark() -> impl IntoView {
    view! {
        <small class="unopened" data-test="unopened" title=t!("reports.unopened")>
            {t!("reports.unopened_mark")}
        </small>
    }
}

/// It has no `href`, so neither a middle click nor a drag can take the window elsewhere.
fn link(url: String, label: AnyView, app: App) -> AnyView {
    let scheme = url
        .split_once(':')
        .map(|(scheme, _)| scheme.to_ascii_lowercase());
    if !matches!(scheme.as_deref(), Some("http" | "https" | "mailto")) {
        return view! { <span>{label}</span> }.into_any();
    }
    let target = StoredValue::new(url.clone());
    let open = move || {
        app.in_background(call(LinkOpen {
            url: target.get_value(),
        }))
    };
    view! {
        <a
            role="link"
            tabindex="0"
            title=url
            on:click=move |click| {
                click.stop_propagation();
                open();
            }
            on:keydown=move |key| {
                if key.key() == "Enter" {
                    key.stop_propagation();
                    open();
                }
            }
        >
            {label}
        </a>
    }
    .into_any()
}
