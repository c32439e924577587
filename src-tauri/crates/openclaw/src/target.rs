//! A gateway, with all that it takes to connect to it.

use convene_agent::net::is_loopback;
use convene_protocol::{GatewayError, GatewaySettings, Result, Secret, TokenSource};
use url::Url;

use crate::{
    Fingerprint,
    address::{self, address},
    config::{Config, Variables},
};

#[derive(Debug, Clone)]
pub struct Target {
    pub(crate) name: String,
    pub(crate) url: Url,
    /// Or its password: a gateway takes either in the same field.
    pub(crate) token: Option<Secret>,
    pub(crate) fingerprint: Option<Fingerprint>,
}

impl Target {
    /// `key` is the token, unless the settings leave that to OpenClaw's config, which is read now.
    pub fn new(
        settings: &GatewaySettings,
        key: Option<Secret>,
        variables: &Variables,
    ) -> Result<Self> {
        let fingerprint = settings.fingerprint.as_deref().map(Fingerprint::parse);
        let mut target = Self {
            name: settings.name.clone(),
            url: address(&settings.url)?,
            token: key,
            fingerprint: fingerprint.transpose()?,
        };
        if let TokenSource::Config { path } = &settings.token {
            let config = Config::read(path.as_ref(), variables)?;
            // On this machine the port can differ from the file's, by a flag or a tunnel.
            if !target.is_local() && config.url()?.origin() != target.url.origin() {
                let (path, address) = (path.clone(), target.address());
                return Err(GatewayError::OtherAddress { path, address }.into());
            }
            target.token = config.token()?;
            target.fingerprint = config.fingerprint()?.or(target.fingerprint);
        }
        Ok(target)
    }

    /// The settings as they are stored, if a connection can be made from them.
    pub fn tidy(settings: GatewaySettings) -> Result<GatewaySettings> {
        let url = address(&settings.url)?;
        let typed = settings.fingerprint.as_deref();
        let typed = typed.filter(|it| url.scheme() == "wss" && !it.trim().is_empty());
        let fingerprint = typed.map(Fingerprint::parse).transpose()?;
        Ok(GatewaySettings {
            url: address::shown(&url),
            fingerprint: fingerprint.map(|it| it.to_string()),
            ..settings
        })
    }

    pub fn token(&self) -> Option<&Secret> {
        self.token.as_ref()
    }

    pub(crate) fn address(&self) -> String {
        address::shown(&self.url)
    }

    pub(crate) fn is_local(&self) -> bool {
        is_loopback(&self.url)
    }
}
