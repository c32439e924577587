use leptos::{ev::MouseEvent, prelude::*};

use super::Icon;
use crate::app::App;

/// Passes over the second click of a double one, which may land on whatever the first brought up.
pub fn once(on_press: impl Fn()) -> impl Fn(MouseEvent) {
    move |click| {
        if click.detail() <= 1 {
            on_press();
        }
    }
}

#[component]
pub fn Button(
    label: String,
    /// Its `data-test`.
    test: &'static str,
    #[prop(optional)] class: &'static str,
    #[prop(optional)] icon: Option<Icon>,
    #[prop(optional, into)] disabled: Signal<bool>,
    on_press: impl Fn() + 'static,
) -> impl IntoView {
    view! {
        <button
            type="button"
            class=class
            data-test=test
            disabled=move || disabled.get()
            on:click=once(on_press)
        >
            {icon.map(Icon::view)}
            {label}
        </button>
    }
}

#[component]
pub fn IconButton(
    icon: Icon,
    label: String,
    test: &'static str,
    #[prop(optional, into)] disabled: Signal<bool>,
    on_press: impl Fn() + 'static,
) -> impl IntoView {
    view! {
        <button
            type="button"
            class="quiet square"
            data-test=test
            title=label.clone()
            aria-label=label
            disabled=move || disabled.get()
            on:click=move |_| on_press()
        >
            {icon.view()}
        </button>
    }
}

/// Content that is drawn only while it is open.
#[component]
pub fn Fold(
    #[prop(into)] summary: ViewFn,
    test: &'static str,
    /// A fold that is drawn again under the same id is as the user left it.
    #[prop(optional, into)]
    id: Option<String>,
    #[prop(optional)] open: bool,
    children: ChildrenFn,
) -> impl IntoView {
    let folds = App::get().folds;
    let left = id
        .as_ref()
        .and_then(|id| folds.read_value().get(id).copied());
    let open = RwSignal::new(left.unwrap_or(open));
    let toggle = move |_| {
        open.update(|open| *open = !*open);
        if let Some(id) = &id {
            folds.write_value().insert(id.clone(), open.get_untracked());
        }
    };
    view! {
        <div class="fold">
            <button
                type="button"
                class="summary"
                data-test=test
                aria-expanded=move || open.get().to_string()
                on:click=toggle
            >
                {summary.run()}
            </button>
            {move || open.get().then(|| view! { <div class="folded">{children()}</div> })}
        </div>
    }
}
