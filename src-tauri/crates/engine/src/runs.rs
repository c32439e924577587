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

/// Past this many, those that nothing uses are dropped, to be folded again when asked for.
const KEPT: usize = 128;

#[derive(Default)]
pub(crate) struct Runs {
    drivers: Mutex<HashMap<RunId, Arc<RunDriver>>>,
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
    }
}

impl Engine {
    /// Whether quitting would cut a run of this process short.
    pub fn is_at_work(&self) -> bool {
        let drivers = Vec::from_iter(lock(&self.0.runs.drivers).values().cloned());
        drivers.iter().any(|driver| driver.is_at_work())
    }

    pub(crate) fn driver(&self, id: &RunId) -> Result<Arc<RunDriver>> {
        let mut drivers = lock(&self.0.runs.drivers);
        if let Some(driver) = drivers.get(id) {
            return Ok(driver.clone());
        }
        if drivers.len() >= KEPT {
            drivers.retain(|_, driver| Arc::strong_count(driver) > 1);
        }
        let driver = Arc::new(RunDriver::load(self, id)?);
        drivers.insert(id.clone(), driver.clone());
        Ok(driver)
    }

    pub(crate) fn latest_in(&self, chat: &ChatId) -> Result<Option<Arc<RunDriver>>> {
        self.store()
            .latest_run(chat)?
            .map(|run| self.driver(&run))
            .transpose()
    }
}
