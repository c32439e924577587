//! The scrolling list of messages, which follows its end until the user leaves it.

use std::collections::HashSet;

use convene_protocol::MessageBody;
use leptos::{
    ev::{MouseEvent, WheelEvent},
    html,
    prelude::*,
};
use wasm_bindgen::prelude::*;
use web_sys::{Element, ResizeObserver};

use super::{
    Chat,
    message::{StoredMessage, is_blank, leads_to},
    prompts::Prompts,
    roundtable::{Adoption, Round, round_of},
    thread::{ThreadDialog, Threaded, root_of},
};
use crate::{
    components::{Button, Icon, Problem},
    operation::Operation,
};

/// Within this many pixels of the end, the user is at the end.
const NEAR: i32 = 24;

/// How far the log is scrolled, and how far it can be.
#[derive(Clone, Copy, Default)]
struct Position {
    top: i32,
    end: i32,
}

impl Position {
    fn of(scroller: &Element) -> Self {
        Self {
            top: scroller.scroll_top(),
            end: scroller.scroll_height() - scroller.client_height(),
        }
    }
}

fn distance_to_end(scroller: &Element) -> i32 {
    let Position { top, end } = Position::of(scroller);
    end - top
}

/// `children` is shown while the chat is empty.
#[component]
pub fn Log(chat: Chat, children: ChildrenFn) -> impl IntoView {
    let (scroller, content) = (NodeRef::<html::Div>::new(), NodeRef::<html::Div>::new());
    let following = chat.following;
    let last = StoredValue::new(Position::default());
    // The distance to the end that earlier messages must leave as it is.
    let anchor = StoredValue::new(None);

    let settle = move || {
        let Some(scroller) = scroller.get_untracked() else {
            return;
        };
        let anchor = anchor.write_value().take();
        if let Some(distance) = anchor.or(following.get_untracked().then_some(0)) {
            scroller.set_scroll_top(Position::of(&scroller).end - distance);
        } else if distance_to_end(&scroller) <= 1 {
            following.set(true);
        }
        last.set_value(Position::of(&scroller));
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
        let (before, now) = (last.get_value(), Position::of(&scroller));
        last.write_value().top = now.top;
        // Content that shrinks moves the view up too, and that is not the user leaving.
        let went_up = now.top < before.top && now.end == before.end;
        let distance = distance_to_end(&scroller);
        if went_up && distance > 1 {
            following.set(false);
        } else if now.top > before.top && distance <= NEAR && !following.get_untracked() {
            following.set(true);
        }
    };
    // While text streams the size is seldom still, so the wheel is taken at its word.
    let on_wheel = move |wheel: WheelEvent| {
        if wheel.delta_y() < 0.0 && last.get_value().top > 0 {
            following.set(false);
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
        // A round is drawn whole, in the place of its first view.
        let mut rounds = HashSet::new();
        messages
            .iter()
            .flatten()
            .filter(|message| !is_blank(message))
            .filter(|message| round_of(message).is_none_or(|round| rounds.insert(round)))
            .map(|message| message.seq)
            .collect::<Vec<_>>()
    });
    let message = move |seq| {
        let messages = chat.messages.read_untracked();
        let messages = messages.as_ref()?;
        let at = messages.iter().position(|message| message.seq == seq)?;
        let message = messages[at].clone();
        let joined = messages[..at]
            .last()
            .is_some_and(|before| leads_to(before, &message));
        let root = root_of(&message);
        Some(match message.body {
            MessageBody::View { round, .. } => {
                view! { <Round chat run=message.run round /> }.into_any()
            }
            MessageBody::Notice { .. } => {
                view! { <StoredMessage chat message joined /> }.into_any()
            }
            _ => view! {
                <Threaded chat seq root><StoredMessage chat message joined /></Threaded>
            }
            .into_any(),
        })
    };

    view! {
        <div class="log-frame">
            <div
                class="scroll"
                node_ref=scroller
                data-test="log"
                on:scroll=on_scroll
                on:wheel=on_wheel
                on:click=on_click
            >
                <div class="log" node_ref=content>
                    <Show when=move || chat.has_earlier.get()>
                        <Button
                            label=t!("chat.earlier")
                            test="earlier"
                            class="small centred"
                            disabled=paging.busy
                            on_press=page_back
                        />
                        <Problem error=paging.error />
                    </Show>
                    <Show when=move || chat.messages.read().as_ref().is_some_and(Vec::is_empty)>
                        <div class="opening" data-test="empty-chat">{children()}</div>
                    </Show>
                    <div class="messages" role="log" aria-label=t!("chat.messages")>
                        <For each=move || seqs.get() key=|seq| *seq children=message />
                    </div>
                    {chat.live.view(chat)}
                    <Adoption chat />
                    <Prompts chat />
                    <Problem error=chat.error />
                </div>
            </div>
            <Show when=move || !following.get()>
                <Button
                    label=t!("chat.latest")
                    test="latest"
                    class="latest small"
                    icon=Icon::Down
                    on_press=move || following.set(true)
                />
            </Show>
            <ThreadDialog chat />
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
