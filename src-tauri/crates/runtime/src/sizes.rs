//! The size of each model's context, as far as anyone has said.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
};

use convene_protocol::ProviderId;
use tokio::sync::OnceCell;

use crate::{Endpoint, model::Model};

#[derive(Default)]
pub struct Sizes(Mutex<HashMap<Key, Known>>);

/// A provider, its address and a model.
type Key = (ProviderId, String, String);

#[derive(Default)]
struct Known {
    /// Turns that start together share one question.
    told: Arc<OnceCell<Option<u64>>>,
    has_answered: bool,
}

impl Sizes {
    /// The user's word comes before the provider's.
    pub async fn of(&self, endpoint: &Endpoint, model: &dyn Model) -> Option<u64> {
        let facts = endpoint.provider.settings.facts(&endpoint.model);
        if let Some(size @ 1..) = facts.and_then(|facts| facts.context_tokens) {
            return Some(size.into());
        }
        let told = self.all().entry(key(endpoint)).or_default().told.clone();
        *told.get_or_init(|| model.context_size()).await
    }

    /// A server that was down, or had not loaded the model, is worth asking once more.
    pub fn model_answered(&self, endpoint: &Endpoint) {
        let mut all = self.all();
        let known = all.entry(key(endpoint)).or_default();
        if !known.has_answered && known.told.get() == Some(&None) {
            known.told = Arc::default();
        }
        known.has_answered = true;
    }

    /// What an overflow error names is newer than what the provider said before.
    pub fn learn(&self, endpoint: &Endpoint, size: u64) {
        let told = Arc::new(OnceCell::from(Some(size)));
        self.all().entry(key(endpoint)).or_default().told = told;
    }

    pub fn forget(&self, provider: &ProviderId) {
        self.all().retain(|key, _| key.0 != *provider);
    }

    fn all(&self) -> MutexGuard<'_, HashMap<Key, Known>> {
        crate::lock(&self.0)
    }
}

fn key(endpoint: &Endpoint) -> Key {
    let provider = &endpoint.provider;
    let address = provider.settings.base_url.clone();
    (provider.id.clone(), address, endpoint.model.clone())
}
