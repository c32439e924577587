//! How long a turn keeps trying to reach its gateway.

use std::time::Duration;

use convene_agent::{Host, Progress};
use convene_protocol::{LiveState, Result};
use tokio::time::{Instant, sleep};

use crate::{Target, error::ClientError, run::now};

/// For a gateway that has been heard from. One can take over a minute to start.
const PATIENCE: Duration = Duration::from_secs(5 * 60);
/// For one that has not: it is most likely not running, and the user should hear so.
const FIRST_TRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// A connection that is lost sooner than this has not ended the outage.
const STEADY: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Outage {
    since: Option<Instant>,
    tries: u32,
    connected: Option<Instant>,
    is_heard_from: bool,
}

impl Outage {
    pub fn connected(&mut self) {
        self.connected = Some(Instant::now());
        self.is_heard_from = true;
    }

    /// Waits until it is time to connect again, or gives up.
    pub async fn sit_out(
        &mut self,
        fault: ClientError,
        target: &Target,
        host: &dyn Host,
    ) -> Result<()> {
        if self
            .connected
            .take()
            .is_some_and(|at| at.elapsed() > STEADY)
        {
            (self.since, self.tries) = (None, 0);
        }
        self.is_heard_from |= matches!(fault, ClientError::NotReady(_));
        self.tries += 1;
        let has_patience = match self.is_heard_from {
            true => self.since.get_or_insert_with(Instant::now).elapsed() < PATIENCE,
            false => self.tries < FIRST_TRIES,
        };
        let may_pass = matches!(fault, ClientError::Lost(_) | ClientError::NotReady(_));
        let error = target.error(fault);
        if !(may_pass && has_patience) {
            return Err(error);
        }
        let pause = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(self.tries - 1));
        let pause = pause.min(LONGEST_PAUSE);
        let at = (now() + pause).as_millis().try_into().unwrap_or_default();
        host.progress(Progress::State(LiveState::Retrying { error, at }));
        sleep(pause).await;
        Ok(())
    }
}
