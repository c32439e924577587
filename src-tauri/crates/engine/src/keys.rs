//! Providers' keys: in the OS keychain, in a variable, or in memory. Never in the store.

use std::{collections::HashMap, env, sync::Mutex};

use convene_protocol::{AppError, Error, KeySource, Provider, ProviderId, Result, Secret};
use keyring::Entry;

use crate::{blocking, lock};

const SERVICE: &str = "Convene";

/// Those that are kept until quit, and those already read from the keychain, which may prompt.
#[derive(Default)]
pub(crate) struct Keys(Mutex<HashMap<ProviderId, Secret>>);

impl Keys {
    pub async fn get(&self, provider: &Provider) -> Result<Option<Secret>> {
        let name = provider.settings.name.clone();
        let key = match (&provider.settings.key, self.at_hand(provider)) {
            (KeySource::None, _) => return Ok(None),
            (_, Some(key)) => return Ok(Some(key)),
            (KeySource::Environment { variable }, None) => {
                return Err(AppError::KeyVariableMissing {
                    provider: name,
                    variable: variable.clone(),
                }
                .into());
            }
            (KeySource::UntilQuit, None) => None,
            (KeySource::Keychain, None) => keychain(&provider.id, Entry::get_password)
                .await?
                .map(|key| Secret::new(&key)),
        };
        let key = key.ok_or(AppError::KeyMissing { provider: name })?;
        lock(&self.0).insert(provider.id.clone(), key.clone());
        Ok(Some(key))
    }

    /// Without going to the keychain.
    pub fn at_hand(&self, provider: &Provider) -> Option<Secret> {
        match &provider.settings.key {
            KeySource::None => None,
            KeySource::Environment { variable } => {
                let key = env::var(variable).ok().map(|key| Secret::new(&key));
                key.filter(|key| !key.expose().is_empty())
            }
            KeySource::Keychain | KeySource::UntilQuit => lock(&self.0).get(&provider.id).cloned(),
        }
    }

    pub async fn set(&self, provider: &Provider, key: Secret) -> Result<()> {
        if provider.settings.key == KeySource::Keychain {
            let key = key.clone();
            keychain(&provider.id, move |entry| entry.set_password(key.expose())).await?;
        }
        lock(&self.0).insert(provider.id.clone(), key);
        Ok(())
    }

    pub async fn forget(&self, provider: &Provider) -> Result<()> {
        if provider.settings.key == KeySource::Keychain && has_keychain().await {
            keychain(&provider.id, Entry::delete_credential).await?;
        }
        lock(&self.0).remove(&provider.id);
        Ok(())
    }
}

pub(crate) async fn has_keychain() -> bool {
    blocking(|| Ok(Entry::store_status().is_ok()))
        .await
        .unwrap_or(false)
}

/// `None` where the keychain has no such entry.
async fn keychain<T: Send + 'static>(
    provider: &ProviderId,
    work: impl FnOnce(&Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<Option<T>> {
    let provider = provider.clone();
    blocking(
        move || match Entry::new(SERVICE, provider.as_str()).and_then(|entry| work(&entry)) {
            Ok(value) => Ok(Some(value)),
            Err(keyring::Error::NoEntry) => Ok(None),
            Err(keyring::Error::NoDefaultStore) => Err(AppError::NoKeychain.into()),
            Err(error) => Err(Error::from(AppError::Keychain {
                cause: error.to_string(),
            })),
        },
    )
    .await
}
