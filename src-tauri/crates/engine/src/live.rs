//! Turns in flight, as a watcher sees them. None of it is stored.

mod redaction;

use std::{
    collections::BTreeMap,
    convert::Infallible,
    sync::{Arc, Mutex},
    time::Duration,
};

use convene_agent::Progress;
use convene_protocol::{
    Change, ChatId, LiveState, LiveTurn, Secret, ToolState, ToolUse, TurnId, Usage,
};
use tokio::{sync::Notify, time::timeout};

use self::redaction::StreamRedaction;
use crate::{lock, now, updates::Feed};

/// Streamed text gathers for this long, so that watchers have no more to do for a faster model.
const TEXT_PAUSE: Duration = Duration::from_millis(80);

/// Past this, the older half of a turn's reasoning is no longer shown.
const MAX_REASONING_BYTES: usize = 40_000;

pub(crate) struct Live {
    turns: Mutex<BTreeMap<TurnId, LiveTurn>>,
    feed: Arc<Feed>,
}

impl Live {
    pub fn new(feed: Arc<Feed>) -> Self {
        Self {
            turns: Mutex::default(),
            feed,
        }
    }

    /// Oldest first.
    pub fn in_chat(&self, chat: &ChatId) -> Vec<LiveTurn> {
        let all = lock(&self.turns);
        let mut turns = Vec::from_iter(all.values().filter(|it| it.chat == *chat).cloned());
        turns.sort_by_key(|turn| turn.started_at);
        turns
    }

    pub fn state_of(&self, turn: &TurnId) -> Option<LiveState> {
        lock(&self.turns).get(turn).map(|turn| turn.state.clone())
    }

    pub fn show(&self, turn: LiveTurn) -> LiveHandle<'_> {
        let id = turn.turn.clone();
        lock(&self.turns).insert(id.clone(), turn.clone());
        self.feed.publish(whole(&turn));
        self.feed.publish(Change::Workspace);
        LiveHandle {
            live: self,
            id,
            facts: Notify::new(),
            answer: Mutex::default(),
            reasoning: Mutex::default(),
            has_written: Notify::new(),
        }
    }
}

/// Shows a turn until it is dropped.
pub(crate) struct LiveHandle<'a> {
    live: &'a Live,
    id: TurnId,
    facts: Notify,
    answer: Mutex<Stream>,
    reasoning: Mutex<Stream>,
    has_written: Notify,
}

/// One of a turn's texts, on its way to watchers.
#[derive(Default)]
struct Stream {
    /// The offset from which they have not been sent it.
    unsent: Option<usize>,
    redaction: StreamRedaction,
}

impl Stream {
    fn append(&mut self, shown: &mut String, piece: &str) {
        let offset = self.redaction.append(shown, piece);
        self.unsent = Some(self.unsent.map_or(offset, |earlier| earlier.min(offset)));
    }

    fn restart(&mut self, shown: &mut String) {
        self.redaction.restart();
        if !shown.is_empty() {
            self.unsent = Some(0);
            shown.clear();
        }
    }

    /// What has gathered, and its offset.
    fn take(&mut self, shown: &str) -> Option<(u32, String)> {
        let offset = self.unsent.take()?;
        Some((convene_protocol::count(offset), shown[offset..].to_owned()))
    }
}

