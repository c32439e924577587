//! The runtime that needs nothing but a model.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use convene_protocol::{Provider, ProviderKind, Result, Secret};

use crate::{
    Endpoint, ExtraTool, Host, Reply, Runtime, Turn, conversation,
    keys::Keys,
    model::{Failure, Model, Remote},
    net::Clients,
    providers::{Answered, Slots},
    sample,
    sizes::Sizes,
    tools::{Resolver, SystemResolver},
};

/// Share one among all turns: it holds each provider's slots, context sizes and connections.
pub struct BuiltIn {
    pub(crate) timing: Timing,
    pub(crate) resolver: Arc<dyn Resolver>,
    pub(crate) slots: Slots,
    pub(crate) answered: Answered,
    pub(crate) sizes: Sizes,
    clients: Clients,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// How long a server may send nothing. One on loopback has six times as long for its first byte.
    pub silence: Duration,
    /// The wait before the first retry. It doubles each time.
    pub backoff: Duration,
    /// How long the sample's script takes over one answer.
    pub sample_answer: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            silence: Duration::from_secs(300),
            backoff: Duration::from_millis(500),
            sample_answer: Duration::from_millis(1400),
        }
    }
}

impl BuiltIn {
    pub fn new() -> Self {
        Self {
            timing: Timing::default(),
            resolver: Arc::new(SystemResolver),
            slots: Slots::default(),
            answered: Answered::default(),
            sizes: Sizes::default(),
            clients: Clients::default(),
        }
    }

    pub fn with_timing(self, timing: Timing) -> Self {
        Self { timing, ..self }
    }

    /// Replaces the system's name lookup in `fetch_url`.
    pub fn with_resolver(self, resolver: impl Resolver + 'static) -> Self {
        let resolver = Arc::new(resolver);
        Self { resolver, ..self }
    }

    /// Sorted by name. It tries once, since someone is waiting for the answer. They may have
    /// changed the server, so its context sizes are asked for anew.
    pub async fn list_models(
        &self,
        provider: &Provider,
        key: Option<&Secret>,
    ) -> Result<Vec<String>> {
        if provider.settings.kind == ProviderKind::Sample {
            return Ok(sample::models());
        }
        self.sizes.forget(&provider.id);
        let remote = Remote::new(&self.clients, provider, key, "", self.timing.silence)?;
        let mut models = remote.list_models().await?;
        models.sort();
        models.dedup();
        Ok(models)
    }

    /// Takes a turn in which the model is offered `extra` after its own tools.
    pub async fn take_turn_with(
        &self,
        turn: &Turn,
        extra: &[Box<dyn ExtraTool>],
        host: &dyn Host,
    ) -> Result<Reply> {
        conversation::hold(self, turn, extra, host).await
    }

    pub(crate) fn model(
        &self,
        endpoint: &Endpoint,
        turn: &Turn,
    ) -> Result<Arc<dyn Model>, Failure> {
        let Endpoint {
            provider,
            key,
            model,
            ..
        } = endpoint;
        Ok(match provider.settings.kind {
            ProviderKind::Sample => {
                Arc::new(sample::Actor::new(model, turn, self.timing.sample_answer))
            }
            _ => {
                let silence = self.timing.silence;
                let remote = Remote::new(&self.clients, provider, key.as_ref(), model, silence)?;
                Arc::new(remote.blanking(Keys::of(turn)))
            }
        })
    }
}

impl Default for BuiltIn {
    fn default() -> Self {
        Self::new()
    }
}

#[async_trait]
impl Runtime for BuiltIn {
    async fn take_turn(&self, turn: &Turn, host: &dyn Host) -> Result<Reply> {
        self.take_turn_with(turn, &[], host).await
    }
}
