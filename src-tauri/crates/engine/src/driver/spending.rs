//! The tokens that a run has used, which every model call holds against its budget.

use std::sync::Mutex;

use convene_protocol::{Result, StoredStep};
use convene_store::Account;

use super::RunDriver;
use crate::lock;

/// Summed from the store once, and kept up for as long as this process is the run's only writer.
#[derive(Default)]
pub(super) struct Spent(Mutex<Option<u64>>);

impl Spent {
    pub fn forget(&self) {
        *lock(&self.0) = None;
    }
}

impl RunDriver {
    pub fn add_step(&self, account: Account, step: &StoredStep) -> Result<()> {
        let mut spent = lock(&self.spent.0);
        self.data.store.add_step(account, step)?;
        *spent = spent.map(|spent| spent.saturating_add(step.usage.counted()));
        Ok(())
    }

    /// The tokens that count against the budget so far. Only a job of this run may ask.
    pub fn spent(&self) -> Result<u64> {
        let mut spent = lock(&self.spent.0);
        if let Some(spent) = *spent {
            return Ok(spent);
        }
        let usage = self.data.store.usage(&self.id, None)?;
        Ok(*spent.insert(usage.unwrap_or_default().counted()))
    }
}
