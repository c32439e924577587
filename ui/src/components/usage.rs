//! What model calls have used.

use convene_protocol::Usage;
use leptos::prelude::*;

use crate::{format, status::Tone};

/// Tokens and money in a few words, or nothing before the first call.
#[component]
pub fn Spent(#[prop(into)] usage: Signal<Usage>) -> impl IntoView {
    move || {
        let usage = usage.get();
        format::spent(usage, None).map(|text| {
            view! {
                <small class="clip" data-test="spent" title=format::breakdown(usage)>{text}</small>
            }
        })
    }
}

pub fn breakdown(usage: Usage) -> impl IntoView {
    (usage.total() > 0)
        .then(|| view! { <small data-test="breakdown">{format::breakdown(usage)}</small> })
}

/// A bar that only decorates: whatever holds one gives the figures in words.
pub fn meter(used: u64, limit: u64) -> impl IntoView {
    let percent = format::percent(used, limit).min(100);
    let tone = if percent < 80 { Tone::Live } else { Tone::Warn };
    view! {
        <span class="meter" aria-hidden="true">
            <i class=tone.class() style:width=format!("{percent}%") />
        </span>
    }
}
