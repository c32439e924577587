//! Parts of the browser's API that Leptos does not bring.

use js_sys::{Array, Function, Reflect};
use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use web_sys::{Document, Element, Node};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = DOMParser)]
    type Parser;
    #[wasm_bindgen(constructor, js_class = "DOMParser")]
    fn new() -> Parser;
    #[wasm_bindgen(method, js_name = parseFromString)]
    fn parse(this: &Parser, text: &str, kind: &str) -> Document;

    /// A window, a frame, a document or an element, by the members that are used here.
    type Any;
    #[wasm_bindgen(method, js_name = getSelection)]
    fn selection(this: &Any) -> Option<Selection>;
    #[wasm_bindgen(method, js_name = querySelectorAll)]
    fn select_all(this: &Any, selector: &str) -> JsValue;
    #[wasm_bindgen(method, getter, js_name = contentDocument)]
    fn content(this: &Any) -> Option<Document>;
    #[wasm_bindgen(method, getter, js_name = defaultView)]
    fn view(this: &Any) -> JsValue;
    #[wasm_bindgen(method, getter, js_name = adoptedStyleSheets)]
    fn sheets(this: &Any) -> Array;
    #[wasm_bindgen(method, js_name = replaceSync)]
    fn replace_rules(this: &Any, css: &str);

    type Selection;
    #[wasm_bindgen(method, getter, js_name = isCollapsed)]
    fn is_collapsed(this: &Selection) -> bool;
    #[wasm_bindgen(method, js_name = containsNode)]
    fn contains(this: &Selection, node: &Node, in_part: bool) -> bool;
}

/// Whether some of the element's text is selected.
pub fn is_selected(element: &Element) -> bool {
    let selection = window().unchecked_ref::<Any>().selection();
    selection.is_some_and(|it| !it.is_collapsed() && it.contains(element, true))
}

/// A document that runs and loads nothing.
pub fn parse_inert(html: &str) -> Document {
    Parser::new().parse(html, "text/html")
}

pub fn select_all(within: &Node, selector: &str) -> Vec<Element> {
    let found = Array::from(&within.unchecked_ref::<Any>().select_all(selector));
    found.iter().map(JsCast::unchecked_into).collect()
}

pub fn document_of(frame: &Element) -> Option<Document> {
    frame.unchecked_ref::<Any>().content()
}

/// Unlike a `<style>`, such a sheet needs no leave of the content security policy, and imports no other.
pub fn add_style_sheet(document: &Document, css: &str) -> Result<(), JsValue> {
    let document = document.unchecked_ref::<Any>();
    let class: Function = Reflect::get(&document.view(), &"CSSStyleSheet".into())?.unchecked_into();
    let sheet = Reflect::construct(&class, &Array::new())?;
    sheet.unchecked_ref::<Any>().replace_rules(css);
    document.sheets().push(&sheet);
    Ok(())
}
