//! Keeps the keyboard's place when the control that has the focus goes away.

use leptos::{ev, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::observe::{ObserverGuard, controls_of};
use crate::components::focus;

const COMPOSER: &str = "main [name=message]";
const TAB: &str = "main [role=tab][aria-selected=true]";
const LOG: &str = "main .log-frame > .scroll";

struct SavedFocus {
    control: HtmlElement,
    /// Where the focus goes after it: to the first of these that is shown.
    heirs: [&'static str; 3],
    _observing: ObserverGuard,
}

fn first(selector: &str) -> Option<HtmlElement> {
    document().query_selector(selector).ok()??.dyn_into().ok()
}

fn around(element: &Element, selector: &str) -> Option<Element> {
    element.closest(selector).ok()?
}

fn is_shown(element: &HtmlElement) -> bool {
    element.offset_parent().is_some()
}

impl SavedFocus {
    /// What should have the focus now, if it has been lost.
    fn successor(&self) -> Option<HtmlElement> {
        let active = document().active_element()?;
        if active.tag_name() != "BODY" || first("dialog[open]").is_some() {
            return None;
        }
        if !is_shown(&self.control) {
            return self.heirs.into_iter().filter_map(first).find(is_shown);
        }
        // A button is disabled while its work runs, and is back if that fails.
        (!self.control.has_attribute("disabled")).then(|| self.control.clone())
    }
}

/// Keeps the focus from being lost, for as long as the calling view lives.
pub fn keep_focus() {
    let held = StoredValue::new_local(None::<SavedFocus>);
    let restore = move || {
        if let Some(Some(next)) = held.try_with_value(|held| held.as_ref()?.successor()) {
            focus(&next);
        }
    };
    let entered = window_event_listener(ev::focusin, move |event| {
        let Some(control) = event
            .target()
            .and_then(|it| it.dyn_into::<HtmlElement>().ok())
        else {
            return;
        };
        // A dialog gives the focus back to what opened it.
        if around(&control, "dialog").is_some() {
            return;
        }
        // The composer never goes, so typing pays nothing for this.
        let page = around(&control, "main").filter(|_| around(&control, COMPOSER).is_none());
        let heirs = match around(&control, "aside") {
            Some(_) => [TAB, COMPOSER, LOG],
            None => [COMPOSER, TAB, LOG],
        };
        // The browser takes the focus from a hidden control only as it draws the next frame.
        let changed = move || request_animation_frame(move || request_animation_frame(restore));
        held.set_value(page.map(|page| SavedFocus {
            control,
            heirs,
            _observing: controls_of(&page, changed),
        }));
    });
    // A press on plain text leaves the focus nowhere on purpose.
    let pressed = window_event_listener(ev::mousedown, move |_| held.set_value(None));
    on_cleanup(move || {
        entered.remove();
        pressed.remove();
    });
}
