//! The turns that are being written, kept from a stream of changes and the odd snapshot.

use std::collections::HashSet;

use convene_protocol::{Change, LiveState, LiveTurn, Message, ToolUse, TurnId, TurnKind};
use leptos::prelude::*;

use super::{
    Chat,
    message::{Said, Tools},
};
use crate::{
    components::{Fold, Icon, Markdown},
    health,
    status::Tone,
    words::named,
};

/// Each turn has a signal of its own, so that its text wakes nothing else.
#[derive(Clone, Copy, Default)]
pub struct LiveTurns {
    turns: RwSignal<Vec<(TurnId, ArcRwSignal<LiveTurn>)>>,
    /// What has arrived since a snapshot was asked for, which that snapshot may be older than.
    journal: StoredValue<Option<Vec<Change>>>,
    /// Turns whose stored message has been read.
    ended: StoredValue<HashSet<TurnId>>,
}

/// Text arrived that does not join on to what is held.
pub struct Gap;

impl LiveTurns {
    pub(super) fn receive(self, change: &Change) -> Result<(), Gap> {
        if let Some(journal) = &mut *self.journal.write_value() {
            journal.push(change.clone());
        }
        self.apply(change)
    }

    pub(super) fn expect_snapshot(self) {
        self.journal.set_value(Some(Vec::new()));
    }

    pub(super) fn take_snapshot(self, turns: Vec<LiveTurn>, stored: &[Message]) {
        let ended = stored
            .iter()
            .filter_map(|message| message.body.turn().cloned());
        self.ended.write_value().extend(ended);
        let mut live: HashSet<_> = turns.iter().map(|turn| turn.turn.clone()).collect();
        for turn in turns {
            self.put(turn);
        }
        let journal = self.journal.write_value().take();
        for change in journal.into_iter().flatten() {
            if let Change::Turn { turn } = &change {
                live.insert(turn.turn.clone());
            }
            // A gap here is text from before the snapshot, which the snapshot has replaced.
            let (Ok(()) | Err(Gap)) = self.apply(&change);
        }
        // Last, since a turn that left and came back would get a new signal and keep its old view.
        let is_live = |id: &TurnId| live.contains(id) && !self.ended.read_value().contains(id);
        self.turns.write().retain(|(id, _)| is_live(id));
    }

    fn apply(self, change: &Change) -> Result<(), Gap> {
        match change {
            Change::Turn { turn } => self.put((**turn).clone()),
            Change::Text { turn, offset, text } => {
                if let Some(turn) = self.signal(turn) {
                    let (held, offset) = (&mut turn.write().text, *offset as usize);
                    if !held.is_char_boundary(offset) {
                        return Err(Gap);
                    }
                    held.replace_range(offset.., text);
                }
            }
            Change::Everything | Change::Workspace | Change::Chat { .. } => {}
        }
        Ok(())
    }

    fn put(self, turn: LiveTurn) {
        match self.signal(&turn.turn) {
            Some(known) => known.set(turn),
            None if self.ended.read_value().contains(&turn.turn) => {}
            None => self
                .turns
                .write()
                .push((turn.turn.clone(), ArcRwSignal::new(turn))),
        }
    }

    fn signal(self, id: &TurnId) -> Option<ArcRwSignal<LiveTurn>> {
        let turns = self.turns.read_untracked();
        turns
            .iter()
            .find(|turn| turn.0 == *id)
            .map(|turn| turn.1.clone())
    }

    pub(super) fn view(self, chat: Chat) -> impl IntoView {
        view! {
            <For
                each=move || self.turns.get()
                key=|(id, _)| id.clone()
                children=move |(_, turn)| view! { <Streaming chat turn=turn.into() /> }
            />
        }
    }
}

