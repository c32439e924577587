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

use convene_platform::files::Lock;
use convene_protocol::{AppError, Change, Error, InDataFolder, Result};

use crate::{lock, updates::Feed};

/// A viewer holds the lock for a moment to see whether it is free, and a child process holds a
/// copy of it until it has started, so one refusal proves nothing.
const TRIES: u32 = 10;
const PAUSE: Duration = Duration::from_millis(5);

pub(crate) type DriverLock = Arc<Lock>;

pub(crate) struct LockFile {
    path: PathBuf,
    held: Mutex<Weak<Lock>>,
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

    pub async fn claim(&self) -> Result<DriverLock> {
        for _ in 1..TRIES {
            match self.try_claim() {
                Err(Error::App(AppError::DrivenElsewhere)) => tokio::time::sleep(PAUSE).await,
                other => return other,
            }
        }
        self.try_claim()
    }

    pub fn try_claim(&self) -> Result<DriverLock> {
        let mut ours = lock(&self.held);
        if let Some(held) = ours.upgrade() {
            return Ok(held);
        }
        let held = Arc::new(Lock::open(&self.path).in_data(&self.path)?);
        if !held.take().in_data(&self.path)? {
            return Err(AppError::DrivenElsewhere.into());
        }
        *ours = Arc::downgrade(&held);
        Ok(held)
    }

    pub fn is_claimed_elsewhere(&self) -> bool {
        let ours = lock(&self.held);
        let taken = |file: Lock| {
            let is_taken = matches!(file.0.try_lock_shared(), Err(TryLockError::WouldBlock));
            if is_taken {
                self.announce_release(file);
            }
            is_taken
        };
        ours.strong_count() == 0 && File::open(&self.path).map(Lock).is_ok_and(taken)
    }

    /// A driver that is killed tells nobody, so only its lock can wake those who watch.
    fn announce_release(&self, file: Lock) {
        if self.awaited.swap(true, Ordering::SeqCst) {
            return;
        }
        let (feed, awaited) = (self.feed.clone(), self.awaited.clone());
        let wait = move || {
            if file.0.lock_shared().is_ok() {
                drop(file);
                awaited.store(false, Ordering::SeqCst);
                feed.publish(Change::Everything);
            }
        };
        if let Err(error) = thread::Builder::new().spawn(wait) {
            tracing::warn!(%error, "the end of another process will not show live");
        }
    }
}
