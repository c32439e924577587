//! The numbered stream of changes.

use std::{collections::VecDeque, sync::Arc};

use convene_protocol::{Change, Update};
use tokio::sync::watch;

/// A watcher that is further behind than this reads everything again.
const KEPT: usize = 1024;

#[derive(Default)]
pub(crate) struct Feed(watch::Sender<VecDeque<Update>>);

impl Feed {
    pub fn publish(&self, change: Change) {
        self.0.send_modify(|kept| {
            kept.push_back(Update {
                seq: latest(kept) + 1,
                change,
            });
            if kept.len() > KEPT {
                kept.pop_front();
            }
        });
    }
}

fn latest(kept: &VecDeque<Update>) -> u64 {
    kept.back().map_or(0, |update| update.seq)
}

pub struct Updates {
    /// Keeps the sender alive, so that waiting cannot fail.
    _feed: Arc<Feed>,
    kept: watch::Receiver<VecDeque<Update>>,
    cursor: u64,
}

impl Updates {
    pub(crate) fn new(feed: Arc<Feed>, cursor: Option<u64>) -> Self {
        let kept = feed.0.subscribe();
        let cursor = cursor.unwrap_or_else(|| latest(&kept.borrow()));
        Self {
            _feed: feed,
            kept,
            cursor,
        }
    }

    /// Waits for at least one update. Dropping the future loses none.
    pub async fn next(&mut self) -> Vec<Update> {
        let seen = self.cursor;
        let kept = self.kept.wait_for(|kept| latest(kept) != seen).await;
        let kept = kept.expect("we hold the sender");
        self.cursor = latest(&kept);
        let missed = self.cursor.checked_sub(seen);
        match missed.and_then(|count| kept.len().checked_sub(count.try_into().ok()?)) {
            Some(first) => kept.range(first..).cloned().collect(),
            None => vec![Update {
                seq: self.cursor,
                change: Change::Everything,
            }],
        }
    }
}
