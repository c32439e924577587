//! Maths and diagrams. Each shows as its source until it is drawn, and stays so if it cannot be.

use std::{cell::RefCell, collections::HashMap};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use convene_protocol::{Figure, command::FiguresDraw};
use leptos::{html, prelude::*};

use crate::{app::App, bridge::call, components::Copyable, dom};

/// Past this many, those that were drawn earlier are forgotten.
const KEPT: usize = 500;
const NOT_MATHML: &str = ":not(math, merror, mfrac, mi, mmultiscripts, mn, mo, mover, mpadded, mphantom, mprescripts, mroot, \
    mrow, ms, mspace, msqrt, mstyle, msub, msubsup, msup, mtable, mtd, mtext, mtr, munder, munderover, semantics)";

/// The context of Markdown that is still being written, whose figures are not drawn yet.
#[derive(Clone, Copy)]
pub struct Unfinished;

type Drawing = ArcRwSignal<Option<String>>;

thread_local! {
    static DRAWINGS: RefCell<HashMap<Figure, Drawing>> = RefCell::default();
    /// They are asked for together, since each request starts a process.
    static WANTED: RefCell<Vec<(Figure, Drawing)>> = RefCell::default();
}

pub fn svg_address(svg: &str) -> String {
    format!("data:image/svg+xml;base64,{}", BASE64_STANDARD.encode(svg))
}

pub fn draw(figure: Figure) -> AnyView {
    if use_context::<Unfinished>().is_some() {
        return source(&figure);
    }
    let drawing = drawing_of(&figure);
    let shown = move || match (drawing.get(), &figure) {
        (None, _) => source(&figure),
        (Some(mathml), Figure::Math { is_block, .. }) => math(mathml, *is_block),
        (Some(svg), Figure::Diagram { source }) => diagram(svg_address(&svg), source.clone()),
    };
    shown.into_any()
}

/// A diagram as an image, in which an SVG runs and loads nothing.
fn diagram(address: String, source: String) -> AnyView {
    view! {
        <Copyable text=source.clone()>
            <div class="diagram" tabindex="0" role="group" aria-label=t!("chat.diagram")>
                <img data-test="diagram" src=address alt=source />
            </div>
        </Copyable>
    }
    .into_any()
}

fn source(figure: &Figure) -> AnyView {
    match figure {
        Figure::Math {
            source,
            is_block: false,
        } => format!("${source}$").into_any(),
        Figure::Math { source, .. } => format!("$${source}$$").into_any(),
        Figure::Diagram { source } => {
            let text = source.clone();
            view! { <Copyable text=text.clone()><pre tabindex="0">{text}</pre></Copyable> }
                .into_any()
        }
    }
}

/// A formula, of which only MathML's own elements get into the page, whatever the library has made of the source.
fn math(mathml: String, is_block: bool) -> AnyView {
    let place = NodeRef::<html::Span>::new();
    Effect::new(move || {
        let (Some(place), Ok(Some(math))) = (
            place.get(),
            dom::parse_inert(&mathml).query_selector("math"),
        ) else {
            return;
        };
        dom::select_all(&math, &format!("{NOT_MATHML}, [href]"))
            .iter()
            .for_each(|it| it.remove());
        place.replace_children_with_node_1(&math);
    });
    view! { <span class="math" class:block=is_block data-test="math" node_ref=place /> }.into_any()
}

fn drawing_of(figure: &Figure) -> Drawing {
    DRAWINGS.with_borrow_mut(|drawings| {
        if drawings.len() > KEPT {
            drawings.clear();
        }
        drawings
            .entry(figure.clone())
            .or_insert_with(|| ask_for(figure.clone()))
            .clone()
    })
}

fn ask_for(figure: Figure) -> Drawing {
    let drawing = Drawing::default();
    if WANTED.with_borrow(Vec::is_empty) {
        // It begins once the page has been drawn, by when the others are wanted too.
        App::get().in_background(async {
            let (figures, drawings): (Vec<_>, Vec<_>) = WANTED.take().into_iter().unzip();
            for (drawing, drawn) in drawings.iter().zip(call(FiguresDraw { figures }).await?) {
                drawing.set(drawn);
            }
            Ok(())
        });
    }
    WANTED.with_borrow_mut(|wanted| wanted.push((figure, drawing.clone())));
    drawing
}
