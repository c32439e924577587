//! The runs that this process has folded.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use convene_protocol::{ChatId, Result, RunId};

use crate::{Engine, driver::RunDriver, lock};

/// Past this many besides the chats' latest, those that nothing uses are dropped, to be folded again
/// when asked for.
const KEPT: usize = 128;

#[derive(Default)]
pub(crate) struct Runs {
    drivers: Mutex<HashMap<RunId, Arc<RunDriver>>>,
    /// Each chat's latest run stays, since the workspace shows them all at every change.
    latest: Mutex<HashMap<ChatId, Arc<RunDriver>>>,
    closed: AtomicBool,
}

impl Runs {
    /// From here on no job starts.
    pub fn close(&self) -> Vec<Arc<RunDriver>> {
        self.closed.store(true, Ordering::SeqCst);
        lock(&self.drivers).values().cloned().collect()
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::SeqCst)
    }

    pub fn forget(&self, id: &RunId) {
        lock(&self.drivers).remove(id);
        lock(&self.latest).retain(|_, driver| driver.id != *id);
    }
}

impl Engine {
    /// Whether quitting would cut a run of this process short.
    pub fn is_at_work(&self) -> bool {
        let drivers = Vec::from_iter(lock(&self.0.runs.drivers).values().cloned());
        drivers.iter().any(|driver| driver.is_at_work())
    }

    pub(crate) fn driver(&self, id: &RunId) -> Result<Arc<RunDriver>> {
        let runs = &self.0.runs;
        if let Some(driver) = lock(&runs.drivers).get(id) {
            return Ok(driver.clone());
        }
        // A long log takes a while to fold, and other runs do not wait for that.
        let loaded = Arc::new(RunDriver::load(self, id)?);
        let most = KEPT + lock(&runs.latest).len();
        let mut drivers = lock(&runs.drivers);
        if drivers.len() >= most {
            drivers.retain(|_, driver| Arc::strong_count(driver) > 1);
        }
        Ok(drivers.entry(id.clone()).or_insert(loaded).clone())
    }

    pub(crate) fn latest_in(&self, chat: &ChatId) -> Result<Option<Arc<RunDriver>>> {
        let Some(run) = self.store().latest_run(chat)? else {
            return Ok(None);
        };
        let driver = self.driver(&run)?;
        lock(&self.0.runs.latest).insert(chat.clone(), driver.clone());
        Ok(Some(driver))
    }
}
