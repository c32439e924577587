//! Holds a turn to its time limit.

use std::time::{Duration, Instant};

use convene_agent::Progress;
use convene_flow::Limit;
use convene_protocol::{AppError, Error, LiveState};
use tokio::sync::watch;

/// A turn's clock, which stands still while the turn is queued, or waits for the user or a teammate.
#[derive(Default)]
pub(super) struct Stopwatch(watch::Sender<Pauses>);

#[derive(Clone, Copy, Default, PartialEq)]
struct Pauses {
    queued: bool,
    waits: u32,
}

pub(super) struct Waiting<'a>(&'a Stopwatch);

impl Stopwatch {
    pub fn hear(&self, progress: &Progress) {
        self.0.send_modify(|holds| {
            if let Progress::State(state) = progress {
                holds.queued = *state == LiveState::Queued;
            }
        });
    }

    pub fn hold(&self) -> Waiting<'_> {
        self.0.send_modify(|holds| holds.waits += 1);
        Waiting(self)
    }

    /// Waits until the limit is reached, and with none for ever.
    pub async fn expired(&self, limit: Option<Limit>) -> Error {
        let Some(limit) = limit else {
            return std::future::pending().await;
        };
        let (mut holds, mut dial) = (self.0.subscribe(), Tally::new(limit));
        loop {
            let left = dial.read(*holds.borrow_and_update(), Instant::now());
            // We hold the sender, so waiting for it cannot fail.
            let change = tokio::time::timeout(left.unwrap_or(Duration::MAX), holds.changed());
            if left.is_some_and(|left| left.is_zero()) || change.await.is_err() {
                return match limit {
                    Limit::Time { seconds } => AppError::OutOfTime { seconds }.into(),
                    Limit::Silence { seconds } => AppError::NoSignOfLife { seconds }.into(),
                };
            }
        }
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|holds| holds.waits -= 1);
    }
}

/// How much of its time a turn has used. It is told the time, and reads no clock.
struct Tally {
    limit: Limit,
    used: Duration,
    running_since: Option<Instant>,
}

impl Tally {
    fn new(limit: Limit) -> Self {
        Self {
            limit,
            used: Duration::ZERO,
            running_since: None,
        }
    }

    /// How long the turn has left at a sign of life, or `None` while the watch stands still.
    fn read(&mut self, holds: Pauses, now: Instant) -> Option<Duration> {
        self.used += now - self.running_since.unwrap_or(now);
        self.running_since = (holds == Pauses::default()).then_some(now);
        let left = match self.limit {
            Limit::Time { seconds } => {
                Duration::from_secs(seconds.into()).saturating_sub(self.used)
            }
            Limit::Silence { seconds } => Duration::from_secs(seconds.into()),
        };
        self.running_since.map(|_| left)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FREE: Pauses = Pauses {
        queued: false,
        waits: 0,
    };

    /// The seconds that are left after each of these signs of life.
    fn left<const N: usize>(limit: Limit, signs: [(u64, Pauses); N]) -> [Option<u64>; N] {
        let (mut dial, start) = (Tally::new(limit), Instant::now());
        signs.map(|(at, holds)| Some(dial.read(holds, start + Duration::from_secs(at))?.as_secs()))
    }

    #[test]
    fn each_sign_of_life_puts_off_a_limit_on_silence_but_not_one_on_time() {
        let signs = [(0, FREE), (50, FREE), (100, FREE)];
        assert_eq!(left(Limit::Silence { seconds: 60 }, signs), [Some(60); 3]);
        assert_eq!(
            left(Limit::Time { seconds: 60 }, signs),
            [60, 10, 0].map(Some)
        );
    }

    #[test]
    fn time_in_a_queue_or_waiting_for_another_does_not_count() {
        let queued = Pauses {
            queued: true,
            ..FREE
        };
        let waiting = Pauses { waits: 1, ..FREE };
        let signs = [(0, queued), (1_000, FREE), (1_010, waiting), (2_000, FREE)];
        assert_eq!(
            left(Limit::Time { seconds: 60 }, signs),
            [None, Some(60), None, Some(50)]
        );
    }
}
