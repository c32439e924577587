//! Ctrl-C and its kin. The first asks for an orderly stop, and a second does not wait for it.

use std::{io, process};

use tokio::sync::watch;

use crate::exit::Exit;

pub struct Interrupt(watch::Receiver<bool>);

impl Interrupt {
    pub fn listen() -> Self {
        let (sender, receiver) = watch::channel(false);
        match signals() {
            Ok(mut next) => drop(tokio::spawn(async move {
                next.recv().await;
                sender.send_replace(true);
                next.recv().await;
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

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    async fn recv(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(unix)]
fn signals() -> io::Result<Signals> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok(Signals([
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    ]))
}

#[cfg(windows)]
fn signals() -> io::Result<tokio::signal::windows::CtrlC> {
    tokio::signal::windows::ctrl_c()
}
