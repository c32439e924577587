//! One participant's view in a round of a roundtable.

use convene_protocol::MessageBody;
use leptos::prelude::*;

use super::{Chat, TurnLink, retry::Failed};
use crate::{
    components::{CopyButton, Face, Markdown, Spent},
    status::Tone,
};

/// Nothing for a message that is no view.
pub fn view_card(chat: Chat, body: MessageBody, link: Option<TurnLink>) -> Option<impl IntoView> {
    let MessageBody::View {
        turn,
        speaker,
        text,
        error,
        changed,
        usage,
        ..
    } = body
    else {
        return None;
    };
    let details = link.map(|link| link.button(&speaker.name));
    let position = changed.map(|changed| match changed {
        true => Tone::Warn.says(t!("chat.position_changed")).tag(),
        false => Tone::Neutral.says(t!("chat.position_unchanged")).tag(),
    });
    Some(view! {
        <article class="card view" data-test="view" data-agent=speaker.handle.to_string()>
            <div class="row wrap">
                <Face agent=speaker.id name=speaker.name.clone() small=true />
                <b class="grow">{speaker.name}</b>
                {position}
                <CopyButton text=text.clone() />
            </div>
            <div class="words" tabindex="0">
                <Markdown text />
                {error.map(|error| view! { <Failed chat turns=vec![turn] error test="no-view" /> })}
            </div>
            <div class="row wrap">{details} <Spent usage /></div>
        </article>
    })
}
