//! The way into any turn of a run, and from there to the turns beside it.

use convene_protocol::{
    AgentId, RunId, TaskId, Timestamp, TurnId, TurnKind, TurnSpan, command::GetRunTimeline,
};
use leptos::prelude::*;

use super::{Chat, record::Record};
use crate::{
    bridge::call,
    components::{Button, Dialog, Problem, afresh},
    operation::Operation,
};

#[derive(Clone)]
pub enum Wanted {
    Turn(TurnId),
    /// The turn behind a message that does not name it: its agent's latest that fits.
    Behind {
        agent: AgentId,
        task: Option<TaskId>,
        /// None allows any.
        kinds: &'static [TurnKind],
        at: Timestamp,
    },
}

impl Wanted {
    fn among(&self, turns: &[TurnSpan]) -> Option<TurnId> {
        match self {
            Self::Turn(turn) => Some(turn.clone()),
            Self::Behind {
                agent,
                task,
                kinds,
                at,
            } => {
                let fits = |span: &&TurnSpan| {
                    span.speaker.id == *agent
                        && span.started_at <= *at
                        && (task.is_none() || span.task == *task)
                        && (kinds.is_empty() || kinds.contains(&span.kind))
                };
                turns.iter().rfind(fits).map(|span| span.turn.clone())
            }
        }
    }
}

#[derive(Clone)]
pub struct TurnLink {
    chat: Chat,
    /// `None` is the latest.
    run: Option<RunId>,
    wanted: Wanted,
}

impl TurnLink {
    pub fn new(chat: Chat, run: Option<RunId>, wanted: Wanted) -> Self {
        Self { chat, run, wanted }
    }

    pub fn open(&self) {
        let run = self.run.clone().unwrap_or_else(|| self.chat.run_id());
        self.chat.turn.set_value(Some((run, self.wanted.clone())));
        self.chat.showing_turn.set(true);
    }

    /// `name` is its agent's.
    pub(super) fn button(self, name: &str) -> impl IntoView + use<> {
        let label = t!("runs.details_of", name = name);
        let awaits_run = self.run.is_none().then(|| self.chat.awaits_run());
        view! {
            <button
                type="button"
                class="details"
                data-test="open-turn"
                title=label.clone()
                aria-label=label
                aria-haspopup="dialog"
                disabled=move || awaits_run.is_some_and(|it| it.get())
                on:click=move |_| self.open()
            >
                {t!("runs.details")}
            </button>
        }
    }
}

#[component]
pub fn TurnDialog(chat: Chat) -> impl IntoView {
    view! {
        <Dialog open=chat.showing_turn title=t!("runs.turn") test="turn" class="large turn">
            {chat.turn.get_value().map(|(run, wanted)| view! { <Turns chat run wanted /> })}
        </Dialog>
    }
}

#[component]
fn Turns(chat: Chat, run: RunId, wanted: Wanted) -> impl IntoView {
    let turns = RwSignal::new(None::<Vec<TurnSpan>>);
    let shown = RwSignal::new(wanted.among(&[]));
    let reading = Operation::default();
    let request = GetRunTimeline { run: run.clone() };
    reading.run(async move {
        let all = call(request).await?.turns;
        shown.try_set(wanted.among(&all));
        turns.try_set(Some(all));
        Ok(())
    });
    let place = Memo::new(move |_| {
        let (turns, shown) = (turns.read(), shown.get()?);
        let turns = turns.as_ref()?;
        Some((
            turns.iter().position(|span| span.turn == shown)?,
            turns.len(),
        ))
    });
    let neighbour = move |step: isize| {
        let at = place.get()?.0.checked_add_signed(step)?;
        turns.read().as_ref()?.get(at).cloned()
    };
    // It stays enabled at either end, so that the focus stays on it.
    let step = move |step, label, test| {
        let go = move || {
            if let Some(span) = neighbour(step) {
                shown.set(Some(span.turn));
            }
        };
        let is_end = move || neighbour(step).is_none().to_string();
        view! { <Button label test class="small" on_press=go attr:aria-disabled=is_end /> }
    };
    let span = Memo::new(move |_| neighbour(0));
    let record = move |turn: Option<TurnId>| {
        turn.map(|turn| view! { <Record chat run=run.clone() turn span /> })
    };
    view! {
        <div class="row">
            {step(-1, t!("runs.previous"), "previous-turn")}
            {step(1, t!("runs.next"), "next-turn")}
            <small role="status" data-test="turn-place">
                {move || place.get().map(|(at, all)| t!("runs.turn_of", place = at + 1, all = all))}
            </small>
        </div>
        <Problem error=reading.error />
        <Show when=move || turns.read().is_some() && shown.read().is_none()>
            <p class="empty">{t!("runs.no_turn")}</p>
        </Show>
        {afresh(move || shown.get(), record)}
    }
}
