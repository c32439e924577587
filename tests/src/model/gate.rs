//! Lets a test decide when an answer goes on, so that it never has to sleep.

use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Gate(watch::Sender<State>);

#[derive(Default)]
struct State {
    open: bool,
    arrivals: usize,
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

    /// Arrives, and waits until the gate is open.
    pub async fn pass(self) {
        self.0.send_modify(|state| state.arrivals += 1);
        self.until(|state| state.open).await;
    }

    async fn until(&self, condition: impl FnMut(&State) -> bool) {
        let mut changes = self.0.subscribe();
        let waited = changes.wait_for(condition).await;
        waited.expect("this gate holds the sender");
    }
}
