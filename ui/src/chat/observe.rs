//! The browser's observers, each for as long as the view that made it lives.

use js_sys::{Array, JSON, Reflect};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::Element;

type Handler = Closure<dyn Fn(Array)>;

#[wasm_bindgen]
extern "C" {
    /// What the three kinds have in common.
    type Observer;
    #[wasm_bindgen(method)]
    fn observe(this: &Observer, element: &Element, options: &JsValue);
    #[wasm_bindgen(method)]
    fn disconnect(this: &Observer);

    #[wasm_bindgen(extends = Observer)]
    type ResizeObserver;
    #[wasm_bindgen(constructor)]
    fn new(handler: &Handler) -> ResizeObserver;

    #[wasm_bindgen(extends = Observer)]
    type IntersectionObserver;
    #[wasm_bindgen(constructor)]
    fn new(handler: &Handler, options: &JsValue) -> IntersectionObserver;

    #[wasm_bindgen(extends = Observer)]
    type MutationObserver;
    #[wasm_bindgen(constructor)]
    fn new(handler: &Handler) -> MutationObserver;
}

/// An observer that observes until it is dropped.
pub struct ObserverGuard {
    observer: Observer,
    _handler: Handler,
}

impl ObserverGuard {
    fn new<O: Into<Observer>>(
        make: impl FnOnce(&Handler) -> O,
        elements: &[&Element],
        options: &JsValue,
        handler: impl Fn(Array) + 'static,
    ) -> Self {
        let handler = Handler::new(handler);
        let observer = make(&handler).into();
        for element in elements {
            observer.observe(element, options);
        }
        Self {
            observer,
            _handler: handler,
        }
    }
}

impl Drop for ObserverGuard {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}

/// `handler` runs after layout, so measuring in it costs none.
pub fn on_resize(elements: &[&Element], handler: impl Fn() + 'static) {
    let observing = ObserverGuard::new(
        ResizeObserver::new,
        elements,
        &JsValue::UNDEFINED,
        move |_| handler(),
    );
    StoredValue::new_local(observing);
}

/// `handler` is told whether any of `element` can be seen.
pub fn on_sight(element: &Element, handler: impl Fn(bool) + 'static) {
    on_intersection(element, &JsValue::UNDEFINED, handler);
}

/// `handler` is told whether `element` is within a screen or so of what `scroller` shows.
pub fn on_approach(element: &Element, scroller: &Element, handler: impl Fn(bool) + 'static) {
    let options = JSON::parse(r#"{"rootMargin": "1000px 0px"}"#).expect("the options are JSON");
    Reflect::set(&options, &"root".into(), scroller).expect("they are an object");
    on_intersection(element, &options, handler);
}

fn on_intersection(element: &Element, options: &JsValue, handler: impl Fn(bool) + 'static) {
    let latest = move |entries: Array| {
        let seen = Reflect::get(&entries.at(-1), &"isIntersecting".into());
        handler(seen.is_ok_and(|seen| seen.is_truthy()));
    };
    let observing = ObserverGuard::new(
        |handler| IntersectionObserver::new(handler, options),
        &[element],
        &JsValue::UNDEFINED,
        latest,
    );
    StoredValue::new_local(observing);
}

/// `handler` runs when an element within `root` comes, goes, or is disabled or hidden.
pub fn controls_of(root: &Element, handler: impl Fn() + 'static) -> ObserverGuard {
    const OPTIONS: &str = r#"{"subtree": true, "childList": true, "attributeFilter": ["disabled", "hidden", "open"]}"#;
    let options = JSON::parse(OPTIONS).expect("the options are JSON");
    ObserverGuard::new(MutationObserver::new, &[root], &options, move |_| handler())
}
