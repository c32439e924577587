//! Stops the run of a turn that is dropped. A run goes on when its connection closes.

use std::{
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use convene_protocol::SessionKey;
use serde_json::json;
use tokio::{
    runtime::Handle,
    sync::watch,
    time::{sleep, timeout},
};

use crate::{
    error::{ClientError, ClientResult},
    handshake::{LinkRole, Peer},
    link::Link,
    run::GatewayRun,
    session::{Activity, PAUSE},
};

const LIMIT: Duration = Duration::from_secs(60);
/// A run that was sent a moment ago may not be there to stop yet.
const TRIES: usize = 10;

/// Those under way. Each channel closes when its stop is done.
#[derive(Default)]
pub struct Stops(Mutex<Vec<(SessionKey, watch::Receiver<()>)>>);

impl Stops {
    pub async fn done_in(&self, session: &SessionKey) {
        self.done(|of| of == session).await;
    }

    pub async fn all_done(&self) {
        self.done(|_| true).await;
    }

    async fn done(&self, concerns: impl Fn(&SessionKey) -> bool) {
        let stops = self.under_way().clone();
        for (session, mut stop) in stops {
            while concerns(&session) && stop.changed().await.is_ok() {}
        }
    }

    fn under_way(&self) -> MutexGuard<'_, Vec<(SessionKey, watch::Receiver<()>)>> {
        let mut stops = crate::lock(&self.0);
        stops.retain(|(_, stop)| stop.has_changed().is_ok());
        stops
    }
}

/// Stops its run when it is dropped.
pub struct StopGuard<'a> {
    pub stops: &'a Stops,
    pub peer: &'a Peer,
    pub session: &'a SessionKey,
    pub run: Option<GatewayRun>,
    /// The latest connection, which saves a handshake if it still stands.
    pub link: Option<Link>,
}

impl Drop for StopGuard<'_> {
    fn drop(&mut self) {
        let (Some(run), Ok(runtime)) = (self.run.take(), Handle::try_current()) else {
            return;
        };
        let (peer, link) = (self.peer.clone(), self.link.take());
        let (under_way, done) = watch::channel(());
        self.stops.under_way().push((self.session.clone(), done));
        runtime.spawn(async move {
            let stopped = timeout(LIMIT, stop(&peer, link, &run)).await;
            if let Err(fault) =
                stopped.unwrap_or_else(|late| Err(ClientError::Lost(late.to_string())))
            {
                let error = peer.target.error(fault);
                tracing::warn!(?error, "a gateway's run could not be stopped");
            }
            drop(under_way);
        });
    }
}

async fn stop(peer: &Peer, link: Option<Link>, run: &GatewayRun) -> ClientResult<()> {
    if let Some(link) = link
        && abort(&link, run).await.is_ok()
    {
        return Ok(());
    }
    abort(&peer.connect(LinkRole::Read).await?.0, run).await
}

async fn abort(link: &Link, run: &GatewayRun) -> ClientResult<()> {
    let is_same_boot = link.boot == run.boot;
    let mut params = json!({ "sessionKey": run.session.key });
    // After a restart the run has an id that we do not know.
    if is_same_boot {
        params["runId"] = json!(run.key);
    }
    for _ in 0..TRIES {
        if link.call("chat.abort", params.clone()).await?["aborted"] == true {
            break;
        }
        let is_over = match is_same_boot {
            true => {
                let params = json!({ "runId": run.key, "timeoutMs": 1 });
                !link.call("agent.wait", params).await?["endedAt"].is_null()
            }
            false => run.session.activity(link).await? == Activity::Idle,
        };
        if is_over {
            break;
        }
        sleep(PAUSE).await;
    }
    Ok(())
}