impl LiveHandle<'_> {
    /// Keeps these keys out of the text, however it is cut into pieces.
    pub fn withhold(&self, keys: &[Secret]) {
        for stream in [&self.answer, &self.reasoning] {
            lock(stream).redaction.keys.extend_from_slice(keys);
        }
    }

    pub fn progress(&self, progress: Progress) {
        self.facts.notify_one();
        self.change(|turn, feed| {
            if matches!(turn.state, LiveState::Silent { .. }) {
                set_state(turn, feed, LiveState::Working);
            }
            match progress {
                Progress::Text(text) => {
                    lock(&self.answer).append(&mut turn.text, &text);
                    self.has_written.notify_one();
                }
                Progress::Reasoning(text) => {
                    // A coding agent can reason for hours in one call.
                    if turn.reasoning.len() > MAX_REASONING_BYTES {
                        turn.reasoning
                            .drain(..turn.reasoning.floor_char_boundary(MAX_REASONING_BYTES / 2));
                        lock(&self.reasoning).unsent = Some(0);
                    }
                    lock(&self.reasoning).append(&mut turn.reasoning, &text);
                    self.has_written.notify_one();
                }
                Progress::NewText => {
                    lock(&self.answer).restart(&mut turn.text);
                    if !turn.reasoning.is_empty() && !turn.reasoning.ends_with("\n\n") {
                        lock(&self.reasoning).append(&mut turn.reasoning, "\n\n");
                    }
                    self.has_written.notify_one();
                }
                Progress::State(state) => set_state(turn, feed, state),
                Progress::Tools(mut tools) => {
                    let pairs = turn.tools.iter().zip(&tools);
                    let same = pairs.take_while(|(old, new)| old == new).count();
                    set_tools(turn, feed, same, tools.split_off(same));
                }
                Progress::LaterTools { from, tools } => set_tools(turn, feed, from, tools),
                Progress::Printing(output) => {
                    if let Some(mut last) = turn.tools.last().cloned().filter(is_running) {
                        last.output = output;
                        set_tools(turn, feed, turn.tools.len() - 1, vec![last]);
                    }
                }
                Progress::Alive
                | Progress::Compacted
                | Progress::NoTools { .. }
                | Progress::Warning(_) => {}
            }
        });
    }

    /// Publishes the turn's text as it comes.
    pub async fn stream_text(&self) -> Infallible {
        loop {
            self.has_written.notified().await;
            self.send_text();
            tokio::time::sleep(TEXT_PAUSE).await;
        }
    }

    /// Publishes what has gathered.
    pub fn send_text(&self) {
        self.change(|turn, feed| {
            if let Some((offset, text)) = lock(&self.answer).take(&turn.text) {
                let turn = self.id.clone();
                feed.publish(Change::Text { turn, offset, text });
            }
            if let Some((offset, text)) = lock(&self.reasoning).take(&turn.reasoning) {
                let turn = self.id.clone();
                feed.publish(Change::Reasoning { turn, offset, text });
            }
        });
    }

    pub fn spend(&self, usage: Usage) {
        self.change(|turn, feed| {
            turn.usage += usage;
            let (usage, turn) = (turn.usage, self.id.clone());
            feed.publish(Change::Spent { turn, usage });
        });
    }

    /// Marks the turn each time its model is silent for this long. Waiting in a queue, for a retry
    /// or for a tool is no silence: each shows as what it is, and has a limit of its own.
    pub async fn mind_silence(&self, limit: Duration) -> Infallible {
        loop {
            let since = now();
            if timeout(limit, self.facts.notified()).await.is_err() {
                self.change(|turn, feed| {
                    if turn.state == LiveState::Working && !turn.tools.iter().any(is_running) {
                        set_state(turn, feed, LiveState::Silent { since });
                    }
                });
                self.facts.notified().await;
            }
        }
    }

    fn change(&self, change: impl FnOnce(&mut LiveTurn, &Feed)) {
        if let Some(turn) = lock(&self.live.turns).get_mut(&self.id) {
            change(turn, &self.live.feed);
        }
    }
}

impl Drop for LiveHandle<'_> {
    fn drop(&mut self) {
        if let Some(LiveTurn { chat, .. }) = lock(&self.live.turns).remove(&self.id) {
            self.live.feed.publish(Change::Chat { chat });
        }
    }
}

/// An agent's card shows the state of its turns.
fn set_state(turn: &mut LiveTurn, feed: &Feed, state: LiveState) {
    if turn.state != state {
        turn.state = state;
        feed.publish(whole(turn));
        feed.publish(Change::Workspace);
    }
}

fn set_tools(turn: &mut LiveTurn, feed: &Feed, from: usize, tools: Vec<ToolUse>) {
    turn.tools.truncate(from);
    turn.tools.extend_from_slice(&tools);
    let (turn, from) = (turn.turn.clone(), convene_protocol::count(from));
    feed.publish(Change::Tools { turn, from, tools });
}

fn is_running(tool: &ToolUse) -> bool {
    tool.state == ToolState::Running
}

fn whole(turn: &LiveTurn) -> Change {
    Change::Turn {
        turn: Box::new(turn.clone()),
    }
}
