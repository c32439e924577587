//! A model's Markdown as elements. Its text is never read as HTML, and nothing is fetched from the network.

mod blocks;
mod emphasis;
mod figure;
mod image;
mod latex;

use convene_protocol::command::LinkOpen;
use leptos::{html, prelude::*};

use self::blocks::{Blocks, Kind, Node};
pub use self::{
    blocks::plain_text,
    figure::{Unfinished, svg_address},
    image::Files,
};
use super::{Copyable, Syntax};
use crate::{app::App, bridge::call};

/// Draws Markdown. As `text` grows, only its last blocks are read again, and only what differs in them is drawn.
#[component]
pub fn Markdown(
    #[prop(into)] text: Signal<String>,
    /// Links to mark as opened by no built-in agent.
    #[prop(optional)]
    unopened: Vec<String>,
) -> impl IntoView {
    let app = App::get();
    let blocks = Memo::new_owning(move |before: Option<Blocks>| {
        (before.unwrap_or_default().of(&text.read()), true)
    });
    let draw = move |block| draw(block, app, &unopened);
    let settled = Memo::new(move |_| blocks.with(|it| (it.version, it.settled.len())));
    let places = move || {
        let (version, count) = settled.get();
        (0..count).map(move |at| (version, at))
    };
    let draw_settled = {
        let draw = draw.clone();
        move |(_, at): (u32, usize)| {
            blocks
                .with_untracked(|it| it.settled.get(at).cloned())
                .map(&draw)
        }
    };
    view! {
        <div class="markdown" data-test="markdown">
            <For each=places key=|place| *place children=draw_settled />
            {move || blocks.with(|it| it.open.clone()).into_iter().map(&draw).collect_view()}
        </div>
    }
}

/// Leptos keeps such an element through an update only if it is named as the browser names it.
fn element(tag: &str) -> html::HtmlElement<html::Custom<String>, (), ()> {
    html::custom(tag.to_ascii_uppercase())
}

fn code(syntax: Option<Syntax>, children: Vec<Node>, unopened: &[String]) -> AnyView {
    let text = blocks::text_of(&children);
    let shown = match syntax {
        None => marked(text.clone(), unopened),
        Some(_) => {
            let lines = text.split_inclusive('\n');
            lines
                .map(|line| Syntax::colour(syntax, line))
                .collect_view()
                .into_any()
        }
    };
    // A command that is pasted with its line end runs at once.
    let text = text.trim_end_matches('\n').to_owned();
    view! { <Copyable text><pre tabindex="0">{shown}</pre></Copyable> }.into_any()
}

fn draw(node: Node, app: App, unopened: &[String]) -> AnyView {
    let (kind, children) = match node {
        Node::Text(text) => return marked(text, unopened),
        Node::Element(kind, children) => (kind, children),
    };
    let all = |nodes: Vec<Node>, unopened: &[String]| {
        nodes
            .into_iter()
            .map(|node| draw(node, app, unopened))
            .collect_view()
    };
    match kind {
        Kind::Plain(tag) => element(tag).child(all(children, unopened)).into_any(),
        Kind::Numbered { start } => {
            view! { <ol start=start>{all(children, unopened)}</ol> }.into_any()
        }
        Kind::Code(syntax) => code(syntax, children, unopened),
        Kind::Diagram => code(None, children, unopened),
        Kind::Figure(source) => figure::draw(source),
        Kind::Image { url } => {
            let label = blocks::text_of(&children);
            let shown = if label.is_empty() { url.clone() } else { label.clone() };
            image::draw(url.clone(), label, move || link(url.clone(), shown.clone().into_any(), app))
        }
        Kind::Footnote { label } => {
            view! { <div class="footnote"><sup>{label}</sup> <div>{all(children, unopened)}</div></div> }.into_any()
        }
        Kind::Table(_) => view! {
            <div class="wide" tabindex="0"><table>{all(children, unopened)}</table></div>
        }
        .into_any(),
        Kind::Head => view! { <thead><tr>{all(children, unopened)}</tr></thead> }.into_any(),
        Kind::Cell { tag, align } => {
            let cell = element(tag).style(("text-align", align));
            cell.child(all(children, unopened)).into_any()
        }
        Kind::Link { url } => {
            let mark = unopened_end(&url, unopened).map(|_| unopened_mark());
            let label = if children.is_empty() {
                url.clone().into_any()
            } else {
                // A link is marked once, whatever its label says.
                all(children, &[]).into_any()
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

/// The offset at which the first of these addresses ends in `text`. The start of a longer address is not one.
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

/// A link with no `href`, so that neither a middle click nor a drag can take the window elsewhere.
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
