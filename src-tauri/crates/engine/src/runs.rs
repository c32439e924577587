//! The runs that this process has folded.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, atomic::Ordering},
};

use convene_flow::Run;
use convene_platform::block_in_place;
use convene_protocol::{ChatId, Result, RunId, RunView};

use crate::{
    data::Data,
    driver::{RunDriver, Shared},
    lock,
};

/// Past this many besides the chats' latest, those that nothing uses are dropped, to be folded again
/// when asked for.
const KEPT: usize = 128;

pub(crate) struct Runs {
    pub data: Arc<Data>,
    pub shared: Arc<Shared>,
    drivers: Mutex<HashMap<RunId, Arc<RunDriver>>>,
    /// Each chat's latest run stays, since the workspace shows them all at every change.
    latest: Mutex<HashMap<ChatId, Arc<RunDriver>>>,
}

impl Runs {
    pub fn new(data: Arc<Data>, shared: Shared) -> Self {
        Self {
            data,
            shared: Arc::new(shared),
            drivers: Mutex::default(),
            latest: Mutex::default(),
        }
    }

    /// Ends all jobs, and starts no more.
    pub async fn close(&self) {
        self.shared.is_closed.store(true, Ordering::SeqCst);
        for driver in self.all() {
            driver.wind_down().await;
        }
    }

    pub fn all(&self) -> Vec<Arc<RunDriver>> {
        lock(&self.drivers).values().cloned().collect()
    }

    /// Stops keeping a conversation's latest run folded.
    pub fn release(&self, chat: &ChatId) {
        lock(&self.latest).remove(chat);
    }

    pub fn forget(&self, id: &RunId) {
        lock(&self.drivers).remove(id);
        lock(&self.latest).retain(|_, driver| driver.id != *id);
    }

    pub fn driver(&self, id: &RunId) -> Result<Arc<RunDriver>> {
        if let Some(driver) = lock(&self.drivers).get(id) {
            return Ok(driver.clone());
        }
        // A long log takes a while to fold, and other runs do not wait for that.
        let load = || RunDriver::load(self.data.clone(), self.shared.clone(), id);
        let loaded = Arc::new(block_in_place(load)?);
        let most = KEPT + lock(&self.latest).len();
        let mut drivers = lock(&self.drivers);
        if drivers.len() >= most {
            drivers.retain(|_, driver| Arc::strong_count(driver) > 1);
        }
        Ok(drivers.entry(id.clone()).or_insert(loaded).clone())
    }

    pub fn read<T>(&self, id: &RunId, read: impl FnOnce(&Run) -> T) -> Result<T> {
        self.driver(id)?.read(read)
    }

    pub fn latest_in(&self, chat: &ChatId) -> Result<Option<Arc<RunDriver>>> {
        let Some(run) = self.data.store.latest_run(chat)? else {
            return Ok(None);
        };
        let driver = self.driver(&run)?;
        lock(&self.latest).insert(chat.clone(), driver.clone());
        Ok(Some(driver))
    }

    pub fn view(&self, driver: &RunDriver) -> Result<RunView> {
        let mut view = driver.view()?;
        view.can_undo = view.can_undo || self.earlier_apply(driver)?.is_some();
        Ok(view)
    }

    /// The run whose apply an undo takes back when `latest` has none of its own.
    pub fn earlier_apply(&self, latest: &RunDriver) -> Result<Option<Arc<RunDriver>>> {
        let folder = latest.settings()?.folder;
        if latest.read(Run::takes_messages)? || self.data.store.is_superseded(&latest.id)? {
            return Ok(None);
        }
        // Earlier versions let a conversation move, and the undo is offered under this run's folder.
        let has_applied_here =
            |run: &Run| run.latest_apply().is_some() && run.setup().settings.folder == folder;
        for run in self.data.store.runs_that_applied(&latest.chat)? {
            if run != latest.id && self.read(&run, has_applied_here)? {
                return self.driver(&run).map(Some);
            }
        }
        Ok(None)
    }
}
