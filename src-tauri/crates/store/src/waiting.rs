//! Waiting for the database without holding up an async runtime.

use std::{thread, time::Duration};

use tokio::runtime::{Handle, RuntimeFlavor};

use crate::BUSY_TIMEOUT;

const PAUSE: Duration = Duration::from_millis(2);

/// On a runtime's thread, its other tasks move to another thread meanwhile.
pub fn aside<T>(wait: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|it| it.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(wait),
        _ => wait(),
    }
}

/// SQLite's busy handler, which says whether to try again.
pub fn for_other_writers(tries: i32) -> bool {
    aside(|| thread::sleep(PAUSE));
    PAUSE * tries.unsigned_abs() < BUSY_TIMEOUT
}
