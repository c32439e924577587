//! Where the keyboard goes next.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

pub fn focus(element: &HtmlElement) {
    if let Err(error) = element.focus() {
        leptos::logging::error!("cannot move the focus: {error:?}");
    }
}

fn find(selector: &str) -> Option<Element> {
    document().query_selector(selector).ok().flatten()
}

/// Focuses an element of the dialog that is being opened, once that is drawn.
pub fn focus_in_dialog(selector: &'static str) {
    request_animation_frame(move || {
        if let Some(field) = find(&format!("dialog[open] :is({selector})")) {
            focus(field.unchecked_ref());
        }
    });
}

/// Takes the focus to the page's `data-arrive` field or its title, once it is drawn. It stays where the page or the
/// user has put it on the page by then.
pub fn enter_page() {
    request_animation_frame(|| {
        let Some(main) = find("main") else { return };
        let focused = document().active_element().filter(|it| *it != main);
        if main.contains(focused.as_deref()) {
            return;
        }
        let start = find("main [data-arrive]").or_else(|| find("main header h1"));
        let start: HtmlElement = start.unwrap_or(main).unchecked_into();
        if start.tab_index() < 0 {
            start.set_tab_index(-1);
        }
        focus(&start);
    });
}

/// Enters a page again that was still empty when it was entered.
pub fn enter_page_again() {
    if document().active_element() == find("main") {
        enter_page();
    }
}
