//! Exactly what one turn's agent was sent, and what it did.

use convene_protocol::{
    Change, RunId, SessionEntry, SessionKey, TurnId, TurnRecord, TurnSpan,
    command::{GetRunTurn, SessionHistory},
};
use leptos::prelude::*;

use super::{
    Chat,
    tools::{edit, tool_line, verbatim},
};
use crate::{
    bridge::call,
    components::{Face, Fold, Problem, breakdown, codes, each},
    format,
    operation::Operation,
    updates::watch,
    words::{list, named},
};

/// A turn's record, which follows one in flight step by step.
#[component]
pub fn Record(chat: Chat, run: RunId, turn: TurnId, span: Memo<Option<TurnSpan>>) -> impl IntoView {
    let record = RwSignal::new(None::<TurnRecord>);
    let (id, own) = (turn.clone(), chat.id.get_value());
    let error = watch(
        move |change| match change {
            Change::Tools { turn, .. } | Change::Spent { turn, .. } => *turn == id,
            Change::Chat { chat } => {
                *chat == own
                    && span
                        .read_untracked()
                        .as_ref()
                        .is_none_or(|it| it.ended_at.is_none())
            }
            _ => false,
        },
        async move || {
            let (run, turn) = (run.clone(), turn.clone());
            record.try_set(Some(call(GetRunTurn { run, turn }).await?));
            Ok(())
        },
    );
    let heading = move || {
        let record = record.read();
        let TurnRecord {
            speaker,
            kind,
            models,
            usage,
            ..
        } = record.as_ref()?;
        let about = span
            .read()
            .as_ref()
            .map_or_else(|| named("turns.name_", *kind), about_turn);
        Some(view! {
            <div class="row top" data-test="turn-heading">
                <Face agent=speaker.id.clone() name=speaker.name.clone() />
                <div class="grow lines">
                    <b>{speaker.name.clone()}</b>
                    <small>{about}</small>
                </div>
                <div class="lines end">
                    <code>{list(models)}</code>
                    {breakdown(*usage)}
                </div>
            </div>
        })
    };
    let setting = Memo::new(move |_| {
        let record = record.read();
        let record = record.as_ref()?;
        let earlier = (record.session.clone())
            .filter(|_| record.earlier_turns > 0)
            .map(|session| {
                (
                    session,
                    record.earlier_turns,
                    record.entries.first().cloned(),
                )
            });
        Some((record.system.clone(), record.tools.clone(), earlier))
    });
    let setting = move || {
        let (system, tools, earlier) = setting.get()?;
        let count = tools.len();
        Some(view! {
            <div>
                {system.map(|text| view! {
                    <Fold test="show-system" summary=|| t!("runs.system")>
                        {verbatim(text.clone(), "system")}
                    </Fold>
                })}
                {(count > 0).then(|| view! {
                    <Fold test="show-offered" summary=move || t!("runs.offered", count = count)>
                        {codes(&tools)}
                    </Fold>
                })}
                {earlier.map(|(session, count, brief)| view! {
                    <Fold test="show-earlier" summary=move || t!("runs.earlier_turns", count = count)>
                        <Earlier session=session.clone() count brief=brief.clone() />
                    </Fold>
                })}
            </div>
        })
    };
    let entries = Memo::new(move |_| {
        let record = record.read();
        Vec::from_iter(record.iter().flat_map(|it| it.entries.clone()).enumerate())
    });
    view! {
        <Problem error />
        {heading}
        {setting}
        {each(entries, |(at, _)| *at, |numbered| move || entry(numbered.get().1))}
        <Show when=move || record.read().is_some() && entries.read().is_empty()>
            <p class="empty">{t!("runs.never_sent")}</p>
        </Show>
    }
}

/// The `count` turns of a session before the one that begins with `brief`.
#[component]
fn Earlier(session: SessionKey, count: u32, brief: Option<SessionEntry>) -> impl IntoView {
    let entries = RwSignal::new(Vec::new());
    let reading = Operation::default();
    reading.run(async move {
        let mut all = call(SessionHistory { session }).await?;
        // A turn can be sent more than its brief, and two briefs can be alike.
        let sent = all
            .iter()
            .enumerate()
            .filter(|(_, it)| matches!(it, SessionEntry::Sent { .. }));
        let own = sent
            .skip(count as usize)
            .find(|(_, it)| Some(*it) == brief.as_ref());
        all.truncate(own.map_or(usize::MAX, |(at, _)| at));
        entries.try_set(all);
        Ok(())
    });
    view! {
        <Problem error=reading.error />
        <div class="stack earlier-turns" data-test="earlier-turns">
            {move || entries.get().into_iter().map(entry).collect_view()}
        </div>
    }
}

fn entry(entry: SessionEntry) -> AnyView {
    let passage = |heading, text, test| {
        view! { <div class="points"><h2>{heading}</h2> {verbatim(text, test)}</div> }.into_any()
    };
    match entry {
        SessionEntry::Sent { text } => passage(t!("chat.session_sent"), text, "sent"),
        SessionEntry::Answered { text } => passage(t!("runs.answered"), text, "answered"),
        SessionEntry::Used { tool } => {
            let output = format::filled(&tool.output).map(|_| tool.output.clone());
            let output = output.unwrap_or_else(|| t!("reports.no_output"));
            let called = tool.clone();
            view! {
                <Fold test="tool" summary=move || tool_line(tool.clone())>
                    {edit(&called)}
                    {verbatim(output.clone(), "tool-output")}
                </Fold>
            }
            .into_any()
        }
    }
}

/// What a turn was for, when, and for how long.
pub fn about_turn(span: &TurnSpan) -> String {
    let length = span
        .ended_at
        .map(|end| format::duration(end.saturating_sub(span.started_at + span.waited)));
    format::caption([
        Some(named("turns.name_", span.kind)),
        span.task.as_ref().map(ToString::to_string),
        Some(format::clock(span.started_at)),
        length,
    ])
}
