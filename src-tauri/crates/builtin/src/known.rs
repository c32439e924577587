//! What all turns share about each model: what its provider has said of it, and its dialect.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use convene_agent::{Endpoint, lock};
use convene_protocol::{Provider, ProviderId};
use tokio::sync::OnceCell;

use crate::model::{Catalog, Facts, Learnt, Model};

#[derive(Default)]
pub struct KnownModels(Mutex<HashMap<Key, Known>>);

/// A provider, its address and a model.
type Key = (ProviderId, String, String);

#[derive(Default)]
struct Known {
    /// Turns that start together share one question.
    told: Arc<OnceCell<Facts>>,
    /// The size of the context that an overflow error has named.
    overflowed_at: Option<u64>,
    has_answered: bool,
    dialect: Learnt,
}

impl KnownModels {
    /// Asks the provider, unless it has been asked.
    pub async fn ask(&self, endpoint: &Endpoint, model: &dyn Model) -> Facts {
        let (provider, name) = (&endpoint.provider, &endpoint.model);
        let told = self.with(provider, name, |known| known.told.clone());
        let told = told.get_or_init(|| model.describe()).await;
        self.with_told(provider, name, told.clone())
    }

    /// The facts about a model, as far as they are known without asking.
    pub fn facts(&self, provider: &Provider, model: &str) -> Facts {
        let told = self.with(provider, model, |known| known.told.get().cloned());
        self.with_told(provider, model, told.unwrap_or_default())
    }

    /// The user's word comes before the provider's, and that before the catalogue's.
    fn with_told(&self, provider: &Provider, model: &str, mut told: Facts) -> Facts {
        let settings = &provider.settings;
        let overflowed_at = self.with(provider, model, |known| known.overflowed_at);
        told.context = overflowed_at.or(told.context);
        let user = settings.facts(model).map(Facts::from).unwrap_or_default();
        user.or(told).or(Catalog::of(settings).facts(model))
    }

    pub fn dialect(&self, endpoint: &Endpoint) -> Learnt {
        self.with(&endpoint.provider, &endpoint.model, |it| it.dialect.clone())
    }

    /// A server that was down, or had not loaded the model, is worth asking once more.
    pub fn model_answered(&self, endpoint: &Endpoint) {
        self.with(&endpoint.provider, &endpoint.model, |known| {
            if !known.has_answered && known.told.get().is_some_and(|it| it.context.is_none()) {
                known.told = Arc::default();
            }
            known.has_answered = true;
        });
    }

    pub fn overflowed(&self, endpoint: &Endpoint, size: u64) {
        self.with(&endpoint.provider, &endpoint.model, |known| {
            known.overflowed_at = Some(size);
        });
    }

    pub fn forget(&self, provider: &ProviderId) {
        lock(&self.0).retain(|key, _| key.0 != *provider);
    }

    fn with<T>(&self, provider: &Provider, model: &str, act: impl FnOnce(&mut Known) -> T) -> T {
        let address = provider.settings.base_url.clone();
        let key = (provider.id.clone(), address, model.to_owned());
        act(lock(&self.0).entry(key).or_default())
    }
}
