//! Lets a test decide when an answer goes on, so that it never has to sleep.

use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Gate(watch::Sender<State>);

#[derive(Default)]
struct State {
    open: bool,
    arrivals: usize,
    departures: usize,
}

/// Counts as a departure when it is dropped.
struct Visit<'a>(&'a Gate);

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|state| state.departures += 1);
    }
}

impl Gate {
    /// It stays open.
    pub fn open(&self) {
        self.0.send_modify(|state| state.open = true);
    }

    /// Waits until an answer has come to this gate.
    pub async fn reached(&self) {
        self.reached_by(1).await;
    }

    /// Waits until `count` answers have come to this gate.
    pub async fn reached_by(&self, count: usize) {
        self.until(|state| state.arrivals >= count).await;
    }

    /// While the gate is closed, waits until the caller of an answer that is held here has hung up.
    pub async fn abandoned(&self) {
        self.until(|state| state.departures > 0).await;
    }

    /// Arrives, and waits until the gate is open.
    pub async fn pass(self) {
        self.0.send_modify(|state| state.arrivals += 1);
        let _visit = Visit(&self);
        self.until(|state| state.open).await;
    }

    async fn until(&self, condition: impl FnMut(&State) -> bool) {
        let mut changes = self.0.subscribe();
        let waited = changes.wait_for(condition).await;
        waited.expect("this gate holds the sender");
    }
}
