//! Turns in flight, as a watcher sees them. None of it is stored.

use std::{collections::BTreeMap, sync::Mutex};

use convene_protocol::{Change, ChatId, LiveTurn, TurnId};
use convene_runtime::Progress;

use crate::{Engine, lock};

#[derive(Default)]
pub(crate) struct Live(Mutex<BTreeMap<TurnId, LiveTurn>>);

impl Live {
    /// Oldest first.
    pub fn in_chat(&self, chat: &ChatId) -> Vec<LiveTurn> {
        let mut turns: Vec<_> = lock(&self.0)
            .values()
            .filter(|turn| turn.chat == *chat)
            .cloned()
            .collect();
        turns.sort_by_key(|turn| turn.started_at);
        turns
    }
}

/// Shows a turn until it is dropped.
pub(crate) struct Showing {
    engine: Engine,
    id: TurnId,
}

impl Showing {
    pub fn new(engine: &Engine, turn: LiveTurn) -> Self {
        let id = turn.turn.clone();
        lock(&engine.0.live.0).insert(id.clone(), turn.clone());
        engine.0.feed.publish(Change::Turn {
            turn: Box::new(turn),
        });
        Self {
            engine: engine.clone(),
            id,
        }
    }

    pub fn show(&self, progress: Progress) {
        let mut turns = lock(&self.engine.0.live.0);
        let Some(turn) = turns.get_mut(&self.id) else {
            return;
        };
        let text_at = |offset: usize, text| Change::Text {
            turn: self.id.clone(),
            offset: offset.try_into().unwrap_or(u32::MAX),
            text,
        };
        let change = match progress {
            Progress::Text(text) => {
                let offset = turn.text.len();
                turn.text += &text;
                text_at(offset, text)
            }
            Progress::NewText => {
                turn.text.clear();
                text_at(0, String::new())
            }
            Progress::State(state) => {
                turn.state = state;
                Change::Turn {
                    turn: Box::new(turn.clone()),
                }
            }
            Progress::Tools(tools) => {
                turn.tools = tools;
                Change::Turn {
                    turn: Box::new(turn.clone()),
                }
            }
            Progress::NoTools { .. } => return,
        };
        self.engine.0.feed.publish(change);
    }
}

impl Drop for Showing {
    fn drop(&mut self) {
        let shown = lock(&self.engine.0.live.0).remove(&self.id);
        if let Some(LiveTurn { chat, .. }) = shown {
            self.engine.0.feed.publish(Change::Chat { chat });
        }
    }
}