#[component]
fn Streaming(chat: Chat, turn: RwSignal<LiveTurn>) -> impl IntoView {
    let LiveTurn {
        turn: id,
        speaker,
        kind,
        task,
        started_at,
        ..
    } = turn.get_untracked();
    let text = Memo::new(move |_| match kind {
        // Its whole reply is the object.
        TurnKind::Repair => String::new(),
        _ => without_object(&turn.read().text).to_owned(),
    });
    let tools = Memo::<Vec<ToolUse>>::new(move |_| turn.read().tools.clone());
    let state = Memo::new(move |_| turn.read().state.clone());
    let usage = Memo::new(move |_| turn.read().usage);
    let asks = chat.part({
        let id = id.clone();
        move |run| {
            let mut inquiries = run.inquiries.iter();
            if run.requests.iter().any(|request| request.turn == id) {
                Some(t!("chat.asking"))
            } else {
                let asks = inquiries.any(|inquiry| inquiry.turn.as_ref() == Some(&id));
                asks.then(|| t!("chat.awaiting_answer"))
            }
        }
    });
    let doing = move || {
        let (icon, tone, text) = match (asks.get(), state.get()) {
            (Some(text), _) => (Icon::Bell, Tone::Warn, text.into_any()),
            (_, LiveState::Queued) => (Icon::Spinner, Tone::Neutral, t!("chat.queued").into_any()),
            (_, LiveState::Working) => (
                Icon::Spinner,
                Tone::Neutral,
                named("chat.doing_", kind).into_any(),
            ),
            (_, LiveState::Silent { since }) => {
                (Icon::Alert, Tone::Bad, health::silence(since).into_any())
            }
            (_, LiveState::Retrying { error, at }) => (
                Icon::Spinner,
                Tone::Warn,
                health::countdown(error, at).into_any(),
            ),
        };
        view! {
            <div class=format!("doing {}", tone.class()) data-test="doing">
                {icon.view()}
                <span>{text}</span>
            </div>
        }
    };
    let (fold, id) = (format!("{id}/words"), StoredValue::new(id));
    let words = move || view! { <Markdown text /> <Tools turn=id.get_value() tools /> };
    // These are not addressed to the user.
    let words = match kind {
        TurnKind::Ask | TurnKind::Compact | TurnKind::Cite | TurnKind::Describe => view! {
            <Fold test="show-live" id=fold summary=|| t!("chat.so_far")>{words()}</Fold>
        }
        .into_any(),
        _ => words().into_any(),
    };
    view! {
        <Said speaker at=started_at task usage test="live-turn">
            {words}
            {doing}
        </Said>
    }
}

/// A reply so far, up to the object that ends it or the first letters of that object's marker.
fn without_object(text: &str) -> &str {
    const MARKERS: [&str; 7] = [
        "POSITION", "NEXT", "PLAN", "TASKS", "REPORT", "REVIEW", "RECOVER",
    ];
    let is_dressing = |c: char| c.is_whitespace() || matches!(c, '*' | '#' | '`' | '>');

    let opens_object = |&(at, marker): &(usize, &str)| {
        let after = text[at + marker.len()..].trim_start_matches(is_dressing);
        let Some(after) = after.strip_prefix([':', '：']) else {
            return after.is_empty();
        };
        let after = after.trim_start_matches(is_dressing);
        "json".starts_with(after)
            || after
                .trim_start_matches("json")
                .trim_start()
                .chars()
                .next()
                .is_none_or(|c| c == '{')
    };
    let found = MARKERS.iter().flat_map(|marker| text.match_indices(marker));
    let object = found.filter(opens_object).map(|(at, _)| at).min();
    let begun = || {
        let line = text.rsplit('\n').next()?.trim_start_matches(is_dressing);
        let begun = !line.is_empty() && MARKERS.iter().any(|marker| marker.starts_with(line));
        begun.then(|| text.len() - line.len())
    };
    match object.or_else(begun) {
        Some(at) => {
            let words = text[..at].trim_end_matches(['*', '#', '>', ' ']).trim_end();
            words.strip_suffix("```json").unwrap_or(words)
        }
        None => text,
    }
}
