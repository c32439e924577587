//! Finds a gateway in OpenClaw's own config, by the rules of OpenClaw's command line. Nothing here
//! writes, and nothing runs a program.

mod file;
mod secret;
mod variables;

use std::{
    fs,
    path::{Path, PathBuf},
};

use convene_protocol::{Error, GatewayError, GatewaySettings, KeySource, Result, TokenSource};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde_json::Value;
use url::Url;

pub use variables::Variables;

use crate::{Fingerprint, address};

const FILE: &str = "openclaw.json";
const FOLDER: &str = ".openclaw";
const PROFILE: &str = ".openclaw-";
const DEFAULT_PORT: u16 = 18789;

/// The settings of the user's gateway, if OpenClaw has a config. A token that cannot be read is left
/// for the user to paste.
pub fn find(variables: &Variables) -> Result<Option<GatewaySettings>> {
    let Some(path) = locate(variables) else {
        return Ok(None);
    };
    let config = Config::read(&path, variables)?;
    let token = match config.token() {
        Ok(_) => TokenSource::Config {
            path: path.display().to_string(),
        },
        Err(_) => TokenSource::Key {
            key: KeySource::Keychain,
        },
    };
    Ok(Some(GatewaySettings {
        name: match config.profile() {
            Some(profile) => format!("OpenClaw ({profile})"),
            None => "OpenClaw".to_owned(),
        },
        url: address::shown(&config.url()?),
        token,
        fingerprint: config.fingerprint()?.map(|it| it.to_string()),
    }))
}

fn locate(variables: &Variables) -> Option<PathBuf> {
    let is_chosen = [
        "OPENCLAW_CONFIG_PATH",
        "OPENCLAW_STATE_DIR",
        "OPENCLAW_PROFILE",
    ]
    .iter()
    .any(|name| variables.get(name).is_some());
    let usual = variables.path("OPENCLAW_CONFIG_PATH");
    let usual = usual.or_else(|| Some(state_folder(variables)?.join(FILE)))?;
    if is_chosen || usual.exists() {
        return usual.exists().then_some(usual);
    }
    // A profile is usually chosen by a flag, of which we see nothing.
    let folders = fs::read_dir(variables.home()?).ok()?.flatten();
    let profiles = folders.filter(|it| it.file_name().to_string_lossy().starts_with(PROFILE));
    let files = profiles.map(|folder| folder.path().join(FILE));
    files.filter(|file| file.exists()).min()
}

fn state_folder(variables: &Variables) -> Option<PathBuf> {
    let name = match variables.get("OPENCLAW_PROFILE") {
        Some(name) if !name.eq_ignore_ascii_case("default") => format!("{PROFILE}{name}"),
        _ => FOLDER.to_owned(),
    };
    let chosen = variables.path("OPENCLAW_STATE_DIR");
    chosen.or_else(|| Some(variables.home()?.join(name)))
}

pub(crate) struct Config {
    path: PathBuf,
    state: PathBuf,
    root: Value,
    variables: Variables,
}

impl Config {
    pub fn read(path: &Path, variables: &Variables) -> Result<Self> {
        let root = file::read(path)?;
        let is_apart = variables.path("OPENCLAW_CONFIG_PATH").as_deref() == Some(path);
        let state = state_folder(variables).filter(|_| is_apart);
        let state = state.unwrap_or_else(|| path.with_file_name(""));
        let mut variables = variables.clone();
        variables.add_file(&state.join(".env"))?;
        variables.add_block(&root["env"]["vars"]);
        variables.add_block(&root["env"]);
        Ok(Self {
            path: path.to_owned(),
            state,
            root,
            variables,
        })
    }

    pub fn url(&self) -> Result<Url> {
        let gateway = &self.root["gateway"];
        let url = match (self.is_remote(), self.is_encrypted()) {
            (true, _) => self.text(&gateway["remote"]["url"]).unwrap_or_default(),
            (false, true) => format!("wss://127.0.0.1:{}", self.port()?),
            (false, false) => format!("ws://127.0.0.1:{}", self.port()?),
        };
        let url = address::parse(url.trim());
        url.ok_or_else(|| unreadable(&self.path, "gateway.remote.url is not a gateway's address"))
    }

    /// That of the certificate on this machine, or the one that is pinned for a remote gateway.
    pub fn fingerprint(&self) -> Result<Option<Fingerprint>> {
        let gateway = &self.root["gateway"];
        if self.is_remote() {
            let pinned = self.text(&gateway["remote"]["tlsFingerprint"]);
            let bad = |_| unreadable(&self.path, "gateway.remote.tlsFingerprint is no SHA-256");
            return pinned
                .map(|it| Fingerprint::parse(&it).map_err(bad))
                .transpose();
        }
        if !self.is_encrypted() {
            return Ok(None);
        }
        let path = match self.text(&gateway["tls"]["certPath"]) {
            Some(path) => self.variables.resolve(&path),
            None => self.state.join("gateway/tls/gateway-cert.pem"),
        };
        // Before the gateway's first start there is none, and the system's authorities decide.
        let certificate = CertificateDer::from_pem_file(path).ok();
        Ok(certificate.as_ref().map(Fingerprint::of))
    }

    fn is_remote(&self) -> bool {
        self.text(&self.root["gateway"]["mode"]).as_deref() == Some("remote")
    }

    fn is_encrypted(&self) -> bool {
        self.root["gateway"]["tls"]["enabled"] == true
    }

    fn port(&self) -> Result<u16> {
        let valid = |port: &str| port.rsplit(':').next()?.parse().ok().filter(|it| *it != 0);
        if let Some(port) = self.variables.get("OPENCLAW_GATEWAY_PORT").and_then(valid) {
            return Ok(port);
        }
        let written = match &self.root["gateway"]["port"] {
            Value::Null => return Ok(self.profile().map_or(DEFAULT_PORT, port_of_profile)),
            Value::Number(port) => port.as_f64().map(|port| port.to_string()),
            other => self.text(other),
        };
        let port = written.and_then(|port| valid(port.trim()));
        port.ok_or_else(|| unreadable(&self.path, "gateway.port is not a port number"))
    }

    fn profile(&self) -> Option<&str> {
        self.state.file_name()?.to_str()?.strip_prefix(PROFILE)
    }

    /// A value's text, with its variables filled in. `None` where it is empty, or one of them is not set.
    fn text(&self, value: &Value) -> Option<String> {
        let text = self.variables.fill(value.as_str()?);
        text.filter(|text| !text.trim().is_empty())
    }
}

/// OpenClaw spreads profiles over ports by the FNV-1a hash of their names.
fn port_of_profile(name: &str) -> u16 {
    if name == "dev" {
        return 19001;
    }
    let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(16_777_619);
    20_000 + (name.bytes().fold(2_166_136_261, mix) % 40_000) as u16
}

fn unreadable(path: &Path, cause: impl ToString) -> Error {
    GatewayError::Config {
        path: path.display().to_string(),
        cause: cause.to_string(),
    }
    .into()
}
