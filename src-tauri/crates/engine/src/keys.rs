//! Keys and tokens: in the OS keychain, in a variable, or in memory. Never in the store.

pub mod redaction;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use convene_process::user_env;
use convene_protocol::{
    AppError, Error, Gateway, KeySource, Provider, Result, SearchSettings, Secret, Server,
    TokenSource,
};
use convene_tools::SearchClient;
use keyring::Entry;

use crate::{blocking, data::Data, lock};

const SERVICE: &str = "Convene";

/// A provider, a gateway, an MCP server or the search service, as far as its key goes.
#[derive(Clone, Copy)]
pub(crate) struct KeyOwner<'a> {
    id: &'a str,
    name: &'a str,
    pub source: &'a KeySource,
}

impl KeyOwner<'_> {
    /// Whether the key is ours to keep.
    fn keeps_key(self) -> bool {
        matches!(self.source, KeySource::Keychain | KeySource::UntilQuit)
    }

    fn missing(self) -> Error {
        let provider = self.name.to_owned();
        match self.source.clone() {
            KeySource::Environment { variable } => {
                AppError::KeyVariableMissing { provider, variable }
            }
            _ => AppError::KeyMissing { provider },
        }
        .into()
    }
}

impl<'a> From<&'a Provider> for KeyOwner<'a> {
    fn from(Provider { id, settings }: &'a Provider) -> Self {
        Self {
            id: id.as_str(),
            name: &settings.name,
            source: &settings.key,
        }
    }
}

impl<'a> From<&'a Server> for KeyOwner<'a> {
    fn from(Server { id, settings }: &'a Server) -> Self {
        Self {
            id: id.as_str(),
            name: &settings.name,
            source: &settings.key,
        }
    }
}

impl<'a> From<&'a SearchSettings> for KeyOwner<'a> {
    fn from(settings: &'a SearchSettings) -> Self {
        Self {
            id: settings.service.into(),
            name: SearchClient::name(settings.service),
            source: &settings.key,
        }
    }
}

impl<'a> From<&'a Gateway> for KeyOwner<'a> {
    fn from(Gateway { id, settings }: &'a Gateway) -> Self {
        let source = match &settings.token {
            TokenSource::Key { key } => key,
            TokenSource::Config { .. } => &KeySource::None,
        };
        Self {
            id: id.as_str(),
            name: &settings.name,
            source,
        }
    }
}

pub(crate) struct Keys {
    data: Arc<Data>,
    /// Those that are kept until quit, and those already read from the keychain, which may prompt.
    kept: Mutex<HashMap<String, Secret>>,
}

impl Keys {
    pub fn new(data: Arc<Data>) -> Self {
        let kept = Mutex::default();
        Self { data, kept }
    }

    pub async fn get(&self, owner: KeyOwner<'_>) -> Result<Option<Secret>> {
        if let KeySource::Environment { .. } = owner.source {
            user_env::load().await;
        }
        match (owner.source, self.at_hand(owner)) {
            (KeySource::None, _) => Ok(None),
            (_, Some(key)) => Ok(Some(key)),
            (KeySource::Keychain, None) => {
                let key = keychain(owner.id, Entry::get_password).await?;
                let key = Secret::new(&key.ok_or_else(|| owner.missing())?);
                lock(&self.kept).insert(owner.id.to_owned(), key.clone());
                Ok(Some(key))
            }
            _ => Err(owner.missing()),
        }
    }

    /// The key, if it can be had without going to the keychain.
    pub fn at_hand(&self, owner: KeyOwner) -> Option<Secret> {
        match owner.source {
            KeySource::None => None,
            KeySource::Environment { variable } => {
                let key = user_env::var(variable).map(|key| Secret::new(&key));
                key.filter(|key| !key.expose().is_empty())
            }
            KeySource::Keychain | KeySource::UntilQuit => lock(&self.kept).get(owner.id).cloned(),
        }
    }

    /// The key with which to try settings that are not saved.
    pub async fn to_try(
        &self,
        edited: KeyOwner<'_>,
        stored: Option<KeyOwner<'_>>,
        typed: Option<Secret>,
    ) -> Result<Option<Secret>> {
        match self.to_keep(edited, stored, typed).await? {
            Some(key) => Ok(Some(key)),
            None => self.get(edited).await,
        }
    }

    /// Puts the key where the edited settings want it, and has `save` store those.
    pub async fn save(
        &self,
        edited: KeyOwner<'_>,
        stored: Option<KeyOwner<'_>>,
        typed: Option<Secret>,
        save: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let key = self.to_keep(edited, stored, typed).await?;
        // The new key is safe before the old one goes.
        if let Some(key) = &key {
            self.set(edited, key.clone()).await?;
        }
        save()?;
        if let Some(stored) = stored.filter(|stored| stored.source != edited.source) {
            self.forget(stored).await?;
            if let Some(key) = key {
                self.set(edited, key).await?;
            }
        }
        Ok(())
    }

    pub async fn forget(&self, owner: KeyOwner<'_>) -> Result<()> {
        if *owner.source == KeySource::Keychain && has_keychain().await {
            keychain(owner.id, Entry::delete_credential).await?;
        }
        lock(&self.kept).remove(owner.id);
        Ok(())
    }

    /// The key that is typed, or the stored one where it moves to another place. `None` where
    /// there is nothing new to keep.
    async fn to_keep(
        &self,
        edited: KeyOwner<'_>,
        stored: Option<KeyOwner<'_>>,
        typed: Option<Secret>,
    ) -> Result<Option<Secret>> {
        match (typed.filter(|key| !key.expose().is_empty()), stored) {
            _ if !edited.keeps_key() => Ok(None),
            (Some(key), _) => Ok(Some(key)),
            (None, Some(stored)) if stored.source == edited.source => Ok(None),
            (None, Some(stored)) if stored.keeps_key() => self.get(stored).await,
            (None, _) => Err(edited.missing()),
        }
    }

    async fn set(&self, owner: KeyOwner<'_>, key: Secret) -> Result<()> {
        if *owner.source == KeySource::Keychain {
            let key = key.clone();
            keychain(owner.id, move |entry| entry.set_password(key.expose())).await?;
        }
        lock(&self.kept).insert(owner.id.to_owned(), key);
        Ok(())
    }
}

/// Tidies a variable's name. This also keeps a key that was pasted into the wrong field out of the store.
pub(crate) fn check_source(source: &mut KeySource) -> Result<()> {
    match source {
        KeySource::Environment { variable } => check_variable(variable),
        _ => Ok(()),
    }
}

pub(crate) fn check_variable(variable: &mut String) -> Result<()> {
    *variable = variable.trim().trim_start_matches('$').to_owned();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    match !variable.is_empty() && variable.chars().all(is_plain) {
        true => Ok(()),
        false => Err(AppError::BadVariableName.into()),
    }
}

pub(crate) async fn has_keychain() -> bool {
    blocking(|| Ok(Entry::store_status().is_ok())).await == Ok(true)
}

/// `None` where the keychain has no such entry.
async fn keychain<T: Send + 'static>(
    id: &str,
    work: impl FnOnce(&Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<Option<T>> {
    let id = id.to_owned();
    let done = blocking(move || Ok(Entry::new(SERVICE, &id).and_then(|entry| work(&entry))));
    match done.await? {
        Ok(value) => Ok(Some(value)),
        Err(keyring::Error::NoEntry) => Ok(None),
        Err(keyring::Error::NoDefaultStore) => Err(AppError::NoKeychain.into()),
        Err(error) => {
            let cause = error.to_string();
            Err(AppError::Keychain { cause }.into())
        }
    }
}
