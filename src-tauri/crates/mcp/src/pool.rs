//! The servers that are in use. Turns share them.

mod failures;
mod slot;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use convene_agent::lock;
use convene_protocol::{Error, Secret, ServerId, ToolError, Transport};
use tokio::{sync::watch, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::{FoundServer, Launch, Result, connection::Connection};
use failures::Failures;
use slot::Slot;

pub use slot::{CallError, ServerLease};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How long a turn waits for a server's list of tools. The server goes on starting after that.
    pub wait: Duration,
    /// How long a server may take to start, which may include downloading it.
    pub start: Duration,
    pub call: Duration,
    /// How long a server runs on once no turn has it.
    pub idle: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            wait: Duration::from_secs(30),
            start: Duration::from_secs(120),
            call: Duration::from_secs(120),
            idle: Duration::from_secs(600),
        }
    }
}

pub struct Servers {
    /// A server has a process for each [`Launch::place`].
    slots: Mutex<HashMap<ServerId, Slots>>,
    /// What [`Self::remember_key`] was given.
    found_keys: Mutex<Vec<(Transport, Secret)>>,
    common: Arc<Common>,
}

type Slots = HashMap<u64, Arc<Slot>>;

struct Common {
    limits: Limits,
    failures: Failures,
    closing: CancellationToken,
    /// Each task that keeps a server holds a receiver.
    keepers: watch::Sender<()>,
}

impl Servers {
    /// `changed` is called when a server's [`Self::failure`] changes.
    pub fn new(limits: Limits, changed: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            slots: Mutex::default(),
            found_keys: Mutex::default(),
            common: Arc::new(Common {
                limits,
                failures: Failures::new(changed),
                closing: CancellationToken::new(),
                keepers: watch::Sender::new(()),
            }),
        }
    }

    /// The server is started if its tools are not known yet, and otherwise by the first call.
    pub async fn lease(&self, id: &ServerId, launch: Launch) -> Result<ServerLease> {
        let slot = {
            let mut slots = lock(&self.slots);
            let (slots, place) = (slots.entry(id.clone()).or_default(), launch.place());
            for (_, outdated) in slots.extract_if(|_, slot| !slot.is_for(&launch)) {
                outdated.stop();
            }
            let tools = slots.values().find_map(|slot| slot.tools());
            slots.retain(|at, slot| *at == place || slot.is_in_use());
            let new = || Slot::new(id.clone(), launch.clone(), tools, self.common.clone());
            slots.entry(place).or_insert_with(new).clone()
        };
        slot.lease(launch.copy).await
    }

    /// Starts a server apart from the shared ones, and ends it. Returns the names of its tools.
    pub async fn test(&self, launch: &Launch) -> Result<Vec<String>> {
        let connection = self.common.open(launch, &self.common.closing).await?;
        let tools = connection.tools.iter();
        let names = tools.map(|tool| tool.name.to_string()).collect();
        connection.close().await;
        Ok(names)
    }

    /// The names of the tools that it had when it last ran.
    pub fn known_tools(&self, id: &ServerId) -> Vec<String> {
        let tools = lock(&self.slots)
            .get(id)
            .and_then(|slots| slots.values().find_map(|slot| slot.tools()));
        let tools = tools.iter().flat_map(|tools| tools.iter());
        tools.map(|tool| tool.name.to_string()).collect()
    }

    /// Why it last failed, if it has not worked since.
    pub fn failure(&self, id: &ServerId) -> Option<Error> {
        self.common.failures.of(id)
    }

    pub fn set_failure(&self, id: &ServerId, failure: Option<Error>) {
        self.common.failures.set(id, failure);
    }

    /// Stops a server that was changed or removed.
    pub fn forget(&self, id: &ServerId) {
        let slots = lock(&self.slots).remove(id).unwrap_or_default();
        slots.values().for_each(|slot| slot.stop());
        self.set_failure(id, None);
    }

    /// Holds the credential of a found server in memory, in case the user accepts that server.
    pub fn remember_key(&self, found: &FoundServer) {
        let mut keys = lock(&self.found_keys);
        keys.retain(|(transport, _)| *transport != found.settings.transport);
        keys.extend((found.key.clone()).map(|key| (found.settings.transport.clone(), key)));
    }

    /// The key that an import has found, but only for the very command or address that it was found with.
    pub fn found_key(&self, transport: &Transport) -> Option<Secret> {
        let keys = lock(&self.found_keys);
        let found = keys.iter().find(|(found, _)| found == transport);
        found.map(|(_, key)| key.clone())
    }

    /// Ends every server, and starts none after that.
    pub async fn shutdown(&self) {
        self.common.closing.cancel();
        self.common.keepers.closed().await;
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.common.closing.cancel();
    }
}

impl Common {
    async fn open(&self, launch: &Launch, stop: &CancellationToken) -> Result<Connection> {
        let server = launch.name.clone();
        tokio::select! {
            biased;
            () = stop.cancelled() => Err(ToolError::ServerStopped { server }),
            opened = timeout(self.limits.start, Connection::open(launch)) => {
                opened.unwrap_or(Err(ToolError::ServerSlow { server }))
            }
        }
    }
}
