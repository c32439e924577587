//! Ctrl-C and its kin. The first asks for an orderly stop, and a second does not wait for it.

use std::process;

use convene_platform::signals::Signals;
use tokio::sync::watch;

use crate::exit::Exit;

pub struct Interrupt(watch::Receiver<bool>);

impl Interrupt {
    pub fn listen() -> Self {
        let (sender, receiver) = watch::channel(false);
        match Signals::listen() {
            Ok(mut signals) => drop(tokio::spawn(async move {
                signals.next().await;
                sender.send_replace(true);
                signals.next().await;
                process::exit(Exit::Waiting as i32);
            })),
            Err(error) => tracing::warn!(%error, "Ctrl-C will not stop in an orderly way"),
        }
        Self(receiver)
    }

    pub fn came(&self) -> bool {
        *self.0.borrow()
    }

    /// `None` if the interrupt comes first, or has already come.
    pub async fn unless<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            Ok(_) = self.0.wait_for(|came| *came) => None,
            result = work => Some(result),
        }
    }
}
