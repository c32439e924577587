//! Blocking within synchronous code that an async task may have called.

use tokio::runtime::{Handle, RuntimeFlavor};

/// Runs `work`. On a runtime's thread, its other tasks move to another thread meanwhile.
pub fn block_in_place<T>(work: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|it| it.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}
