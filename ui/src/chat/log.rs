//! The scrolling list of messages.

use std::collections::HashSet;

use convene_protocol::MessageBody;
use leptos::{
    ev::{KeyboardEvent, MouseEvent, WheelEvent},
    prelude::*,
};
use web_sys::Element;

use super::{
    Chat,
    focus::keep_focus,
    going_back::{GoBackDialog, Regenerate},
    grouping::{alike, is_blank, is_in_round, is_opinion},
    message::{StoredMessage, leads_to},
    opinions::Opinions,
    prompts::Prompts,
    roundtable::{Adoption, Round, round_of},
    scroll::Scroll,
    thread::{ThreadDialog, Threaded, root_of},
    turn::TurnDialog,
};
use crate::{
    components::{Button, Icon, Problem},
    operation::Operation,
};

/// `children` is shown while the chat is empty.
#[component]
pub fn Log(chat: Chat, children: ChildrenFn) -> impl IntoView {
    keep_focus();
    let (scroll, history, following) = (Scroll::new(chat), chat.history, chat.following);
    let on_wheel = move |wheel: WheelEvent| {
        if wheel.delta_y() < 0.0 {
            scroll.leave();
        }
    };
    let on_key = move |key: KeyboardEvent| {
        let is_typing = event_target::<Element>(&key).matches("textarea, input, select");
        if matches!(key.key().as_str(), "ArrowUp" | "PageUp" | "Home") && is_typing == Ok(false) {
            scroll.leave();
        }
    };
    // What the user unfolds should stay where they are looking.
    let on_click = move |click: MouseEvent| {
        if let Ok(Some(_)) = event_target::<Element>(&click).closest(".summary") {
            following.set(false);
        }
    };

    // New messages are not drawn until the task that read them has ended.
    let paging = Operation::default();
    let page_back = move || {
        following.set(false);
        paging.run(async move {
            history.read_earlier().await?;
            scroll.hold(".messages > .entry");
            Ok(())
        });
    };
    let paging_on = Operation::default();
    let page_on = move || {
        paging_on.run(async move {
            history.read_later().await?;
            scroll.hold(".messages > :last-child");
            history.catch_up(following).await.map(drop)
        });
    };
    let jumping = Operation::default();
    Effect::new(move || {
        if following.get() && history.has_later.get() {
            jumping.run(async move {
                history.read_latest().await?;
                history.catch_up(following).await.map(drop)
            });
        }
    });
    let is_read = Memo::new(move |_| history.messages.read().is_some());
    Effect::new(move || {
        if is_read.get() && chat.marked.is_some() {
            request_animation_frame(move || scroll.reveal(".marked"));
        }
    });

    let (frame, content) = (scroll.frame, scroll.content);
    // A page of old messages is no news.
    let news = move || {
        if chat.can_act() && !paging.busy.get() && !paging_on.busy.get() {
            "polite"
        } else {
            "off"
        }
    };
    view! {
        <div class="log-frame">
            <div
                class="scroll"
                node_ref=frame
                data-test="log"
                role="region"
                aria-label=t!("chat.chat")
                tabindex="0"
                on:scroll=move |_| scroll.scrolled()
                on:wheel=on_wheel
                on:keydown=on_key
                on:focusin=move |event| scroll.focused(event_target(&event))
                on:click=on_click
            >
                <div class="log" node_ref=content>
                    <Show when=move || history.has_earlier.get()>
                        <Button label=t!("chat.earlier") test="earlier" class="small centred" on_press=page_back />
                    </Show>
                    <Show when=move || history.messages.read().as_ref().is_some_and(Vec::is_empty)>
                        <div class="opening" data-test="empty-chat">{children()}</div>
                    </Show>
                    <div class="messages" role="log" aria-live=news aria-label=t!("chat.messages")>
                        <Messages chat />
                    </div>
                    <Show when=move || history.has_later.get()>
                        <Button label=t!("chat.later") test="later" class="small centred later" on_press=page_on />
                    </Show>
                    {chat.can_act().then(|| view! {
                        {chat.live.view(chat)}
                        <Regenerate chat />
                        <Adoption chat />
                        <Prompts chat />
                    })}
                </div>
            </div>
            <Show when=move || !following.get() && (chat.can_act() || history.has_later.get())>
                <Button
                    label=t!("chat.latest")
                    test="latest"
                    class="latest small"
                    icon=Icon::Down
                    on_press=move || following.set(true)
                />
            </Show>
            <Problem error=paging.error />
            <Problem error=paging_on.error />
            <Problem error=jumping.error />
            <Problem error=chat.error />
            <ThreadDialog chat />
        </div>
        <TurnDialog chat />
        <GoBackDialog chat />
    }
}

#[component]
fn Messages(chat: Chat) -> impl IntoView {
    let seqs = Memo::new(move |_| {
        let messages = chat.history.messages.read();
        // A round is drawn whole, in the place of its first view.
        let mut rounds = HashSet::new();
        let mut shown = Vec::from_iter(
            messages
                .iter()
                .flatten()
                .filter(|message| !is_blank(message)),
        );
        shown.retain(|message| round_of(message).is_none_or(|round| rounds.insert(round)));
        // So are the opinions on one message, and the failures that have one cause.
        let is_drawn = |at: &usize| {
            let (message, before) = (shown[*at], shown[..*at].iter().rev().copied());
            match is_opinion(message) {
                true => !before.take_while(|it| is_in_round(it)).any(is_opinion),
                false => alike(message, before).next().is_none(),
            }
        };
        (0..shown.len())
            .filter(is_drawn)
            .map(|at| shown[at].seq)
            .collect::<Vec<_>>()
    });
    let message = move |seq| {
        let messages = chat.history.messages.read_untracked();
        let messages = messages.as_ref()?;
        let at = messages.iter().position(|message| message.seq == seq)?;
        let message = messages[at].clone();
        let joined = messages[..at]
            .last()
            .is_some_and(|before| leads_to(before, &message));
        let root = root_of(&message);
        Some(match message.body {
            _ if is_opinion(&message) => view! { <Opinions chat first=seq /> }.into_any(),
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
    view! { <For each=move || seqs.get() key=|seq| *seq children=message /> }
}
