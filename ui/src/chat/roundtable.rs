//! A roundtable: its options, its rounds side by side, and what follows from it.

use convene_protocol::{
    BoundTeam, Message, MessageBody, RoundtableSettings, RunId, command::RunAdopt,
};
use leptos::prelude::*;

use super::{Chat, message::turn_link, thread::Threaded, view_card::view_card};
use crate::{
    components::{Button, Fold, Problem, RoundtableFields},
    operation::Operation,
};

/// The settings of the roundtable that is being typed.
#[component]
pub fn TableOptions(team: Memo<BoundTeam>, value: RwSignal<RoundtableSettings>) -> impl IntoView {
    let members = Signal::derive(move || {
        let team = team.read();
        let others = team
            .members
            .iter()
            .filter(|it| it.id != team.team.controller_id);
        let named = others.filter_map(|it| {
            Some((
                it.id.clone(),
                it.agent.as_ref()?.agent.settings.name.clone(),
            ))
        });
        named.collect::<Vec<_>>()
    });
    view! {
        <Fold test="table-options" summary=|| t!("chat.table_options")>
            <div class="card stack table-options"><RoundtableFields value members /></div>
        </Fold>
    }
}

/// The round that a message is a view in.
pub fn round_of(message: &Message) -> Option<(&RunId, u32)> {
    match message.body {
        MessageBody::View { round, .. } => Some((&message.run, round)),
        _ => None,
    }
}

#[component]
pub fn Round(chat: Chat, run: RunId, round: u32) -> impl IntoView {
    let views = Memo::new(move |_| {
        let all = chat.history.messages.read();
        let mut views: Vec<Message> = Vec::new();
        for view in all
            .iter()
            .flatten()
            .filter(|it| round_of(it) == Some((&run, round)))
        {
            // A second try takes the place of the one that failed.
            views.retain(|it| {
                it.body.speaker().map(|by| &by.id) != view.body.speaker().map(|by| &by.id)
            });
            views.push(view.clone());
        }
        // Each participant keeps its column from round to round.
        views.sort_by_key(|view| view.body.speaker().map(|speaker| speaker.handle.clone()));
        views
    });
    let card = move |message: Message| {
        let link = turn_link(chat, &message);
        let Message { seq, body, .. } = message;
        view! { <Threaded chat seq root=None>{view_card(chat, body, link)}</Threaded> }
    };
    view! {
        <section class="round" data-test="table-round" data-round=round>
            <h2>{t!("chat.table_round", round = round)}</h2>
            <div class="views">
                <For each=move || views.get() key=|view| view.seq children=card />
            </div>
        </section>
    }
}

/// Offers to make a goal of the synthesis.
#[component]
pub fn Adoption(chat: Chat) -> impl IntoView {
    let can_adopt = chat.part(|run| run.can_adopt && !run.driven_elsewhere);
    let adopting = Operation::default();
    let adopt = move || {
        chat.following.set(true);
        adopting.send(RunAdopt { run: chat.run_id() });
    };
    view! {
        <Show when=move || can_adopt.get()>
            <div class="row wrap indented">
                <Button label=t!("chat.adopt") test="adopt" class="primary" disabled=adopting.busy on_press=adopt />
                <small>{t!("chat.adopt_text")}</small>
            </div>
            <Problem error=adopting.error />
        </Show>
    }
}
