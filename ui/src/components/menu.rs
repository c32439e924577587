//! A button that opens a short list of actions.

use leptos::{
    ev::{FocusEvent, KeyboardEvent},
    html,
    prelude::*,
};
use wasm_bindgen::JsCast;
use web_sys::Node;

use super::{Icon, focus};

#[component]
pub fn Menu(
    #[prop(into)] label: Signal<String>,
    test: &'static str,
    children: ChildrenFn,
) -> impl IntoView {
    let open = RwSignal::new(false);
    let (whole, button) = (NodeRef::<html::Div>::new(), NodeRef::<html::Button>::new());
    let focus_button = move || {
        if let Some(Some(button)) = button.try_get_untracked() {
            focus(&button);
        }
    };
    let close = move || {
        focus_button();
        open.try_set(false);
    };
    let left = move |event: FocusEvent| {
        let next = event.related_target().map(JsCast::unchecked_into::<Node>);
        if let Some(Some(whole)) = whole.try_get_untracked()
            && !whole.contains(next.as_ref())
            && open.get_untracked()
        {
            open.set(false);
        }
    };
    let items = move || {
        let list = NodeRef::<html::Div>::new();
        Effect::new(move || {
            if let Some(first) = list.get().and_then(|list| list.first_element_child()) {
                focus(first.unchecked_ref());
            }
        });
        let on_key = move |key: KeyboardEvent| {
            let (Some(list), Some(item)) = (list.get_untracked(), document().active_element())
            else {
                return;
            };
            let next = match key.key().as_str() {
                "ArrowDown" => item.next_element_sibling().or(list.first_element_child()),
                "ArrowUp" => item
                    .previous_element_sibling()
                    .or(list.last_element_child()),
                "Escape" => return close(),
                _ => return,
            };
            key.prevent_default();
            next.inspect(|next| focus(next.unchecked_ref()));
        };
        view! {
            <div
                role="menu"
                aria-label=label
                node_ref=list
                on:keydown=on_key
                // Before the item acts, so that a dialog that it opens gives the focus back there.
                on:click:capture=move |_| focus_button()
                on:click=move |_| close()
            >
                {children()}
            </div>
        }
    };
    view! {
        // On a Mac a press gives a button no focus, which would look like leaving the menu.
        <div
            class="menu"
            node_ref=whole
            on:focusout=left
            on:mousedown=|press| press.prevent_default()
        >
            <button
                type="button"
                class="quiet square"
                data-test=test
                title=label
                aria-label=label
                aria-haspopup="menu"
                aria-expanded=move || open.get().to_string()
                node_ref=button
                on:click=move |_| if open.get_untracked() { close() } else { open.set(true) }
            >
                {Icon::More.view()}
            </button>
            <Show when=move || open.get()>{items()}</Show>
        </div>
    }
}

#[component]
pub fn MenuItem(
    label: String,
    test: &'static str,
    #[prop(optional)] class: &'static str,
    on_press: impl Fn() + 'static,
) -> impl IntoView {
    view! {
        <button
            type="button"
            role="menuitem"
            tabindex="-1"
            class=class
            data-test=test
            on:click=move |_| on_press()
        >
            {label}
        </button>
    }
}
