//! Views whose identity follows a key, so that focus, folds and typing survive updates.

use std::{collections::HashMap, hash::Hash};

use leptos::prelude::*;

/// Draws new elements when the key changes, and only then.
pub fn afresh<K, V>(
    key: impl Fn() -> K + Send + 'static,
    draw: impl Fn(K) -> V + Clone + Send + 'static,
) -> impl IntoView
where
    K: Clone + Eq + Hash + Send + 'static,
    V: IntoView + 'static,
{
    view! { <For each=move || [key()] key=K::clone children=move |key| untrack(|| draw(key)) /> }
}

/// Draws each item once, with a memo that follows that item's later values.
pub fn each<T, K, V>(
    items: Memo<Vec<T>>,
    key: fn(&T) -> K,
    draw: impl Fn(Memo<T>) -> V + Clone + Send + 'static,
) -> impl IntoView
where
    T: Clone + PartialEq + Send + Sync + 'static,
    K: Eq + Hash + Send + Sync + 'static,
    V: IntoView + 'static,
{
    // Without this each row would search the list, at every change.
    let places = Memo::new(move |_| {
        items
            .read()
            .iter()
            .map(key)
            .zip(0..)
            .collect::<HashMap<K, usize>>()
    });
    let row = move |first: T| {
        let id = key(&first);
        let item = Memo::new(move |last: Option<&T>| {
            let place = places.read().get(&id).copied();
            let items = items.read();
            let current = place.and_then(|place| items.get(place));
            // A row can be read once more between its item's going and its own.
            current.or(last).unwrap_or(&first).clone()
        });
        untrack(|| draw(item))
    };
    view! { <For each=move || items.get() key=key children=row /> }
}
