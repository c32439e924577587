//! Ctrl-C, and the system's request that a program end.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

#[cfg(unix)]
pub struct Signals(Signal, Signal);
#[cfg(windows)]
pub struct Signals(CtrlC, CtrlBreak);

impl Signals {
    /// Takes over the signals, which then no longer end the process. It needs a Tokio runtime.
    pub fn listen() -> io::Result<Self> {
        #[cfg(unix)]
        let [interrupt, terminate] = [SignalKind::interrupt(), SignalKind::terminate()].map(signal);
        #[cfg(windows)]
        let (interrupt, terminate) = (ctrl_c(), ctrl_break());
        Ok(Self(interrupt?, terminate?))
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
