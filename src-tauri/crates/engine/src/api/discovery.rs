//! Finding what could run agents on this machine.

use std::time::Duration;

use convene_agent::net::is_loopback;
use convene_process::user_env;
use convene_protocol::{
    Find, KeySource, PRESETS, Presence, Preset, Provider, ProviderSettings, Result,
    command::{Discover, GatewayFind},
};
use futures::future::join_all;
use url::Url;

use crate::Engine;

/// The presets that are looked for, and the variable that says where each is instead.
const SERVERS: [(&str, &str); 2] = [("Ollama", "OLLAMA_HOST"), ("LM Studio", "LMSTUDIO_HOST")];
/// Has the address that Azure's preset lacks.
const AZURE_ENDPOINT: &str = "AZURE_OPENAI_ENDPOINT";
/// Whatever else holds such a port may never answer.
const PATIENCE: Duration = Duration::from_secs(5);

impl Engine {
    pub async fn discover(&self, _: Discover) -> Result<Vec<Find>> {
        user_env::load().await;
        let servers = PRESETS.iter().filter_map(|preset| {
            let (_, variable) = SERVERS.iter().find(|(name, _)| *name == preset.name)?;
            let given = user_env::var(variable).unwrap_or_default();
            let mut settings = settings(preset);
            settings.base_url = address(preset.base_url, &given)?;
            Some(self.ask_server(settings))
        });
        let (servers, mut coding_agents, gateway) = tokio::join!(
            join_all(servers),
            self.runners.coding_agents.list(),
            self.gateway_find(GatewayFind {})
        );
        let has_key = |preset: &&Preset| {
            let key = preset.key_variable.and_then(user_env::var);
            key.is_some_and(|key| !key.trim().is_empty())
        };
        let keys = PRESETS.iter().filter(has_key).filter_map(|preset| {
            let mut provider = settings(preset);
            if provider.base_url.is_empty() {
                let endpoint = user_env::var(AZURE_ENDPOINT);
                provider.base_url = endpoint.filter(|it| !it.trim().is_empty())?;
            }
            Some(Find::Key { provider })
        });
        coding_agents.retain(|agent| agent.presence != Presence::Missing);
        let gateway = match gateway {
            Ok(found) => found.map(|gateway| Find::Gateway { gateway }),
            Err(error) => Some(Find::Unreadable { error }),
        };
        let installed = coding_agents
            .into_iter()
            .map(|agent| Find::CodingAgent { agent });
        let providers = keys.chain(servers.into_iter().flatten());
        Ok(providers.chain(installed).chain(gateway).collect())
    }

    /// Asks a local server for its models. No answer is the usual one: most machines have no such server.
    async fn ask_server(&self, settings: ProviderSettings) -> Option<Find> {
        let id = Default::default();
        let provider = Provider { id, settings };
        let listing = self.runners.built_in.list_models(&provider, None);
        let list = tokio::time::timeout(PATIENCE, listing).await.ok()?.ok()?;
        Some(Find::Server {
            provider: provider.settings,
            models: list.models,
        })
    }
}

fn settings(preset: &Preset) -> ProviderSettings {
    let variable = preset.key_variable.map(str::to_owned);
    ProviderSettings {
        name: preset.name.to_owned(),
        kind: preset.kind,
        base_url: preset.base_url.to_owned(),
        key: variable.map_or(KeySource::None, |variable| KeySource::Environment {
            variable,
        }),
        max_parallel: preset.max_parallel,
        models: Vec::new(),
    }
}

/// `usual`, at the place that `given` names as `host`, `:port`, `host:port` or a URL, if that is on loopback.
fn address(usual: &str, given: &str) -> Option<String> {
    let usual = Url::parse(usual).ok()?;
    let mut url = match given.trim() {
        "" => usual.clone(),
        url if url.contains("://") => Url::parse(url).ok()?,
        port if port.starts_with(':') => Url::parse(&format!("http://127.0.0.1{port}")).ok()?,
        place => {
            let mut url = Url::parse(&format!("http://{place}")).ok()?;
            if url.port().is_none() && !place.ends_with(":80") {
                url.set_port(usual.port()).ok()?;
            }
            url
        }
    };
    // That is where a server listens, and no place to connect to.
    if matches!(url.host_str(), Some("0.0.0.0" | "[::]")) {
        url.set_host(usual.host_str()).ok()?;
    }
    if url.path() == "/" {
        url.set_path(usual.path());
    }
    is_loopback(&url).then(|| url.as_str().trim_end_matches('/').to_owned())
}

#[cfg(test)]
mod tests {
    use super::address;

    #[test]
    fn a_variable_moves_a_server_within_loopback_only() {
        for (given, expected) in [
            ("", Some("http://127.0.0.1:7/v1")),
            (":9", Some("http://127.0.0.1:9/v1")),
            ("localhost", Some("http://localhost:7/v1")),
            ("0.0.0.0:9", Some("http://127.0.0.1:9/v1")),
            ("[::1]:9", Some("http://[::1]:9/v1")),
            ("https://localhost/api/", Some("https://localhost/api")),
            ("192.0.2.1:9", None),
            ("models.example", None),
            ("127.0.0.1@models.example", None),
            ("not an address", None),
        ] {
            let found = address("http://127.0.0.1:7/v1", given);
            assert_eq!(found.as_deref(), expected, "{given}");
        }
    }
}
