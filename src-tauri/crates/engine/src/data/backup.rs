//! Has the store make its daily copy, off the threads that runs need.

use std::sync::{Arc, Mutex};

use tokio::task::JoinHandle;

use super::Data;
use crate::lock;

#[derive(Default)]
pub(crate) struct Backup(Mutex<Option<JoinHandle<()>>>);

impl Backup {
    /// Waits for a copy that is being made, so that short commands get theirs too.
    pub async fn finish(&self) {
        let task = lock(&self.0).take();
        futures::future::join_all(task).await;
    }
}

impl Data {
    pub fn back_up_if_due(self: &Arc<Self>) {
        let mut task = lock(&self.backup.0);
        if task.as_ref().is_none_or(JoinHandle::is_finished) {
            let data = self.clone();
            *task = Some(tokio::task::spawn_blocking(move || {
                if let Err(error) = data.store.back_up_if_due() {
                    tracing::error!(?error, "the database was not backed up");
                }
            }));
        }
    }
}
