//! Evaluations at work. `convene-eval` has their rules, and `api/eval.rs` their commands.
//!
//! Each attempt is an ordinary run of an engine with a data folder of its own, on a replica of the
//! project. So it meets none of the user's conversations, notes or snapshots, and they do not meet it.

mod attempt;
pub mod files;
mod isolated;
mod judge;
mod search;
mod stand_in;
mod work;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use convene_agent::lock;
use convene_protocol::{AppError, Error, EvalError, EvalId, Result};
use tokio::sync::watch;

use crate::{
    data::Data,
    driver::{DriverLock, LockFile},
};

pub(crate) use work::start;

/// Who works on which evaluation.
pub(crate) struct Evals {
    data: Arc<Data>,
    locks: Mutex<HashMap<EvalId, Arc<EvalLock>>>,
}

struct EvalLock {
    lock_file: LockFile,
    /// It has a receiver for as long as this process holds the evaluation.
    stop: watch::Sender<bool>,
}

/// The right to change one evaluation, which nobody else has meanwhile.
pub(crate) struct EvalGuard {
    _claim: DriverLock,
    stop: watch::Receiver<bool>,
}

impl EvalGuard {
    async fn told_to_stop(&mut self) {
        if self.stop.wait_for(|stop| *stop).await.is_err() {
            tracing::debug!("an evaluation has outlived its engine");
        }
    }
}

impl EvalLock {
    fn is_held(&self) -> bool {
        !self.stop.is_closed()
    }

    async fn vacate(&self) {
        self.stop.send_replace(true);
        self.stop.closed().await;
    }
}

impl Evals {
    pub fn new(data: Arc<Data>) -> Self {
        let locks = Mutex::default();
        Self { data, locks }
    }

    fn lock_of(&self, id: &EvalId) -> Arc<EvalLock> {
        let new = || {
            let path = files::lock_file(&self.data.home, id);
            Arc::new(EvalLock {
                lock_file: LockFile::new(path, self.data.feed.clone()),
                stop: watch::Sender::new(false),
            })
        };
        let mut locks = lock(&self.locks);
        locks.entry(id.clone()).or_insert_with(new).clone()
    }

    pub async fn hold(&self, id: &EvalId) -> Result<EvalGuard> {
        let entry = self.lock_of(id);
        let claim = entry.lock_file.claim().await.map_err(|error| match error {
            Error::App(AppError::DrivenElsewhere) => EvalError::Elsewhere.into(),
            other => other,
        })?;
        let _one_at_a_time = lock(&self.locks);
        if entry.is_held() {
            return Err(AppError::NotNow.into());
        }
        entry.stop.send_replace(false);
        Ok(EvalGuard {
            _claim: claim,
            stop: entry.stop.subscribe(),
        })
    }

    /// Whether an evaluation is at work, in this process or another.
    pub fn is_at_work(&self, id: &EvalId) -> bool {
        let entry = self.lock_of(id);
        entry.is_held() || entry.lock_file.is_claimed_elsewhere()
    }

    pub fn any_at_work(&self) -> bool {
        lock(&self.locks).values().any(|entry| entry.is_held())
    }

    /// Returns once all that it has cost is stored.
    pub async fn stop(&self, id: &EvalId) -> Result<()> {
        let entry = self.lock_of(id);
        entry.vacate().await;
        match entry.lock_file.is_claimed_elsewhere() {
            true => Err(EvalError::Elsewhere.into()),
            false => Ok(()),
        }
    }

    pub async fn stop_all(&self) {
        let locks = Vec::from_iter(lock(&self.locks).values().cloned());
        futures::future::join_all(locks.iter().map(|entry| entry.vacate())).await;
    }
}
