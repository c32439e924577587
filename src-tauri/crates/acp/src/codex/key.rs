//! Signs one Codex process in with a key.
//!
//! The method `api-key` would store the key, and sign the user's own Codex in with it. A gateway's
//! header lasts only as long as the process, but needs an address. The adapter does not tell which
//! one Codex would use, so we read Codex's configuration.

use std::{
    io,
    path::{Path, PathBuf},
};

use agent_client_protocol::v1::schema::{AuthenticateRequest, Meta};
use convene_process::{Program, user_env};
use convene_protocol::AcpError;
use serde_json::{Value, json};

use super::CONFIG;
use crate::{Setting, preset, variables::assigned};

/// In the adapter's order.
const KEYS: [&str; 2] = ["CODEX_API_KEY", "OPENAI_API_KEY"];
const OPENAI: &str = "https://api.openai.com/v1";

/// A key that the program inherits, with which to sign it in if nothing else has.
#[derive(Clone)]
pub struct Key {
    secret: String,
    /// What its variables say, which counts for more than its files.
    given: Value,
    /// Its `CODEX_HOME`. Unknown if a script starts it, which may set another.
    home: Option<PathBuf>,
}

impl Key {
    /// The key of a program that has been through [`super::configure`].
    pub async fn of(program: &Program, setting: &Setting) -> Option<Self> {
        let is_inherited = |name: &&str| program.inherited.iter().any(|it| it.trim() == *name);
        let values = KEYS
            .into_iter()
            .filter(is_inherited)
            .filter_map(user_env::var);
        let secret = values
            .map(|it| it.trim().to_owned())
            .find(|it| !it.is_empty())?;
        let config = program.variables.get(CONFIG);
        let mut given = Value::Object(
            config
                .and_then(|it| serde_json::from_str(it).ok())
                .unwrap_or_default(),
        );
        if let Some(provider) = assigned(program, "MODEL_PROVIDER") {
            given["model_provider"] = provider.into();
        }
        let home = match preset::is_started_directly(&program.command).await {
            true => home(program, setting),
            false => None,
        };
        Some(Self {
            secret,
            given,
            home,
        })
    }

    pub async fn sign_in(&self, program: &str) -> Result<AuthenticateRequest, AcpError> {
        let mut layers = vec![self.given.clone()];
        for file in self.home.iter().flat_map(|home| files(home)) {
            layers.push(read(&file).await.map_err(|error| AcpError::CannotStart {
                program: program.to_owned(),
                cause: format!("{}: {error}", file.display()),
            })?);
        }
        let address = address(&layers, self.home.is_some()).ok_or(AcpError::CodexAddressUnknown)?;
        let gateway = json!({
            "providerName": "OpenAI",
            "baseUrl": address,
            "headers": { "Authorization": format!("Bearer {}", self.secret) },
        });
        let meta = Meta::from_iter([("gateway".to_owned(), gateway)]);
        Ok(AuthenticateRequest::new("gateway").meta(meta))
    }
}

fn home(program: &Program, setting: &Setting) -> Option<PathBuf> {
    let users = assigned(program, "HOME").filter(|_| cfg!(unix));
    let users = users.map(PathBuf::from).or(setting.user_home.clone());
    let own = assigned(program, "CODEX_HOME").map(PathBuf::from);
    own.or(users.map(|it| it.join(".codex")))
        .filter(|it| it.is_absolute())
}

/// The one that counts most comes first.
fn files(home: &Path) -> [PathBuf; 3] {
    let system = Path::new("/etc/codex");
    [
        system.join("managed_config.toml"),
        home.join("config.toml"),
        system.join("config.toml"),
    ]
}

async fn read(file: &Path) -> io::Result<Value> {
    match tokio::fs::read_to_string(file).await {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Value::Null),
        text => toml::from_str(&text?).map_err(|it| io::Error::other(it.message())),
    }
}

/// The first layer that has a setting decides it. OpenAI's own address holds only if we have them all.
fn address(layers: &[Value], has_all: bool) -> Option<&str> {
    let setting = |path: &[&str]| {
        let values = layers
            .iter()
            .map(|layer| path.iter().fold(layer, |it, key| &it[key]));
        values.filter_map(Value::as_str).find(|it| !it.is_empty())
    };
    match setting(&["model_provider"]) {
        None | Some("openai") => setting(&["openai_base_url"]).or(has_all.then_some(OPENAI)),
        Some(other) => setting(&["model_providers", other, "base_url"]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn openai_gets_the_key_only_if_nothing_can_name_another_address() {
        assert_eq!(address(&[json!({})], true), Some(OPENAI));
        assert_eq!(address(&[json!({})], false), None);
        assert_eq!(address(&[json!({ "model_provider": "work" })], true), None);
    }
}
