//! What all turns share about each provider: whether it has answered, and its calls in flight.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use convene_agent::{Host, Progress, lock};
use convene_protocol::{LiveState, Provider, ProviderId};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// The providers that have answered, each at its address. One of them that cannot be reached is
/// likely to come back, while any other is likely to be set up wrongly.
#[derive(Default)]
pub struct Answered(Mutex<HashSet<(ProviderId, String)>>);

impl Answered {
    pub fn note(&self, provider: &Provider) {
        let mut all = lock(&self.0);
        all.insert((provider.id.clone(), provider.settings.base_url.clone()));
    }

    pub fn by(&self, provider: &Provider) -> bool {
        let all = lock(&self.0);
        all.contains(&(provider.id.clone(), provider.settings.base_url.clone()))
    }
}

/// Limits the calls in flight at each provider. A limit that the user changes starts afresh.
#[derive(Default)]
pub struct Slots(Mutex<HashMap<(ProviderId, u32), Arc<Semaphore>>>);

impl Slots {
    pub async fn take(&self, provider: &Provider, host: &dyn Host) -> Option<OwnedSemaphorePermit> {
        let limit = provider.settings.max_parallel?.max(1);
        let slots = {
            let mut all = lock(&self.0);
            let slots = all.entry((provider.id.clone(), limit));
            let new = || Arc::new(Semaphore::new(limit as usize));
            slots.or_insert_with(new).clone()
        };
        if let Ok(slot) = slots.clone().try_acquire_owned() {
            return Some(slot);
        }
        host.progress(Progress::State(LiveState::Queued));
        Some(slots.acquire_owned().await.expect("it is never closed"))
    }
}
