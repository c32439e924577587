//! Finding text in all of the diffs, also those that are not drawn.

use convene_protocol::{MAX_DIFF_HITS, command::RunFind};
use leptos::{ev::KeyboardEvent, prelude::*};

use super::reading::Reading;
use crate::{bridge::call, components::Ime};

#[component]
pub fn Find(reading: Reading) -> impl IntoView {
    let query = RwSignal::new(String::new());
    let at = RwSignal::new(0);
    let ime = Ime::default();
    let found = LocalResource::new(move || {
        let (shown, query) = (reading.identity.get(), query.get());
        async move {
            match shown.filter(|_| !query.is_empty()) {
                Some(shown) => {
                    call(RunFind {
                        run: shown.run,
                        scope: shown.scope,
                        query,
                    })
                    .await
                }
                None => Ok(Vec::new()),
            }
        }
    });
    let hits = Memo::new(move |_| found.get().and_then(Result::ok).unwrap_or_default());
    let go = move |to: usize| {
        at.set(to);
        reading.is_on_the_way.set_value(true);
        reading.wanted.set(hits.read_untracked().get(to).cloned());
    };
    Effect::new(move || {
        if let Some(Err(error)) = found.get() {
            reading.error.set(Some(error));
        }
    });
    // An answer that changes nothing leaves the user where they have moved on to.
    Effect::watch(move || hits.get(), move |_, _, _| go(0), false);
    let on_key = move |key: KeyboardEvent| match (key.key().as_str(), hits.read().len()) {
        ("Enter", count @ 1..) if !ime.owns(&key) => {
            go((at.get() + if key.shift_key() { count - 1 } else { 1 }) % count)
        }
        ("Escape", _) if !ime.owns(&key) => query.set(String::new()),
        _ => {}
    };
    let place = move || match hits.read().len() {
        _ if query.read().is_empty() => String::new(),
        0 => "0".to_owned(),
        MAX_DIFF_HITS => format!("{}/{MAX_DIFF_HITS}+", at.get() + 1),
        count => format!("{}/{count}", at.get() + 1),
    };
    view! {
        <small class="whole" role="status" data-test="found">{place}</small>
        <input
            name="find"
            class="find"
            spellcheck="false"
            autocomplete="off"
            aria-label=t!("changes.find")
            placeholder=t!("changes.find")
            title=t!("changes.find_hint")
            bind:value=query
            on:keydown=on_key
            on:compositionend=move |_| ime.composition_ended()
        />
    }
}
