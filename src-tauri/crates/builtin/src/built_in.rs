//! What all built-in agents share, and what can be asked of a provider outside a turn.

use std::{sync::Arc, time::Duration};

use convene_agent::{Endpoint, Keys, Turn, net::Clients};
use convene_i18n::Translations;
use convene_protocol::{
    Error, ModelError, ModelList, Provider, ProviderKind, ProviderTested, Result, Secret,
};
use convene_tools::{Resolver, SystemResolver};

use crate::{
    known::KnownModels,
    model::{Failure, Model, Remote},
    probe,
    providers::{Answered, Slots},
    sample,
    sample::Actor,
};

/// Share one among all turns: it holds each provider's slots and connections, and what is
/// known of its models.
pub struct BuiltIn {
    /// For the sample's script.
    pub translations: Translations,
    pub(crate) timing: Timing,
    pub(crate) resolver: Arc<dyn Resolver>,
    pub(crate) slots: Slots,
    pub(crate) answered: Answered,
    pub(crate) known: KnownModels,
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
    pub fn new(translations: Translations) -> Self {
        Self {
            translations,
            timing: Timing::default(),
            resolver: Arc::new(SystemResolver),
            slots: Slots::default(),
            answered: Answered::default(),
            known: KnownModels::default(),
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

    /// Asks a provider for its models. It tries once, since someone is waiting for the answer.
    pub async fn list_models(
        &self,
        provider: &Provider,
        key: Option<&Secret>,
    ) -> Result<ModelList> {
        if provider.settings.kind == ProviderKind::Sample {
            return Ok(ModelList {
                models: sample::models(),
                suggested: None,
            });
        }
        Ok(self.remote(provider, key, "")?.list_models().await?)
    }

    /// Lists the models, and calls `model` or else the suggested one. The user may have changed
    /// the server, so all that was known of it is forgotten.
    pub async fn test(
        &self,
        provider: &Provider,
        key: Option<&Secret>,
        model: Option<&str>,
    ) -> Result<ProviderTested> {
        self.known.forget(&provider.id);
        let list = match self.list_models(provider, key).await {
            // Not every server has a list, and not every key may read it.
            Err(Error::Model(
                ModelError::WrongService { .. }
                | ModelError::Rejected { .. }
                | ModelError::Unauthorized { .. },
            )) if model.is_some() => ModelList::default(),
            list => list?,
        };
        let Some(name) = model.or(list.suggested.as_deref()) else {
            return Ok(ProviderTested { list, call: None });
        };
        let remote = self.remote(provider, key, name)?;
        let context = remote.describe().await.context;
        let call = tokio::time::timeout(probe::PATIENCE, probe::call(&remote, name, context)).await;
        let call = Some(call.map_err(|_| remote.silent(probe::PATIENCE))??);
        Ok(ProviderTested { list, call })
    }

    /// Asks the provider what it can say of the model, for [`Self::sees_images`] to go by.
    pub async fn learn_about(&self, endpoint: &Endpoint) -> Result<()> {
        if endpoint.provider.settings.kind != ProviderKind::Sample {
            let remote = self.remote(&endpoint.provider, endpoint.key.as_ref(), &endpoint.model)?;
            self.known.ask(endpoint, &remote).await;
        }
        Ok(())
    }

    /// Whether a model sees images, by what the provider has said so far, or else by the catalogue.
    pub fn sees_images(&self, provider: &Provider, model: &str) -> Option<bool> {
        self.known.facts(provider, model).images
    }

    /// The price of its longest requests, as far as that is known without asking.
    pub fn price(&self, provider: &Provider, model: &str) -> Option<convene_protocol::Price> {
        Some(self.known.facts(provider, model).prices.last()?.price)
    }

    fn remote(
        &self,
        provider: &Provider,
        key: Option<&Secret>,
        model: &str,
    ) -> Result<Remote, ModelError> {
        Remote::new(&self.clients, provider, key, model, self.timing.silence)
    }

    pub(crate) fn model(
        &self,
        endpoint: &Endpoint,
        turn: &Turn,
    ) -> Result<Arc<dyn Model>, Failure> {
        let (provider, model) = (&endpoint.provider, &endpoint.model);
        if provider.settings.kind == ProviderKind::Sample {
            let actor = Actor::new(model, turn, self.timing.sample_answer, self.translations);
            return Ok(Arc::new(actor));
        }
        let remote = self.remote(provider, endpoint.key.as_ref(), model)?;
        let remote = remote.remembering(self.known.dialect(endpoint));
        Ok(Arc::new(remote.redacting(Keys::of(turn))))
    }
}
