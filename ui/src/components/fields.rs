//! Labelled form fields. Each is bound to a signal, which a failed save leaves as it is.

use leptos::prelude::*;
use strum::IntoEnumIterator;

use crate::{app::App, operation::Operation, words::named};

#[component]
pub fn Field(
    label: String,
    #[prop(optional_no_strip)] hint: Option<String>,
    children: Children,
) -> impl IntoView {
    view! {
        <label class="field">
            <span class="label">{label}</span>
            {children()}
            {hint.map(|hint| view! { <small>{hint}</small> })}
        </label>
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum TextKind {
    #[default]
    Words,
    /// A path, address or command: no spelling help, which would change it.
    Code,
    Number,
    Secret,
}

#[component]
pub fn TextField(
    name: &'static str,
    label: String,
    value: RwSignal<String>,
    #[prop(optional)] hint: Option<String>,
    #[prop(optional, into)] placeholder: Signal<String>,
    #[prop(optional)] kind: TextKind,
) -> impl IntoView {
    view! {
        <Field label hint>
            <input
                name=name
                type=if kind == TextKind::Secret { "password" } else { "text" }
                inputmode=(kind == TextKind::Number).then_some("numeric")
                class:mono=kind == TextKind::Code
                placeholder=move || placeholder.get()
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                bind:value=value
            />
        </Field>
    }
}

#[component]
pub fn TextArea(
    name: &'static str,
    label: String,
    value: RwSignal<String>,
    #[prop(optional)] hint: Option<String>,
    #[prop(optional, into)] placeholder: Signal<String>,
    #[prop(optional)] kind: TextKind,
    #[prop(default = 2)] rows: usize,
) -> impl IntoView {
    view! {
        <Field label hint>
            <textarea
                name=name
                rows=move || value.read().split('\n').count().clamp(rows, 14)
                class:mono=kind == TextKind::Code
                placeholder=move || placeholder.get()
                autocapitalize="off"
                spellcheck="false"
                bind:value=value
            />
        </Field>
    }
}

#[component]
pub fn Switch(
    name: &'static str,
    label: String,
    hint: String,
    value: RwSignal<bool>,
) -> impl IntoView {
    view! {
        <label class="switch">
            <input type="checkbox" name=name bind:checked=value />
            <span>{label} <small>{hint}</small></span>
        </label>
    }
}

/// A card whose checkbox says whether `item` is in `list`.
#[component]
pub fn Tick<T>(
    name: &'static str,
    item: T,
    list: RwSignal<Vec<T>>,
    children: Children,
) -> impl IntoView
where
    T: Clone + PartialEq + ToString + Send + Sync + 'static,
{
    let value = item.to_string();
    let item = StoredValue::new(item);
    let toggle = move |event| {
        let mut list = list.write();
        list.retain(|other| *other != *item.read_value());
        if event_target_checked(&event) {
            list.push(item.get_value());
        }
    };
    view! {
        <label class="card row loose">
            <input
                type="checkbox"
                name=name
                value=value
                prop:checked=move || list.read().contains(&item.read_value())
                on:change=toggle
            />
            <span class="grow lines">{children()}</span>
        </label>
    }
}

/// A value and its label.
pub type Choice = (String, String);

#[component]
pub fn Select(
    name: &'static str,
    /// For one that no [`Field`] labels.
    #[prop(optional)]
    label: Option<String>,
    choices: impl Fn() -> Vec<Choice> + Send + Sync + 'static,
    chosen: impl Fn() -> String + Send + Sync + 'static,
    on_choose: impl Fn(String) + 'static,
) -> impl IntoView {
    let state = Memo::new(move |_| (choices(), chosen()));
    let options = move || {
        let (choices, chosen) = state.get();
        let option = |(value, label): Choice| {
            let selected = value == chosen;
            view! { <option value=value prop:selected=selected>{label}</option> }
        };
        choices.into_iter().map(option).collect_view()
    };
    view! {
        <select
            name=name
            aria-label=label
            on:change=move |event| on_choose(event_target_value(&event))
        >
            {options}
        </select>
    }
}

/// Chooses among an enum's variants, which are worded under `prefix`.
#[component]
pub fn VariantSelect<T>(
    name: &'static str,
    prefix: &'static str,
    value: RwSignal<T>,
) -> impl IntoView
where
    T: IntoEnumIterator + Into<&'static str> + Copy + Send + Sync + 'static,
{
    view! {
        <Select
            name
            choices=move || T::iter().map(|variant| choice(prefix, variant)).collect()
            chosen=move || value.get().into().to_owned()
            on_choose=move |id| variant(&id).into_iter().for_each(|variant| value.set(variant))
        />
    }
}

pub fn choice(prefix: &str, variant: impl Into<&'static str>) -> Choice {
    let id = variant.into();
    (id.to_owned(), named(prefix, id))
}

pub fn variant<T: IntoEnumIterator + Into<&'static str> + Copy>(id: &str) -> Option<T> {
    T::iter().find(|&variant| variant.into() == id)
}

/// Set while a form beneath it has changes that are not saved.
#[derive(Clone, Copy)]
pub struct Unsaved(pub RwSignal<bool>);

impl Unsaved {
    /// Has the app ask before the calling page is left with such changes.
    pub fn guard_page() {
        provide_context(Self(App::get().unsaved));
    }

    /// The nearest one, or else one that nobody heeds.
    pub fn get() -> Self {
        use_context().unwrap_or_else(|| Self(RwSignal::default()))
    }

    pub fn set(self, is_unsaved: bool) {
        if self.0.try_get_untracked() == Some(!is_unsaved) {
            self.0.set(is_unsaved);
        }
    }
}

/// A form that Enter submits. An edit clears the error of its last `operation`.
#[component]
pub fn Form(
    test: &'static str,
    operation: Operation,
    on_submit: impl Fn() + 'static,
    children: Children,
) -> impl IntoView {
    let unsaved = Unsaved::get();
    Effect::new(move || {
        if operation.error.read().is_some() {
            unsaved.set(true);
        }
    });
    let edited = move |event: web_sys::Event| {
        operation.error.set(None);
        unsaved.set(true);
        // A dialog's form can lie inside a page's.
        event.stop_propagation();
    };
    view! {
        <form
            class="form"
            data-test=test
            on:input=edited
            on:submit=move |event| {
                event.prevent_default();
                event.stop_propagation();
                unsaved.set(false);
                on_submit();
            }
        >
            {children()}
        </form>
    }
}

#[component]
pub fn Submit(
    label: String,
    test: &'static str,
    #[prop(into)] disabled: Signal<bool>,
) -> impl IntoView {
    view! {
        <button type="submit" class="primary" data-test=test disabled=move || disabled.get()>
            {label}
        </button>
    }
}

#[component]
pub fn Section(
    title: String,
    #[prop(optional)] hint: Option<String>,
    children: Children,
) -> impl IntoView {
    view! {
        <section class="section">
            <div>
                <h2>{title}</h2>
                {hint.map(|hint| view! { <small>{hint}</small> })}
            </div>
            {children()}
        </section>
    }
}
