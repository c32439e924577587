//! When each task and each agent worked, which shows what ran side by side.

use std::time::Duration;

use convene_protocol::{
    Change, RoundOutcome, RoundSpan, RunId, Speaker, TaskState, Timeline, Timestamp, TurnId,
    TurnKind, TurnSpan, command::GetRunTimeline, worked,
};
use leptos::prelude::*;

use super::scale::{Scale, Span, lanes};
use crate::{
    bridge::call,
    chat::{Chat, TurnLink, Wanted, about_turn},
    components::{Face, Fold, Problem, each},
    format, status,
    updates::watch,
};

/// How often bars grow while the run works.
const GROWTH: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Look {
    Verified,
    Succeeded,
    Failed,
    Stopped,
    Running,
    Turn,
}

impl Look {
    fn of(round: &RoundSpan) -> Self {
        match round.end.map(|end| end.how) {
            _ if round.end.is_some_and(|end| end.verified) => Self::Verified,
            Some(RoundOutcome::Succeeded) => Self::Succeeded,
            Some(RoundOutcome::Failed) => Self::Failed,
            Some(RoundOutcome::Stopped) => Self::Stopped,
            None => Self::Running,
        }
    }

    fn words(self) -> Option<String> {
        match self {
            Self::Verified => Some(status::of_state(TaskState::Verified).text),
            Self::Succeeded => Some(t!("runs.succeeded")),
            Self::Failed => Some(t!("runs.failed")),
            Self::Stopped => Some(t!("runs.stopped")),
            Self::Running => Some(t!("runs.under_way")),
            Self::Turn => None,
        }
    }

    fn class(self) -> String {
        format!("bar {}", <&str>::from(self))
    }
}

struct Bar {
    look: Look,
    label: String,
    /// The turn that it opens.
    turn: Option<TurnId>,
}

fn open(chat: Chat, turn: TurnId) {
    TurnLink::new(chat, None, Wanted::Turn(turn)).open();
}

#[component]
pub fn RunTimeline(chat: Chat, run: RunId) -> impl IntoView {
    let read = RwSignal::new(Timeline::default());
    let own = chat.id();
    let error = watch(
        move |change| match change {
            Change::Chat { chat } => *chat == own,
            Change::Turn { turn } => turn.chat == own,
            _ => false,
        },
        async move || {
            read.try_set(call(GetRunTimeline { run: run.clone() }).await?);
            Ok(())
        },
    );
    let timeline = Memo::new(move |_| read.get());
    let at_work = chat.part(|run| run.status.outcome.is_none());
    let growth = Trigger::new();
    Effect::new(move || {
        if at_work.get() {
            match set_interval_with_handle(move || growth.notify(), GROWTH) {
                Ok(growing) => on_cleanup(move || growing.clear()),
                Err(error) => leptos::logging::error!("cannot follow the time: {error:?}"),
            }
        }
    });
    let chart = move || {
        growth.track();
        let timeline = timeline.read();
        let now = if at_work.get() {
            format::now()
        } else {
            last_event(&timeline)
        };
        chart(chat, &timeline, now)
    };
    let turns = Memo::new(move |_| timeline.read().turns.clone());
    let summary = move || move || t!("runs.all_turns", count = turns.read().len());
    let row = move |span: Memo<TurnSpan>| {
        let TurnSpan { turn, speaker, .. } = span.get();
        view! {
            <li>
                <button class="quiet small" data-test="listed-turn" on:click=move |_| open(chat, turn.clone())>
                    <b>{speaker.name}</b>
                    <span class="clip">{move || about_turn(&span.read())}</span>
                </button>
            </li>
        }
    };
    view! {
        <Problem error />
        <Show when=move || !turns.read().is_empty()>
            {chart}
            <Fold test="show-turns" summary>
                <ol class="turns">{each(turns, |span| span.turn.clone(), row)}</ol>
            </Fold>
        </Show>
    }
}

fn last_event(Timeline { turns, rounds, .. }: &Timeline) -> Timestamp {
    let turns = turns
        .iter()
        .map(|turn| turn.ended_at.unwrap_or(turn.started_at));
    let rounds = rounds
        .iter()
        .map(|round| round.end.map_or(round.started_at, |end| end.at));
    turns.chain(rounds).max().unwrap_or_default()
}

/// The first of each kind, in order.
fn firsts<T, K: Eq + std::hash::Hash>(
    items: &[T],
    key: impl Fn(&T) -> K,
) -> impl Iterator<Item = &T> {
    let mut seen = std::collections::HashSet::new();
    items.iter().filter(move |item| seen.insert(key(item)))
}

