//! Text that can be put on the clipboard.

use std::time::Duration;

use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::prelude::*;

use super::Icon;

/// How long the button says that it has copied.
const SHOWN: Duration = Duration::from_secs(2);

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["navigator", "clipboard"], js_name = writeText)]
    async fn write_text(text: &str) -> Result<JsValue, JsValue>;
}

/// `children` shows `text`, under a button that copies it.
#[component]
pub fn Copyable(text: String, children: Children) -> impl IntoView {
    view! { <div class="copyable">{children()} <CopyButton text /></div> }
}

#[component]
pub fn CopyButton(text: String) -> impl IntoView {
    let copied = RwSignal::new(None);
    let copy = move |_| {
        let text = text.clone();
        spawn_local(async move {
            let worked = write_text(&text).await.is_ok();
            copied.try_set(Some(worked));
            if worked {
                set_timeout(move || _ = copied.try_set(None), SHOWN);
            }
        });
    };
    let icon = move || match copied.get() {
        None => Icon::Copy.view(),
        Some(true) => Icon::Check.view(),
        Some(false) => Icon::Alert.view(),
    };
    let outcome = move || {
        copied.get().map(|worked| {
            if worked {
                t!("chat.copied")
            } else {
                t!("chat.not_copied")
            }
        })
    };
    view! {
        <span class="copy">
            <small aria-live="polite" data-test="copied">{outcome}</small>
            <button type="button" data-test="copy" title=t!("chat.copy") aria-label=t!("chat.copy") on:click=copy>
                {icon}
            </button>
        </span>
    }
}
