//! Providers and their keys.

use convene_protocol::{
    AppError, KeySource, ModelList, Provider, ProviderId, ProviderKind, ProviderSettings,
    ProviderTested, Result, Secret,
    command::{
        GetProviders, ProviderDelete, ProviderModels, ProviderSave, ProviderTest,
        ProvidersWithoutKey,
    },
};

use super::named;
use crate::{
    Engine,
    keys::{KeyOwner, check_source},
    new_id,
};

impl Engine {
    pub async fn providers(&self, _: GetProviders) -> Result<Vec<Provider>> {
        let mut providers = self.store().providers()?;
        providers.retain(|provider| provider.settings.kind != ProviderKind::Sample);
        Ok(providers)
    }

    pub async fn providers_without_key(&self, _: ProvidersWithoutKey) -> Result<Vec<ProviderId>> {
        convene_process::user_env::load().await;
        let lacks_key = |provider: &Provider| {
            !matches!(provider.settings.key, KeySource::None | KeySource::Keychain)
                && self.keys.at_hand(provider.into()).is_none()
        };
        let providers = self.store().providers()?.into_iter();
        Ok(providers.filter(lacks_key).map(|it| it.id).collect())
    }

    pub async fn provider_save(&self, request: ProviderSave) -> Result<Provider> {
        let ProviderSave { id, settings, key } = request;
        let stored = id.as_ref().map(|id| self.provider(id)).transpose()?;
        let provider = Provider {
            id: id.unwrap_or_else(new_id),
            settings: checked(settings)?,
        };
        let stored = stored.as_ref().map(KeyOwner::from);
        let save = || {
            self.store().save_provider(&provider)?;
            self.store().note_provider_saved(&provider.id, crate::now())
        };
        let saved = self.keys.save((&provider).into(), stored, key, save).await;
        self.data.announce(None);
        saved.map(|()| provider)
    }

    pub async fn provider_delete(&self, ProviderDelete { id }: ProviderDelete) -> Result<()> {
        self.keys.forget((&self.provider(&id)?).into()).await?;
        self.store().delete_provider(&id)?;
        self.data.announce(None);
        Ok(())
    }

    pub async fn provider_test(&self, request: ProviderTest) -> Result<ProviderTested> {
        let (provider, key) = self
            .to_try(request.id, request.settings, request.key)
            .await?;
        let model = request.model.as_deref().map(str::trim);
        let model = model.filter(|it| !it.is_empty());
        let runtime = &self.runners.built_in;
        runtime.test(&provider, key.as_ref(), model).await
    }

    pub async fn provider_models(&self, request: ProviderModels) -> Result<ModelList> {
        let ProviderModels { id, settings, key } = request;
        let (provider, key) = self.to_try(id, settings, key).await?;
        let runtime = &self.runners.built_in;
        runtime.list_models(&provider, key.as_ref()).await
    }

    /// Settings that may not be saved yet, with the key that goes with them.
    async fn to_try(
        &self,
        id: Option<ProviderId>,
        settings: ProviderSettings,
        key: Option<Secret>,
    ) -> Result<(Provider, Option<Secret>)> {
        let stored = id.as_ref().map(|id| self.provider(id)).transpose()?;
        let provider = Provider {
            id: id.unwrap_or_default(),
            settings: checked(settings)?,
        };
        let stored = stored.as_ref().map(KeyOwner::from);
        let key = self.keys.to_try((&provider).into(), stored, key).await?;
        Ok((provider, key))
    }

    fn provider(&self, id: &ProviderId) -> Result<Provider> {
        let (found, provider) = (self.store().provider(id)?, id.to_string());
        Ok(found.ok_or(AppError::ProviderNotFound { provider })?)
    }
}

fn checked(mut settings: ProviderSettings) -> Result<ProviderSettings> {
    settings.name = named(&settings.name)?;
    settings.base_url = settings.base_url.trim().to_owned();
    if convene_builtin::base_url(settings.kind, &settings.base_url).is_none() {
        let address = settings.base_url;
        return Err(AppError::BadAddress { address }.into());
    }
    for facts in &mut settings.models {
        facts.model = named(&facts.model).map_err(|_| AppError::ModelNameMissing)?;
        if facts.price.is_some_and(|price| !price.is_valid()) {
            return Err(AppError::BadPrice.into());
        }
    }
    let mut sizes = settings.models.iter().map(|facts| facts.context_tokens);
    if settings.max_parallel == Some(0) || sizes.any(|limit| limit == Some(0)) {
        return Err(AppError::NotPositive.into());
    }
    check_source(&mut settings.key)?;
    Ok(settings)
}
