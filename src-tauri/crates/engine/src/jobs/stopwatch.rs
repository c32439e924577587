//! Holds a turn to its time limit.

use std::time::Duration;

use convene_flow::Limit;
use convene_protocol::{AppError, Error, LiveState};
use convene_runtime::Progress;
use tokio::{sync::watch, time::Instant};

/// It stands still while the turn is queued, or waits for the user or a teammate.
#[derive(Default)]
pub(super) struct Stopwatch(watch::Sender<Holds>);

#[derive(Default)]
struct Holds {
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

    /// With no limit, never.
    pub async fn expired(&self, limit: Option<Limit>) -> Error {
        let (seconds, error) = match limit {
            None => return std::future::pending().await,
            Some(Limit::Time { seconds }) => (seconds, AppError::OutOfTime { seconds }),
            Some(Limit::Silence { seconds }) => (seconds, AppError::NoSignOfLife { seconds }),
        };
        let mut left = Duration::from_secs(seconds.into());
        let mut holds = self.0.subscribe();
        loop {
            let runs = matches!(
                *holds.borrow_and_update(),
                Holds {
                    queued: false,
                    waits: 0
                }
            );
            let since = Instant::now();
            tokio::select! {
                biased;
                () = tokio::time::sleep(left), if runs => return error.into(),
                // We hold the sender, so this cannot fail.
                _ = holds.changed() => {}
            }
            if runs && matches!(limit, Some(Limit::Time { .. })) {
                left = left.saturating_sub(since.elapsed());
            }
        }
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|holds| holds.waits -= 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After how many seconds the limit ends a turn that does this.
    async fn ends_after(limit: Limit, turn: impl AsyncFnOnce(&Stopwatch)) -> u64 {
        let (stopwatch, start) = (Stopwatch::default(), Instant::now());
        let ended = async {
            stopwatch.expired(Some(limit)).await;
            start.elapsed().as_secs()
        };
        tokio::join!(ended, turn(&stopwatch)).0
    }

    async fn seconds(count: u64) {
        tokio::time::sleep(Duration::from_secs(count)).await;
    }

    async fn streams_for_100_seconds(stopwatch: &Stopwatch) {
        for _ in 0..4 {
            seconds(25).await;
            stopwatch.hear(&Progress::Alive);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn each_sign_of_life_puts_off_a_limit_on_silence_but_not_one_on_time() {
        assert_eq!(
            ends_after(Limit::Silence { seconds: 60 }, streams_for_100_seconds).await,
            160
        );
        assert_eq!(
            ends_after(Limit::Time { seconds: 60 }, streams_for_100_seconds).await,
            60
        );
    }

    #[tokio::test(start_paused = true)]
    async fn time_in_a_queue_or_waiting_for_another_does_not_count() {
        let turn = async |stopwatch: &Stopwatch| {
            stopwatch.hear(&Progress::State(LiveState::Queued));
            seconds(1_000).await;
            stopwatch.hear(&Progress::State(LiveState::Working));
            seconds(10).await;
            let _waiting = stopwatch.hold();
            seconds(1_000).await;
        };
        assert_eq!(ends_after(Limit::Time { seconds: 60 }, turn).await, 2_060);
        assert_eq!(
            ends_after(Limit::Silence { seconds: 60 }, turn).await,
            2_070
        );
    }
}
