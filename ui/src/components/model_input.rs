//! A field for a model's name, with a list that narrows as the user types.

use std::sync::atomic::{AtomicU32, Ordering};

use leptos::{ev::KeyboardEvent, prelude::*};

use super::Ime;

/// Any name can be typed, since not every server lists all that it has.
#[component]
pub fn ModelInput(
    name: &'static str,
    label: String,
    value: RwSignal<String>,
    #[prop(into)] models: Signal<Vec<String>>,
    #[prop(optional, into)] placeholder: Option<String>,
) -> impl IntoView {
    static LISTS: AtomicU32 = AtomicU32::new(0);
    let list = StoredValue::new(format!("models-{}", LISTS.fetch_add(1, Ordering::Relaxed)));
    let option_id = move |at: usize| format!("{}-{at}", list.read_value());
    // `None` while the list is closed.
    let query = RwSignal::new(None::<String>);
    let active = RwSignal::new(None::<usize>);
    let found = Memo::new(move |_| {
        let found = query
            .read()
            .as_deref()
            .map(|query| matching(&models.read(), query));
        found.unwrap_or_default()
    });
    let show = move |words: Option<String>| {
        query.set(words);
        active.set(None);
    };
    let pick = move |model: String| {
        value.set(model);
        show(None);
    };
    let ime = Ime::default();
    let on_key = move |key: KeyboardEvent| {
        let count = found.read().len();
        match (key.key().as_str(), active.get()) {
            _ if ime.owns(&key) => return,
            ("ArrowDown" | "ArrowUp", _) if count == 0 => show(Some(String::new())),
            ("ArrowDown", at) => active.set(Some(at.map_or(0, |at| (at + 1) % count))),
            ("ArrowUp", at) => active.set(Some((at.unwrap_or(0) + count - 1) % count)),
            ("Enter", at) if count > 0 => {
                let chosen = found.read().get(at.unwrap_or(0)).cloned();
                chosen.into_iter().for_each(pick);
            }
            ("Escape", _) if count > 0 => show(None),
            _ => return,
        }
        key.prevent_default();
        key.stop_propagation();
    };
    Effect::new(move || {
        let option = active
            .get()
            .and_then(|at| document().get_element_by_id(&option_id(at)));
        if let Some(option) = option {
            option.scroll_into_view_with_bool(false);
        }
    });
    let option = move |(at, model): (usize, String)| {
        let picked = model.clone();
        view! {
            <div
                role="option"
                id=option_id(at)
                data-test="model-option"
                aria-selected=move || (active.get() == Some(at)).to_string()
                on:click=move |click| {
                    // A label around the field would pass the click on to it.
                    click.prevent_default();
                    pick(picked.clone());
                }
            >
                {model}
            </div>
        }
    };
    let is_open = move || !found.read().is_empty();
    let label = StoredValue::new(label);
    view! {
        <div class="model-input">
            <input
                name=name
                class="mono"
                role="combobox"
                aria-label=label.get_value()
                aria-autocomplete="list"
                aria-expanded=move || is_open().to_string()
                aria-controls=move || is_open().then(|| list.get_value())
                aria-activedescendant=move || active.get().map(option_id)
                placeholder=placeholder.unwrap_or_else(|| t!("agents.model_placeholder"))
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                bind:value=value
                on:input=move |event| {
                    let typed = event_target_value(&event);
                    let is_whole = models.read().contains(&typed);
                    show((!is_whole).then_some(typed));
                }
                on:click=move |_| show((!is_open()).then(String::new))
                on:blur=move |_| show(None)
                on:keydown=on_key
                on:compositionend=move |_| ime.composition_ended()
            />
            <Show when=is_open>
                // Pressing on the list leaves the focus in the field.
                <div
                    class="card completions mono"
                    role="listbox"
                    id=list.get_value()
                    aria-label=label.get_value()
                    tabindex="-1"
                    on:mousedown=|press| press.prevent_default()
                >
                    {move || found.get().into_iter().enumerate().map(option).collect_view()}
                </div>
            </Show>
        </div>
    }
}

/// Those that hold each word of the query, in any order and case.
fn matching(models: &[String], query: &str) -> Vec<String> {
    let query = query.to_lowercase();
    let holds_all = |model: &&String| {
        let model = model.to_lowercase();
        query.split_whitespace().all(|word| model.contains(word))
    };
    models.iter().filter(holds_all).cloned().collect()
}
