//! The turns that are being written, kept from a stream of changes and the odd snapshot.
//!
//! A change only goes into a turn's data. Drawing keeps a pace of its own, so that its cost depends
//! neither on how fast text comes nor on how many agents write.

use std::{collections::HashSet, time::Duration};

use convene_protocol::{AgentId, Change, LiveTurn, Timestamp, TurnId, text::clip};
use leptos::prelude::*;

use super::{
    Chat,
    streaming::{Streaming, without_object},
};
use crate::format;

const BEAT: Duration = Duration::from_millis(100);
const TURNS_PER_BEAT: usize = 3;
/// How long a turn that is out of view waits to be drawn.
const UNSEEN_MILLIS: u64 = 2000;
/// With more turns than this, each shows only its last lines, so that the log stands still.
const CROWD: usize = 4;

/// The turns in flight, each with a signal of its own, so that its text wakes nothing else.
#[derive(Clone, Copy, Default)]
pub struct LiveTurns {
    turns: RwSignal<Vec<(TurnId, ArcRwSignal<LiveTurn>)>>,
    /// What has arrived since a snapshot was asked for, which that snapshot may be older than.
    journal: StoredValue<Option<Vec<Change>>>,
    /// Turns whose stored message has been read.
    ended: StoredValue<HashSet<TurnId>>,
    /// Turns that have changed since they were drawn, and since when. While it has any, a beat is due.
    undrawn: StoredValue<Vec<(TurnId, Timestamp)>>,
    unseen: StoredValue<HashSet<TurnId>>,
}

/// Something arrived that does not join on to what is held.
pub struct Gap;

fn join(held: &mut String, offset: u32, text: &str) -> Result<(), Gap> {
    let offset = offset as usize;
    held.is_char_boundary(offset)
        .then(|| held.replace_range(offset.., text))
        .ok_or(Gap)
}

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

    pub(super) fn take_snapshot(self, turns: Vec<LiveTurn>, ended: Vec<TurnId>) {
        let mut live: HashSet<_> = turns.iter().map(|turn| turn.turn.clone()).collect();
        self.ended.update_value(|known| {
            known.retain(|id| live.contains(id));
            known.extend(ended);
        });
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
        self.unseen.write_value().retain(is_live);
    }

    fn apply(self, change: &Change) -> Result<(), Gap> {
        match change {
            Change::Turn { turn } => {
                self.put((**turn).clone());
                Ok(())
            }
            Change::Text { turn, offset, text } => {
                self.edit(turn, |turn| join(&mut turn.text, *offset, text))
            }
            Change::Reasoning { turn, offset, text } => {
                self.edit(turn, |turn| join(&mut turn.reasoning, *offset, text))
            }
            Change::Tools { turn, from, tools } => self.edit(turn, |turn| {
                let from = *from as usize;
                let joins = from <= turn.tools.len();
                joins
                    .then(|| drop(turn.tools.splice(from.., tools.iter().cloned())))
                    .ok_or(Gap)
            }),
            Change::Spent { turn, usage } => self.edit(turn, |turn| {
                turn.usage = *usage;
                Ok(())
            }),
            Change::Everything | Change::Workspace | Change::Chat { .. } => Ok(()),
        }
    }

    /// A turn that is not held is another chat's.
    fn edit(
        self,
        id: &TurnId,
        edit: impl FnOnce(&mut LiveTurn) -> Result<(), Gap>,
    ) -> Result<(), Gap> {
        if let Some(turn) = self.signal(id) {
            edit(&mut turn.write_untracked())?;
            self.draw_soon(id);
        }
        Ok(())
    }

    fn put(self, turn: LiveTurn) {
        match self.signal(&turn.turn) {
            Some(known) if *known.read_untracked() == turn => {}
            Some(known) => {
                self.draw_soon(&turn.turn);
                *known.write_untracked() = turn;
            }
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

    fn draw_soon(self, id: &TurnId) {
        let mut undrawn = self.undrawn.write_value();
        if undrawn.is_empty() {
            set_timeout(move || self.beat(), BEAT);
        }
        if undrawn.iter().all(|(other, _)| other != id) {
            undrawn.push((id.clone(), format::now()));
        }
    }

    /// Draws the turns that have waited longest.
    fn beat(self) {
        let Some(mut undrawn) = self.undrawn.try_write_value() else {
            return;
        };
        let (now, unseen) = (format::now(), self.unseen.read_value());
        let is_due = |(id, since): &mut (TurnId, Timestamp)| {
            !unseen.contains(id) || now.abs_diff(*since) >= UNSEEN_MILLIS
        };
        for (id, _) in undrawn.extract_if(.., is_due).take(TURNS_PER_BEAT) {
            if let Some(turn) = self.signal(&id) {
                turn.notify();
            }
        }
        if !undrawn.is_empty() {
            set_timeout(move || self.beat(), BEAT);
        }
    }

    /// The start of what an agent is writing, which soon stands still.
    pub(super) fn words_of(self, agent: &AgentId) -> Option<String> {
        const CHARS: usize = 160;
        let turns = self.turns.read();
        let mut own = turns
            .iter()
            .filter(|it| it.1.read_untracked().speaker.id == *agent);
        own.find_map(|(_, turn)| format::filled(&clip(without_object(&turn.read().text), CHARS)))
    }

    pub(super) fn set_seen(self, id: &TurnId, seen: bool) {
        if seen {
            self.unseen.write_value().remove(id);
        } else {
            self.unseen.write_value().insert(id.clone());
        }
    }

    pub(super) fn view(self, chat: Chat) -> impl IntoView {
        let crowded = Memo::new(move |_| self.turns.read().len() > CROWD);
        view! {
            <For
                each=move || self.turns.get()
                key=|(id, _)| id.clone()
                children=move |(_, turn)| view! { <Streaming chat turn=turn.into() crowded /> }
            />
        }
    }
}
