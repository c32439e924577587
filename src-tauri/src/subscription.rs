//! Forwards the engine's updates to the page.

use std::{
    sync::{Mutex, PoisonError},
    time::Duration,
};

use convene_engine::Engine;
use convene_protocol::Update;
use tauri::{
    State,
    async_runtime::{self, JoinHandle},
    ipc::Channel,
};

/// Each message costs the page a script evaluation, so streamed text gathers for this long.
const PAUSE: Duration = Duration::from_millis(30);

/// The task that serves the page. A reloaded page leaves a channel that accepts messages and
/// delivers none, so each subscription ends the one before.
#[derive(Default)]
pub struct Subscription(Mutex<Option<JoinHandle<()>>>);

#[tauri::command]
#[specta::specta]
pub fn subscribe(
    engine: State<'_, Engine>,
    subscription: State<'_, Subscription>,
    cursor: Option<u64>,
    channel: Channel<Vec<Update>>,
) {
    let mut updates = engine.updates(cursor);
    let task = async_runtime::spawn(async move {
        loop {
            if let Err(error) = channel.send(updates.next().await) {
                tracing::warn!(%error, "the page takes no more updates");
                break;
            }
            tokio::time::sleep(PAUSE).await;
        }
    });
    let mut current = subscription
        .0
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    if let Some(old) = current.replace(task) {
        old.abort();
    }
}
