//! What agents say to each other, and whom the controller would have on the team.

use convene_protocol::{AsideKind, RunId, Speaker, command::RunLineUp};
use leptos::prelude::*;

use super::{Chat, turn::TurnLink};
use crate::{
    components::{Button, Face, Fold, Markdown, Problem},
    operation::Operation,
};

#[component]
pub fn Aside(
    speaker: Speaker,
    to: Speaker,
    kind: AsideKind,
    text: String,
    link: Option<TurnLink>,
    open: bool,
) -> impl IntoView {
    let details = link.map(|link| link.button(&speaker.name));
    let title = match kind {
        AsideKind::Question => t!("chat.aside_question", name = speaker.name, to = to.name),
        AsideKind::Answer => t!("chat.aside_answer", name = speaker.name, to = to.name),
        AsideKind::Message => t!("chat.aside_message", name = speaker.name, to = to.name),
    };
    let summary = move || {
        view! {
            <Face agent=speaker.id.clone() name=speaker.name.clone() small=true />
            <span>{title.clone()}</span>
        }
    };
    view! {
        <article class="proposal indented" data-test="aside">
            <Fold test="show-aside" summary open>
                <div class="card"><Markdown text=text.clone() /></div>
            </Fold>
            {details}
        </article>
    }
}

#[component]
pub fn LineUp(chat: Chat, run: RunId, members: Vec<Speaker>) -> impl IntoView {
    let ids: Vec<_> = members.iter().map(|member| member.id.clone()).collect();
    let awaits = chat.part(move |latest| {
        chat.can_act()
            && latest.id == run
            && latest.line_up.as_ref() == Some(&ids)
            && !latest.driven_elsewhere
    });
    let confirming = Operation::default();
    let confirm = move || {
        chat.following.set(true);
        confirming.send(RunLineUp { run: chat.run_id() });
    };
    let member = |Speaker { id, name, .. }| {
        view! { <span class="row"><Face agent=id name=name.clone() small=true /> {name}</span> }
    };
    view! {
        <div class="card stack" class:ask=move || awaits.get() data-test="line-up">
            <b>{t!("chat.line_up")}</b>
            <div class="row wrap loose">{members.into_iter().map(member).collect_view()}</div>
            <Show when=move || awaits.get()>
                <Problem error=confirming.error />
                <div class="actions">
                    <small class="grow">{t!("chat.line_up_text")}</small>
                    <Button
                        label=t!("chat.confirm_line_up")
                        test="confirm-line-up"
                        class="primary"
                        disabled=confirming.busy
                        on_press=confirm
                    />
                </div>
            </Show>
        </div>
    }
}
