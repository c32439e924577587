//! The OS lock that gives a run one writer. The system lets go of it when a process dies.

use std::{
    fs::{File, TryLockError},
    path::PathBuf,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use convene_protocol::{AppError, Change, Error, Result};

use crate::{lock, updates::Feed};

/// A viewer holds the lock for a moment to see whether it is free, and a child process holds a
/// copy of it until it has started, so one refusal proves nothing.
const TRIES: u32 = 10;
const PAUSE: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub(crate) struct Claim {
    _held: Arc<Held>,
}

struct Held(File);

impl Drop for Held {
    fn drop(&mut self) {
        // Closing alone would leave it locked while a child that is starting has a copy.
        if let Err(error) = self.0.unlock() {
            tracing::warn!(%error, "a run's lock is let go by closing it");
        }
    }
}

pub(crate) struct LockFile {
    path: PathBuf,
    held: Mutex<Weak<Held>>,
    feed: Arc<Feed>,
    /// A thread is waiting for another process to let go.
    awaited: Arc<AtomicBool>,
}

impl LockFile {
    pub fn new(path: PathBuf, feed: Arc<Feed>) -> Self {
        Self {
            path,
            held: Mutex::default(),
            feed,
            awaited: Arc::default(),
        }
    }

    pub async fn claim(&self) -> Result<Claim> {
        for _ in 1..TRIES {
            match self.try_claim() {
                Err(Error::App(AppError::DrivenElsewhere)) => tokio::time::sleep(PAUSE).await,
                other => return other,
            }
        }
        self.try_claim()
    }

    pub fn try_claim(&self) -> Result<Claim> {
        let mut ours = lock(&self.held);
        if let Some(held) = ours.upgrade() {
            return Ok(Claim { _held: held });
        }
        let file = File::options()
            .create(true)
            .truncate(false)
            .write(true)
            .open(&self.path);
        let file = file.map_err(|error| AppError::data_folder(&self.path, error))?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => AppError::DrivenElsewhere.into(),
            TryLockError::Error(error) => AppError::data_folder(&self.path, error),
        })?;
        let held = Arc::new(Held(file));
        *ours = Arc::downgrade(&held);
        Ok(Claim { _held: held })
    }

    pub fn is_claimed_elsewhere(&self) -> bool {
        let ours = lock(&self.held);
        let taken = |file: File| match file.try_lock_shared() {
            Ok(()) => {
                drop(Held(file));
                false
            }
            Err(TryLockError::WouldBlock) => {
                self.announce_release(file);
                true
            }
            Err(TryLockError::Error(_)) => false,
        };
        ours.strong_count() == 0 && File::open(&self.path).is_ok_and(taken)
    }

    /// A driver that is killed tells nobody, so only its lock can wake those who watch.
    fn announce_release(&self, file: File) {
        if self.awaited.swap(true, Ordering::SeqCst) {
            return;
        }
        let (feed, awaited) = (self.feed.clone(), self.awaited.clone());
        let wait = move || {
            if file.lock_shared().is_ok() {
                drop(Held(file));
                awaited.store(false, Ordering::SeqCst);
                feed.publish(Change::Everything);
            }
        };
        if let Err(error) = thread::Builder::new().spawn(wait) {
            tracing::warn!(%error, "the end of another process will not show live");
        }
    }
}
