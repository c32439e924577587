//! The panel's edge, by which it is resized with the pointer or the arrow keys.

use leptos::{ev, html, prelude::*};

use crate::app::App;

/// In pixels. The style sheet leaves the chat its room in a window that is too narrow for the most.
const LEAST: i32 = 240;
const MOST: i32 = 720;
const STEP: i32 = 20;

#[component]
pub fn Edge(width: RwSignal<Option<u32>>) -> impl IntoView {
    let (app, edge) = (App::get(), NodeRef::<html::Div>::new());
    let now = move || {
        edge.get_untracked()
            .and_then(|it| it.parent_element())
            .map_or(LEAST, |it| it.client_width() + 1)
    };
    let resize = move |to: i32| width.set(Some(to.clamp(LEAST, MOST).unsigned_abs()));
    let keep = move || app.prefer(|preferences| preferences.panel_width = width.get_untracked());
    // The panel's right edge, while the left one is held.
    let right = StoredValue::new(None);
    let moved = window_event_listener(ev::mousemove, move |pointer| {
        if let Some(right) = right.get_value() {
            resize(right - pointer.client_x());
        }
    });
    let released = window_event_listener(ev::mouseup, move |_| {
        if right.write_value().take().is_some() {
            keep();
        }
    });
    on_cleanup(move || {
        moved.remove();
        released.remove();
    });
    let on_key = move |key: ev::KeyboardEvent| {
        match key.key().as_str() {
            "ArrowLeft" => resize(now() + STEP),
            "ArrowRight" => resize(now() - STEP),
            _ => return,
        }
        keep();
    };
    view! {
        <div
            class="edge"
            role="separator"
            tabindex="0"
            data-test="panel-edge"
            aria-orientation="vertical"
            aria-label=t!("runs.resize_panel")
            aria-valuemin=LEAST
            aria-valuemax=MOST
            aria-valuenow=move || width.get().unwrap_or_else(|| edge.get().map_or(LEAST, |_| now()).unsigned_abs())
            node_ref=edge
            on:mousedown=move |press| {
                press.prevent_default();
                right.set_value(Some(press.client_x() + now()));
            }
            on:keydown=on_key
        />
    }
}