/// What has not ended is drawn up to `now`.
fn chart(
    chat: Chat,
    Timeline {
        turns,
        rounds,
        waits,
    }: &Timeline,
    now: Timestamp,
) -> impl IntoView + use<> {
    let of_turn = |turn: &TurnSpan| (turn.started_at, turn.ended_at.unwrap_or(now));
    let of_round = |round: &RoundSpan| (round.started_at, round.end.map_or(now, |end| end.at));
    let in_turn = |turn: &TurnSpan| {
        worked(
            of_turn(turn),
            waits
                .iter()
                .filter(|it| it.turn.as_ref() == Some(&turn.turn)),
        )
    };
    let in_round = |round: &RoundSpan| {
        worked(
            of_round(round),
            waits
                .iter()
                .filter(|it| it.task.as_ref() == Some(&round.task)),
        )
    };
    let scale = Scale::new(
        turns
            .iter()
            .flat_map(in_turn)
            .chain(rounds.iter().flat_map(in_round))
            .collect(),
    );

    let round_bar = |(number, round): (usize, &RoundSpan)| {
        let (look, (start, end)) = (Look::of(round), of_round(round));
        let began_it = |turn: &&TurnSpan| {
            turn.task.as_ref() == Some(&round.task)
                && matches!(turn.kind, TurnKind::Execute | TurnKind::Fix)
                && (start..=end).contains(&turn.started_at)
        };
        let label = format::caption([
            Some(round.task.to_string()),
            Some(t!("chat.table_round", round = number + 1)),
            look.words(),
            Some(format::duration(
                in_round(round).iter().map(|(start, end)| end - start).sum(),
            )),
        ]);
        let turn = turns.iter().find(began_it).map(|turn| turn.turn.clone());
        ((start, end), Bar { look, label, turn })
    };
    let task_row = |first: &RoundSpan| {
        let own = rounds.iter().filter(|round| round.task == first.task);
        let name = first.task.to_string();
        let bars = track(chat, &scale, own.enumerate().map(round_bar).collect());
        view! {
            <div data-test="task-track" data-task=name.clone()>
                <small class="clip">{name.clone()}</small>
                {bars}
            </div>
        }
    };
    let turn_bar = |span: &TurnSpan| {
        let look = if span.ended_at.is_some() {
            Look::Turn
        } else {
            Look::Running
        };
        let label = format::caption([
            Some(span.speaker.name.clone()),
            Some(about_turn(span)),
            look.words(),
        ]);
        (
            of_turn(span),
            Bar {
                look,
                label,
                turn: Some(span.turn.clone()),
            },
        )
    };
    let agent_row = |first: &TurnSpan| {
        let Speaker {
            id, handle, name, ..
        } = first.speaker.clone();
        let own = turns.iter().filter(|turn| turn.speaker.id == id);
        let lanes = lanes(own.map(turn_bar)).into_iter();
        let lanes = lanes.map(|lane| track(chat, &scale, lane)).collect_view();
        view! {
            <div data-test="agent-track" data-agent=handle.to_string()>
                <small class="row">
                    <Face agent=id name=name.clone() small=true />
                    <span class="clip">{name}</span>
                </small>
                <div>{lanes}</div>
            </div>
        }
    };
    let key =
        |look: Look| view! { <small class="row"><i class=look.class() /> {look.words()}</small> };
    let keys = firsts(rounds, |round| Look::of(round) as u8)
        .map(Look::of)
        .map(key)
        .collect_view();
    let tasks = firsts(rounds, |round| round.task.clone())
        .map(task_row)
        .collect_view();
    let agents = firsts(turns, |turn| turn.speaker.id.clone())
        .map(agent_row)
        .collect_view();
    let worked = t!("runs.worked", time = format::duration(scale.length()));
    view! {
        <div class="row pane-heading">
            <h2 class="grow">{t!("teams.timeline")}</h2>
            <small title=t!("runs.worked_hint")>{worked}</small>
        </div>
        <div class="card timeline" data-test="timeline">
            {tasks}
            {(!rounds.is_empty()).then(|| view! { <p class="row wrap keys" aria-hidden="true">{keys}</p> })}
            {agents}
        </div>
    }
}

/// The keyboard reaches the same turns through their list, so a bar is no stop for Tab.
fn track(chat: Chat, scale: &Scale, bars: Vec<(Span, Bar)>) -> impl IntoView + use<> {
    let bar = |(span, Bar { look, label, turn })| {
        let (left, width) = scale.place(span);
        view! {
            <button
                class=look.class()
                tabindex="-1"
                data-test="bar"
                title=label.clone()
                aria-label=label
                disabled=turn.is_none()
                style:left=left
                style:width=width
                on:click=move |_| turn.iter().for_each(|turn| open(chat, turn.clone()))
            />
        }
    };
    let bars = bars.into_iter().map(bar).collect_view();
    view! { <div class="track">{bars}</div> }
}
