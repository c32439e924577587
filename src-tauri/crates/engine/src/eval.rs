//! Evaluations at work. `convene-eval` has their rules, and `api/eval.rs` their commands.
//!
//! Each attempt is an ordinary run of an engine with a data folder of its own, on a replica of the
//! project. So it meets none of the user's conversations, notes or snapshots, and they do not meet it.

mod arena;
mod attempt;
pub mod files;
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
    driver::{Claim, LockFile},
};

pub(crate) use work::start;

/// Who works on which evaluation.
pub(crate) struct Evals {
    data: Arc<Data>,
    seats: Mutex<HashMap<EvalId, Arc<Seat>>>,
}

struct Seat {
    lock_file: LockFile,
    /// It has a receiver for as long as this process holds the evaluation.
    stop: watch::Sender<bool>,
}

/// The right to change one evaluation, which nobody else has meanwhile.
pub(crate) struct Hold {
    _claim: Claim,
    stop: watch::Receiver<bool>,
}

impl Hold {
    async fn told_to_stop(&mut self) {
        if self.stop.wait_for(|stop| *stop).await.is_err() {
            tracing::debug!("an evaluation has outlived its engine");
        }
    }
}

impl Seat {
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
        let seats = Mutex::default();
        Self { data, seats }
    }

    fn seat(&self, id: &EvalId) -> Arc<Seat> {
        let new = || {
            let path = files::lock_file(&self.data.home, id);
            Arc::new(Seat {
                lock_file: LockFile::new(path, self.data.feed.clone()),
                stop: watch::Sender::new(false),
            })
        };
        let mut seats = lock(&self.seats);
        seats.entry(id.clone()).or_insert_with(new).clone()
    }

    pub async fn hold(&self, id: &EvalId) -> Result<Hold> {
        let seat = self.seat(id);
        let claim = seat.lock_file.claim().await.map_err(|error| match error {
            Error::App(AppError::DrivenElsewhere) => EvalError::Elsewhere.into(),
            other => other,
        })?;
        let _one_at_a_time = lock(&self.seats);
        if seat.is_held() {
            return Err(AppError::NotNow.into());
        }
        seat.stop.send_replace(false);
        Ok(Hold {
            _claim: claim,
            stop: seat.stop.subscribe(),
        })
    }

    /// In this process or another.
    pub fn is_at_work(&self, id: &EvalId) -> bool {
        let seat = self.seat(id);
        seat.is_held() || seat.lock_file.is_claimed_elsewhere()
    }

    pub fn any_at_work(&self) -> bool {
        lock(&self.seats).values().any(|seat| seat.is_held())
    }

    /// Returns once all that it has cost is stored.
    pub async fn stop(&self, id: &EvalId) -> Result<()> {
        let seat = self.seat(id);
        seat.vacate().await;
        match seat.lock_file.is_claimed_elsewhere() {
            true => Err(EvalError::Elsewhere.into()),
            false => Ok(()),
        }
    }

    pub async fn stop_all(&self) {
        let seats = Vec::from_iter(lock(&self.seats).values().cloned());
        futures::future::join_all(seats.iter().map(|seat| seat.vacate())).await;
    }
}
