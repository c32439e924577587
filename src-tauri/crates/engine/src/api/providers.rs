//! Providers and their keys.

use convene_protocol::{
    AppError, KeySource, Provider, ProviderId, ProviderKind, ProviderSettings, Result, Secret,
    command::{GetProviders, ProviderDelete, ProviderSave, ProviderTest},
};

use super::named;
use crate::{Engine, new_id};

impl Engine {
    pub async fn providers(&self, _: GetProviders) -> Result<Vec<Provider>> {
        let mut providers = self.store().providers()?;
        providers.retain(|provider| provider.settings.kind != ProviderKind::Sample);
        Ok(providers)
    }

    pub async fn provider_save(
        &self,
        ProviderSave { id, settings, key }: ProviderSave,
    ) -> Result<Provider> {
        let stored = id.as_ref().map(|id| self.provider(id)).transpose()?;
        let provider = Provider {
            id: id.unwrap_or_else(new_id),
            settings: checked(settings)?,
        };
        let key = self.key_to_hold(&provider, stored.as_ref(), key).await?;
        // The new key is safe before the old one goes.
        if let Some(key) = &key {
            self.0.keys.set(&provider, key.clone()).await?;
        }
        self.store().save_provider(&provider)?;
        self.announce(None);
        if let Some(stored) = stored.filter(|stored| stored.settings.key != provider.settings.key) {
            self.0.keys.forget(&stored).await?;
            if let Some(key) = key {
                self.0.keys.set(&provider, key).await?;
            }
        }
        Ok(provider)
    }

    pub async fn provider_delete(&self, ProviderDelete { id }: ProviderDelete) -> Result<()> {
        self.0.keys.forget(&self.provider(&id)?).await?;
        self.store().delete_provider(&id)?;
        self.announce(None);
        Ok(())
    }

    pub async fn provider_test(
        &self,
        ProviderTest { id, settings, key }: ProviderTest,
    ) -> Result<Vec<String>> {
        let stored = id.as_ref().map(|id| self.provider(id)).transpose()?;
        let provider = Provider {
            id: id.unwrap_or_default(),
            settings: checked(settings)?,
        };
        let key = match self.key_to_hold(&provider, stored.as_ref(), key).await? {
            Some(key) => Some(key),
            None => self.0.keys.get(&provider).await?,
        };
        self.0
            .options
            .runtime
            .list_models(&provider, key.as_ref())
            .await
    }

    fn provider(&self, id: &ProviderId) -> Result<Provider> {
        Ok(self
            .store()
            .provider(id)?
            .ok_or_else(|| AppError::ProviderNotFound {
                provider: id.to_string(),
            })?)
    }

    /// The key that is typed, or the stored one where it moves to another place. `None` where
    /// there is nothing new to hold.
    async fn key_to_hold(
        &self,
        provider: &Provider,
        stored: Option<&Provider>,
        typed: Option<Secret>,
    ) -> Result<Option<Secret>> {
        let is_held = |provider: &Provider| {
            matches!(
                provider.settings.key,
                KeySource::Keychain | KeySource::UntilQuit
            )
        };
        match (typed.filter(|key| !key.expose().is_empty()), stored) {
            _ if !is_held(provider) => Ok(None),
            (Some(key), _) => Ok(Some(key)),
            (None, Some(stored)) if stored.settings.key == provider.settings.key => Ok(None),
            (None, Some(stored)) if is_held(stored) => self.0.keys.get(stored).await,
            (None, _) => Err(AppError::KeyMissing {
                provider: provider.settings.name.clone(),
            }
            .into()),
        }
    }
}

fn checked(mut settings: ProviderSettings) -> Result<ProviderSettings> {
    settings.name = named(&settings.name)?;
    settings.base_url = settings.base_url.trim().to_owned();
    if convene_runtime::base_url(settings.kind, &settings.base_url).is_none() {
        return Err(AppError::BadAddress {
            address: settings.base_url,
        }
        .into());
    }
    for facts in &mut settings.models {
        facts.model = named(&facts.model).map_err(|_| AppError::ModelNameMissing)?;
        if facts.price.is_some_and(|price| !price.is_valid()) {
            return Err(AppError::BadPrice.into());
        }
    }
    let sizes = settings.models.iter().map(|facts| facts.context_tokens);
    if sizes
        .chain([settings.max_parallel])
        .any(|limit| limit == Some(0))
    {
        return Err(AppError::NotPositive.into());
    }
    if let KeySource::Environment { variable } = &mut settings.key {
        *variable = variable.trim().trim_start_matches('$').to_owned();
        // This also keeps a key that was pasted into the wrong field out of the store.
        if variable.is_empty()
            || !variable
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            return Err(AppError::BadVariableName.into());
        }
    }
    Ok(settings)
}
