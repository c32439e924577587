//! A roundtable: its options, its rounds side by side, and what follows from it.

use convene_protocol::{
    BoundTeam, Message, MessageBody, RoundtableSettings, RunId, SessionEntry, SessionKey,
    command::{RunAdopt, SessionHistory},
};
use leptos::prelude::*;

use super::{Chat, message::tool_line, thread::Threaded};
use crate::{
    bridge::call,
    components::{Button, Dialog, Face, Fold, Markdown, Note, Problem, RoundtableFields, Spent},
    operation::Operation,
    status::Tone,
    words::words,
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
        let all = chat.messages.read();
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
    let card = move |Message { seq, body, .. }| {
        view! { <Threaded chat seq root=None>{view_card(body)}</Threaded> }
    };
    view! {
        <section class="round" data-test="table-round" data-round=round>
            <h3>{t!("chat.table_round", round = round)}</h3>
            <div class="views">
                <For each=move || views.get() key=|view| view.seq children=card />
            </div>
        </section>
    }
}

/// Nothing for a message that is no view.
pub fn view_card(body: MessageBody) -> Option<impl IntoView> {
    let MessageBody::View {
        speaker,
        session,
        text,
        error,
        changed,
        usage,
        ..
    } = body
    else {
        return None;
    };
    let open = RwSignal::new(false);
    let title = t!("chat.session_of", name = speaker.name);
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
            </div>
            <div class="words" tabindex="0">
                <Markdown text />
                {error.map(|error| view! {
                    <Note tone=Tone::Bad test="no-view">
                        <span class="typed">{words().error(&error)}</span>
                    </Note>
                })}
            </div>
            <div class="row wrap">
                <Button label=t!("chat.open_session") test="open-session" class="small" on_press=move || open.set(true) />
                <Spent usage />
            </div>
            <Dialog open title test="session" class="large">
                <Session session=session.clone() />
            </Dialog>
        </article>
    })
}

#[component]
fn Session(session: SessionKey) -> impl IntoView {
    let entries = RwSignal::new(None::<Vec<SessionEntry>>);
    let reading = Operation::default();
    reading.run(async move {
        entries.try_set(Some(call(SessionHistory { session }).await?));
        Ok(())
    });
    let entry = |entry| match entry {
        SessionEntry::Sent { text } => view! {
            <div class="inset" data-test="sent">
                <h3>{t!("chat.session_sent")}</h3>
                <div class="typed">{text}</div>
            </div>
        }
        .into_any(),
        SessionEntry::Answered { text } => view! { <Markdown text /> }.into_any(),
        SessionEntry::Used { tool } => {
            let output = tool.output.clone();
            view! {
                <Fold test="tool" summary=move || tool_line(tool.clone())>
                    <pre tabindex="0">{output.clone()}</pre>
                </Fold>
            }
            .into_any()
        }
    };
    view! {
        <Problem error=reading.error />
        <div class="stack">
            {move || entries.get().into_iter().flatten().map(entry).collect_view()}
            <Show when=move || entries.read().as_ref().is_some_and(Vec::is_empty)>
                <p class="muted">{t!("chat.session_empty")}</p>
            </Show>
        </div>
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
