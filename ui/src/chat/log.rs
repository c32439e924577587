//! The scrolling list of messages, which follows its end until the user leaves it.

use leptos::{ev::MouseEvent, html, prelude::*};
use wasm_bindgen::prelude::*;
use web_sys::{Element, ResizeObserver};

use super::{Chat, message::StoredMessage, prompts::Prompts};
use crate::{
    components::{Button, Icon, Problem},
    operation::Operation,
};

/// Within this many pixels of the end, the user is at the end.
const NEAR: i32 = 24;

fn distance_to_end(scroller: &Element) -> i32 {
    scroller.scroll_height() - scroller.client_height() - scroller.scroll_top()
}

/// `children` is shown while the chat is empty.
#[component]
pub fn Log(chat: Chat, children: ChildrenFn) -> impl IntoView {
    let (scroller, content) = (NodeRef::<html::Div>::new(), NodeRef::<html::Div>::new());
    let following = chat.following;
    let last_top = StoredValue::new(0);
    // The distance to the end that earlier messages must leave as it is.
    let anchor = StoredValue::new(None);

    let settle = move || {
        let Some(scroller) = scroller.get_untracked() else {
            return;
        };
        let anchor = anchor.write_value().take();
        if let Some(distance) = anchor.or(following.get_untracked().then_some(0)) {
            scroller.set_scroll_top(scroller.scroll_height() - scroller.client_height() - distance);
        } else if distance_to_end(&scroller) <= NEAR {
            following.set(true);
        }
        last_top.set_value(scroller.scroll_top());
    };
    Effect::new(move || {
        if let (Some(scroller), Some(content)) = (scroller.get(), content.get()) {
            on_resize(&[&scroller, &content], settle);
        }
    });
    Effect::new(move || {
        if following.get() {
            settle();
        }
    });

    let on_scroll = move |_| {
        let Some(Some(scroller)) = scroller.try_get_untracked() else {
            return;
        };
        let went_up = scroller.scroll_top() < last_top.get_value();
        last_top.set_value(scroller.scroll_top());
        let distance = distance_to_end(&scroller);
        if went_up && distance > 1 {
            following.set(false);
        } else if distance <= NEAR && !following.get_untracked() {
            following.set(true);
        }
    };
    // What the user unfolds should stay where they are looking.
    let on_click = move |click: MouseEvent| {
        if let Ok(Some(_)) = event_target::<Element>(&click).closest(".summary") {
            following.set(false);
        }
    };
    let paging = Operation::default();
    let page_back = move || {
        let earlier = chat.read_earlier();
        following.set(false);
        paging.run(async move {
            earlier.await?;
            // The new messages are not drawn until this task has ended.
            let scroller = scroller.try_get_untracked().flatten();
            anchor.try_set_value(scroller.map(|scroller| distance_to_end(&scroller)));
            Ok(())
        });
    };
    let seqs = Memo::new(move |_| {
        let messages = chat.messages.read();
        messages
            .iter()
            .flatten()
            .map(|message| message.seq)
            .collect::<Vec<_>>()
    });
    let message = move |seq| {
        let messages = chat.messages.read_untracked();
        let message = messages
            .iter()
            .flatten()
            .find(|message| message.seq == seq)?
            .clone();
        Some(view! { <StoredMessage chat message /> })
    };

    view! {
        <div class="log-frame">
            <div class="scroll" node_ref=scroller data-test="log" on:scroll=on_scroll on:click=on_click>
                <div class="log" node_ref=content>
                    <Show when=move || chat.has_earlier.get()>
                        <Button label=t!("chat.earlier") test="earlier" class="small centred" disabled=paging.busy on_press=page_back />
                        <Problem error=paging.error />
                    </Show>
                    <Show when=move || chat.messages.read().as_ref().is_some_and(Vec::is_empty)>
                        <div class="opening" data-test="empty-chat">{children()}</div>
                    </Show>
                    <div class="messages" role="log" aria-label=t!("chat.messages")>
                        <For each=move || seqs.get() key=|seq| *seq children=message />
                    </div>
                    {chat.live.view()}
                    <Prompts chat />
                    <Problem error=chat.error />
                </div>
            </div>
            <Show when=move || !following.get()>
                <Button label=t!("chat.latest") test="latest" class="latest small" icon=Icon::Down on_press=move || following.set(true) />
            </Show>
        </div>
    }
}

/// Calls `handler` when any of `elements` changes size, while the calling view lives.
fn on_resize(elements: &[&Element], handler: impl Fn() + 'static) {
    struct Observing {
        observer: ResizeObserver,
        _handler: Closure<dyn Fn()>,
    }

    impl Drop for Observing {
        fn drop(&mut self) {
            self.observer.disconnect();
        }
    }

    let handler = Closure::<dyn Fn()>::new(handler);
    match ResizeObserver::new(handler.as_ref().unchecked_ref()) {
        Ok(observer) => {
            elements
                .iter()
                .for_each(|element| observer.observe(element));
            StoredValue::new_local(Observing {
                observer,
                _handler: handler,
            });
        }
        Err(error) => leptos::logging::error!("cannot follow the log's size: {error:?}"),
    }
}
