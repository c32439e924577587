//! A table of names and values, such as variables or headers.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU32, Ordering},
};

use leptos::prelude::*;

use super::{Button, Icon, IconButton};
use crate::format;

#[derive(Clone)]
struct Pair {
    key: u32,
    name: ArcRwSignal<String>,
    value: ArcRwSignal<String>,
}

impl Pair {
    fn new((name, value): (String, String)) -> Self {
        static KEYS: AtomicU32 = AtomicU32::new(0);
        Self {
            key: KEYS.fetch_add(1, Ordering::Relaxed),
            name: ArcRwSignal::new(name),
            value: ArcRwSignal::new(value),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Pairs(RwSignal<Vec<Pair>>);

impl Pairs {
    pub fn load(self, pairs: BTreeMap<String, String>) {
        self.0.set(pairs.into_iter().map(Pair::new).collect());
    }

    pub fn read(self) -> BTreeMap<String, String> {
        let named = |pair: &Pair| Some((format::filled(&pair.name.read())?, pair.value.get()));
        self.0.read().iter().filter_map(named).collect()
    }
}

#[component]
pub fn PairTable(pairs: Pairs, add: String) -> impl IntoView {
    let rows = pairs.0;
    let input = |name: &'static str, label: String, text: ArcRwSignal<String>| {
        view! {
            <input
                name=name
                class="mono"
                aria-label=label.clone()
                placeholder=label
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                bind:value=RwSignal::from(text)
            />
        }
    };
    let row = move |Pair { key, name, value }| {
        view! {
            <div class="named-value">
                {input("pair_name", t!("common.name"), name)}
                {input("pair_value", t!("common.value"), value)}
                <IconButton
                    icon=Icon::Close
                    label=t!("common.remove")
                    test="remove-pair"
                    on_press=move || rows.write().retain(|pair| pair.key != key)
                />
            </div>
        }
    };
    view! {
        <div class="stack tight">
            <For each=move || rows.get() key=|pair| pair.key children=row />
            <div>
                <Button
                    label=add
                    test="add-pair"
                    class="small"
                    icon=Icon::Plus
                    on_press=move || rows.write().push(Pair::new(Default::default()))
                />
            </div>
        </div>
    }
}
