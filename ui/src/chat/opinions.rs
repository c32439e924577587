//! The members' opinions on one message, side by side and folded where they are long.

use convene_protocol::{Message, MessageBody};
use leptos::{html, prelude::*};

use super::{
    Chat,
    grouping::{is_blank, is_in_round, is_opinion},
    message::turn_link,
    observe::on_resize,
    thread::Threaded,
    tools::Tools,
};
use crate::components::{CopyButton, Face, Markdown, Spent};

/// The round that begins with the message `first`.
#[component]
pub fn Opinions(chat: Chat, first: u64) -> impl IntoView {
    let opinions = Memo::new(move |_| {
        let messages = chat.history.messages.read();
        let round = messages
            .iter()
            .flatten()
            .skip_while(|it| it.seq != first)
            .take_while(|it| is_in_round(it));
        Vec::from_iter(round.filter(|it| is_opinion(it) && !is_blank(it)).cloned())
    });
    view! {
        <div class="views opinions" data-test="opinions">
            <For each=move || opinions.get() key=|message| message.seq let:message>
                <Opinion chat message />
            </For>
        </div>
    }
}

#[component]
fn Opinion(chat: Chat, message: Message) -> impl IntoView {
    let (seq, link) = (message.seq, turn_link(chat, &message));
    let MessageBody::Reply {
        turn,
        speaker,
        text,
        tools,
        usage,
        ..
    } = message.body
    else {
        return None;
    };
    let open = RwSignal::new(chat.marked == Some(seq));
    let is_long = RwSignal::new(false);
    let words = NodeRef::<html::Div>::new();
    Effect::new(move || {
        if let Some(words) = words.get() {
            let measured = words.clone();
            on_resize(&[&words], move || {
                _ = is_long.try_set(measured.scroll_height() > measured.client_height())
            });
        }
    });
    let details = link.map(|link| link.button(&speaker.name));
    Some(view! {
        <div class="opinion" class:open=move || open.get()>
            <Threaded chat seq root=None>
                <article class="card view" data-test="reply" data-agent=speaker.handle.to_string()>
                    <div class="row">
                        <Face agent=speaker.id name=speaker.name.clone() small=true />
                        <b class="grow clip">{speaker.name}</b>
                        {speaker.scripted.then(|| view! {
                            <small class="scripted" data-test="scripted">{t!("chat.scripted")}</small>
                        })}
                        <CopyButton text=text.clone() />
                    </div>
                    <div class="words" node_ref=words><Markdown text /></div>
                    <Show when=move || open.get() || is_long.get()>
                        <button
                            class="summary"
                            data-test="unfold-opinion"
                            aria-expanded=move || open.get().to_string()
                            on:click=move |_| open.update(|open| *open = !*open)
                        >
                            {move || if open.get() { t!("chat.show_less") } else { t!("chat.show_all") }}
                        </button>
                    </Show>
                    <Tools turn tools />
                    <div class="row wrap">{details} <Spent usage /></div>
                </article>
            </Threaded>
        </div>
    })
}
