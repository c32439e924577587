//! An HTML deliverable as it looks, with no script and nothing from the network.
//!
//! Its frame's sandbox allows no script, form or other window, and the window's content security
//! policy holds in it. What could still reach out is taken from the page before it gets there.

use convene_protocol::command::RunDocument;
use leptos::{html, prelude::*, task::spawn_local};
use wasm_bindgen::JsValue;
use web_sys::{Document, Element};

use crate::{bridge::call, components::Files, dom};

/// No policy keeps a `<link>` from connecting ahead of need.
const REMOVED: &str = "base, embed, frame, iframe, link, meta, object, script, style";

#[component]
pub fn HtmlPage(text: String, files: Files) -> impl IntoView {
    let (frame, title) = (NodeRef::<html::Iframe>::new(), files.path.clone());
    Effect::new(move || {
        if let Some(shown) = frame.get().and_then(|frame| dom::document_of(&frame)) {
            let (text, files) = (text.clone(), files.clone());
            spawn_local(async move {
                if let Err(error) = fill(&shown, &text, &files).await {
                    leptos::logging::error!("cannot show a page: {error:?}");
                }
            });
        }
    });
    view! { <iframe class="page" data-test="page" title=title sandbox="allow-same-origin" node_ref=frame /> }
}

/// A style sheet or an image that the result lacks is left out, as a browser would leave it.
async fn fill(shown: &Document, text: &str, files: &Files) -> Result<(), JsValue> {
    let page = dom::parse_inert(text);
    let path_in = |element: &Element, attribute| files.path_of(&element.get_attribute(attribute)?);
    for sheet in dom::select_all(
        &page,
        ":is(style, link[rel~=stylesheet i]):not([media=print i])",
    ) {
        let css = match path_in(&sheet, "href") {
            Some(path) => call(RunDocument {
                run: files.run.clone(),
                path,
            })
            .await
            .ok()
            .map(|it| it.text),
            None => sheet.text_content(),
        };
        dom::add_style_sheet(shown, &css.unwrap_or_default())?;
    }
    for image in dom::select_all(&page, "img") {
        if let Some(path) = path_in(&image, "src")
            && let Ok(address) = files.clone().image(path).await
        {
            image.set_attribute("src", &address)?;
            image.remove_attribute("srcset")?;
        }
    }
    dom::select_all(&page, REMOVED)
        .iter()
        .for_each(Element::remove);
    for link in dom::select_all(&page, "a, area") {
        link.remove_attribute("href")?;
        link.remove_attribute("xlink:href")?;
    }
    match page.document_element().zip(shown.document_element()) {
        Some((new, old)) => old.replace_with_with_node_1(&new),
        None => Ok(()),
    }
}
